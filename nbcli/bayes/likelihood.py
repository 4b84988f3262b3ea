"""The interface of a likelihood, which gives one or more weights for each feature and class."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nbcli.bayes.count_table import Cells

LOG_LIKELIHOOD = "log likelihood"  # the one view of a textbook variant
_STRONGEST_VETO = 1e12


class View(NamedTuple):
    """A weight per feature and class: `values` at (features, classes), plus `baseline` per class.

    With `squares`, a document's sum is divided by the root of its sum of those.
    """

    features: np.ndarray  # (cells,), sorted by feature and then by class
    classes: np.ndarray  # (cells,)
    values: np.ndarray  # (cells,)
    baseline: np.ndarray | None = None  # (classes,)
    squares: np.ndarray | None = None  # (features,)


class Weights(NamedTuple):
    """The weights of some features, with a view for each formula that the head blends."""

    scale: np.ndarray  # (features,): 0 if it is unknown, else 1 or its IDF
    views: Mapping[str, View]


class Likelihood:
    """A formula that derives features' weights from one channel's counts."""

    all_absent: np.ndarray | None = None  # (classes,), if a document with no features has a score

    def weigh(self, keys: np.ndarray) -> Weights:
        """Returns the weights of these features only, so one mail does not pay for them all."""
        raise NotImplementedError

    def absence(self, keys: np.ndarray) -> Weights | None:
        """Returns each feature's share of `all_absent`, or None if absence does not count."""
        return None


def sparse_weights(
    cells: Cells, values: np.ndarray, baseline: np.ndarray, scale: np.ndarray
) -> Weights:
    """Returns one view, from a value for each filled cell and a baseline for each class."""
    return Weights(scale, {LOG_LIKELIHOOD: View(cells.features, cells.classes, values, baseline)})


def dense_weights(values: np.ndarray) -> Weights:
    """Returns one view, from log likelihoods of the shape (features, classes).

    They are taken relative to the best class, or a value far from all classes would round the
    other columns' evidence away.
    """
    values = np.maximum(values - values.max(axis=1, keepdims=True), -_STRONGEST_VETO)
    features, classes = np.divmod(np.arange(values.size), values.shape[1])
    return Weights(np.ones(len(values)), {LOG_LIKELIHOOD: View(features, classes, values.ravel())})


def feature_scale(cells: Cells, document_count: int, idf: bool) -> np.ndarray:
    """Returns (features,): 0 if unknown, else 1, or with `idf` scikit-learn's smoothed IDF."""
    if not idf:
        return cells.known()
    return cells.known() * (np.log((1 + document_count) / (1 + cells.sum(cells.documents))) + 1)
