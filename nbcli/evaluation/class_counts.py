"""Estimates how many of some unlabelled documents belong to each class, with 95% intervals.

Counting verdicts hides a surge, since the model expects the shares that it was trained on. So the
shares are fitted again to the probabilities, by expectation maximisation (EM).
"""

from typing import NamedTuple

import numpy as np

from nbcli.evaluation.metrics import Z_95, wilson_interval
from nbcli.model.model import BayesModel
from nbcli.model.tags import TagModel
from nbcli.training.head_fitting import FEWEST_TO_FIT

_MOST_ROUNDS = 500
_CLOSE_ENOUGH = 0.003  # documents
_MOST_CALIBRATING = 20_000  # training holds out no more documents than this
# The formula for the calibration's error knows only the noise in each class's mean. On real text,
# the intervals hold 95% of the time with one and a half times that variance.
_CALIBRATION_MARGIN = 1.5


class ClassCounts(NamedTuple):
    """Whole numbers of documents, each of shape (classes,). The estimates add up to all of them."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray


def estimated_counts(model: BayesModel, probabilities: np.ndarray) -> ClassCounts:
    """Returns the counts for the (documents, classes) probabilities that a model gave."""
    sizes, total = model.documents, max(int(model.counts.documents.sum()), 1)
    calibrating = min(model.head.documents or total, total, _MOST_CALIBRATING)
    held_out = np.maximum(sizes * calibrating / total, 1)
    if isinstance(model, TagModel):
        counts = _tag_counts(probabilities, model.shares_of_tags(), calibrating)
    else:
        counts = class_counts(probabilities, np.exp(model.log_prior()), held_out)
    # The model may never recognise such a class, so its share in training has to speak for it.
    for number in scarce_classes(model):
        most = np.ceil(len(probabilities) * wilson_interval(int(sizes[number]), total)[1])
        counts.high[number] = max(counts.high[number], most)
    return counts


def _tag_counts(probabilities: np.ndarray, shares: np.ndarray, held_out: int) -> ClassCounts:
    """Counts each tag against its absence, so the counts need not add up."""
    found = []
    for own, share in zip(probabilities.T, shares, strict=True):
        prior = np.array([share, 1 - share])
        both = np.column_stack([own, 1 - own])
        found.append(class_counts(both, prior, np.maximum(prior * held_out, 1)))
    return ClassCounts(*np.array(found)[:, :, 0].T)


def scarce_classes(model: BayesModel) -> list[int]:
    """Returns the classes that have too few documents to be calibrated."""
    return np.flatnonzero(model.documents < FEWEST_TO_FIT).tolist()


def class_counts(probabilities: np.ndarray, prior: np.ndarray, held_out: np.ndarray) -> ClassCounts:
    """Returns the counts for calibrated probabilities of shape (documents, classes).

    They assume the shares in `prior`, and were calibrated on `held_out` documents of each class.
    """
    # One imagined document for each class, half of it dealt by the prior, steadies a small group.
    imagined = (len(prior) * prior + 1) / 2
    posteriors = _posteriors(probabilities / prior, prior, imagined)
    counts = posteriors.sum(axis=0)
    margin = Z_95 * np.sqrt(_variances(posteriors, imagined, held_out))
    estimate = _whole(counts, len(posteriors))
    low = np.clip(np.round(counts - margin), 0, estimate)
    high = np.clip(np.round(counts + margin), estimate, len(posteriors))
    return ClassCounts(estimate, low.astype(int), high.astype(int))


def _posteriors(likelihoods: np.ndarray, shares: np.ndarray, imagined: np.ndarray) -> np.ndarray:
    """Returns each document's probabilities under the shares that explain all of them best."""
    total = len(likelihoods) + imagined.sum()
    for _ in range(_MOST_ROUNDS):
        counts = shares * ((1 / (likelihoods @ shares)) @ likelihoods)
        before, shares = shares, (counts + imagined) / total
        if np.abs(shares - before).max() * total < _CLOSE_ENOUGH:
            break
    weighted = likelihoods * shares
    weighted /= weighted.sum(axis=1, keepdims=True)
    return weighted


def _variances(posteriors: np.ndarray, imagined: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Returns the variance of each count, from unsure documents and from the calibration."""
    counts = posteriors.sum(axis=0)
    confusion = posteriors.T @ posteriors  # the expected matrix, were verdicts drawn by chance
    label_noise = np.diag(counts) - confusion
    # An error in the counts moves the shares, which moves the counts again.
    feedback = np.linalg.inv(np.eye(len(counts)) - label_noise / (counts + imagined))
    # A class's mean probabilities are known only as well as its held-out documents show them.
    weights = posteriors @ (counts / held_out)
    calibration = (posteriors.T * weights) @ posteriors - (confusion / held_out) @ confusion
    unsure = (feedback * label_noise).sum(axis=1)
    miscalibrated = ((feedback @ calibration) * feedback).sum(axis=1)
    return np.maximum(unsure + _CALIBRATION_MARGIN * miscalibrated, 0)


def _whole(counts: np.ndarray, total: int) -> np.ndarray:
    """Rounds counts so that they still add up to the total: the largest remainders go up."""
    whole = np.floor(counts).astype(int)
    whole[np.argsort(whole - counts, kind="stable")[: total - whole.sum()]] += 1
    return whole
