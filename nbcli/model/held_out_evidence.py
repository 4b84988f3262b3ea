"""Evidence on documents from counts that did not hold them. The head is fitted on it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbcli.model.channels import Evidence
from nbcli.model.head import Head

_LENGTH = "reach"  # what the model file calls `Evidence.length`
_UNLISTED_GAP = 30.0  # how far an unlisted class scores below the worst listed one


class Trials(NamedTuple):
    """The evidence on some held-out documents, with a row for each.

    With very many classes, a row has evidence only for its likeliest ones and its true one.
    """

    labels: tuple[str, ...]
    evidence: Mapping[str, Evidence]  # by channel; each view is (documents, listed)
    listed: np.ndarray  # (documents, listed): the classes, ascending
    digests: np.ndarray  # (documents,), as are the next three
    is_mail: np.ndarray
    likeness: np.ndarray
    learned: np.ndarray  # how many documents the counts held

    def listed_total(self, head: Head) -> np.ndarray:
        """Returns the weighted sum of all channels' evidence, of shape (documents, listed)."""
        total = np.zeros(self.listed.shape)
        for name, evidence in self.evidence.items():
            total += head.weighted_sum(name, evidence, self.labels, self.listed)
        return total

    def total(self, head: Head) -> np.ndarray:
        """Returns that sum for all classes, of shape (documents, classes)."""
        own = self.listed_total(head)
        total = np.repeat(own.min(axis=1, keepdims=True) - _UNLISTED_GAP, len(self.labels), axis=1)
        np.put_along_axis(total, self.listed, own, axis=1)
        return total

    def take(self, rows: np.ndarray) -> Trials:
        evidence = {
            name: Evidence({view: scores[rows] for view, scores in views.items()}, length[rows])
            for name, (views, length) in self.evidence.items()
        }
        return Trials(self.labels, evidence, *(column[rows] for column in self[2:]))

    def take_columns(self, columns: np.ndarray) -> Trials:
        """Returns the trials with, for each document, the listed classes at some `columns`."""

        def taken(values: np.ndarray) -> np.ndarray:
            return np.take_along_axis(values, columns, axis=1)

        evidence = {
            name: Evidence({view: taken(scores) for view, scores in views.items()}, length)
            for name, (views, length) in self.evidence.items()
        }
        return self._replace(evidence=evidence, listed=taken(self.listed))

    def arrays(self) -> dict[tuple[str, ...], np.ndarray]:
        """Returns all its arrays, under the names that `trials_from` takes."""
        by_name: dict[tuple[str, ...], np.ndarray]
        by_name = {(name,): getattr(self, name) for name in self._fields[2:]}
        for name, (views, length) in self.evidence.items():
            by_name[_LENGTH, name] = length
            by_name |= {("view", name, view): scores for view, scores in views.items()}
        return by_name


def trials_from(labels: Sequence[str], arrays: Mapping[tuple[str, ...], np.ndarray]) -> Trials:
    """Returns the trials whose `arrays` were stored."""
    evidence = {}
    for name in sorted(key[1] for key in arrays if key[0] == _LENGTH):
        views = {key[2]: scores for key, scores in arrays.items() if key[:2] == ("view", name)}
        evidence[name] = Evidence(views, arrays[_LENGTH, name])
    return Trials(tuple(labels), evidence, *(arrays[name,] for name in Trials._fields[2:]))


def assembled(parts: Iterable[tuple[np.ndarray | slice, Trials]], size: int) -> Trials | None:
    """Joins parts, each given with the rows that it fills. A channel that a part lacks is 0."""
    whole: dict[tuple[str, ...], np.ndarray] = {}
    for rows, part in parts:
        for name, values in part.arrays().items():
            if name not in whole:
                whole[name] = np.zeros((size, *values.shape[1:]), values.dtype)
            whole[name][rows] = values
    return trials_from(part.labels, whole) if whole else None


def stacked(parts: Sequence[Trials]) -> Trials | None:
    """Joins parts that list equally many classes, one below the other."""
    ends = np.cumsum([0, *(len(part.digests) for part in parts)])
    rows = [slice(start, end) for start, end in pairwise(ends)]
    return assembled(zip(rows, parts, strict=True), ends[-1])
