"""Gaussian naive Bayes: a mean and a variance per class and column.

Every float is a whole multiple of 2⁻¹⁰⁷⁴, so Σx and Σx² are kept as exact integers. They add and
subtract in any order, and a large offset loses nothing.
"""

from collections.abc import Sequence

import numpy as np

from nbcli.bayes.weights import Likelihood, Weights, dense_weights

_BITS = 1074
_FARTHEST = 1e150  # in standard deviations, so that the square is finite
Moments = tuple[int, ...]  # n, Σx, Σx²


def moments_of(values: np.ndarray, copies: np.ndarray) -> Moments:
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
    def __init__(self, moments: Sequence[Moments], floor: float, shrinkage: float) -> None:
        """A class that never had the column is like all classes together."""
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
