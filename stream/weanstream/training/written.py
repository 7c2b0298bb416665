"""The project's own words and texts, in texts/. All of them are model-labelled."""

import random
import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from weanstream.classifier.grammar import Grammar
from weanstream.classifier.marks import Role
from weanstream.classifier.trie import Trie
from weanstream.records import EMOTIONS, LABELS
from weanstream.text.lexicon import Lexicon
from weanstream.text.normalize import fold_and_shorten
from weanstream.training.examples import Source

_TEXTS = Path(__file__).with_name("texts")
_NEGATED = {
    "love": {"anger": 0.35, "sad": 0.3, "neutral": 0.35},
    "joy": {"sad": 0.65, "anger": 0.2, "neutral": 0.15},
}
"""What the negation of an emotion shows. That of any other is neutral."""


def build_grammar(thesaurus: Lexicon) -> Grammar:
    """Of a word's roles, the grammar's beats a feeling, and a feeling beats the thesaurus."""
    entries = {
        word: (Role.HINT, EMOTIONS.index(emotion))
        for word, emotion in thesaurus.table.select("word", "emotion").iter_rows()
        if emotion in EMOTIONS and len(word) > 1
    }
    for emotion, groups in _load("feelings").items():
        for word in _words(" ".join(groups.values())):
            entries[word] = Role.FEELING, EMOTIONS.index(emotion)
    # 不开心 must be read as two words, or 没有人不开心 would count one negation too few.
    entries = {word: x for word, x in entries.items() if word[0] != "不" or word[1:] not in entries}
    for role, words in _load("grammar").items():
        entries |= dict.fromkeys(_words(words), (Role[role.upper()], 0))

    trie, nodes = Trie.of(fold_and_shorten(pl.Series(list(entries))).to_list())
    roles, emotions = np.zeros((2, len(trie)), np.int8)
    roles[nodes], emotions[nodes] = np.array(list(entries.values())).T
    return Grammar(trie, roles, emotions)


def written_posts() -> pl.DataFrame:
    """Text and label of the posts that were written one by one."""
    rows = [(text, label) for label, lines in _load("posts").items() for text in _words(lines)]
    comments = pl.read_csv(_TEXTS / "comments.tsv", separator="\t", quote_char=None)
    return pl.concat([pl.DataFrame(rows, ["text", "label"], orient="row"), comments])


def generated_texts(thesaurus: Lexicon, weight: float) -> Source:
    book = _load("frames")
    filler = _Filler(book, thesaurus)
    texts, targets = [], []
    for kind in book["kinds"].values():
        frames, emotions = _words(kind["frames"]), kind.get("emotions", EMOTIONS)
        for index in range(kind["count"]):
            emotion = emotions[index % len(emotions)]
            label = kind.get("label", emotion)
            shown = _NEGATED.get(emotion, {"neutral": 1}) if label == "negated" else {label: 1}
            texts.append(filler.fill(frames, emotion))
            targets.append([shown.get(name, 0) for name in LABELS])
    return Source(pl.Series(texts), np.array(targets, np.float32), weight)


class _Filler:
    def __init__(self, book: dict[str, Any], thesaurus: Lexicon) -> None:
        self._random = random.Random(0)
        feelings = _load("feelings")
        shared = {name: _words(words) for name, words in book["slots"].items()}
        shared["name"] = _words(_load("grammar")["name"])
        shared["verb"] = _words(feelings["love"]["verbs"])
        self._slots = {}
        for emotion in EMOTIONS:
            states = _words(feelings[emotion]["states"])
            known = thesaurus.table.filter(pl.col("emotion") == emotion)["word"].to_list()
            self._slots[emotion] = shared | {
                "x": states,
                "burst": _words(feelings[emotion]["outbursts"]),
                "word": known or states,
                "cause": _words(book["causes"][emotion]),
            }

    def fill(self, frames: list[str], emotion: str) -> str:
        choose = self._random.choice
        other = self._slots[choose([name for name in EMOTIONS if name != emotion])]
        slots = self._slots[emotion] | {"y": [choose(other["x"])], "rival": other["cause"]}
        return re.sub(r"\{(\w+)\}", lambda slot: choose(slots[slot[1]]), choose(frames))


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((_TEXTS / f"{name}.toml").read_text("utf-8"))


def _words(listed: str) -> list[str]:
    return ["" if word == "-" else word.replace("_", " ") for word in listed.split()]
