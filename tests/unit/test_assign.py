"""Keyword rules, against a plain reading of each rule."""

import polars as pl
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from weanstream.pipeline.assign import Assigner
from weanstream.records import OTHER_EVENT
from weanstream.watchlist import Watch, Watchlist

NAMES = pl.List(pl.String)
# So few letters that keywords overlap, nest and repeat.
WORDS = st.lists(st.text("停水电.", min_size=1, max_size=3), max_size=3).map(tuple)


def assigned(watches, texts):
    posts = pl.DataFrame({"text": texts, "events": pl.Series([None] * len(texts), dtype=NAMES)})
    hashtags = pl.Series([[]] * len(texts), dtype=NAMES)
    return Assigner(Watchlist(tuple(watches))).events(posts, hashtags).to_list()


def matches(watch, text):
    return (
        bool(watch.any or watch.all)
        and (not watch.any or any(word in text for word in watch.any))
        and all(word in text for word in watch.all)
        and not any(word in text for word in watch.none)
    )


@hypothesis_settings(max_examples=60)
@given(
    st.lists(st.tuples(WORDS, WORDS, WORDS), max_size=6),
    st.lists(st.text("停水电.了", max_size=12), min_size=1, max_size=12),
)
def test_a_post_gets_every_rule_that_it_meets_in_order(rules, texts):
    watches = [Watch(str(number), *rule) for number, rule in enumerate(rules)]
    expected = [[w.name for w in watches if matches(w, text)] or [OTHER_EVENT] for text in texts]
    assert assigned(watches, texts) == expected


def test_keywords_are_folded_as_texts_are():
    watches = [
        Watch("电", any=("停電",)),
        Watch("网", all=("ＷiFi",)),
        Watch("空", any=("\u200b",)),
    ]
    assert assigned(watches, ["停电了", "WIFI 断了", "晴"]) == [["电"], ["网"], [OTHER_EVENT]]


def test_thousands_of_rules_may_share_their_words():
    watches = [Watch(f"{n}", any=(f"第{n}街",), all=("青禾",), none=("广告",)) for n in range(5000)]
    texts = [f"青禾第{n}街停水" for n in range(5000)] + ["青禾第7街广告", "第7街"]
    assert assigned(watches, texts) == [[f"{n}"] for n in range(5000)] + [[OTHER_EVENT]] * 2
