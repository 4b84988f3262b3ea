"""A sparse documents × features matrix, in numpy alone: importing scipy takes longer than
scoring a mail does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class Matrix(NamedTuple):
    """A matrix compressed by column. Column j is the feature `keys[j]`, and keys ascend.

    A row's entries are thus always summed in the order of their keys, so that a document's score
    does not depend on its batch.
    """

    keys: np.ndarray  # (columns,)
    starts: np.ndarray  # (columns + 1,): column j is the entries starts[j]:starts[j + 1]
    rows: np.ndarray  # (entries,)
    amounts: np.ndarray  # (entries,)
    height: int

    def columns(self) -> np.ndarray:
        """Returns (entries,): the column of each."""
        return np.arange(len(self.keys)).repeat(self.starts[1:] - self.starts[:-1])

    def renumbered(self, places: np.ndarray, height: int) -> Matrix:
        """Returns the matrix with row r at `places[r]` or dropped for -1, and no empty column."""
        rows = places.astype(np.int32).take(self.rows)
        kept = np.flatnonzero(rows >= 0)
        if len(kept) == len(rows):
            return self._replace(rows=rows, height=height)
        columns = self.columns().take(kept)
        starts = np.flatnonzero(changes(columns))
        keys, starts = self.keys.take(columns.take(starts)), np.append(starts, len(kept))
        return Matrix(keys, starts, rows.take(kept), self.amounts.take(kept), height)

    def to_scipy(self) -> Any:
        from scipy.sparse import csc_array

        entries = self.amounts.astype(float, copy=False), self.rows, self.starts.astype(np.int32)
        return csc_array(entries, shape=(self.height, len(self.keys)))


def overlaid(matrices: Sequence[Matrix]) -> Matrix:
    """Returns one matrix from several of one height, no two of which fill the same row."""
    if len(matrices) == 1:
        return matrices[0]
    order, keys = sort_keys(np.concatenate([matrix.keys for matrix in matrices]))
    sizes = np.concatenate([np.diff(matrix.starts) for matrix in matrices])
    starts, sizes = (np.cumsum(sizes) - sizes).take(order), sizes.take(order)
    entries, new = ranges(starts, sizes), changes(keys)
    return Matrix(
        keys[new],
        np.append((np.cumsum(sizes) - sizes)[new], len(entries)),
        np.concatenate([matrix.rows for matrix in matrices]).take(entries),
        np.concatenate([matrix.amounts for matrix in matrices]).take(entries),
        matrices[0].height,
    )


def places_of(rows: np.ndarray, height: int) -> np.ndarray:
    """Returns (height,): where each row is among `rows`, or -1."""
    places = np.full(height, -1, np.int32)
    places[rows] = np.arange(len(rows))
    return places


def tally(
    keys: np.ndarray, rows: np.ndarray, height: int, binary: bool
) -> tuple[Matrix, np.ndarray]:
    """Returns the matrix that counts these occurrences, and the index of each column's first.

    The occurrences of any one key must come in the order of their rows.
    """
    order, keys = sort_keys(keys)
    rows = rows.take(order)
    new_key = changes(keys)
    entries = np.flatnonzero(new_key | changes(rows))
    starts = np.flatnonzero(new_key.take(entries))
    amounts = np.ones(len(entries), np.uint8) if binary else np.diff(entries, append=len(keys))
    firsts = entries.take(starts)
    starts = np.append(starts, len(entries))
    matrix = Matrix(keys.take(firsts), starts, rows.take(entries), amounts, height)
    return matrix, order.take(firsts)


def sort_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the stable sorting order, and the sorted keys.

    Sorting values is several times faster than `argsort`, so each key's position rides in its low
    bits. Keys that differ only there are rare, and a second pass puts them right.
    """
    low_bits = np.uint64((1 << len(keys).bit_length()) - 1)
    packed = keys & ~low_bits
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    packed &= low_bits
    order = packed.view(np.int64)
    keys = keys.take(order)
    if (keys[1:] < keys[:-1]).any():
        mended = np.argsort(keys, kind="stable")
        return order[mended], keys[mended]
    return order, keys


def changes(values: np.ndarray) -> np.ndarray:
    """Returns whether each value differs from the one before it. The first does."""
    changed = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Returns `arange(start, start + length)` for each pair, joined."""
    shifts = (starts - (lengths.cumsum() - lengths)).repeat(lengths)
    return shifts + np.arange(len(shifts))
