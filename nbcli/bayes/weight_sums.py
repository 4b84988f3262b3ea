"""Sums of feature weights over the rows of a matrix, derived on demand or in advance."""

import sys
from typing import NamedTuple

import numpy as np

from nbcli.bayes.count_table import Table
from nbcli.bayes.likelihood import Likelihood, Weights
from nbcli.features.sparse_matrix import Matrix, ranges

_WORTH_IMPORTING_SCIPY = 40_000_000  # terms of a dense product
_FEW_TERMS = 20_000  # numpy sums these before scipy has made its matrix
_SPARSE_TERM = 10  # about as slow as this many dense ones
DENSE_CLASSES = 4
_terms_summed = 0


class Sums(NamedTuple):
    """Each row's sums of weights, side by side in one array so that one product gives them all."""

    packed: np.ndarray  # (rows, 1 + views × (classes + 1))
    class_count: int

    def scales(self) -> np.ndarray:
        """Returns (rows,): the number of known features, each counted by its scale."""
        return self.packed[:, 0]

    def values(self, view: int) -> np.ndarray:
        """Returns (rows, classes): a view's sums, without its baseline."""
        start = 1 + view * (self.class_count + 1)
        return self.packed[:, start : start + self.class_count]

    def squares(self, view: int) -> np.ndarray:
        """Returns (rows,): a view's sums of squares, or 0 if it has none."""
        return self.packed[:, (view + 1) * (self.class_count + 1)]

    def over(self, matrix: Matrix) -> "Sums":
        """Returns the sums for the rows of a matrix whose columns are these rows."""
        return Sums(product(matrix, self.packed), self.class_count)


def _feature_rows(weights: Weights, class_count: int) -> Sums:
    """Returns the weights as sums with a row for each feature."""
    scale, width = weights.scale, class_count + 1
    table = np.zeros((len(scale), 1 + len(weights.views) * width))
    table[:, ::width] = _scales_and_squares(weights)
    for number, view in enumerate(weights.views.values()):
        places = view.features * table.shape[1] + (1 + number * width) + view.classes
        table.ravel()[places] = view.values * scale.take(view.features)
    return Sums(table, class_count)


def weight_sums(matrix: Matrix, weights: Weights, class_count: int) -> Sums:
    """Returns the sums of the features' weights for each row of the matrix."""
    if class_count <= DENSE_CLASSES:
        return _feature_rows(weights, class_count).over(matrix)
    sums = Sums(np.zeros((matrix.height, 1 + len(weights.views) * (class_count + 1))), class_count)
    sums.packed[:, :: class_count + 1] = product(matrix, _scales_and_squares(weights))
    for number, view in enumerate(weights.views.values()):
        values = view.values * weights.scale.take(view.features)
        block = _sparse_product(matrix, view.features, view.classes, values, class_count)
        sums.values(number)[:] = block
    return sums


def _scales_and_squares(weights: Weights) -> np.ndarray:
    """Returns (features, 1 + views): each feature's scale, and then its square in each view."""
    table = np.zeros((len(weights.scale), 1 + len(weights.views)))
    table[:, 0] = weights.scale
    for number, view in enumerate(weights.views.values(), 1):
        if view.squares is not None:
            table[:, number] = view.squares * weights.scale**2
    return table


def _wants_scipy(terms: int, cost: int = 1) -> bool:
    """Returns whether to use scipy, as numpy's sums have by now cost as much as its import."""
    global _terms_summed
    if terms < _FEW_TERMS:
        return False
    _terms_summed += terms * cost
    return _terms_summed >= _WORTH_IMPORTING_SCIPY or "scipy.sparse" in sys.modules


def product(matrix: Matrix, table: np.ndarray) -> np.ndarray:
    """Returns matrix @ table. numpy and scipy add in the same order, so they agree to the bit."""
    if _wants_scipy(len(matrix.rows) * table.shape[1]):
        return matrix.to_scipy() @ table
    columns, rows = matrix.columns(), matrix.rows.astype(np.intp)
    if len(rows) > _FEW_TERMS:  # one column at a time stays in the cache
        amounts = matrix.amounts.astype(float)
        sums = [np.bincount(rows, own.take(columns) * amounts, matrix.height) for own in table.T]
        return np.column_stack(sums)
    terms = table.take(columns, axis=0) * matrix.amounts[:, None]
    if matrix.height == 1 and len(terms):
        return terms.cumsum(axis=0)[-1:]
    places = rows[:, None] * table.shape[1] + np.arange(table.shape[1])
    shape = matrix.height, table.shape[1]
    return np.bincount(places.ravel(), terms.ravel(), shape[0] * shape[1]).reshape(shape)


def _sparse_product(
    matrix: Matrix, features: np.ndarray, classes: np.ndarray, values: np.ndarray, width: int
) -> np.ndarray:
    sizes = np.diff(matrix.starts).take(features)
    if _wants_scipy(int(sizes.sum()), _SPARSE_TERM):
        from scipy.sparse import csr_array

        table = csr_array((values, (features, classes)), shape=(len(matrix.keys), width))
        return (matrix.to_scipy().tocsr() @ table).toarray()
    entries = ranges(matrix.starts.take(features), sizes)
    places = matrix.rows[entries].astype(np.intp) * width + np.repeat(classes, sizes)
    terms = matrix.amounts[entries] * np.repeat(values, sizes)
    return np.bincount(places, terms, matrix.height * width).reshape(-1, width)


_AT_ONCE = 50_000


class Ready(NamedTuple):
    """The precomputed weights of all of a channel's features, which scoring only looks up."""

    keys: np.ndarray  # (features,), ascending
    rows: Sums  # a row per feature, and a last one of zeros for those that are unknown
    shape: Weights  # of no feature: it only names the views, and has their baselines

    def sums(self, matrix: Matrix) -> Sums:
        """Returns exactly what `weight_sums` does."""
        places = self.keys.searchsorted(matrix.keys)
        places[self.keys.take(places, mode="clip") != matrix.keys] = -1
        return self.rows._replace(packed=self.rows.packed.take(places, axis=0)).over(matrix)


def ready_weights(likelihood: Likelihood, table: Table, class_count: int) -> Ready:
    """Computes the weights of every feature in the table."""
    keys = table.distinct_keys()
    shape = likelihood.weigh(keys[:0])
    rows = np.zeros((len(keys) + 1, _feature_rows(shape, class_count).packed.shape[1]))
    for start in range(0, len(keys), _AT_ONCE):
        some = keys[start : start + _AT_ONCE]
        rows[start : start + len(some)] = _feature_rows(likelihood.weigh(some), class_count).packed
    return Ready(keys, Sums(rows, class_count), shape)
