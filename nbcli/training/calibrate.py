"""Fitting the blend, Platt and isotonic calibration, and the threshold, on held-out evidence."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.svm import SVM_VIEW
from nbcli.features.families import BODY_FAMILIES, family_names
from nbcli.model.calibration import Calibration, by_class, log_odds_against_rest
from nbcli.settings import Settings
from nbcli.sources.document import label_key
from nbcli.training.heldout import REACH
from nbcli.training.regression import Problem, fit_softmax

FEWEST_TO_FIT = 5  # distinct documents that a class needs to take part in a fit
# A small corpus cannot settle thirty weights, so they are pulled toward ones that work widely.
_FAMILY_WEIGHTS = {
    "words": 1.0,
    "pairs": 0.8,
    "characters": 1.0,
    "subject": 0.5,
    "subject characters": 0.5,
    "headers": 0.7,
}
_VIEW_WEIGHTS = {
    "common": 0.2,
    "common, strong": 0.2,
    "rare": 0.04,
    "rare, strong": 0.04,
    "exclusive": 0.07,
}
_VIEW_RIDGE, _LEAN_RIDGE, _OFFSET_RIDGE = 25.0, 200.0, 1.0
# A typed line is far shorter than any mail, so an offset would outweigh all its words.
_PLAIN_OFFSET_RIDGE = 50.0
_MOST_CLASSES_TO_LEAN = 10


class Truth(NamedTuple):
    """The held-out documents that a fit may use, and the classes that it may fit."""

    rows: np.ndarray
    columns: np.ndarray
    classes: np.ndarray  # numbered within `columns`
    importance: np.ndarray  # brings the sample's classes back to their shares of the corpus
    log_prior: np.ndarray
    keys: list[str]


def truth_of(counts: Counts, classes: np.ndarray) -> Truth | None:
    sizes = np.bincount(classes, minlength=len(counts.labels))
    columns = np.flatnonzero(sizes >= FEWEST_TO_FIT)
    if len(columns) < 2:
        return None
    rows = np.flatnonzero(sizes[classes] >= FEWEST_TO_FIT)
    own = np.searchsorted(columns, classes[rows])
    shares = counts.documents[columns] / counts.documents[columns].sum()
    importance = (shares * len(rows) / sizes[columns])[own]
    keys = [label_key(counts.labels[column]) for column in columns]
    return Truth(rows, columns, own, importance, np.log(shares), keys)


def starting_calibration(settings: Settings) -> Calibration:
    if not settings.weighted:
        return Calibration()
    svm = {SVM_VIEW: 1.0} if settings.variant == "nbsvm" else {}
    share = 0.5 if svm else 1.0
    return Calibration(
        {
            family: {view: share * _FAMILY_WEIGHTS[family] * w for view, w in _VIEW_WEIGHTS.items()}
            | svm
            for family in family_names(settings)
        }
    )


def fit_blend(
    start: Calibration,
    evidence: Mapping[tuple[str, str], np.ndarray],
    truth: Truth,
    offset_ridge: float = _OFFSET_RIDGE,
) -> Calibration:
    """A family that the sample lacks keeps its starting weights, for mail that is learned later."""
    views = [key for key in evidence if key[1] != REACH]
    if not views:
        return start
    leaning = [family for family, view in evidence if view == REACH]
    leaning = leaning if len(truth.columns) <= _MOST_CLASSES_TO_LEAN else []
    stacked = np.stack([evidence[key][np.ix_(truth.rows, truth.columns)] for key in views], axis=2)
    reaches = [evidence[family, REACH][truth.rows] for family in leaning]
    covariates = np.column_stack([np.ones(len(truth.rows)), *reaches])
    problem = Problem(stacked, covariates, truth.log_prior, truth.classes, truth.importance)
    ridges = np.array([offset_ridge] + [_LEAN_RIDGE] * len(leaning))
    first = np.array([start.weights[family][view] for family, view in views])
    fitted, (offsets, *leans) = fit_softmax(problem, first, _VIEW_RIDGE, ridges)
    weights = {family: dict(own) for family, own in start.weights.items()}
    for (family, view), weight in zip(views, fitted.tolist(), strict=True):
        weights[family][view] = weight
    by_family = {family: _named(truth, lean) for family, lean in zip(leaning, leans, strict=True)}
    return Calibration(weights, by_family, _named(truth, offsets))


def fit_plain_blend(
    start: Calibration, evidence: Mapping[tuple[str, str], np.ndarray], truth: Truth
) -> dict[str, Any]:
    """The blend for text with no subject or headers, from the bodies of mail."""
    weights = {name: views for name, views in start.weights.items() if name in BODY_FAMILIES}
    bodies = {key: values for key, values in evidence.items() if key[0] in BODY_FAMILIES}
    plain = fit_blend(Calibration(weights), bodies, truth, _PLAIN_OFFSET_RIDGE)
    return {"weights": plain.weights, "leans": plain.leans, "offsets": plain.offsets}


def blended(
    calibration: Calibration,
    evidence: Mapping[tuple[str, str], np.ndarray],
    labels: tuple[str, ...],
    size: int,
) -> np.ndarray:
    total = np.zeros((size, len(labels)))
    for (family, view), values in evidence.items():
        if view == REACH:
            total += values[:, None] * by_class(calibration.leans.get(family, {}), labels)
        else:
            total += calibration.weights[family][view] * values
    return total


def fit_platt(calibration: Calibration, total: np.ndarray, truth: Truth) -> Calibration:
    """One scale and an offset per class. As in Platt's method, no label is taken as certain."""
    scores = total[np.ix_(truth.rows, truth.columns)]
    scores = scores - scores.mean(axis=1, keepdims=True)
    unit = float(np.median(np.abs(scores).max(axis=1))) or 1.0
    doubt = 2 / (np.bincount(truth.classes)[truth.classes] + 2) / (len(truth.columns) - 1)
    ones = np.ones((len(scores), 1))
    problem = Problem(
        scores[:, :, None] / unit, ones, truth.log_prior, truth.classes, truth.importance, doubt
    )
    (scale,), (offsets,) = fit_softmax(problem, np.ones(1), 1e-3, np.array([0.1]))
    # A scale of zero would give every document the same verdict.
    return calibration._replace(
        scale=max(float(scale), 1e-3) / unit, offsets=_named(truth, offsets)
    )


