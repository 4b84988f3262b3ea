"""Turns scores in log space, of shape (documents, classes), into probabilities and odds."""

from collections.abc import Sequence

import numpy as np

Z_95 = 1.959964  # standard deviations within which 95% lie


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def log_loss(probabilities: np.ndarray, truth: np.ndarray) -> float:
    own = probabilities[np.arange(len(truth)), truth]
    return float(-np.log(np.maximum(own, np.finfo(float).eps)).mean())


def log_odds_against_rest(scores: np.ndarray) -> np.ndarray:
    """Returns log(p / (1 − p)) for each class, without rounding p to 1."""
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    others = scores.copy()
    others[rows, best] = -np.inf
    rest = np.logaddexp.reduce(others, axis=1)
    log_p = others - np.logaddexp(rest, scores[rows, best])[:, None]
    log_odds = log_p - np.log1p(-np.exp(log_p))
    log_odds[rows, best] = scores[rows, best] - rest
    return log_odds


def apply_isotonic(knots: Sequence[Sequence[float]], scores: np.ndarray) -> np.ndarray:
    """Returns scores calibrated by one rising map. A slight tilt keeps the classes' order."""
    log_odds = log_odds_against_rest(scores)
    return np.log(np.interp(log_odds, knots[0], knots[1])) + 1e-4 * np.arcsinh(log_odds)
