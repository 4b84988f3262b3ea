"""What every likelihood gives the scorer, and how it is summed over a matrix."""

import sys
from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from nbcli.bayes.table import Cells
from nbcli.features.matrix import Matrix, ranges

LOG_LIKELIHOOD = "log likelihood"  # the one view of a textbook variant
_WORTH_IMPORTING_SCIPY = 2_000_000
_DENSE_CLASSES = 4
_STRONGEST_VETO = 1e12


class View(NamedTuple):
    """A weight per feature and class: `values` at (features, classes), plus `baseline` per class.

    With `squares` (per feature), a document's sum is divided by the root of its sum of those.
    """

    features: np.ndarray
    classes: np.ndarray
    values: np.ndarray
    baseline: np.ndarray | float = 0.0
    squares: np.ndarray | None = None


class Weights(NamedTuple):
    scale: np.ndarray  # per feature: 0 if it is unknown, else 1 or its IDF
    views: Mapping[str, View]


class Likelihood(Protocol):
    def weigh(self, keys: np.ndarray) -> Weights:
        """The weights of these features only, so that one mail does not pay for the whole model."""


def sparse_weights(
    cells: Cells, values: np.ndarray, baseline: np.ndarray, scale: np.ndarray
) -> Weights:
    return Weights(scale, {LOG_LIKELIHOOD: View(cells.features, cells.classes, values, baseline)})


def dense_weights(values: np.ndarray) -> Weights:
    """From (features, classes) log likelihoods.

    They are taken relative to the best class, or a value far from all classes would round the
    other columns' evidence away.
    """
    values = np.maximum(values - values.max(axis=1, keepdims=True), -_STRONGEST_VETO)
    features, classes = np.divmod(np.arange(values.size), values.shape[1])
    return Weights(np.ones(len(values)), {LOG_LIKELIHOOD: View(features, classes, values.ravel())})


def feature_scale(cells: Cells, document_count: int, idf: bool) -> np.ndarray:
    """With `idf`, scikit-learn's smoothed inverse document frequency."""
    if not idf:
        return cells.known()
    return cells.known() * (np.log((1 + document_count) / (1 + cells.sum(cells.documents))) + 1)


def weight_sums(matrix: Matrix, weights: Weights, class_count: int) -> np.ndarray:
    """(rows, 1 + views × (classes + 1)): the sum of scales, then each view's values and squares."""
    scale, width = weights.scale, class_count + 1
    plain = np.zeros((len(scale), 1 + len(weights.views)))
    plain[:, 0] = scale
    for number, view in enumerate(weights.views.values(), 1):
        if view.squares is not None:
            plain[:, number] = view.squares * scale**2
    sums = np.zeros((matrix.height, 1 + len(weights.views) * width))
    if class_count <= _DENSE_CLASSES:
        table = np.zeros((len(scale), sums.shape[1]))
        table[:, ::width] = plain
        for number, view in enumerate(weights.views.values()):
            places = view.features * sums.shape[1] + (1 + number * width) + view.classes
            table.ravel()[places] = view.values * scale.take(view.features)
        return product(matrix, table)
    sums[:, ::width] = product(matrix, plain)
    for number, view in enumerate(weights.views.values()):
        values = view.values * scale.take(view.features)
        block = _sparse_product(matrix, view.features, view.classes, values, class_count)
        sums[:, 1 + number * width : (number + 1) * width] = block
    return sums


def product(matrix: Matrix, table: np.ndarray) -> np.ndarray:
    """matrix @ table. Both ways add in the same order, so they agree to the bit."""
    if len(matrix.rows) * table.shape[1] >= _WORTH_IMPORTING_SCIPY or "scipy.sparse" in sys.modules:
        return matrix.to_scipy() @ table
    terms = table[matrix.columns()] * matrix.amounts[:, None]
    places = matrix.rows.astype(np.intp)[:, None] * table.shape[1] + np.arange(table.shape[1])
    shape = matrix.height, table.shape[1]
    return np.bincount(places.ravel(), terms.ravel(), shape[0] * shape[1]).reshape(shape)


def _sparse_product(
    matrix: Matrix, features: np.ndarray, classes: np.ndarray, values: np.ndarray, width: int
) -> np.ndarray:
    sizes = np.diff(matrix.starts).take(features)
    if sizes.sum() >= _WORTH_IMPORTING_SCIPY or "scipy.sparse" in sys.modules:
        from scipy.sparse import csr_array

        table = csr_array((values, (features, classes)), shape=(len(matrix.keys), width))
        return (matrix.to_scipy().tocsr() @ table).toarray()
    entries = ranges(matrix.starts.take(features), sizes)
    places = matrix.rows[entries].astype(np.intp) * width + np.repeat(classes, sizes)
    terms = matrix.amounts[entries] * np.repeat(values, sizes)
    return np.bincount(places, terms, matrix.height * width).reshape(-1, width)
