"""The few numbers that are fitted on held-out scores, and how they turn evidence into scores."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbcli.sources.document import label_key


class Calibration(NamedTuple):
    """Per-class numbers go by label key, and are 0 for a class that was learned later."""

    weights: Mapping[str, Mapping[str, float]] = {}  # family: view: weight
    leans: Mapping[str, Mapping[str, float]] = {}  # family: class: weight of √(known features)
    offsets: Mapping[str, float] = {}
    scale: float = 1.0  # Platt's
    isotonic: Sequence[Sequence[float]] = ()  # knots: log odds in, and probabilities out
    documents: int = 0  # how large the model was when these were fitted
    plain: Mapping[str, Any] = {}  # a mail model's weights, leans and offsets for what is not mail


def by_class(values: Mapping[str, float], labels: Sequence[str]) -> np.ndarray:
    return np.array([values.get(label_key(label), 0.0) for label in labels])


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def log_loss(probabilities: np.ndarray, truth: np.ndarray) -> float:
    own = probabilities[np.arange(len(truth)), truth]
    return float(-np.log(np.maximum(own, np.finfo(float).eps)).mean())


def log_odds_against_rest(scores: np.ndarray) -> np.ndarray:
    """log(p / (1 − p)) for each class, without rounding p to 1."""
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    others = scores.copy()
    others[rows, best] = -np.inf
    rest = np.logaddexp.reduce(others, axis=1)
    log_p = others - np.logaddexp(rest, scores[rows, best])[:, None]
    log_odds = log_p - np.log1p(-np.exp(log_p))
    log_odds[rows, best] = scores[rows, best] - rest
    return log_odds


def apply_isotonic(knots: Sequence[Sequence[float]], scores: np.ndarray) -> np.ndarray:
    """One rising map serves all classes. The tilt keeps their order where it is flat."""
    log_odds = log_odds_against_rest(scores)
    return np.log(np.interp(log_odds, knots[0], knots[1])) + 1e-4 * np.arcsinh(log_odds)
