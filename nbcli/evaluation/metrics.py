"""Measures verdicts and probabilities against the truth, as plain data.

`has` and `given` are (documents, labels): the labels that each has, and those that it was given.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nbcli.model.probabilities import Z_95, log_loss

_BINS = 10
_CURVE_POINTS = 200
_FALSE_POSITIVE_RATES = (0.001, 0.01)
_UNSURE_BELOW = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def label_metrics(labels: Sequence[str], has: np.ndarray, given: np.ndarray) -> dict[str, Any]:
    """Returns the share of documents with exactly the right labels, and each label's figures."""
    right = int((has == given).all(axis=1).sum())
    hits, support, claimed = (has & given).sum(axis=0), has.sum(axis=0), given.sum(axis=0)
    figures = list(map(precision_recall_f1, hits.tolist(), support.tolist(), claimed.tolist()))
    f1_of_occurring = np.array([each["f1"] for each in figures])[support + claimed > 0]
    return {
        "documents": len(has),
        "accuracy": right / len(has),
        "accuracy_interval": wilson_interval(right, len(has)),
        "macro_f1": float(f1_of_occurring.mean()) if len(f1_of_occurring) else 0.0,
        "classes": dict(zip(labels, figures, strict=True)),
    }


def micro_metrics(has: np.ndarray, given: np.ndarray) -> dict[str, float]:
    """Returns the F1, the precision and the recall of all labels together."""
    found = precision_recall_f1(int((has & given).sum()), int(has.sum()), int(given.sum()))
    return {"micro_f1": found["f1"], "precision": found["precision"], "recall": found["recall"]}


def confusion(
    labels: Sequence[str], truth: np.ndarray, chosen: np.ndarray
) -> dict[str, dict[str, int]]:
    """Returns how many documents of each class were taken for each class."""
    size = len(labels)
    counts = np.bincount(truth * size + chosen, minlength=size * size).reshape(size, size)
    rows = (dict(zip(labels, row, strict=True)) for row in counts.tolist())
    return dict(zip(labels, rows, strict=True))


def precision_recall_f1(hits: int, support: int, claimed: int) -> dict[str, float]:
    """Returns the figures of a class that `support` documents have, and `claimed` were given."""
    return {
        "precision": hits / max(claimed, 1),
        "recall": hits / max(support, 1),
        "f1": 2 * hits / max(support + claimed, 1),
        "support": support,
    }


def wilson_interval(hits: int, total: int) -> list[float]:
    """Returns Wilson's 95% interval, which still holds for few documents and for no errors."""
    centre = hits + Z_95**2 / 2
    half = Z_95 * (hits * (total - hits) / total + Z_95**2 / 4) ** 0.5
    whole = total + Z_95**2
    return [max((centre - half) / whole, 0.0), min((centre + half) / whole, 1.0)]


def paired_metrics(is_right: np.ndarray, was_right: np.ndarray) -> dict[str, Any]:
    """Returns a baseline's accuracy, what has changed since, and McNemar's exact two-sided test."""
    from scipy.special import bdtr

    fixed, broken = int((is_right & ~was_right).sum()), int((was_right & ~is_right).sum())
    return {
        "accuracy": float(was_right.mean()),
        "fixed": fixed,
        "broken": broken,
        "p_value": min(2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5)), 1.0),
    }


def coverage(
    probabilities: np.ndarray, is_wrong: np.ndarray, undecidable: np.ndarray
) -> list[dict[str, float]]:
    """Returns, for several limits of --unsure-below, the share that is decided and its error."""
    confidence, chance = probabilities.max(axis=1), 1 / probabilities.shape[1]
    limits = [0.0, *(limit for limit in _UNSURE_BELOW if limit > chance)]
    steps = []
    for limit in limits:
        is_decided = (confidence >= limit) & ~undecidable
        if is_decided.any():
            decided, error = float(is_decided.mean()), float(is_wrong[is_decided].mean())
            steps.append({"unsure_below": limit, "decided": decided, "error": error})
    return steps


