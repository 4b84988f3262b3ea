"""A sparse features × classes table of integers, which adds and subtracts exactly."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from nbcli.features.sparse_matrix import changes, ranges
from nbcli.lazy import lazy

_FEW_KEYS = 5_000


class Cells(NamedTuple):
    """The filled cells of some features. `features` indexes the `size` keys that were asked for."""

    features: np.ndarray  # (cells,), as are the next three
    classes: np.ndarray
    amounts: np.ndarray
    documents: np.ndarray
    size: int

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Returns (features,): the sum over the classes of `values`, which has one per cell."""
        return np.bincount(self.features, values, self.size)

    def max(self, values: np.ndarray) -> np.ndarray:
        """Returns (features,): the largest of each feature's `values`, and at least 0."""
        largest = np.zeros(self.size)
        np.maximum.at(largest, self.features, values)
        return largest

    def known(self) -> np.ndarray:
        """Returns (features,): 1.0 for each that some class has had, and otherwise 0.0."""
        known = np.zeros(self.size)
        known[self.features] = 1
        return known

    def dense(self, values: np.ndarray, class_count: int) -> np.ndarray:
        """Returns (features, classes), with `values` in the filled cells and 0 elsewhere."""
        table = np.zeros((self.size, class_count), values.dtype)
        table[self.features, self.classes] = values
        return table


class Table(NamedTuple):
    """A table with one entry per filled cell, sorted by key and then by class."""

    keys: np.ndarray
    classes: np.ndarray
    amounts: np.ndarray
    documents: np.ndarray  # how many of the class's documents have the feature

    def lookup(self, keys: np.ndarray) -> Cells:
        features, cells = find(self.keys, keys)
        amounts, documents = self.amounts.take(cells), self.documents.take(cells)
        classes = self.classes.take(cells).astype(np.intp)
        return Cells(features, classes, amounts.astype(float), documents.astype(float), len(keys))

    def everything(self) -> tuple[np.ndarray, Cells]:
        """Returns all distinct keys, and their cells."""
        new = changes(self.keys)
        keys, features = self.keys[new], np.cumsum(new) - 1
        amounts, documents = self.amounts.astype(float), self.documents.astype(float)
        return keys, Cells(features, self.classes.astype(np.intp), amounts, documents, len(keys))

    @property
    def cell_count(self) -> int:
        return len(self.keys)

    def distinct_keys(self) -> np.ndarray:
        return self.keys[changes(self.keys)]

    def feature_count(self) -> int:
        return int(np.count_nonzero(changes(self.keys)))

    def where(self, kept: np.ndarray) -> Table:
        return Table(*(column[kept] for column in self))

    def negated(self) -> Table:
        amounts, documents = self.amounts.astype(np.int64), self.documents.astype(np.int64)
        return self._replace(amounts=-amounts, documents=-documents)

    def plus(self, other: Table) -> Table:
        """Returns the sum of two tables, without the cells that fall to zero."""
        if not len(self.keys) or not len(other.keys):
            return self if len(self.keys) else other
        places = self._places(other)
        nearest = np.minimum(places, len(self.keys) - 1)
        is_shared = (self.keys[nearest] == other.keys) & (self.classes[nearest] == other.classes)
        new = np.flatnonzero(~is_shared)
        # Where each of the other's cells is once the new ones are in.
        places += np.cumsum(~is_shared) - ~is_shared
        own = np.ones(len(self.keys) + len(new), bool)
        own[places[new]] = False
        total = Table(*(np.zeros(len(own), column.dtype) for column in EMPTY))
        for result, column in zip(total, self, strict=True):
            result[own] = column
        total.keys[places], total.classes[places] = other.keys, other.classes
        total.amounts[places] += other.amounts.astype(np.int64, copy=False)
        total.documents[places] += other.documents.astype(np.int64, copy=False)
        return total if total.documents.all() else total.where(total.documents != 0)

    def _places(self, other: Table) -> np.ndarray:
        """Returns where the other's cells sort among these, searching by key and then by class."""
        low = np.searchsorted(self.keys, other.keys)
        high = low + _run_lengths(self.keys, other.keys, low)
        searching = np.flatnonzero(low < high)
        while len(searching):
            middle = (low[searching] + high[searching]) // 2
            before = self.classes[middle] < other.classes[searching]
            low[searching[before]] = middle[before] + 1
            high[searching[~before]] = middle[~before]
            searching = searching[low[searching] < high[searching]]
        return low


class TableSum:
    """Tables that are read as one. They are added up only if many keys are looked up, as that
    takes longer than scoring one mail."""

    def __init__(self, parts: Sequence[Table]) -> None:
        self.parts, self.cell_count = parts, sum(part.cell_count for part in parts)

    @lazy
    def total(self) -> Table:
        return reduce(Table.plus, self.parts)

    def everything(self) -> tuple[np.ndarray, Cells]:
        return self.total.everything()

    def distinct_keys(self) -> np.ndarray:
        return self.total.distinct_keys()

    def lookup(self, keys: np.ndarray) -> Cells:
        if len(keys) > _FEW_KEYS:
            return self.total.lookup(keys)
        total = EMPTY  # in which each key's index stands for it
        for part in self.parts:
            features, cells = find(part.keys, keys)
            found = (column.take(cells) for column in part[1:])
            total = total.plus(Table(features.astype(np.uint64), *found))
        features, classes = total.keys.astype(np.intp), total.classes.astype(np.intp)
        amounts, documents = total.amounts.astype(float), total.documents.astype(float)
        return Cells(features, classes, amounts, documents, len(keys))


EMPTY = Table(*(np.zeros(0, kind) for kind in (np.uint64, np.uint16, np.int64, np.int64)))


def find(cell_keys: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the index of the key and that of the cell, for each cell with one of the keys."""
    starts = np.searchsorted(cell_keys, keys)
    if not len(cell_keys):
        return starts[:0], starts[:0]
    found = np.flatnonzero(cell_keys.take(starts, mode="clip") == keys)
    starts = starts.take(found)
    sizes = _run_lengths(cell_keys, keys.take(found), starts)
    return np.repeat(found, sizes), ranges(starts, sizes)


def _run_lengths(cell_keys: np.ndarray, keys: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Returns how many cells each key has. Most have few, so looking ahead beats a search."""
    first, second, third = (cell_keys.take(starts + n, mode="clip") == keys for n in range(3))
    sizes, longer = first.astype(np.intp) + second, np.flatnonzero(third)
    sizes[longer] = np.searchsorted(cell_keys, keys.take(longer), "right") - starts.take(longer)
    return sizes


def table_of(keys: np.ndarray, classes: np.ndarray, copies: np.ndarray) -> Table:
    """Returns the table of documents that have one feature each."""
    order = np.lexsort((classes, keys))
    keys, classes = keys[order], classes[order].astype(np.uint16)
    starts = np.flatnonzero(changes(keys) | changes(classes))
    totals = np.add.reduceat(copies[order].astype(np.int64), starts)
    return Table(keys[starts], classes[starts], totals, totals)
