"""Fitting the head's weights, leans and offsets on held-out evidence."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.model.head import Head
from nbcli.model.trials import Trials
from nbcli.sources.document import label_key
from nbcli.training.regression import Problem, fit_softmax

FEWEST_TO_FIT = 5  # distinct documents that a class needs to take part in a fit
_VIEW_RIDGE, _LEAN_RIDGE, _OFFSET_RIDGE = 25.0, 200.0, 1.0
# A typed line is far shorter than any mail, so an offset would outweigh all its words.
_PLAIN_OFFSET_RIDGE = 50.0
_MEANING_PULL = 50_000
_MOST_CLASSES_TO_LEAN = 10
_RULED_OUT = -1e6


class Truth(NamedTuple):
    """The held-out documents that a fit may use, and the classes that it may fit."""

    rows: np.ndarray
    columns: np.ndarray
    classes: np.ndarray  # (rows,)
    importance: np.ndarray  # (rows,): brings the sample's classes back to their shares
    log_prior: np.ndarray  # (classes,): rules out those that are not among the columns
    labels: tuple[str, ...]

    def named(self, values: np.ndarray) -> dict[str, float]:
        """From one value for each class."""
        return {label_key(self.labels[c]): float(values[c]) for c in self.columns}


def truth_of(counts: Counts, classes: np.ndarray, worth: np.ndarray | None = None) -> Truth | None:
    """`worth` weighs each document against the others of its class."""
    worth = np.ones(len(classes)) if worth is None else worth
    sizes = np.bincount(classes, minlength=len(counts.labels))
    fitted = sizes >= FEWEST_TO_FIT
    if fitted.sum() < 2:
        return None
    rows = np.flatnonzero(fitted[classes])
    shares = np.maximum(counts.documents, 1) / counts.documents[fitted].sum()
    own = classes[rows]
    importance = len(rows) * shares[own] * worth[rows] / np.bincount(classes, worth)[own]
    log_prior = np.where(fitted, np.log(shares), _RULED_OUT)
    return Truth(rows, np.flatnonzero(fitted), own, importance, log_prior, counts.labels)


def fit_blend(start: Head, held: Trials, truth: Truth, offset_ridge: float = _OFFSET_RIDGE) -> Head:
    """A channel that the sample lacks keeps its starting weights, for mail learned later."""
    evidence = {name: held.evidence[name] for name in held.evidence if name in start.weights}
    views = [(name, view) for name in evidence for view in evidence[name].views]
    if not views:
        return start
    leaning = list(evidence) if len(truth.columns) <= _MOST_CLASSES_TO_LEAN else []
    stacked = np.stack([evidence[name].views[view][truth.rows] for name, view in views], axis=2)
    reaches = [evidence[name].reach[truth.rows] for name in leaning]
    covariates = np.column_stack([np.ones(len(truth.rows)), *reaches])
    listed = held.listed[truth.rows]
    targets = listed == truth.classes[:, None]
    problem = Problem(stacked, listed, covariates, truth.log_prior, targets, truth.importance)
    ridges = np.array([offset_ridge] + [_LEAN_RIDGE] * len(leaning))
    first = np.array([start.weights[name][view] for name, view in views])
    fitted, (offsets, *leans) = fit_softmax(problem, first, _view_ridge(held, truth), ridges)
    weights = {name: dict(own) for name, own in start.weights.items()}
    for (name, view), weight in zip(views, fitted.tolist(), strict=True):
        weights[name][view] = weight
    by_channel = {name: truth.named(lean) for name, lean in zip(leaning, leans, strict=True)}
    return Head(weights, by_channel, truth.named(offsets))


def _view_ridge(held: Trials, truth: Truth) -> float:
    """On a hundred documents, luck in the folds can hand the weight of meaning to the words."""
    extra = _MEANING_PULL / (100 + len(truth.rows)) if "meaning" in held.evidence else 0.0
    return _VIEW_RIDGE + extra


def fit_plain_blend(
    start: Head, held: Trials, truth: Truth, channels: Collection[str]
) -> dict[str, Any]:
    """The blend for text with no subject or headers, from the bodies of mail."""
    weights = {name: views for name, views in start.weights.items() if name in channels}
    plain = fit_blend(Head(weights), held, truth, _PLAIN_OFFSET_RIDGE)
    return {"weights": plain.weights, "leans": plain.leans, "offsets": plain.offsets}