def fit_isotonic(scores: np.ndarray, truth: Truth) -> list[list[float]]:
    """The knots of one rising map from a class's log odds to how often it is the true class."""
    from scipy.optimize import isotonic_regression

    log_odds = log_odds_against_rest(scores)[np.ix_(truth.rows, truth.columns)]
    hits = truth.classes[:, None] == np.arange(len(truth.columns))
    points, which = np.unique(log_odds.ravel(), return_inverse=True)
    importance = np.repeat(truth.importance, len(truth.columns))
    weights = np.bincount(which, importance)
    fit = isotonic_regression(
        np.bincount(which, importance * hits.ravel()) / weights, weights=weights
    )
    knots = np.unique(np.concatenate([fit.blocks[:-1], fit.blocks[1:] - 1]))
    least = 1 / (len(truth.rows) + 2)
    return [
        points[knots].tolist(),
        np.clip(fit.x[knots], least / (len(truth.columns) - 1), 1 - least).tolist(),
    ]


def threshold_for(rate: float, negatives: np.ndarray) -> tuple[float, str | None]:
    """The lowest threshold that a new negative passes with a chance of at most `rate`.

    A new one is as likely to fall at any rank among the n held-out ones, so passing all but k of
    them has the chance (k + 1) / (n + 1).
    """
    allowed = int(rate * (len(negatives) + 1) + 1e-9) - 1
    ranked = np.sort(negatives)[::-1]
    edge = float(ranked[min(max(allowed, 0), len(ranked) - 1)])
    threshold = min(float(np.nextafter(edge, 2)), 1.0)
    if allowed < 0:
        needed = f"{int(np.ceil(1 / rate)) - 1:,}" if rate else "endlessly many"
        return max(threshold, 0.5), (
            f"too few documents to support a false-positive rate of {rate:g}: it takes {needed} "
            f"held-out negatives, and there are {len(negatives):,}; "
            "the threshold is set above them all"
        )
    if edge >= 1:
        return threshold, (
            f"no threshold keeps false positives to {rate:g}, as too many have a probability of 1; "
            "add --calibrate platt"
        )
    return threshold, None


def _named(truth: Truth, values: np.ndarray) -> dict[str, float]:
    return dict(zip(truth.keys, values.tolist(), strict=True))