def threshold_steps(probabilities: np.ndarray, has: np.ndarray) -> list[dict[str, float]]:
    """Returns the `micro_metrics` of giving every label from each of several probabilities."""
    return [
        {"threshold": threshold, **micro_metrics(has, probabilities >= threshold)}
        for threshold in _THRESHOLDS
        if (probabilities >= threshold).any()
    ]


def probability_metrics(probabilities: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
    """Returns the log loss, the calibration, and the Brier score as scikit-learn scales it."""
    errors = probabilities.copy()
    errors[np.arange(len(truth)), truth] -= 1
    brier = float((errors**2).sum(axis=1).mean())
    return {
        "log_loss": log_loss(probabilities, truth),
        "brier": brier / 2 if probabilities.shape[1] == 2 else brier,
        **calibration(probabilities.max(axis=1), probabilities.argmax(axis=1) == truth),
    }


def calibration(confidence: np.ndarray, is_right: np.ndarray) -> dict[str, Any]:
    """Returns how often claims were right in each tenth of probability, and the mean gap."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    sizes = np.bincount(bins, minlength=_BINS)
    claimed, right = np.bincount(bins, confidence, _BINS), np.bincount(bins, is_right, _BINS)
    return {
        "calibration_error": float(np.abs(claimed - right).sum() / max(len(bins), 1)),
        "reliability": [
            {
                "confidence": float(claim / size),
                "accuracy": float(hit / size),
                "documents": int(size),
            }
            for size, claim, hit in zip(sizes, claimed, right, strict=True)
            if size
        ],
    }


def ranking_metrics(log_odds: np.ndarray, is_positive: np.ndarray) -> dict[str, Any]:
    """Returns ROC AUC and the curves. Log odds rank even probabilities that round to 1."""
    if is_positive.all() or not is_positive.any():
        return {"roc_auc": None}
    # Each distinct score is a cut-off, from the highest down. The first point flags nothing.
    negated, cutoff_of = np.unique(-log_odds, return_inverse=True)
    caught = np.append(0, np.cumsum(np.bincount(cutoff_of, is_positive)))
    lost = np.append(0, np.cumsum(np.bincount(cutoff_of, ~is_positive)))
    recall, false_rate = caught / caught[-1], lost / lost[-1]
    precision = np.append(1, caught[1:] / (caught + lost)[1:])
    thresholds = np.append(1, np.exp(-np.logaddexp(0, negated)))
    # The log scale makes room for the first false positives, which are the ones that people weigh.
    lost_on_log_scale = np.log1p(lost) / np.log1p(lost[-1])
    kept = _thinned(recall + false_rate + (1 - thresholds) + lost_on_log_scale)
    curves = {
        "threshold": thresholds,
        "recall": recall,
        "false_positive_rate": false_rate,
        "precision": precision,
    }
    return {
        "roc_auc": float(np.trapezoid(recall, false_rate)),
        "recall_at_false_positive_rate": {
            str(rate): float(recall[false_rate <= rate].max()) for rate in _FALSE_POSITIVE_RATES
        },
        "curves": {name: values[kept].tolist() for name, values in curves.items()},
    }


def _thinned(distance: np.ndarray) -> np.ndarray:
    """Returns the points that are enough to draw a curve, from how far along it each one is."""
    stretches = np.floor(distance / distance[-1] * _CURVE_POINTS)
    last_of_stretch = np.flatnonzero(np.diff(stretches))
    ends = [0, len(distance) - 1]
    return np.unique(np.concatenate([ends, last_of_stretch, last_of_stretch + 1]))


def pooled_ranking_metrics(log_odds: np.ndarray, has: np.ndarray) -> dict[str, Any]:
    """Returns the same with no positive class: each document and label is one decision."""
    pooled = ranking_metrics(log_odds.ravel(), has.ravel())
    if pooled["roc_auc"] is None:
        return {}
    return {"micro_roc_auc": pooled["roc_auc"], "curves": pooled["curves"]}
