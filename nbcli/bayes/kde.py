"""A kernel density per class and column, from counts in narrow bins."""

import numpy as np

from nbcli.bayes.gaussian import Gaussian, log_normal
from nbcli.bayes.table import Table
from nbcli.bayes.weights import Likelihood, Weights, dense_weights

_CELLS_AT_ONCE = 2_000_000


def bin_keys(values: np.ndarray, width: float) -> np.ndarray:
    """A bin's key is the bits of its centre."""
    return (np.rint(values / width) * width + 0.0).view(np.uint64)


class Kde(Likelihood):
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
        # One imagined row, spread like the whole column, keeps a gap from vetoing a class.
        mean, variance = self.gaussian.overall
        anywhere = log_normal(values, mean, variance + self.width**2)
        with np.errstate(divide="ignore"):
            return np.logaddexp(np.log(near), anywhere) - np.log(counts.sum() + 1)


def _silverman(centres: np.ndarray, counts: np.ndarray, variance: float) -> float:
    if not len(centres):
        return 0.0
    order = np.argsort(centres)
    shares = np.cumsum(counts[order]) / counts.sum()
    low, high = centres[order][np.searchsorted(shares, [0.25, 0.75])]
    spread = min(variance**0.5, (high - low) / 1.34 or np.inf)
    return float(0.9 * spread * counts.sum() ** -0.2)
