"""Hashes features into 64-bit keys.

A key depends on the feature's text alone, so counts made anywhere add up with no shared index,
and a model needs no dictionary built before it can score. Saved models depend on every constant
here.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 1 << 64)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_tables = {_BASE: np.ones(1, np.uint64), _INVERSE: np.ones(1, np.uint64)}
_MOST_KEPT = 4_000_000  # enough for a batch; one huge text must not leave its tables behind


def _powers(base: int, count: int) -> np.ndarray:
    table = _tables[base]
    if len(table) < count:
        table = np.full(count + count // 4, base, np.uint64)
        table[0] = 1
        np.cumprod(table, out=table)
        if count <= _MOST_KEPT:
            _tables[base] = table
    return table[:count]


def code_points(text: str) -> np.ndarray:
    if text.isascii():
        return np.frombuffer(text.encode(), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


class Spans:
    """Gives the key of any span of a text in constant time: Σ code[i] × BASE^(i+1) mod 2⁶⁴."""

    def __init__(self, codes: np.ndarray) -> None:
        self._sums = np.zeros(len(codes) + 1, np.uint64)
        np.multiply(codes, _powers(_BASE, len(codes) + 1)[1:], out=self._sums[1:])
        np.cumsum(self._sums, out=self._sums)

    def keys(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        shifts = _powers(_INVERSE, len(self._sums)).take(starts)
        return (self._sums.take(ends) - self._sums.take(starts)) * shifts


def keys_of(words: Sequence[str]) -> np.ndarray:
    lengths = lengths_of(words)
    ends = np.cumsum(lengths)
    return Spans(code_points("".join(words))).keys(ends - lengths, ends)


def lengths_of(texts: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def prefixed(prefixes: Sequence[str], which: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Returns the keys that the same words have with `prefixes[which]` written before them."""
    lengths = lengths_of(prefixes)
    shifts = _powers(_BASE, int(lengths.max(initial=0)) + 1)[lengths]
    return keys_of(prefixes)[which] + shifts[which] * keys


def paired(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Returns the keys of ordered pairs."""
    return (left ^ (left >> np.uint64(32))) * _MIXER + right


def marked(mark: str, keys: np.ndarray) -> np.ndarray:
    """Returns keys of a kind of their own, named by `mark`, which no word shares."""
    return paired(key_of_mark(mark), keys)


@cache
def key_of_mark(mark: str) -> np.ndarray:
    """Returns (1,): the key that stands for a kind of feature."""
    return keys_of([" " + mark])
