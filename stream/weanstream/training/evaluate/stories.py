"""How well stories are found, against the events that posts are known to belong to."""

from collections.abc import Iterator

import msgspec
import polars as pl

from weanstream.files.account import printable
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.stories import assign_file
from weanstream.records import OTHER_EVENT, POSTS
from weanstream.text.markup import hashtags

_MOSTLY = 0.5
_SHOWN = 20


class EventScores(msgspec.Struct):
    """A true event, and the story that holds the most of its posts."""

    event: str
    posts: int
    story: str | None
    recall: float
    precision: float


class StoryScores(msgspec.Struct):
    events: int
    stories: int
    found: float
    """The share of events that make up most of some story."""
    untagged_precision: float | None
    """Of posts with no hashtag that were put in an event's story, the share that are that event's.
    A story counts as the event with the most posts in it, if those outnumber its chatter."""
    untagged_recall: float | None
    chatter_placed: float | None
    """The share of posts of no event that were put in any story."""
    by_event: list[EventScores]


def measure_stories(engine: Engine, posts: pl.DataFrame) -> StoryScores:
    """POSTS with a `truth` column are stripped of their events, and given new ones."""
    bare = posts.with_columns(events=pl.lit(None, POSTS["events"]))
    assigned, _ = assign_file(bare, engine.assigner)
    story = pl.col("events").list.first().replace(OTHER_EVENT, None)
    return story_scores(assigned.with_columns(story=story))


def story_scores(posts: pl.DataFrame) -> StoryScores:
    """From `text`, `truth` and `story`, where the last two are null for none."""
    cells = posts.group_by("truth", "story").len().sort("len", "truth", "story", descending=True)
    cells = cells.with_columns(
        recall=pl.col("len") / pl.sum("len").over("truth"),
        precision=pl.col("len") / pl.sum("len").over("story"),
        posts=pl.sum("len").over("truth"),
    )
    placed = cells.drop_nulls("story")
    best = placed.drop_nulls("truth").unique("truth", keep="first").drop("posts")
    events = cells.drop_nulls("truth").select("truth", "posts").unique().join(best, "truth", "left")
    events = events.sort("posts", "truth", descending=[True, False]).fill_null(0)
    stands_for = placed.unique("story", keep="first").select("story", guess="truth")
    untagged = posts.filter(hashtags(posts["text"]).list.len() == 0).join(
        stands_for, "story", "left"
    )
    right = pl.col("truth").eq_missing(pl.col("guess"))
    precision, recall = untagged.select(
        a=right.filter(pl.col("guess").is_not_null()).mean(),
        b=right.filter(pl.col("truth").is_not_null()).mean(),
    ).row(0)
    chatter = posts.select(pl.col("story").filter(pl.col("truth").is_null()).is_not_null().mean())
    found = placed.filter(pl.col("precision") >= _MOSTLY)["truth"].drop_nulls().n_unique()
    rows = events.select("truth", "posts", "story", "recall", "precision").iter_rows()
    return StoryScores(
        events=len(events),
        stories=len(stands_for),
        found=found / len(events),
        untagged_precision=precision,
        untagged_recall=recall,
        chatter_placed=chatter.item(),
        by_event=[EventScores(*row) for row in rows],
    )


def story_lines(scores: StoryScores) -> Iterator[str]:
    def share(value: float | None) -> str:
        return "none" if value is None else f"{value:.3f}"

    yield f"Stories: {scores.stories:,} found for {scores.events:,} true events"
    yield f"  events that are most of a story  {share(scores.found)}"
    yield f"  posts with no hashtag: precision {share(scores.untagged_precision)}"
    yield f"  posts with no hashtag: recall    {share(scores.untagged_recall)}"
    yield f"  posts of no event in any story   {share(scores.chatter_placed)}"
    yield f"\n  {'posts':>8}  recall  precision  true event, and the story with most of it"
    for each in scores.by_event[:_SHOWN]:
        figures = f"{each.posts:>8,}  {each.recall:6.3f}  {each.precision:9.3f}"
        yield f"  {figures}  {printable(each.event, 40)} → {printable(each.story or 'none', 40)}"
