"""Estimates how many of some unlabelled documents belong to each class, with 95% intervals.

Counting verdicts hides a surge, since the model expects the shares that it was trained on. So the
shares are fitted again to the probabilities, by expectation maximisation (EM).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.evaluation.metrics import wilson_interval
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import Z_95
from nbcli.model.tags import TagModel
from nbcli.sources.document import label_key
from nbcli.training.head_fitting import FEWEST_TO_FIT
from nbcli.training.picked_labels import ALL_DOCUMENTS, FEWEST_RANDOM, Answers

_MOST_ROUNDS = 500
_CLOSE_ENOUGH = 0.003  # documents
_MOST_CALIBRATING = 20_000  # training holds out no more documents than this
# The formula for the calibration's error knows only the noise in each class's mean. On real text,
# the intervals hold 95% of the time with one and a half times that variance.
_CALIBRATION_MARGIN = 1.5
_CLASSES_AT_ONCE = 100  # the variances take time by the cube of the classes


class ClassCounts(NamedTuple):
    """Whole numbers of documents, each of shape (classes,). The estimates add up to all of them."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray


class _Reference(NamedTuple):
    """The documents on which a model's probabilities are known to hold."""

    shares: np.ndarray  # (labels,)
    size: float  # how many random ones would have shown that as well


def why_not_countable(model: BayesModel) -> str | None:
    """Returns why a model's intervals cannot hold, with the remedy, or None if they can."""
    if not (model.head.offsets or model.head.tags):
        how = "" if model.is_fitted else ", with --calibrate platt or the default variant"
        return f"it is not calibrated; train it on {FEWEST_TO_FIT} or more of each class{how}"
    if model.settings.scoring.fair_sample and _reference(model).size < FEWEST_RANDOM:
        return (
            "its labels were picked, and show nothing of the classes' shares; answer more rows, "
            "or train it again with their source as --unlabelled"
        )
    return None


def _reference(model: BayesModel) -> _Reference:
    if fair := model.settings.scoring.fair_sample:  # the labels were picked
        sizes = np.array([fair.get(label_key(label), 0) for label in model.labels]) + 1e-3
        size = fair.get(ALL_DOCUMENTS, sizes.sum()) if model.has_tags else sizes.sum()
        return _Reference(np.minimum(sizes / max(size, 1e-3), 1 - 1e-6), size)
    total = max(int(model.counts.documents.sum()), 1)
    size = min(model.head.documents or total, total, _MOST_CALIBRATING)
    if isinstance(model, TagModel):
        return _Reference(model.shares_of_tags(), size)
    return _Reference(np.exp(model.log_prior()), size)


def estimated_counts(model: BayesModel, probabilities: np.ndarray) -> ClassCounts:
    """Returns the counts for the (documents, labels) probabilities that a model gave."""
    sizes, total = model.documents, max(int(model.counts.documents.sum()), 1)
    shares, size = _reference(model)
    if model.has_tags:
        counts = _tag_counts(probabilities, shares, size)
    else:
        # With --prior, the shares that the model assumes are not those that it was calibrated on.
        calibrated = shares if model.settings.scoring.fair_sample else sizes / total
        counts = class_counts(probabilities, shares, np.maximum(calibrated * size, 1))
    # The model may never recognise such a class, so its share in training has to speak for it.
    for number in scarce_classes(model):
        most = np.ceil(len(probabilities) * wilson_interval(int(sizes[number]), total)[1])
        counts.high[number] = max(counts.high[number], most)
    return counts


def counts_from_answers(answers: Answers, probabilities: np.ndarray) -> ClassCounts:
    """Returns the counts for the unanswered documents of the answers' own source."""
    size = len(probabilities)
    share, low, high = answers.shares(probabilities)
    if answers.tag_threshold is None:
        estimate = rounded_to(share * size, size)
    else:
        estimate = np.round(share * size).astype(int)
    return _with_interval(estimate, low * size, high * size, size)


