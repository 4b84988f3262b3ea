"""Measures how like the training data a document is, whatever its verdict."""

from collections.abc import Sequence

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.likelihood import View, Weights
from nbcli.bayes.weight_sums import weight_sums
from nbcli.features.feature_matrix import FeatureMatrix

_QUANTILES = (np.arange(100) + 0.5) / 100


def likeness(counts: Counts, channel: str, words: FeatureMatrix | None, height: int) -> np.ndarray:
    """Returns (documents,): the largest share of its words that one class has had, by IDF."""
    if words is None:
        return np.zeros(height)
    cells = counts.table(channel).lookup(words.keys)
    idf = np.log((2 + counts.documents.sum()) / (1 + cells.sum(cells.documents)))
    # A word that a class had only once or twice may be chance, so it counts for less.
    had = View(cells.features, cells.classes, cells.documents / (cells.documents + 1))
    sums = weight_sums(words.matrix, Weights(idf, {"had": had}), len(counts.labels))
    return sums.values(0).max(axis=1) / np.maximum(sums.scales(), 1e-300)


def quantiles_of(held_out: np.ndarray) -> list[float]:
    """Returns the percentiles of the held-out documents' likeness, which the head keeps."""
    return [round(value, 6) for value in np.quantile(held_out, _QUANTILES).tolist()]


def familiarity(likenesses: np.ndarray, quantiles: Sequence[float]) -> np.ndarray:
    """Returns (documents,): the share of held-out documents with a lower likeness."""
    if not quantiles:
        return np.ones(len(likenesses))
    return np.searchsorted(quantiles, likenesses.round(6)) / len(quantiles)
