"""The trained methods: the classifier alone, and the classifier adapted to each post's event.

A classifier pulls every event towards the mix of labels π that it was trained on, so an angry
event reads too calm. Bayes' rule undoes that, given the event's own mix (Saerens et al., 2002):

    vector ∝ probabilities · (mix / π)^a · (its words' emotions / base rate)^b

The mix is that of the post's neighbours in time, so that a turn shows at once, with the network's
base rate standing in for the neighbours that it lacks. It is a mean of probabilities, which is
flatter than the truth, so a is over 1. Nothing here reads an adapted vector, so there is no loop.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.classifier import Classifier, says_something, softmax
from weanstream.methods.protocol import Classified, Context
from weanstream.network.damped import DampedSolver
from weanstream.records import LABELS, Vectors

_ONES = np.ones((len(LABELS), 1), np.float32)


@dataclass(frozen=True)
class ClassifierAlone:
    classifier: Classifier
    solver: DampedSolver

    probabilistic = True
    uses_network = False
    network_alone = False

    def classify(self, readings: pl.DataFrame) -> Classified:
        """Emoticons reach the network only as the classifier reads them, so a jeer is no joy."""
        probabilities = self.classifier.predict(readings)
        return Classified(probabilities, probabilities, says_something(probabilities))

    def adapt(self, probabilities: Vectors, context: Context) -> Vectors:
        return probabilities

    def contributions(self, readings: pl.DataFrame) -> pl.DataFrame:
        return self.classifier.contributions(readings)


@dataclass(frozen=True)
class Adaptive(ClassifierAlone):
    mix_weight: float = 1.7
    """a."""
    word_weight: float = 0.45
    """b, for one word. Words are far from independent, so n of them count as √n."""
    base_posts: float = 30
    """How many neighbours the base rate counts as."""
    training_posts: float = 5
    """How many of the network's posts π counts as, in the base rate."""
    floor: float = 0.04
    """Added to both sides of a ratio, so that no crowd can rule an emotion out."""
    limit: float = 1.1
    """The most that an event adds to or takes from a label's log-odds. A clear post stays clear."""

    uses_network = True

    def adapt(self, probabilities: Vectors, context: Context) -> Vectors:
        network, usual = context.network, self.classifier.weights.mix
        base = np.tile(usual, (len(probabilities), 1))
        # In a file the network holds the post itself, which must not vouch for its own emotion.
        posts = np.maximum(network.posts[network.bases, None] - 1, 0)
        rates = network.vectors[network.bases]
        base[network.known] += (rates - usual) * (posts / (posts + self.training_posts))

        mix = context.neighbours + self.base_posts * base
        shift = self.mix_weight * self._log_ratio(mix / (mix @ _ONES), usual)

        words = network.words[network.known]
        count = np.diff(words.indptr).astype(np.float32)[:, None]
        mean = (words @ network.vectors) / np.maximum(count, 1)
        shift[network.known] += self.word_weight * np.sqrt(count) * self._log_ratio(mean, rates)
        return softmax(
            np.log(probabilities + np.float32(1e-6)) + shift.clip(-self.limit, self.limit)
        )

    def _log_ratio(self, these: NDArray[np.floating], those: Vectors) -> Vectors:
        return np.asarray(np.log((these + self.floor) / (those + self.floor)))
