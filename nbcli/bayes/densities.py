"""Likelihoods of a numeric column: a Gaussian or a kernel density for each class.

Every float is a whole multiple of 2⁻¹⁰⁷⁴, so Σx and Σx² are kept as exact integers. They add and
subtract in any order, and a large offset loses nothing.
"""

from collections.abc import Sequence

import numpy as np

from nbcli.bayes.count_table import Table
from nbcli.bayes.likelihood import Likelihood, Weights, dense_weights

_BITS = 1074
_FARTHEST = 1e150  # in standard deviations, so that the square is finite
Moments = tuple[int, ...]  # n, Σx, Σx²


def moments_of(values: np.ndarray, copies: np.ndarray) -> Moments:
    """Returns the exact moments of the values, each counted `copies` times."""
    count = total = squares = 0
    for value, times in zip(values.tolist(), copies.tolist(), strict=True):
        numerator, denominator = value.as_integer_ratio()
        shift = _BITS + 1 - denominator.bit_length()
        count += times
        total += times * numerator << shift
        squares += times * numerator**2 << 2 * shift
    return count, total, squares


def mean_and_variance(*parts: Moments) -> tuple[float, float]:
    count, total, squares = map(sum, zip(*parts, strict=True))
    if not count:
        return 0.0, 0.0
    return total / (count << _BITS), (count * squares - total**2) / (count**2 << 2 * _BITS)


class Gaussian(Likelihood):
    """A normal density for each class. A feature's key is the bits of its value."""

    def __init__(self, moments: Sequence[Moments], floor: float, shrinkage: float) -> None:
        """Fits each class. One that never had the column is like all classes together."""
        self.counts = np.array([count for count, *_ in moments], float)
        self.overall = mean_and_variance(*moments)
        fitted = [mean_and_variance(each) if each[0] else self.overall for each in moments]
        self.means, variances = np.array(fitted).T
        pooled = variances @ self.counts / max(self.counts.sum(), 1)
        self.variances = (1 - shrinkage) * variances + shrinkage * pooled + floor

    def weigh(self, keys: np.ndarray) -> Weights:
        values = keys.view(np.float64)[:, None]
        weights = dense_weights(log_normal(values, self.means, self.variances))
        return weights._replace(scale=weights.scale * self.counts.any())


def log_normal(
    values: np.ndarray, means: np.ndarray | float, variances: np.ndarray | float
) -> np.ndarray:
    distances = np.minimum(np.abs(values - means) / np.sqrt(variances), _FARTHEST) ** 2
    return -0.5 * (np.log(2 * np.pi * variances) + distances)


_CELLS_AT_ONCE = 2_000_000


def bin_keys(values: np.ndarray, width: float) -> np.ndarray:
    """Returns the key of each value's bin, which is the bits of the bin's centre."""
    return (np.rint(values / width) * width + 0.0).view(np.uint64)


class Kde(Likelihood):
    """A kernel density for each class, over values that were counted in bins of one width."""

    def __init__(self, table: Table, width: float, gaussian: Gaussian) -> None:
        self.width, self.gaussian = width, gaussian
        self.bins = [
            (own.keys.view(np.float64), own.documents.astype(float))
            for own in (table.where(table.classes == c) for c in range(len(gaussian.counts)))
        ]
        self.bandwidths = [
            max(_silverman(centres, counts, variance), width)
            for (centres, counts), variance in zip(self.bins, gaussian.variances, strict=True)
        ]

    def weigh(self, keys: np.ndarray) -> Weights:
        values, bins = np.unique(bin_keys(keys.view(np.float64), self.width), return_inverse=True)
        densities = [self._log_density(values.view(np.float64), c) for c in range(len(self.bins))]
        weights = dense_weights(np.column_stack(densities)[bins])
        return weights._replace(scale=weights.scale * self.gaussian.counts.any())

    def _log_density(self, values: np.ndarray, number: int) -> np.ndarray:
        centres, counts = self.bins[number]
        near = np.zeros(len(values))
        step = _CELLS_AT_ONCE // max(len(centres), 1) + 1
        for start in range(0, len(values), step):
            some = values[start : start + step, None]
            kernels = np.exp(log_normal(some, centres, self.bandwidths[number] ** 2))
            near[start : start + step] = (kernels * counts).sum(axis=1)
        # One pseudo-count, spread like the whole column, keeps a gap from vetoing a class.
        mean, variance = self.gaussian.overall
        anywhere = log_normal(values, mean, variance + self.width**2)
        with np.errstate(divide="ignore"):
            return np.logaddexp(np.log(near), anywhere) - np.log(counts.sum() + 1)


def _silverman(centres: np.ndarray, counts: np.ndarray, variance: float) -> float:
    """Returns the bandwidth that Silverman's rule of thumb gives for these bins."""
    if not len(centres):
        return 0.0
    order = np.argsort(centres)
    shares = np.cumsum(counts[order]) / counts.sum()
    low, high = centres[order][np.searchsorted(shares, [0.25, 0.75])]
    spread = min(variance**0.5, (high - low) / 1.34 or np.inf)
    return float(0.9 * spread * counts.sum() ** -0.2)
