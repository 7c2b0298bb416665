"""The events of posts that name none: their thread's, a watch rule's, or a story's.

Posts that are placed here say whether they are `in_story`. On a stream, those that stories are
learned from are marked as `pooled`.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import polars as pl

from weanstream.pipeline.assign import Assigner
from weanstream.pipeline.threads import assign_threads, link_threads
from weanstream.records import EVERY_EVENT, OTHER_EVENT
from weanstream.stories.catalog import Catalog, Story
from weanstream.stories.gather import gather, place
from weanstream.stories.match import Matcher
from weanstream.stories.terms import Background
from weanstream.text.bundled import bundled_models

StoryWords = Mapping[str, Sequence[str]]
"""Each story's words, by its name."""

_EVENTS = pl.col("events")
UNNAMED = _EVENTS.list.len().fill_null(0) == 0


@cache
def background() -> Background:
    return Background.decode((bundled_models() / "background.npz").read_bytes())


def all_named(posts: pl.DataFrame) -> bool:
    return not posts.select(UNNAMED.any()).item()


def assign_file(posts: pl.DataFrame, assigner: Assigner) -> tuple[pl.DataFrame, Catalog]:
    """From all of a file's POSTS."""
    posts, stories = find_stories(posts, assigner)
    catalog = Catalog(list(stories))
    return (posts.with_columns(in_story=_in_story(catalog.words)) if stories else posts), catalog


def find_stories(
    posts: pl.DataFrame, assigner: Assigner, known: Sequence[Story] = ()
) -> tuple[pl.DataFrame, Sequence[Story]]:
    """POSTS with distinct ids, placed, and the stories that took some. `known` ones may."""
    if all_named(posts):
        return posts, ()
    posts = assign_threads(posts, assigner)
    rows = posts.select(UNNAMED.arg_true()).to_series()
    if assigner.by_hashtag or rows.is_empty():
        return posts, ()
    names, stories = gather(
        posts.select("id", "time", "text", "root_id")[rows], background(), known
    )
    return _placed(posts, rows, names), stories


def assign_batch(
    posts: pl.DataFrame, assigner: Assigner, above: pl.DataFrame, catalog: Catalog, matcher: Matcher
) -> pl.DataFrame:
    """From a stream's POSTS. `above` is COUNTED, for the posts that they answer.

    As in a file, an event that a thread was given comes before a reply's own rules, and one that
    a rule or a story gave it comes after.
    """
    found = [*assigner.names, *catalog.words]
    events = above.explode("events").filter(~_EVENTS.is_in([OTHER_EVENT, EVERY_EVENT]))
    events = events.with_columns(_EVENTS.replace(catalog.into))
    if not assigner.by_hashtag:
        posts = _inheriting(posts, events.filter(~_EVENTS.is_in(found)))
    posts = assign_threads(link_threads(posts), assigner)
    unwatched = posts.select(UNNAMED).to_series()
    posts = link_threads(_inheriting(posts, events))
    if assigner.by_hashtag:
        return posts
    rows = posts.select(UNNAMED.arg_true()).to_series()
    if catalog.stories and len(rows):
        posts = _placed(posts, rows, place(posts[rows], matcher))
    in_story = _in_story(catalog.words)
    unplaced = UNNAMED | (_EVENTS.list.first() == OTHER_EVENT)
    return posts.with_columns(in_story=in_story, pooled=unwatched & (unplaced | in_story))


def parents_of(posts: pl.DataFrame) -> pl.Series:
    """The ids of the posts that those with no event answer."""
    replies = posts.filter(UNNAMED)
    return pl.concat([replies["parent_id"], replies["root_id"]]).drop_nulls().unique()


def _in_story(stories: StoryWords) -> pl.Expr:
    return _EVENTS.list.first().is_in(list(stories)).fill_null(False)


def _inheriting(posts: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """`events` has a row for each id in each of its events."""
    if events.is_empty():
        return posts
    above = events.group_by("id").agg(_EVENTS.unique().sort())
    parent, root = (
        posts.select(id=link).join(above, "id", "left", maintain_order="left")["events"]
        for link in ("parent_id", "root_id")
    )
    own = pl.when(~UNNAMED).then(_EVENTS)
    return posts.with_columns(pl.coalesce(own, parent, root).alias("events"))


def _placed(posts: pl.DataFrame, rows: pl.Series, names: pl.Series) -> pl.DataFrame:
    """These rows go to the stories named, or where none is, to `_other`."""
    story = pl.repeat(None, len(posts), dtype=pl.String, eager=True)
    story = story.scatter(rows, names.fill_null(OTHER_EVENT))
    return posts.with_columns(
        events=pl.when(story.is_null()).then(_EVENTS).otherwise(pl.concat_list(story))
    )
