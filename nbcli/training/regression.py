"""Softmax regression with a few weights, by projected Newton steps."""

from typing import NamedTuple

import numpy as np

_NEGLIGIBLE = 1e-6


class Problem(NamedTuple):
    """Scores are `base + views @ weights + covariates @ offsets`."""

    views: np.ndarray  # (documents, classes, views)
    covariates: np.ndarray  # (documents, covariates)
    base: np.ndarray  # (classes,)
    truth: np.ndarray  # (documents,)
    importance: np.ndarray  # (documents,)
    doubt: np.ndarray | float = 0.0  # how much of each document's label is spread over all classes


def fit_softmax(
    problem: Problem, start: np.ndarray, view_ridge: float, covariate_ridges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (views,), never negative and pulled toward `start`; offsets (covariates, classes)."""
    size, class_count, view_count = problem.views.shape
    centre = np.concatenate([start, np.zeros(len(covariate_ridges) * class_count)])
    ridge = np.concatenate(
        [np.full(view_count, view_ridge), np.repeat(covariate_ridges, class_count)]
    )
    flat = problem.views.reshape(-1, view_count)
    targets = np.zeros((size, class_count)) + np.reshape(problem.doubt, (-1, 1)) / class_count
    targets[np.arange(size), problem.truth] += 1 - problem.doubt

    def assess(point: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (flat @ point[:view_count].astype(flat.dtype)).reshape(size, class_count)
        scores = (
            scores + problem.base + problem.covariates @ point[view_count:].reshape(-1, class_count)
        )
        scores -= scores.max(axis=1, keepdims=True)
        odds = np.exp(scores)
        totals = odds.sum(axis=1)
        losses = np.log(totals) - (scores * targets).sum(axis=1)
        return problem.importance @ losses + ridge @ (point - centre) ** 2 / 2, odds / totals[
            :, None
        ]

    point = centre
    loss, probabilities = assess(point)
    for _ in range(100):
        errors = (probabilities - targets) * problem.importance[:, None]
        gradient = np.append(
            errors.ravel().astype(flat.dtype) @ flat, problem.covariates.T @ errors
        )
        gradient += ridge * (point - centre)
        hessian = _hessian(problem, probabilities) + np.diag(ridge)
        step = _bounded_step(hessian, gradient, point[:view_count])
        for _ in range(40):
            new_loss, new_probabilities = assess(point + step)
            if new_loss <= loss:
                break
            step /= 2
        else:
            break
        gain, point, loss, probabilities = (
            loss - new_loss,
            point + step,
            new_loss,
            new_probabilities,
        )
        if gain < 1e-4 + 1e-5 * loss:
            break
    weights = point[:view_count]
    return np.where(weights > 1e-12, weights, 0), point[view_count:].reshape(-1, class_count)


def _hessian(problem: Problem, probabilities: np.ndarray) -> np.ndarray:
    views, covariates, importance = problem.views, problem.covariates, problem.importance
    class_count, covariate_count = views.shape[1], covariates.shape[1]
    rows, classes = np.nonzero(probabilities > _NEGLIGIBLE)
    expected = np.einsum("nc,ncv->nv", probabilities.astype(views.dtype), views)
    spread = (views[rows, classes] - expected[rows]).astype(float)
    weighted = spread * (probabilities[rows, classes] * importance[rows])[:, None]
    cross = np.array(
        [
            np.concatenate(
                [np.bincount(classes, each * u, class_count) for u in covariates[rows].T]
            )
            for each in weighted.T
        ]
    )
    scaled = (covariates[:, :, None] * probabilities[:, None, :]).reshape(len(views), -1)
    offsets = -(scaled * importance[:, None]).T @ scaled
    diagonal = np.einsum(
        "nk,nl,nc->klc", covariates * importance[:, None], covariates, probabilities
    )
    each = np.arange(class_count)
    blocks = offsets.reshape(covariate_count, class_count, covariate_count, class_count)
    blocks[:, each, :, each] += diagonal.transpose(2, 0, 1)
    return np.block([[weighted.T @ spread, cross], [cross.T, offsets]])


def _bounded_step(hessian: np.ndarray, gradient: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The Newton step, walked until it is done or a weight reaches zero, which then stays there."""
    step = np.zeros(len(gradient))
    free = np.ones(len(gradient), bool)
    free[: len(weights)] = (weights > 1e-12) | (gradient[: len(weights)] < 0)
    while True:
        move = np.zeros(len(gradient))
        move[free] = np.linalg.solve(
            hessian[np.ix_(free, free)], -(gradient + hessian @ step)[free]
        )
        falling = np.flatnonzero(move[: len(weights)] < 0)
        room = np.maximum(weights + step[: len(weights)], 0)[falling] / -move[falling]
        if not len(falling) or room.min() >= 1:
            return step + move
        step += room.min() * move
        free[falling[room.argmin()]] = False
