"""Estimates what holds for a source's other documents, from answers that may have been picked.

Picked answers show neither the classes' shares nor the accuracy. But they were picked for their
text, so they still show how far a probability can be believed. An estimate is therefore a sum over
the other documents' probabilities, corrected by the error that those make on the random answers.
"""

from typing import NamedTuple

import numpy as np

from nbcli.model.model import BayesModel
from nbcli.model.probabilities import softmax
from nbcli.sources.document import label_key
from nbcli.training.held_out_scoring import Sample
from nbcli.training.tuning import Tuned, with_limits

Z_95 = 1.959964  # standard deviations
FEWEST_RANDOM = 5  # answers that can stand for a source
_WORTH_OF_A_PICK = 0.4  # what a picked answer tells of the shares, against a random one
_STRATA = 4


class Estimate(NamedTuple):
    """Shares of some documents, with their 95% intervals."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Answers(NamedTuple):
    """Labelled documents, each scored by a model that did not hold it."""

    probabilities: np.ndarray  # (documents, classes)
    classes: np.ndarray  # (documents,)
    is_picked: np.ndarray  # (documents,): it was not drawn at random

    @property
    def worth(self) -> float:
        """How many random answers would tell as much of the classes' shares."""
        return float(np.where(self.is_picked, _WORTH_OF_A_PICK, 1).sum())

    def accuracy(self, others: np.ndarray) -> tuple[float, list[float]]:
        """Returns the share of right verdicts among other documents, and its interval."""
        is_right = self.probabilities.argmax(axis=1) == self.classes
        claimed = self.probabilities.max(axis=1, keepdims=True)
        found = self._estimate(is_right[:, None], claimed, others.max(axis=1, keepdims=True))
        return float(found.share[0]), [float(found.low[0]), float(found.high[0])]

    def shares(self, others: np.ndarray) -> Estimate:
        """Returns each class's share of the documents with these other probabilities."""
        truth = self.classes[:, None] == np.arange(others.shape[1])
        found = self._estimate(truth, self.probabilities, others)
        share = found.share / found.share.sum()
        return Estimate(share, np.minimum(found.low, share), np.maximum(found.high, share))

    def _estimate(self, truth: np.ndarray, claimed: np.ndarray, others: np.ndarray) -> Estimate:
        """Estimates how often each column's event happens among the `others`, from its chances."""
        residuals = (truth - claimed)[~self.is_picked]
        # The picked answers shaped the chances, and count as random ones that showed no error.
        worth = self.worth
        bias = residuals.sum(axis=0) / max(worth, 1)
        share = np.clip(others.mean(axis=0) + bias, 0, 1)
        # One imagined surprise keeps a rare class, or a flawless run, from seeming certain.
        expected = (others * (1 - others)).mean(axis=0)
        squares = (residuals**2).sum(axis=0) + expected * (worth - len(residuals)) + 0.5
        variance = squares / (worth + 2)
        margin = Z_95 * np.sqrt(variance / (worth + 1) + variance / len(others))
        return Estimate(share, np.clip(share - margin, 0, 1), np.clip(share + margin, 0, 1))


def answers_of(tuned: Tuned, sample: Sample) -> Answers:
    return Answers(softmax(tuned.scores.values), sample.classes, sample.is_picked)


def allowing_for_picks(tuned: Tuned, sample: Sample, others: np.ndarray | None = None) -> Tuned:
    """Returns the model's accuracy, limits and shares as they are on its labels' source.

    `others` has the probabilities of the source's unlabelled documents. Without them, the random
    answers stand for the source.
    """
    if not sample.is_picked.any():
        return tuned
    answers = answers_of(tuned, sample)
    worth = answers.worth
    if others is None:
        others = answers.probabilities[~sample.is_picked]
        worth = len(others)
    if len(others) < FEWEST_RANDOM:
        return tuned._replace(model=_with_fair_sample(tuned, np.zeros(len(tuned.model.labels))))
    importance = _stratified(answers.probabilities.max(axis=1), others.max(axis=1))
    model = _with_fair_sample(tuned, worth * others.mean(axis=0))
    model, warnings = with_limits(model, tuned.scores, sample.classes, importance)
    accuracy, interval = answers.accuracy(others)
    return tuned._replace(
        model=model,
        accuracy=accuracy,
        accuracy_interval=interval,
        importance=importance,
        limit_warnings=warnings,
    )


def _with_fair_sample(tuned: Tuned, sizes: np.ndarray) -> BayesModel:
    keys = map(label_key, tuned.model.labels)
    return tuned.model.with_settings(fair_sample=dict(zip(keys, sizes.tolist(), strict=True)))


def _stratified(answered: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Weighs the answers so that the model is as sure of them as of the other documents.

    Both arrays hold each document's highest probability.
    """
    edges = np.quantile(answered, np.arange(1, _STRATA) / _STRATA)
    strata = np.searchsorted(edges, answered)
    wanted = np.bincount(np.searchsorted(edges, others), minlength=_STRATA) + 1
    return wanted[strata] / np.bincount(strata)[strata]
