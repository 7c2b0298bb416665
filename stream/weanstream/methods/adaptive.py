"""The default method's network: the paper's propagation, normalised per word and damped.

    Vᵢ = ((1 − α)·Σₚ eₚ + α·Σₚ mean(Vⱼ for the other words j of p) + m·priorᵢ) / (nᵢ + m)

The sums run over the posts p that hold word i, each by its weight; nᵢ is their total weight, and e
is a post's link values as shares. A post weighs more if it has emoticons, and less in a flood.
The divisor is the word's own ε. Its prior is the event's base rate or, as the refinement, its
thesaurus emotion. The map is linear and contracts by α, so every start reaches the same limit.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from weanstream.network.floods import flood_weights
from weanstream.network.graph import Cliques, Graph
from weanstream.network.settle import settle
from weanstream.network.words import NetworkFeatures, Solution, WordEmotions, base_keys
from weanstream.records import EMOTIONS, Vectors

TOLERANCE = 2e-3
EMOTICON_WEIGHT = 12
"""Emoticons are news to the prior, while its own reading of other posts mostly is not."""

_FLOOR = np.float32(0.01)
_NEUTRAL_LEAD = 0.8
_JOY, _FEAR, _SURPRISE = map(EMOTIONS.index, ("joy", "fear", "surprise"))


def emoticon_links(evidence: Vectors, emoticons: Vectors) -> Vectors:
    """A post's link values: its evidence, plus its emoticons' sum (Eq. 2) held to a total of 1."""
    links = evidence.copy()
    links[:, :-1] += emoticons * (EMOTICON_WEIGHT / _totals(emoticons).clip(min=1))[:, None]
    return links


def _totals(rows: Vectors) -> Vectors:
    return rows @ np.ones(rows.shape[1], np.float32)


def _scaled(rows: Vectors, factors: Vectors) -> Vectors:
    return rows * factors[:, None]


@dataclass(frozen=True)
class Adaptive:
    thesaurus: pl.DataFrame
    damping: float = 0.3
    """α: how much of what a post tells a word comes from its other words. 0 is no propagation."""
    pseudo_count: float = 16
    """m."""
    refinement: float = 0.6
    """How much of a thesaurus word's prior is its thesaurus emotion. 0 is no refinement."""
    clear: float = 0.8
    """The network leaves the emotions of a post alone if one has this probability."""
    unclear: float = 0.55
    """It has its full say in a post whose strongest emotion has less than this."""
    clear_surprise: float = 0.5
    """It leaves surprise alone from here. Fainter surprise is mostly just a question mark."""
    brief: float = 6
    """It has half as much in a post of this many words, which can speak for itself."""
    text_discount: float = 0.75
    base_weight: float = 1.4
    word_weight: float = 0.85
    joy_lean: float = 0.6
    """An unclear post turns out to be laughing more often than its event's base rate says."""
    neutral_weight: float = 0.6
    base_pseudo_count: float = 3

    def solve(self, graph: Graph, warm: WordEmotions) -> Solution:
        return self._solve(graph, warm, earlier=WordEmotions.of())

    def extend(self, graph: Graph, stored: WordEmotions) -> Solution:
        """The words of some new posts, with all that earlier posts told them held as it is."""
        return self._solve(graph, stored, earlier=stored)

    def _solve(self, graph: Graph, warm: WordEmotions, earlier: WordEmotions) -> Solution:
        mass = _totals(graph.links).clip(min=1e-6)
        # A flood is discounted twice over on its emoticons, or they would buy its weight back.
        discount = flood_weights(graph)
        weights = discount * (discount * mass).clip(min=1)

        event_posts, bases = (
            graph.per_event(weights),
            graph.per_event(_scaled(graph.links, weights / mass)),
        )
        events, stored = earlier.find(base_keys(graph.events))
        event_posts[events] += earlier.posts[stored]
        bases[events] += _scaled(earlier.vectors[stored], earlier.posts[stored])
        bases = _scaled(bases, np.reciprocal(event_posts))

        others = (np.diff(graph.holds.indptr) - 1).astype(np.float32)
        passed_on = weights * np.float32(self.damping) * (others > 0)
        posts, fixed = graph.holds.T @ weights, self._priors(graph, bases)
        nodes, stored = earlier.find(graph.keys)
        posts[nodes] += earlier.posts[stored]
        fixed[nodes] = _scaled(earlier.vectors[stored], earlier.posts[stored] + self.pseudo_count)
        fixed += graph.holds.T @ _scaled(graph.links, (weights - passed_on) / mass)

        start = _scaled(fixed, np.reciprocal(_totals(fixed)))
        nodes, stored = warm.find(graph.keys)
        start[nodes] = warm.vectors[stored]
        per_post = 1 / (posts + np.float32(self.pseudo_count))
        fixed = _scaled(fixed, per_post)
        neighbours = Cliques(graph.holds, passed_on / np.maximum(others, np.float32(1)), per_post)
        vectors, iterations = settle(lambda v: neighbours @ v + fixed, start, TOLERANCE)
        return Solution(
            np.concatenate([vectors, bases]), np.concatenate([posts, event_posts]), iterations
        )

    def _priors(self, graph: Graph, bases: Vectors) -> Vectors:
        """m·priorᵢ."""
        priors = (np.float32(self.pseudo_count) * bases).take(graph.node_event, axis=0)
        nodes, emotions = graph.anchors(self.thesaurus)
        priors[nodes] *= 1 - self.refinement
        priors[nodes, emotions] += self.refinement * self.pseudo_count
        return priors

    def combine(self, evidence: Vectors, features: NetworkFeatures) -> Vectors:
        """The less a post shows of its own emotion, the more its event and its words decide it."""
        # Labels are in rows here: reducing over a few long rows is several times faster.
        own = evidence[features.known].T.copy() + np.float32(1e-6)
        emotions, neutral = own[:-1], own[-1]
        base, lift = _against_base(features)
        words = features.lengths[features.known].astype(np.float32)
        strongest, posts = emotions.max(axis=0), features.posts[features.bases]
        trust, plain = posts / (posts + self.base_pseudo_count), neutral > strongest
        doubt = ((self.clear - strongest) / (self.clear - self.unclear)).clip(0, 1)
        doubt *= trust / (1 + np.square(np.square(words / self.brief)))
        # Fear and surprise are rare in any base rate, which would overrule them nearly every time.
        rare = emotions[_FEAR] == strongest
        rare |= emotions[_SURPRISE] >= np.maximum(strongest, self.clear_surprise)
        say = np.where(plain, trust, doubt * ~rare)

        logs = np.log(emotions)
        mood = self.base_weight * base[:-1] - self.text_discount * logs
        mood[_JOY] += self.joy_lean
        # Posts with no event share a language, but no mood.
        logs += say * (mood * features.related[features.known] + self.word_weight * lift[:-1])
        odds = np.exp(logs - logs.max(axis=0))

        # The event chooses among the emotions. Only a post's own words can make it neutral or not.
        peak = emotions.sum(axis=0) / odds.sum(axis=0)
        ceiling = np.maximum(strongest, _NEUTRAL_LEAD * neutral)
        peak = np.where(plain, np.minimum(peak, ceiling), np.maximum(peak, strongest))
        own[:-1] = odds * peak
        own[-1] *= np.exp(self.neutral_weight * doubt * lift[-1])

        vectors = evidence.copy()
        vectors[features.known] = (own / own.sum(axis=0)).T
        return vectors


def _against_base(features: NetworkFeatures) -> tuple[Vectors, Vectors]:
    """A column per post: its base rate's log, and the log of its words' mean over that.

    A post's words are far from independent, so n of them count as √n.
    """
    words = features.words[features.known]
    count = np.diff(words.indptr).astype(np.float32)
    base = np.log(features.vectors[features.bases].T.copy() + _FLOOR)
    mean = (words @ features.vectors).T.copy() / np.maximum(count, 1)
    return base, (np.log(mean + _FLOOR) - base) * np.sqrt(count)