def counts_by_group(
    answers: Answers, probabilities: np.ndarray, groups: Sequence[np.ndarray]
) -> list[ClassCounts]:
    """Shares out `counts_from_answers` among groups of the documents, given by their rows.

    Plain sums of the probabilities would hide a surge, and fitting each group by itself would turn
    chance into trends. So a class follows the fit only as far as its groups truly differ.
    """
    has_tags = answers.tag_threshold is not None
    shares = np.clip(probabilities.mean(axis=0, dtype=float), 1e-6, 1 - 1e-6)
    held_out = np.maximum(shares * answers.worth, 1)
    fitted = [
        _tag_counts(probabilities[rows], shares, answers.worth)
        if has_tags
        else class_counts(probabilities[rows], shares, held_out)
        for rows in groups
    ]
    sizes = np.array([len(rows) for rows in groups])
    sums = np.array([probabilities[rows].sum(axis=0, dtype=float) for rows in groups])
    trust = _beyond_chance(sums, sizes, probabilities)
    table = trust * np.array([each.estimate for each in fitted]) + (1 - trust) * sums
    totals = counts_from_answers(answers, probabilities).estimate
    table = _scaled(table, totals, None if has_tags else sizes)

    found = []
    for own, counts, size in zip(fitted, table, sizes.tolist(), strict=True):
        if has_tags:
            estimate = np.minimum(counts, size).round().astype(int)
        else:
            estimate = rounded_to(counts, size)
        found.append(_with_interval(estimate, own.low, own.high, size))
    return found


def _beyond_chance(sums: np.ndarray, sizes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Returns (labels,): the share of the groups' differences that chance does not explain.

    This is James and Stein's factor. It stays under 1, so that no count is stuck at nothing.
    """
    surplus = sums - sizes[:, None] * probabilities.mean(axis=0)
    by_chance = np.maximum(sizes[:, None] * probabilities.var(axis=0), 1e-9)
    chi_squared = np.maximum((surplus**2 / by_chance).sum(axis=0), 1e-9)
    return np.clip(1 - (np.count_nonzero(sizes) - 1) / chi_squared, 0, 0.95)


def _scaled(table: np.ndarray, totals: np.ndarray, sizes: np.ndarray | None) -> np.ndarray:
    """Scales a (groups, labels) table to the labels' totals, and to the groups' sizes if given."""
    for _ in range(50):
        table = table * totals / np.maximum(table.sum(axis=0), 1e-9)
        if sizes is None:
            break
        table = table * (sizes / np.maximum(table.sum(axis=1), 1e-9))[:, None]
    return table


def _tag_counts(probabilities: np.ndarray, shares: np.ndarray, held_out: float) -> ClassCounts:
    """Counts each tag against its absence, so the counts need not add up."""
    found = []
    for own, share in zip(probabilities.T, shares, strict=True):
        prior = np.array([share, 1 - share])
        both = np.column_stack([own, 1 - own])
        found.append(class_counts(both, prior, np.maximum(prior * held_out, 1)))
    fitted, low, high = np.array(found)[:, :, 0].T
    # The fit can make a rare tag common by chance, so it counts only as far as it passes its noise.
    sums = probabilities.sum(axis=0, dtype=float)
    noise = np.maximum(high - fitted, fitted - low) / Z_95
    trust = np.maximum(1 - noise**2 / np.maximum((fitted - sums) ** 2, 1e-9), 0)
    estimate = np.round(sums + trust * (fitted - sums)).astype(int)
    return _with_interval(estimate, low, high, len(probabilities))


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
    variances = np.zeros(len(counts))
    # Classes of a like size are taken together, and their confusion with the others is left out.
    by_size = np.argsort(-counts, kind="stable")
    for start in range(0, len(counts), _CLASSES_AT_ONCE):
        some = by_size[start : start + _CLASSES_AT_ONCE]
        variances[some] = _variances(posteriors[:, some], imagined[some], held_out[some])
    margin = Z_95 * np.sqrt(variances)
    size = len(posteriors)
    return _with_interval(rounded_to(counts, size), counts - margin, counts + margin, size)


def _with_interval(
    estimate: np.ndarray, low: np.ndarray, high: np.ndarray, size: int
) -> ClassCounts:
    """Rounds an interval outward. An estimate is never certain, so it gets some room at least."""
    low = np.clip(np.floor(low), 0, np.maximum(np.minimum(estimate, size - 1), 0))
    high = np.clip(np.ceil(high), np.minimum(np.maximum(estimate, low + 1), size), size)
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


def rounded_to(counts: np.ndarray, total: int) -> np.ndarray:
    """Rounds counts so that they still add up to the total: the largest remainders go up."""
    counts = counts * total / max(counts.sum(), 1e-9)
    whole = np.floor(counts).astype(int)
    whole[np.argsort(whole - counts, kind="stable")[: total - whole.sum()]] += 1
    return whole
