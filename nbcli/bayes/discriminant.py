"""Gaussian Bayes on vectors, with one covariance for all classes, so that its scores are linear.

The covariance is shrunk as if some imagined documents had been spread alike in all directions.
The more real ones there are, the less those count.
"""

from typing import NamedTuple

import numpy as np

_UNIT = 2**16  # sums are whole numbers of 1/_UNIT, so that they add and subtract in any order
_IMAGINED = {"fine": 200, "broad": 3_000}
VIEWS = tuple(f"{grain} {kind}" for grain in _IMAGINED for kind in ("distance", "direction"))
TAG_VIEWS = tuple(_IMAGINED)
_LEAST_VARIANCE = 1e-6  # rounding leaves less than this among copies of one document


class Linear(NamedTuple):
    """A model whose scores are `vectors @ slopes + intercepts`."""

    slopes: np.ndarray  # (width, classes)
    intercepts: np.ndarray  # (classes,)


def sums_of(
    vectors: np.ndarray, classes: np.ndarray, copies: np.ndarray
) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """Returns Σx for each class, and Σxxᵀ for all. No value in `vectors` may be far past 1."""
    whole = np.rint(vectors.astype(float) * _UNIT)
    repeated = whole * copies[:, None]
    sums = {c: repeated[classes == c].sum(axis=0).astype(np.int64) for c in set(classes.tolist())}
    return sums, (repeated.T @ whole).astype(np.int64)


def discriminants(sizes: np.ndarray, sums: np.ndarray, products: np.ndarray) -> dict[str, Linear]:
    """Returns each view, from sums of the shapes (classes,), (classes, width) and (width, width).

    A *distance* view is the log-likelihood. A *direction* view leaves out how far a class lies from
    the centre, which few documents tell badly. Both are in standard deviations, and an empty class
    scores 0.
    """
    filled = sizes > 0
    divisors = np.where(filled, sizes, 1)
    means = sums / _UNIT / divisors[:, None]
    centre = sizes @ means / sizes.sum()
    freedom = max(sizes.sum() - filled.sum(), 0)
    scatters, axes = np.linalg.eigh(products / _UNIT**2 - (means.T * sizes) @ means)
    scatters = np.maximum(scatters, 0)
    typical = scatters.mean() / max(freedom, 1)
    offsets = ((means - centre) * filled[:, None]) @ axes
    if typical < _LEAST_VARIANCE:  # no class has two documents that differ
        typical = max(float((offsets**2).mean()), _LEAST_VARIANCE)

    views = {}
    for grain, imagined in _IMAGINED.items():
        variances = (scatters + imagined * typical) / (freedom + imagined)
        slopes = axes @ (offsets / variances).T
        squares = (offsets**2 / variances).sum(axis=1)
        # The mean of few documents lies further out than the true one, by this much on average.
        excess = filled * (scatters / max(freedom, 1) / variances).sum() / divisors
        unit = np.sqrt(max(squares[filled].mean(), excess[filled].mean(), 1e-3))
        views[f"{grain} distance"] = Linear(
            slopes / unit, ((excess - squares) / 2 - centre @ slopes) / unit
        )
        directions = slopes / np.sqrt(np.maximum(squares, 1e-3))
        views[f"{grain} direction"] = Linear(directions, -centre @ directions)
    return views


def regressions(sizes: np.ndarray, sums: np.ndarray, products: np.ndarray) -> dict[str, Linear]:
    """Returns ridge regressions of each tag's presence on the vector, less the tag's share.

    The arguments are as for `discriminants`, with a last class that holds all documents.
    """
    size, centre = sizes[-1], sums[-1] / _UNIT / sizes[-1]
    scatters, axes = np.linalg.eigh(products / _UNIT**2 - size * np.outer(centre, centre))
    scatters = np.maximum(scatters, 0)
    typical = max(scatters.mean() / size, _LEAST_VARIANCE)
    offsets = (sums[:-1] / _UNIT - np.outer(sizes[:-1], centre)) @ axes
    views = {}
    for name, imagined in _IMAGINED.items():
        slopes = axes @ (offsets / (scatters + imagined * typical)).T
        views[name] = Linear(slopes, -centre @ slopes)
    return views
