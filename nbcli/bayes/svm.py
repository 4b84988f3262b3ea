"""nbsvm's extra view: a one-against-rest linear SVM on features scaled by their strength."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.count_table import Cells, find
from nbcli.bayes.likelihood import Likelihood, View, Weights
from nbcli.bayes.log_ratios import Weighted

SVM_VIEW = "svm"
_ALPHA = 0.5
_COST = 0.5
_MOST_WEIGHTS = 8_000_000
_WORKING_SET = 1_000


class SvmTable(NamedTuple):
    """One channel's weights, sorted by key and then by class."""

    keys: np.ndarray
    classes: np.ndarray
    weights: np.ndarray


class WeightedWithSvm(Likelihood):
    """The default model's likelihood, with the SVM's weights as one more view."""

    def __init__(self, weighted: Weighted, svm: SvmTable) -> None:
        self.weighted, self.svm = weighted, svm

    def weigh(self, keys: np.ndarray) -> Weights:
        weights = self.weighted.weigh(keys)
        strengths = _strengths(self.weighted, self.weighted.table.lookup(keys))
        features, cells = find(self.svm.keys, keys)
        values = self.svm.weights[cells] * strengths[features]
        view = View(features, self.svm.classes[cells].astype(np.intp), values, squares=strengths**2)
        return weights._replace(views={**weights.views, SVM_VIEW: view})


def _strengths(weighted: Weighted, cells: Cells) -> np.ndarray:
    return weighted.log_ratios(cells, _ALPHA)[1]


def fit_svm(
    channels: Mapping[str, tuple[Weighted, np.ndarray, Any]], classes: np.ndarray, class_count: int
) -> dict[str, SvmTable]:
    """Fits the SVM, given each channel's likelihood, keys and documents × features matrix."""
    from scipy import sparse

    blocks = []
    for weighted, keys, matrix in channels.values():
        strengths = _strengths(weighted, weighted.table.lookup(keys))
        lengths = np.sqrt(matrix @ strengths**2)
        rows = sparse.diags_array(1 / np.where(lengths > 0, lengths, 1))
        blocks.append((rows @ matrix @ sparse.diags_array(strengths)).astype(np.float32).tocsr())
    # The last column is the intercept's.
    inputs = sparse.hstack([*blocks, np.ones((len(classes), 1), np.float32)], format="csr")
    del blocks
    most = _MOST_WEIGHTS // class_count
    if class_count == 2:
        first = _largest(solve(inputs, classes == 0), most)
        columns = [first, -first]
    else:
        columns = [_largest(solve(inputs, classes == c), most) for c in range(class_count)]
    table = sparse.vstack(columns).T.tocsr()
    tables, start = {}, 0
    for name, (_, keys, _) in channels.items():
        own = table[start : start + len(keys)]
        own.sort_indices()
        tables[name] = SvmTable(np.repeat(keys, np.diff(own.indptr)), own.indices, own.data)
        start += len(keys)
    return tables


def _largest(weights: np.ndarray, most: int) -> Any:
    """Returns the weights as a sparse row, which keeps only about the `most` largest."""
    from scipy import sparse

    sizes = np.abs(weights[weights != 0])
    least = np.partition(sizes, -most)[-most] if len(sizes) > most else 0
    return sparse.csr_array(np.where(np.abs(weights) >= least, weights, 0)[None, :])


def solve(inputs: Any, positive: np.ndarray) -> np.ndarray:
    """Minimises |w|²/2 + cost × Σ max(0, 1 − y w·x)² through its dual.

    Few documents end up inside the margin, so the dual is solved on a working set, which takes
    in the worst violators until there are none.
    """
    signs = np.where(positive, 1, -1).astype(np.float32)
    multipliers = np.zeros(len(signs))
    centroid = inputs[positive].sum(axis=0).astype(np.float32)
    # The first guess: the class itself, and the documents most like it.
    shortfall = np.where(positive, np.inf, inputs @ centroid + 1)
    weights = np.zeros(inputs.shape[1], np.float32)
    for _ in range(20):
        working = multipliers > 0
        violators = np.flatnonzero(~working & (shortfall > 0.02))
        if not len(violators):
            break
        room = max(_WORKING_SET, 3 * int(positive.sum()), int(working.sum()))
        working[violators[np.argsort(-shortfall[violators], kind="stable")[:room]]] = True
        multipliers[working], weights = _solve_dual(
            inputs[working], signs[working], multipliers[working]
        )
        shortfall = 1 - signs * (inputs @ weights)
    return weights


def _solve_dual(rows: Any, signs: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the multipliers of some documents, and the weights that they give."""
    from scipy.optimize import Bounds, minimize

    compact = rows[:, np.flatnonzero(np.bincount(rows.indices))]

    def loss_and_gradient(multipliers: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (compact @ (compact.T @ (signs * multipliers).astype(np.float32)))
        gradient = margins + multipliers / (2 * _COST) - 1
        return (gradient - 1) @ multipliers / 2, gradient

    how = {"method": "L-BFGS-B", "bounds": Bounds(0), "options": {"gtol": 0.01, "maxiter": 200}}
    multipliers = minimize(loss_and_gradient, start, jac=True, **how).x
    return multipliers, rows.T @ (signs * multipliers).astype(np.float32)
