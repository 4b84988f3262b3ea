"""The base of the channels whose features are hashed keys, with a table of counts."""

import sys
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from nbcli.bayes.count_table import EMPTY, Table
from nbcli.bayes.counts import Counts
from nbcli.bayes.likelihood import LOG_LIKELIHOOD, Likelihood, Weights
from nbcli.bayes.weight_sums import DENSE_CLASSES, Ready, Sums, ready_weights, weight_sums
from nbcli.features.feature_matrix import FeatureMatrix
from nbcli.lazy import lazy
from nbcli.model.channels import Assignment, Channel, Evidence, Terms, Weigher
from nbcli.settings import Settings
from nbcli.sources.document import label_key

_MOST_READY = 2_000_000  # cells whose weights are derived at once; more take too much memory
_CALL_COST = 2_000  # as much as weighing this many features


class SparseChannel(Channel):
    views: Collection[str] = (LOG_LIKELIHOOD,)
    weighs_known_only = True  # a feature that is not in its table has no weight

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings

    def likelihood(self, counts: Counts, views: Collection[str], svm: Any) -> Likelihood:
        """Returns the formula that turns this channel's counts into weights."""
        raise NotImplementedError

    def units(self, sizes: np.ndarray) -> np.ndarray:
        """Returns (rows,): what one occurrence adds, in documents that have `sizes` of them."""
        return (sizes > 0).astype(np.int64)

    def count(self, features: FeatureMatrix, assignment: Assignment) -> Counts:
        labels, classes, copies = assignment
        matrix = features.flat()
        sizes = matrix.sum(axis=1)
        units = self.units(sizes)
        holders, sums = (np.bincount(classes, each * copies) for each in (sizes > 0, units))
        totals = {
            (self.name, label_key(labels[number])): (int(holders[number]), int(sums[number]))
            for number in np.flatnonzero(holders)
        }
        table = _class_sums(features.keys, matrix, assignment, units)
        return Counts(labels, np.zeros(len(labels), np.int64), {self.name: table}, totals)

    def weigher(self, counts: Counts, views: Collection[str], svm: Any) -> "SparseWeigher":
        table = counts.table(self.name) if self.weighs_known_only else EMPTY
        return SparseWeigher(self.likelihood(counts, views, svm), len(counts.labels), table)


def _class_sums(keys: np.ndarray, matrix: Any, assignment: Assignment, units: np.ndarray) -> Table:
    """Returns the table of each feature's amount and documents in each class."""
    from scipy.sparse import csr_array

    def by_class(entries: np.ndarray, weights: np.ndarray) -> Any:
        features = csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape[::-1])
        rows = np.arange(len(units) + 1, dtype=np.int32)
        classes, shape = assignment.classes.astype(np.int32), (len(units), len(assignment.labels))
        sums = features @ csr_array((weights, classes, rows), shape=shape)
        sums.sort_indices()
        return sums

    sums = by_class(matrix.data.astype(np.int64), units * assignment.copies)
    documents = by_class(np.ones(matrix.nnz, np.int64), assignment.copies)
    cell_keys = np.repeat(keys, np.diff(sums.indptr))
    return Table(cell_keys, sums.indices.astype(np.uint16), sums.data, documents.data)


class SparseWeigher(Weigher):
    """Derives weights as they are asked for, until deriving all would have cost less."""

    def __init__(self, likelihood: Likelihood, class_count: int, table: Table) -> None:
        self.likelihood, self.class_count, self.table = likelihood, class_count, table
        self.all_absent = likelihood.all_absent
        self.ready: Ready | None = None
        self._spent = 0

    def weigh(self, features: FeatureMatrix) -> "_WeighedFeatures":
        fits = 0 < self.table.cell_count <= _MOST_READY and self.class_count <= DENSE_CLASSES
        if fits and self._spent > self.table.cell_count:
            self._spent = -sys.maxsize  # so that no other thread starts on it too
            self.ready = ready_weights(self.likelihood, self.table, self.class_count)
        self._spent += len(features.keys) + _CALL_COST
        return _WeighedFeatures(features, self)

    def absence(self, keys: np.ndarray, pair: np.ndarray) -> np.ndarray:
        if not (weights := self.likelihood.absence(keys)):
            return super().absence(keys, pair)
        (view,) = weights.views.values()
        sides = np.zeros(self.class_count)
        sides[pair] = 1, -1
        unseen = 0 if view.baseline is None else view.baseline @ sides
        seen = np.bincount(view.features, view.values * sides[view.classes], len(keys))
        return seen + unseen * weights.scale


