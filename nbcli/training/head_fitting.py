"""Fits the head's weights and offsets on held-out evidence, by softmax regression."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.model.head import Head
from nbcli.model.held_out_evidence import Trials
from nbcli.sources.document import label_key

FEWEST_TO_FIT = 5  # a fit takes two classes with this many distinct documents,
_FEWEST_IN_SMALL_CLASSES = 20  # or else this many documents that are not alone in their class
_VIEW_RIDGE, _LENGTH_RIDGE, _OFFSET_RIDGE = 25.0, 200.0, 1.0
# A typed line is far shorter than any mail, so an offset would outweigh all its words.
_PLAIN_OFFSET_RIDGE = 50.0
_MOST_CLASSES_FOR_LENGTH = 10
_RULED_OUT = -1e6


class SoftmaxProblem(NamedTuple):
    """A regression in which a class scores `base + views @ weights + covariates @ offsets`."""

    views: np.ndarray  # (documents, listed, views)
    listed: np.ndarray  # (documents, listed): the classes
    covariates: np.ndarray  # (documents, covariates)
    base: np.ndarray  # (classes,)
    targets: np.ndarray  # (documents, listed): each row adds up to 1
    importance: np.ndarray  # (documents,)


def fit_softmax(
    problem: SoftmaxProblem,
    start: np.ndarray,
    view_ridges: np.ndarray | float,
    offset_ridges: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns weights (views,), pulled toward `start`, and offsets (covariates, classes)."""
    from scipy.optimize import Bounds, minimize

    views, listed, covariates, base, targets, importance = problem
    flat, count = views.reshape(-1, len(start)), len(start)
    centre = np.append(start, np.zeros(len(offset_ridges) * len(base)))
    ridge = np.append(np.full(count, view_ridges), np.repeat(offset_ridges, len(base)))

    def log_probabilities(point: np.ndarray) -> np.ndarray:
        offsets = base + covariates @ point[count:].reshape(-1, len(base))
        if listed.shape[1] < len(base):
            offsets = np.take_along_axis(offsets, listed, axis=1)
        scores = offsets + (flat @ point[:count].astype(flat.dtype)).reshape(listed.shape)
        scores -= scores.max(axis=1, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    def by_offset(cells: np.ndarray, factors: np.ndarray) -> np.ndarray:
        if listed.shape[1] == len(base):
            return (factors.T @ cells).ravel()
        sums = [
            np.bincount(listed.ravel(), (cells * f[:, None]).ravel(), len(base)) for f in factors.T
        ]
        return np.concatenate(sums)

    def loss_and_gradient(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        point = scaled / units
        logs = log_probabilities(point)
        errors = (np.exp(logs) - targets) * importance[:, None]
        loss = ridge @ (point - centre) ** 2 / 2 - importance @ (logs * targets).sum(axis=1)
        gradient = np.append(
            errors.ravel().astype(flat.dtype) @ flat, by_offset(errors, covariates)
        )
        return loss, (gradient + ridge * (point - centre)) / units

    # The solver needs far fewer steps where the loss curves alike along every axis.
    shares = np.exp(log_probabilities(centre))
    means = np.einsum("nc,ncv->nv", shares.astype(flat.dtype), views)
    weighted = (shares * importance[:, None]).astype(flat.dtype)
    spreads = np.einsum("nc,ncv,ncv->v", weighted, views, views) - importance @ means**2
    curvature = np.append(spreads, by_offset(weighted * (1 - shares), covariates**2))
    units = np.sqrt(np.maximum(curvature, 0) + ridge)

    lowest = np.where(np.arange(len(centre)) < count, 0, -np.inf)
    how = {"method": "L-BFGS-B", "bounds": Bounds(lowest), "options": {"maxcor": 40, "ftol": 1e-7}}
    point = minimize(loss_and_gradient, centre * units, jac=True, **how).x / units
    return point[:count], point[count:].reshape(-1, len(base))


class HeldOutLabels(NamedTuple):
    """The held-out documents (`rows`) and the classes (`columns`) that a fit may use."""

    rows: np.ndarray
    columns: np.ndarray
    classes: np.ndarray  # (rows,)
    importance: np.ndarray  # (rows,): brings the sample's classes back to their shares
    log_prior: np.ndarray  # (classes,): rules out those that are not among the columns
    labels: tuple[str, ...]

    def named(self, values: np.ndarray) -> dict[str, float]:
        """Returns the fitted classes' values by label key, from an array of shape (classes,)."""
        return {label_key(self.labels[c]): float(values[c]) for c in self.columns}


def held_out_labels(
    counts: Counts,
    classes: np.ndarray,
    worth: np.ndarray | None = None,
    log_prior: np.ndarray | None = None,
    smallest_class: int = 1,
) -> HeldOutLabels | None:
    """Returns what a fit may use, or None if the documents are too few.

    `worth` weighs each document against the others of its class. `log_prior` is what the offsets
    will be added to, if that is not the labels' own shares.
    """
    worth = np.ones(len(classes)) if worth is None else worth
    sizes = np.bincount(classes, minlength=len(counts.labels))
    has_large_classes = (sizes >= FEWEST_TO_FIT).sum() >= 2
    has_many_small = (sizes >= 2).sum() > 2 and sizes[sizes >= 2].sum() >= _FEWEST_IN_SMALL_CLASSES
    # A small class knows few words, and without an offset of its own it would never win.
    fitted = sizes >= smallest_class
    if not (has_large_classes or has_many_small) or fitted.sum() < 2:
        return None
    rows = np.flatnonzero(fitted[classes])
    shares = np.maximum(counts.documents, 1) / counts.documents[fitted].sum()
    own = classes[rows]
    importance = len(rows) * shares[own] * worth[rows] / np.bincount(classes, worth)[own]
    start = np.where(fitted, np.log(shares) if log_prior is None else log_prior, _RULED_OUT)
    return HeldOutLabels(rows, np.flatnonzero(fitted), own, importance, start, counts.labels)


def fit_weights(
    start: Head,
    held: Trials,
    truth: HeldOutLabels,
    few_label_ridge: float = 0.0,
    offset_ridge: float = _OFFSET_RIDGE,
) -> Head:
    """Returns a head with the weights and offsets that suit the held-out evidence.

    A channel that the sample lacks keeps its starting weights, for mail that is learned later.
    """
    evidence = {name: held.evidence[name] for name in held.evidence if name in start.weights}
    views = [(name, view) for name in evidence for view in evidence[name].views]
    if not views:
        return start
    by_length = list(evidence) if len(truth.columns) <= _MOST_CLASSES_FOR_LENGTH else []
    stacked = np.stack([evidence[name].views[view][truth.rows] for name, view in views], axis=2)
    stacked -= stacked.mean(axis=1, keepdims=True)  # which changes no odds, and keeps digits
    lengths = [evidence[name].length[truth.rows] for name in by_length]
    covariates = np.column_stack([np.ones(len(truth.rows)), *lengths])
    listed = held.listed[truth.rows]
    targets = listed == truth.classes[:, None]
    problem = SoftmaxProblem(
        stacked, listed, covariates, truth.log_prior, targets, truth.importance
    )
    ridges = np.array([offset_ridge] + [_LENGTH_RIDGE] * len(by_length))
    first = np.array([start.weights[name][view] for name, view in views])
    view_ridge = _VIEW_RIDGE + few_label_ridge / (100 + len(truth.rows))
    fitted, (offsets, *length_weights) = fit_softmax(problem, first, view_ridge, ridges)
    weights = {name: dict(own) for name, own in start.weights.items()}
    for (name, view), weight in zip(views, fitted.tolist(), strict=True):
        weights[name][view] = weight
    by_channel = {
        name: truth.named(own) for name, own in zip(by_length, length_weights, strict=True)
    }
    return Head(weights, by_channel, truth.named(offsets))


def fit_plain_weights(
    start: Head,
    held: Trials,
    truth: HeldOutLabels,
    channels: Collection[str],
    few_label_ridge: float = 0.0,
) -> dict[str, Any]:
    """Returns `Head.plain`, for text with no subject or headers, from the bodies of mail."""
    weights = {name: views for name, views in start.weights.items() if name in channels}
    plain = fit_weights(Head(weights), held, truth, few_label_ridge, _PLAIN_OFFSET_RIDGE)
    return {"weights": plain.weights, "leans": plain.leans, "offsets": plain.offsets}
