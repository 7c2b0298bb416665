"""An id counts once in each event that its copies name. A copy that names none adds nothing."""

import polars as pl

from weanstream.records import EVERY_EVENT, floor_time

_EVENTS, _COUNTED = pl.col("events"), pl.col("counted")


def merge_copies(posts: pl.DataFrame) -> pl.DataFrame:
    """The first copy of each id, naming the events of them all."""
    first = posts["id"].is_first_distinct()
    if first.all():
        return posts
    named = posts.select("id", "events").explode("events").drop_nulls()
    merged = named.group_by("id").agg(_EVENTS.unique(maintain_order=True))
    distinct = posts.filter(first).drop("events")
    return distinct.join(merged, on="id", how="left", maintain_order="left").select(posts.columns)


def needing_records(posts: pl.DataFrame, known: pl.DataFrame, rereading: bool) -> pl.DataFrame:
    """New posts, and those of the `known` (COUNTED) that name a new event, with all their events.

    A batch that is read again may have had its records published and then been refused. Such a
    record could lack an event that another worker added, so it is published again in full.
    """
    if known.is_empty():
        return posts
    both = posts.join(known.rename({"events": "counted"}), "id", "left", maintain_order="left")
    named, counted = _EVENTS.fill_null([]), _COUNTED.fill_null([])
    wanted = named.list.set_difference(counted).list.len() > 0
    if rereading:
        wanted |= named.list.len().is_between(1, counted.list.len() - 1)
    kept = both.filter(_COUNTED.is_null() | (wanted & ~counted.list.contains(EVERY_EVENT)))
    events = pl.concat_list(counted, named).list.unique(maintain_order=True)
    return kept.with_columns(events=events).drop("counted")


def uncounted(scored: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """The posts, each with only the events in which it has yet to be counted."""
    if known.is_empty():
        return scored
    both = scored.join(known.rename({"events": "counted"}), "id", "left", maintain_order="left")
    left = both.with_columns(_EVENTS.list.set_difference(_COUNTED.fill_null([])))
    return left.filter(_EVENTS.list.len() > 0).drop("counted")


def split_late(
    scored: pl.DataFrame, closed: pl.DataFrame, window: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each post in each of its events: those in open windows, and those in `closed`."""
    members = scored.explode("events").with_columns(
        event="events", events=pl.concat_list("events"), start=floor_time(pl.col("time"), window)
    )
    on_time = members.join(closed, ["event", "start"], "anti", maintain_order="left")
    return on_time.drop("event", "start"), members.join(closed, ["event", "start"], "semi")