class _WeighedFeatures:
    def __init__(self, features: FeatureMatrix, weigher: SparseWeigher) -> None:
        self.features, self.ready = features, weigher.ready
        self.likelihood, self.class_count = weigher.likelihood, weigher.class_count

    @lazy
    def weights(self) -> Weights:
        return self.likelihood.weigh(self.features.keys)

    @lazy
    def innermost(self) -> Sums:
        """The weights' sums over each chunk if the features come in chunks, else each document."""
        matrix = self.features.parts or self.features.matrix
        if self.ready:
            return self.ready.sums(matrix)
        return weight_sums(matrix, self.weights, self.class_count)

    @lazy
    def whole(self) -> Sums:
        """The weights' sums over each document."""
        return self.innermost.over(self.features.matrix) if self.features.parts else self.innermost

    def evidence(self) -> Evidence:
        weights = self.ready.shape if self.ready else self.weights
        values = [self.whole.values(number) for number in range(len(weights.views))]
        return self._normalised(weights, self.whole.scales(), values, slice(None), slice(None))

    def terms(self, pairs: np.ndarray) -> Iterator[Terms]:
        """Splits each feature's evidence evenly over the places where it occurs."""
        matrix, found = self.features.matrix, self.features.found
        columns = matrix.columns()
        each = self._entries(self.weights, columns, pairs)
        # Scoring starts with every feature absent. People count only those that are.
        if absence := self.likelihood.absence(self.features.keys):
            back = self._entries(absence, columns, pairs).views
            each = each._replace(views={name: each.views[name] + back[name] for name in back})
        codes = columns * matrix.height + matrix.rows
        entries = [
            np.searchsorted(codes, np.searchsorted(matrix.keys, f.keys) * matrix.height + f.rows())
            for f in found
        ]
        per_place = matrix.amounts / np.bincount(np.concatenate(entries))
        for places, own in zip(found, entries, strict=True):
            views = {name: view[own] * per_place[own, None] for name, view in each.views.items()}
            yield Terms(places, Evidence(views, each.length[own] * per_place[own]))

    def _entries(self, weights: Weights, columns: np.ndarray, pairs: np.ndarray) -> Evidence:
        """Returns evidence with a row for each entry of the matrix, at an amount of 1."""
        rows = self.features.matrix.rows
        classes = pairs[rows]
        if self.features.parts:
            sums, views = self.innermost, range(len(weights.views))
            values = [sums.values(number)[columns[:, None], classes] for number in views]
            return self._normalised(weights, sums.scales()[columns], values, rows, classes)
        wanted = columns[:, None] * self.class_count + classes
        scales, values, filled_features = weights.scale[columns], [], None
        for view in weights.views.values():
            if view.features is not filled_features:  # most views fill the same cells
                filled_features = view.features
                cells = np.append(view.features * self.class_count + view.classes, -1)
                nearest = np.searchsorted(cells[:-1], wanted)
                filled = (cells[nearest] == wanted) * scales[:, None]
            values.append(np.append(view.values, 0)[nearest] * filled)
        return self._normalised(weights, scales, values, rows, classes)

    def _normalised(
        self, weights: Weights, scales: np.ndarray, values: list[Any], rows: Any, classes: Any
    ) -> Evidence:
        """Adds the baselines of the `classes`, and divides by the lengths of documents `rows`."""
        views = {}
        for number, (name, view) in enumerate(weights.views.items()):
            views[name] = values[number]
            if view.baseline is not None:
                views[name] = views[name] + scales[:, None] * view.baseline[classes]
            if view.squares is not None:
                views[name] = views[name] / _norm(self.whole.squares(number))[rows, None]
        return Evidence(views, scales / _norm(self.whole.scales())[rows])


def _norm(squares: np.ndarray) -> np.ndarray:
    return np.sqrt(np.where(squares > 0, squares, 1))
