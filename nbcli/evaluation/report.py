"""Puts together what `evaluate` reports on an outcome, under the keys of its JSON."""

from typing import Any

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.evaluation import metrics
from nbcli.evaluation.outcomes import Outcome
from nbcli.model.verdict_policy import positive_class, spam_among
from nbcli.settings import Settings

_LEAST_CLAIM = 0.1  # nearly all tags are rightly near 0, which would hide how the others fare


def report(outcome: Outcome, settings: Settings) -> dict[str, Any]:
    """Returns all figures. Documents that were picked for labelling are reported apart."""
    is_measured, is_picked = outcome.truth.measured(), outcome.truth.is_picked
    fair = outcome.take(is_measured)
    data = metrics.label_metrics(fair.truth.labels, fair.truth.has, fair.given)
    if settings.features.tags:
        data |= _about_tags(fair, settings.policy.threshold)
        data["classes"] = _worst_first(data["classes"])
    else:
        data |= _about_classes(fair, settings.policy.positive)
    if is_picked.any():
        data["picked"] = {
            "documents": int(is_picked.sum()),
            "accuracy": float(outcome.is_right()[is_picked].mean()),
            "included": bool(is_measured.all()),
        }
    return data


def _about_classes(outcome: Outcome, named_positive: str | None) -> dict[str, Any]:
    labels, has = outcome.truth.labels, outcome.truth.has
    truth, chosen = has.argmax(axis=1), outcome.given.argmax(axis=1)
    is_wrong, unsure = truth != chosen, outcome.unsure
    data = {
        "confusion": metrics.confusion(labels, truth, chosen),
        **metrics.probability_metrics(outcome.probabilities, truth),
        "unsure": float(unsure.mean()),
        "error_when_sure": None if unsure.all() else float(is_wrong[~unsure].mean()),
        "coverage": metrics.coverage(outcome.probabilities, is_wrong, outcome.undecidable),
    }
    positive = positive_class(named_positive, Counts(labels, has.sum(axis=0), {}, {}))
    if positive is not None:
        data["positive"] = labels[positive]
        data |= metrics.ranking_metrics(outcome.log_odds[:, positive], has[:, positive])
        if labels[positive] == spam_among(labels):
            data["spam"] = _about_spam(has[:, positive], (chosen == positive) & ~unsure)
    elif len(labels) > 2:
        data |= metrics.pooled_ranking_metrics(outcome.log_odds, has)
    return data


def _about_spam(is_spam: np.ndarray, is_junked: np.ndarray) -> dict[str, int]:
    """Returns what a filter would have done. Unlike the other figures, it lets `unsure` through."""
    return {
        "hams": int((~is_spam).sum()),
        "lost": int((is_junked & ~is_spam).sum()),
        "spams": int(is_spam.sum()),
        "caught": int((is_junked & is_spam).sum()),
    }


def _about_tags(outcome: Outcome, threshold: float | None) -> dict[str, Any]:
    has = outcome.truth.has
    probabilities = np.where(outcome.undecidable[:, None], 0, outcome.probabilities)
    is_claimed = probabilities >= _LEAST_CLAIM
    return {
        **metrics.micro_metrics(has, outcome.given),
        **metrics.calibration(probabilities[is_claimed], has[is_claimed]),
        **metrics.pooled_ranking_metrics(outcome.log_odds, has),
        "threshold": threshold,  # None where each fold chose its own
        "thresholds": metrics.threshold_steps(probabilities, has),
    }


def _worst_first(figures: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    """Orders labels by their F1, with those that no document has last."""

    def place(label: str) -> tuple[bool, float, float]:
        own = figures[label]
        return not own["support"], own["f1"], -own["support"]

    return {label: figures[label] for label in sorted(figures, key=place)}
