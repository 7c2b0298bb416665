"""Shen et al.'s experiments: the positive share against people's labels, and by kind of source."""

import polars as pl

from bench.accuracy.common import SEED, STREAMS
from weanstream.methods.shares import positive_share
from weanstream.pipeline.aggregate import totals
from weanstream.training.corpus import allowed_labels
from weanstream.training.evaluate.scored import score_posts
from weanstream.training.evaluate.shares import mix_scores


def _engines(bench):
    dutir = bench.data / "lexicon" / "dutir.xlsx"
    for name, lexicon in (("our thesaurus", None), ("DUTIR", dutir)):
        yield f"{name}, with intensity (Eq. 10)", bench.engine("lexicon", lexicon)
        yield f"{name}, without (Eq. 11)", bench.engine("lexicon", lexicon, intensity=False)


def positive_share_error(bench):
    """Absolute error of the positive share: on the whole set / mean on uneven mixes of 800"""
    for title, engine in (*_engines(bench), ("the default method", bench.engine())):
        row = {"Lexicon": title}
        for name, posts in bench.labelled.items():
            allowed = allowed_labels(posts["label"])
            truth = positive_share((allowed / allowed.sum(axis=1, keepdims=True)).sum(axis=0))
            whole = engine.model.estimator.of(totals(score_posts(engine, posts), "platform"))
            mixed = mix_scores(engine, engine.observe(posts.rename({"label": "truth"})), SEED)
            row[name] = f"{abs(whole.positive[0] - truth):.1%} / {mixed.positive_error.value:.1%}"
        yield row


def by_facet(bench):
    """Positive share by category and platform, over the streams that name them"""
    posts = pl.concat(bench.stream(name) for name in STREAMS)
    engines = {title: engine for title, engine in _engines(bench) if "Eq. 10" in title}
    engines["the default method"] = bench.engine()
    for facet in ("category", "platform"):
        named = posts.drop_nulls(facet)
        if named.is_empty():
            continue
        columns = {}
        for title, engine in engines.items():
            sums = totals(score_posts(engine, named), facet).sort(facet)
            columns[title] = engine.model.estimator.of(sums).positive
        names = sums.select(Facet=pl.lit(facet), Value=facet, Posts="posts")
        yield from names.hstack(pl.DataFrame(columns)).to_dicts()
