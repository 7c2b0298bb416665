import itertools
import random
from dataclasses import replace

import polars as pl
import pytest

from tests.building import engine_for, frame, post, rows
from weanstream.network.graph import Graph
from weanstream.network.words import WordEmotions
from weanstream.records import EMOTIONS, LABELS

TOPICS = ["大桥", "水库", "道路", "医院", "学校", "村庄", "河堤", "车站", "电网", "农田"]


def learnt(posts, stored=None):
    observed = engine_for().observe(frame(posts)).filter("updates_network")
    return engine_for().refresh(observed.with_columns(event=pl.lit("暴雨"), stands_for=1.0), stored)


def emotion_of(words, word):
    vector = words.filter(word=word).row(0, named=True)
    return max(EMOTIONS, key=vector.get)


def worried():
    pairs = itertools.permutations(TOPICS, 2)
    return [
        post(n, f"暴雨把{a}和{b}都淹了，好害怕", author=f"u{n}") for n, (a, b) in enumerate(pairs)
    ]


def test_warm_and_cold_starts_agree():
    chance = random.Random(0)
    words = [f"w{n}" for n in range(300)] + ["开心", "愤怒"]
    posts = [("e", chance.sample(words, 4), {chance.choice(LABELS): 1}) for _ in range(600)]
    engine = engine_for()
    cold = engine.refresh(rows(posts))
    warm = engine.refresh(rows(posts), engine.refresh(rows(posts[:594])).words)
    wrong = cold.words.with_columns(pl.col(LABELS).reverse())
    for other in (warm, engine.refresh(rows(posts), wrong)):
        found, expected = (
            each.words.sort("word").select(LABELS).to_numpy() for each in (other, cold)
        )
        assert found == pytest.approx(expected, abs=0.005)
    assert warm.iterations <= cold.iterations
    assert engine.refresh(rows(posts), cold.words).iterations == 1


def test_extending_by_new_posts_agrees_with_solving_them_all():
    chance = random.Random(1)
    words = [f"w{n}" for n in range(900)] + ["开心", "愤怒"]
    posts = [("e", chance.sample(words, 4), {chance.choice(LABELS): 1}) for _ in range(1500)]
    posts += [("e", [*chance.sample(words, 3), "new"], {"fear": 1}) for _ in range(15)]
    stored = engine_for().refresh(rows(posts[:1500])).words
    extended = engine_for().extend(rows(posts[1500:]), stored).words.sort("word")
    whole = engine_for().refresh(rows(posts)).words.join(extended, "word", how="semi").sort("word")
    assert extended.select("posts", *LABELS).to_numpy() == pytest.approx(
        whole.select("posts", *LABELS).to_numpy(), abs=0.015
    )


def test_an_invented_word_becomes_a_node_and_takes_the_emotion_of_its_company():
    angry = [
        post(f"a{n}", f"{topic}又垮了，气死我了，咕叭嗒") for n, topic in enumerate(TOPICS * 3)
    ]
    glad = [post(f"g{n}", f"{topic}修好了，好开心") for n, topic in enumerate(TOPICS * 3)]
    words = learnt(angry + glad).words
    assert emotion_of(words, "咕叭嗒") == "anger"
    engine = engine_for()
    bare = engine.observe(frame([post("new", "咕叭嗒")]))
    before, after = (engine.score(bare, WordEmotions.of(each)) for each in (None, words))
    assert after["anger"].item() > 1.2 * before["anger"].item()


def test_propagation_reaches_a_word_whose_own_posts_show_nothing():
    posts = [("e", ["known", f"x{n}"], {"anger": 1}) for n in range(30)]
    posts += [("e", ["known", "new", f"y{n}"], {"neutral": 1}) for n in range(5)]
    posts += [("e", ["plain", "control", f"z{n}"], {"neutral": 1}) for n in range(5)]
    graph, solver = Graph.of(rows(posts)), engine_for().model.scorer.solver

    def gain(solver):
        table = solver.solve(graph, WordEmotions.of()).table(graph)
        return (
            table.filter(word="new")["anger"].item() - table.filter(word="control")["anger"].item()
        )

    assert gain(solver) > 0.005
    assert gain(replace(solver, damping=0)) == pytest.approx(0, abs=1e-6)


FLOODS = {
    "copies": lambda n: post(f"f{n}", "暴雨带来凉爽天气，心情舒畅，出门散步，太开心了[哈哈]"),
    "disguised copies": lambda n: post(
        f"f{n}",
        f"暴雨带来凉爽天气，心情舒畅，出门散步，太开心了[哈哈] {chr(0x4E00 + n)}{chr(0x5E00 + n)}",
    ),
    "short copies": lambda n: post(f"f{n}", "暴雨真开心[哈哈]"),
    "adverts": lambda n: post(
        f"f{n}", f"暴雨特价好开心，{TOPICS[n % 10]}包邮，加微信 abc{n:05} 领优惠券"
    ),
    "one account": lambda n: post(
        f"f{n}", f"暴雨，{TOPICS[n % 10]}，{TOPICS[n // 10 % 10]}，开心[哈哈]", author="bot"
    ),
}


@pytest.mark.parametrize("kind", FLOODS)
def test_a_flood_cannot_capture_a_word(kind):
    words = learnt(worried() + [FLOODS[kind](n) for n in range(1000)]).words
    assert emotion_of(words, "暴雨") == "fear"


def test_many_people_writing_the_same_reaction_are_counted_and_heard():
    crowd = [post(f"c{n}", "大桥加油[心]", author=f"v{n}") for n in range(900)]
    assert not engine_for().observe(frame(crowd))["spam"].any()
    assert emotion_of(learnt(worried() + crowd).words, "大桥") == "love"
