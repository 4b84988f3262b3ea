"""Softmax regression with a few weights, which stay non-negative."""

from typing import NamedTuple

import numpy as np


class Problem(NamedTuple):
    """The score of a listed class is `base + views @ weights + covariates @ offsets`."""

    views: np.ndarray  # (documents, listed, views)
    listed: np.ndarray  # (documents, listed): the classes
    covariates: np.ndarray  # (documents, covariates)
    base: np.ndarray  # (classes,)
    targets: np.ndarray  # (documents, listed): each row adds up to 1
    importance: np.ndarray  # (documents,)


def fit_softmax(
    problem: Problem, start: np.ndarray, view_ridges: np.ndarray | float, offset_ridges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (views,), pulled toward `start`; and offsets (covariates, classes), toward 0."""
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
