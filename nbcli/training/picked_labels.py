"""Estimates what holds for a source's other documents, from answers that may have been picked.

Picked answers show neither the classes' shares nor the accuracy. But they were picked for their
text, so they still show how far a probability can be believed. An estimate is therefore a sum over
the other documents' probabilities, corrected by the error that those make on the random answers.
"""

from typing import NamedTuple

import numpy as np

from nbcli.model.model import BayesModel
from nbcli.model.probabilities import Z_95
from nbcli.model.tags import TagModel
from nbcli.sources.document import label_key
from nbcli.training.held_out_scoring import Sample
from nbcli.training.tuning import Tuned, with_limits

FEWEST_RANDOM = 5  # answers that can stand for a source
_WORTH_OF_A_PICK = 0.4  # what a picked answer tells of the shares, against a random one
_STRATA = 4
ALL_DOCUMENTS = ""  # the key in a fair sample of tags that has its size


class Estimate(NamedTuple):
    """Shares of some documents, with their 95% intervals."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Answers(NamedTuple):
    """Labelled documents, each scored by a model that did not hold it."""

    probabilities: np.ndarray  # (documents, labels)
    truth: np.ndarray  # (documents, labels)
    is_picked: np.ndarray  # (documents,): it was not drawn at random
    tag_threshold: float | None = None  # None for classes

    @property
    def can_estimate(self) -> bool:
        """Whether enough were drawn at random to speak for other documents."""
        return bool((~self.is_picked).sum() >= FEWEST_RANDOM)

    @property
    def worth(self) -> float:
        """How many random answers would tell as much of the classes' shares."""
        return float(np.where(self.is_picked, _WORTH_OF_A_PICK, 1).sum())

    @property
    def is_right(self) -> np.ndarray:
        return (self._given(self.probabilities) == self.truth).all(axis=1)

    def sureness(self, probabilities: np.ndarray) -> np.ndarray:
        """Returns (documents,): the probability that each verdict is exactly right."""
        if self.tag_threshold is None:
            return probabilities.max(axis=1)
        return np.where(self._given(probabilities), probabilities, 1 - probabilities).prod(axis=1)

    def accuracy(self, others: np.ndarray) -> tuple[float, list[float]]:
        """Returns the share of right verdicts among other documents, and its interval."""
        claimed, claimed_of_others = self.sureness(self.probabilities), self.sureness(others)
        found = self._estimate(self.is_right[:, None], claimed[:, None], claimed_of_others[:, None])
        return float(found.share[0]), [float(found.low[0]), float(found.high[0])]

    def shares(self, others: np.ndarray) -> Estimate:
        """Returns each label's share of the documents with these other probabilities."""
        found = self._estimate(self.truth, self.probabilities, others)
        if self.tag_threshold is not None:
            return found
        share = found.share / found.share.sum()
        return Estimate(share, np.minimum(found.low, share), np.maximum(found.high, share))

    def _given(self, probabilities: np.ndarray) -> np.ndarray:
        if self.tag_threshold is None:
            return probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
        return probabilities >= self.tag_threshold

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
    model = tuned.model
    threshold = model.threshold if isinstance(model, TagModel) else None
    probabilities = model.decide(tuned.scores).probabilities
    return Answers(probabilities, tuned.truth, sample.is_picked, threshold)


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
        return tuned._replace(model=_with_fair_sample(tuned.model, answers.probabilities, 0))
    importance = _stratified(answers.sureness(answers.probabilities), answers.sureness(others))
    model = _with_fair_sample(tuned.model, others, worth)
    model, warnings = with_limits(model, tuned.scores, sample.classes, importance)
    accuracy, interval = answers.accuracy(others)
    return tuned._replace(
        model=model,
        accuracy=accuracy,
        accuracy_interval=interval,
        importance=importance,
        limit_warnings=warnings,
    )


def _with_fair_sample(model: BayesModel, probabilities: np.ndarray, size: float) -> BayesModel:
    """Notes in the model how many of each label a random sample of this size would have."""
    expected = size * probabilities.mean(axis=0)
    sizes = dict(zip(map(label_key, model.labels), expected.tolist(), strict=True))
    if model.has_tags:
        sizes[ALL_DOCUMENTS] = size
    return model.with_settings(fair_sample=sizes)


def _stratified(answered: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Weighs the answers so that the model is as sure of them as of the other documents.

    Both arrays hold each document's `sureness`.
    """
    edges = np.quantile(answered, np.arange(1, _STRATA) / _STRATA)
    strata = np.searchsorted(edges, answered)
    wanted = np.bincount(np.searchsorted(edges, others), minlength=_STRATA) + 1
    return wanted[strata] / np.bincount(strata)[strata]
