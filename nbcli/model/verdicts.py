"""Turns scores into probabilities and verdicts."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.model.head import Head
from nbcli.model.probabilities import log_odds_against_rest, softmax
from nbcli.model.verdict_policy import caution_limit, positive_class
from nbcli.settings import UNSURE, Policy
from nbcli.sources.document import Document

_LEAST_PROBABILITY = 1e-12
_TEXTBOOK = Head()


class Scores(NamedTuple):
    """A batch's scores, with what the policy needs to call a document unsure."""

    values: np.ndarray  # (documents, classes), in log space
    known: np.ndarray  # (documents,): whether it has any feature that the model knows
    familiarity: np.ndarray  # (documents,): 1 unless the policy asks for it


class Prediction(NamedTuple):
    """One document's probabilities and verdict."""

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
    needed: float = 0.0  # the log odds of the positive class that its verdict takes
    familiarity: np.ndarray | None = None  # (documents,), if the policy asks for it

    @property
    def given(self) -> np.ndarray:
        """Returns (documents, classes): true for the chosen class, even if it is unsure."""
        return self.chosen[:, None] == np.arange(len(self.labels))

    @property
    def log_odds(self) -> np.ndarray:
        """Returns (documents, classes): each class's log odds against all the others."""
        return log_odds_against_rest(self.scores)

    def names(self) -> list[str]:
        """Returns each document's verdict: a label, or "unsure"."""
        names = np.array([*self.labels, UNSURE], object)
        return names[np.where(self.unsure, -1, self.chosen)].tolist()

    def has_any(self, names: Collection[str]) -> list[bool]:
        """Returns whether each document has one of the verdicts."""
        return [name in names for name in self.names()]

    def own_probabilities(self) -> np.ndarray:
        """Returns each verdict's probability, or the most probable class's if it is unsure."""
        shown = np.where(self.unsure, self.best, self.chosen)
        return self.probabilities[np.arange(len(shown)), shown]

    def predictions(self, documents: Sequence[Document]) -> list[Prediction]:
        leaders = np.sort(self.scores, axis=1)[:, -2:]
        margins = (leaders[:, -1] - leaders[:, 0]).tolist()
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


def decide(
    scores: Scores, policy: Policy, counts: Counts, is_fitted: bool, head: Head = _TEXTBOOK
) -> Verdicts:
    """Applies the policy to the scores."""
    values, labels = scores.values, counts.labels
    probabilities = softmax(values)
    if is_fitted:
        probabilities = probabilities * (1 - len(labels) * _LEAST_PROBABILITY) + _LEAST_PROBABILITY
    chosen = best = values.argmax(axis=1)
    unsure, needed = ~scores.known | (len(labels) < 2), 0.0
    positive = positive_class(policy.positive, counts) if len(labels) > 1 else None
    if positive is not None and policy.threshold is not None:
        others = np.where(np.arange(len(labels)) == positive, -np.inf, values).argmax(axis=1)
        chosen = np.where(probabilities[:, positive] >= policy.threshold, positive, others)
        edge = np.clip(policy.threshold, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        needed = float(np.log(edge / (1 - edge)))
    if positive is not None and policy.cautious:
        needed = max(needed, caution_limit(counts, head, positive))
        unsure |= (chosen == positive) & (log_odds_against_rest(values)[:, positive] < needed)
    if policy.unsure_below:
        unsure |= probabilities.max(axis=1) < policy.unsure_below
    unsure |= scores.familiarity < (policy.min_familiarity or 0)
    familiarity = None if policy.min_familiarity is None else scores.familiarity
    return Verdicts(labels, values, probabilities, best, chosen, unsure, needed, familiarity)
