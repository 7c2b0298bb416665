"""From a corpus to its findings. The same posts always give the same findings."""

import numpy as np
import polars as pl

from weanstream.briefing import mentions
from weanstream.briefing.bursts import find_bursts
from weanstream.briefing.corpus import Corpus
from weanstream.briefing.demands import find_demands
from weanstream.briefing.drivers import find_drivers
from weanstream.briefing.findings import Findings, Mix
from weanstream.briefing.names import find_names
from weanstream.briefing.phases import describe_phases
from weanstream.briefing.speech import EMOTICON, speech
from weanstream.briefing.splits import find_splits
from weanstream.briefing.terms import find_terms
from weanstream.briefing.turning import turning_points
from weanstream.briefing.viewpoints import find_viewpoints
from weanstream.errors import InputError
from weanstream.methods.model import Model
from weanstream.network.sampling import RANKS, ranks
from weanstream.records import LABELS
from weanstream.text import markup

MOST_READ = 20_000
"""Words, names and viewpoints come from about so many posts at most, evenly drawn."""

_CLEAR_LENGTHS = (14, 60)


def analyse(corpus: Corpus, model: Model) -> Findings:
    if corpus.posts.is_empty():
        raise InputError(
            f"{corpus.event!r} has no posts to read: they are adverts, or have expired"
        )
    said = speech(corpus.posts["text"])
    posts = corpus.posts.with_columns(
        speech=said,
        letters=said.str.replace_all(rf"{EMOTICON}|\W+", ""),
        hashtag=markup.hashtags(corpus.posts["text"]).list.filter(
            pl.element().str.to_lowercase() != corpus.event.lower()
        ),
    )
    bursts, flagged = find_bursts(posts)
    drivers, reach = find_drivers(posts)
    coordinated = pl.col("row").is_in(flagged.implode())
    # From here on nothing sees a burst's posts, so none can be quoted as typical.
    read = _to_read(posts.with_columns(reach=reach).filter(~coordinated))
    spellings = find_names(read["speech"], model.reader.segmenter)
    read = read.with_columns(marked=mentions.marked(read["speech"], spellings))
    terms = find_terms(read, spellings, model.reader)
    voices = read.select("row", "time", weight=pl.col("weight") / pl.col("copies"))
    uses = terms.join(voices, on="row", maintain_order="left")
    starts = turning_points(corpus.windows, corpus.window, uses)
    phase = pl.Series(starts, dtype=pl.Int64).search_sorted(read["time"], "right").cast(int) - 1
    read = read.with_columns(phase=pl.when(pl.col("time").is_not_null()).then(phase))
    whole = corpus.totals
    return Findings(
        mix=Mix.of_totals(whole),
        phases=describe_phases(corpus, starts, read, terms),
        names=mentions.name_findings(
            mentions.mentions(read, spellings, model), read, range(len(starts))
        ),
        viewpoints=find_viewpoints(read, terms, model.reader),
        demands=find_demands(read),
        drivers=drivers,
        splits=find_splits(corpus, posts),
        bursts=bursts,
        uncoordinated=_less(whole, posts.filter(coordinated)),
        read=len(read) + len(flagged),
        covered=float(posts["weight"].sum()),
    )


def _to_read(posts: pl.DataFrame) -> pl.DataFrame:
    """A sample of the posts, with each one's `copies` in it and its `clarity` as a quotation."""
    if len(posts) > MOST_READ:
        # A post that spread far may have opened a phase, so it is read for certain.
        far = pl.col("reach") > posts["reach"].top_k(MOST_READ // 100).min()
        chance = pl.when(far).then(1.0).otherwise(MOST_READ / len(posts))
        posts = posts.with_columns(pl.col("weight") / chance)
        posts = posts.filter(pl.lit(ranks(posts["id"])) < chance * RANKS)
    length, (short, long) = pl.col("letters").str.len_chars(), _CLEAR_LENGTHS
    clarity = (length / short).clip(0.01, 1) * long / length.clip(long)
    return posts.with_columns(copies=pl.len().over("letters"), clarity=clarity)


def _less(totals: pl.DataFrame, posts: pl.DataFrame) -> Mix:
    taken = np.array(posts.select((pl.col(LABELS) * pl.col("weight")).sum()).row(0))
    sums = np.array(totals.select(pl.col(LABELS).sum()).row(0)) - taken
    return Mix.of_sums(float(totals["posts"].sum()) - float(posts["weight"].sum()), sums.clip(0))
