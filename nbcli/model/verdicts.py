"""Scores to probabilities and verdicts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.model.odds import softmax
from nbcli.model.policy import positive_class
from nbcli.settings import UNSURE, Policy
from nbcli.sources.document import Document

_LEAST_PROBABILITY = 1e-12


class Scores(NamedTuple):
    values: np.ndarray  # (documents, classes), in log space
    known: np.ndarray  # (documents,): whether it has any feature that the model knows


class Prediction(NamedTuple):
    id: str
    label: str  # the most probable class
    probability: float
    probabilities: dict[str, float]
    log_odds: float  # of `label` over the runner-up
    verdict: str  # what to act on: a class, or "unsure"


class Verdicts(NamedTuple):
    """A batch's verdicts. Classes are indices into `labels`."""

    labels: tuple[str, ...]
    scores: np.ndarray  # (documents, classes)
    probabilities: np.ndarray  # (documents, classes)
    best: np.ndarray  # (documents,)
    chosen: np.ndarray  # (documents,): once the threshold applies
    unsure: np.ndarray  # (documents,)

    def names(self) -> list[str]:
        names = np.array([*self.labels, UNSURE], object)
        return names[np.where(self.unsure, -1, self.chosen)].tolist()

    def own_probabilities(self) -> np.ndarray:
        """The verdict's, or the most probable class's when unsure."""
        shown = np.where(self.unsure, self.best, self.chosen)
        return self.probabilities[np.arange(len(shown)), shown]

    def predictions(self, documents: Sequence[Document]) -> list[Prediction]:
        ranked = np.sort(self.scores, axis=1)
        margins = (ranked[:, -1] - ranked[:, -2]).tolist()
        rows = zip(
            documents,
            self.best.tolist(),
            self.probabilities.tolist(),
            margins,
            self.names(),
            strict=True,
        )
        return [
            Prediction(
                document.id,
                self.labels[best],
                shares[best],
                dict(zip(self.labels, shares, strict=True)),
                margin,
                verdict,
            )
            for document, best, shares, margin, verdict in rows
        ]


def decide(scores: Scores, policy: Policy, counts: Counts, is_fitted: bool) -> Verdicts:
    values, labels = scores.values, counts.labels
    probabilities = softmax(values)
    if is_fitted:
        probabilities = probabilities * (1 - len(labels) * _LEAST_PROBABILITY) + _LEAST_PROBABILITY
    chosen = best = values.argmax(axis=1)
    positive = positive_class(policy.positive, counts)
    if policy.threshold is not None and positive is not None:
        others = np.where(np.arange(len(labels)) == positive, -np.inf, values).argmax(axis=1)
        chosen = np.where(probabilities[:, positive] >= policy.threshold, positive, others)
    unsure = ~scores.known
    if policy.unsure_below:
        unsure = unsure | (probabilities.max(axis=1) < policy.unsure_below)
    return Verdicts(labels, values, probabilities, best, chosen, unsure)
