"""Platt and isotonic calibration, and the limits of verdicts, from held-out scores."""

import numpy as np

from nbcli.model.head import Head
from nbcli.model.probabilities import log_odds_against_rest
from nbcli.model.verdicts import Verdicts
from nbcli.training.head_fitting import HeldOutLabels, SoftmaxProblem, fit_softmax

# A cautious verdict takes this many times the odds that nearly all held-out hams stay under.
_CAUTION_FACTOR = 99
CAUTION_ODDS = 9, 199  # the least and the most that it may come to
# The highest few are passed over, as any mailbox has some spams among its hams.
_OUTLIER_SHARE, _FEWEST_OUTLIERS = 0.01, 2
_FEWEST_HAMS = 10


def fit_platt(head: Head, total: np.ndarray, truth: HeldOutLabels) -> Head:
    """Fits a scale, and an offset per class. As in Platt's method, no label is taken as certain."""
    scores = total[np.ix_(truth.rows, truth.columns)]
    scores -= scores.mean(axis=1, keepdims=True)
    unit = float(np.median(np.abs(scores).max(axis=1))) or 1.0
    width, listed = len(truth.columns), np.broadcast_to(truth.columns, scores.shape)
    doubt = 2 / (np.bincount(truth.classes)[truth.classes, None] + 2) / (width - 1)
    targets = (listed == truth.classes[:, None]) * (1 - doubt) + doubt / width
    ones = np.ones((len(scores), 1))
    problem = SoftmaxProblem(
        scores[:, :, None] / unit, listed, ones, truth.log_prior, targets, truth.importance
    )
    (scale,), (offsets,) = fit_softmax(problem, np.ones(1), 1e-3, np.array([0.1]))
    # A scale of zero would give every document the same verdict.
    return head._replace(scale=max(float(scale), 1e-3) / unit, offsets=truth.named(offsets))


def fit_isotonic(scores: np.ndarray, truth: HeldOutLabels) -> list[list[float]]:
    """Returns the knots of a rising map from a class's log odds to how often it is the true one."""
    from scipy.optimize import isotonic_regression

    log_odds = log_odds_against_rest(scores)[np.ix_(truth.rows, truth.columns)]
    hits = truth.classes[:, None] == truth.columns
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


def caution_for(hams: np.ndarray) -> float | None:
    """Returns the log odds that a cautious verdict takes, from those of the held-out negatives.

    Returns None if they are too few to go by.
    """
    if len(hams) < _FEWEST_HAMS:
        return None
    outliers = max(_FEWEST_OUTLIERS, int(_OUTLIER_SHARE * len(hams)))
    highest = np.sort(hams)[-1 - outliers]
    return float(np.clip(highest + np.log(_CAUTION_FACTOR), *np.log(CAUTION_ODDS)))


def threshold_for(rate: float, negatives: np.ndarray) -> tuple[float, str | None]:
    """Returns the lowest threshold that at most `rate` of new negatives pass, and any warning.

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


def unsure_below_for(
    precision: float, verdicts: Verdicts, hits: np.ndarray, importance: np.ndarray
) -> tuple[float, str | None]:
    """Returns the lowest probability from which verdicts reach `precision`, and any warning."""
    if not (given := ~verdicts.unsure).any():
        return 0.0, "--min-precision has no verdicts to go by, as all held-out ones are unsure"
    probabilities = verdicts.probabilities.max(axis=1)
    # Unequal weights tell less than as many equal ones. These add up to what they are worth.
    weights = importance * importance.sum() / (importance @ importance)
    limit, warning = limit_for_precision(
        precision, probabilities[given], hits[given], weights[given], "--unsure-below"
    )
    return limit if warning or limit > probabilities[given].min() else 0.0, warning


def limit_for_precision(
    precision: float, probabilities: np.ndarray, hits: np.ndarray, weights: np.ndarray, flag: str
) -> tuple[float, str | None]:
    """Returns the lowest probability from which the hits reach `precision`, and any warning.

    The held-out precision is lowered by one extra mistake and by its standard error, so that a
    lucky sample does not set the limit.
    """
    edges, which = np.unique(-probabilities, return_inverse=True)
    right, decided = (np.cumsum(np.bincount(which, w)) for w in (weights * hits, weights))
    shares = right / (decided + 1)
    reached = np.maximum(shares - np.sqrt(shares * (1 - shares) / (decided + 1)), 0)
    if (enough := np.flatnonzero(reached >= precision)).size:
        return float(-edges[enough[-1]]), None
    best = int(reached.argmax())
    return float(-edges[best]), (
        f"a precision of {precision:g} is out of reach: held-out verdicts support "
        f"{np.floor(reached[best] * 1000) / 1000:g} at most, so {flag} is set for that; "
        "more labels would help"
    )
