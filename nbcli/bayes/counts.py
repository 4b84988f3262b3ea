"""All that a model has learned, as integers that add up the same in any order."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.count_table import EMPTY, Table, TableSum
from nbcli.features.keys import keys_of
from nbcli.sources.document import label_key


class Counts(NamedTuple):
    """The sums over a model's documents, by class."""

    labels: tuple[str, ...]  # sorted by their keys
    documents: np.ndarray  # (classes,)
    tables: Mapping[str, Table]  # by channel
    # By (channel, label key): the documents that have the channel, then its own sums.
    totals: Mapping[tuple[str, str], tuple[int, ...]]
    ledger: Table = EMPTY  # keyed by digest; `documents` are the copies
    vocabulary: frozenset[str] = frozenset()  # to spell keys out; no score depends on it
    identities: frozenset[tuple[int, int]] = frozenset()  # (identity, digest when it was learned)
    # Dense sums by (name, label key): a vector for a class, or under "" a matrix for all classes.
    arrays: Mapping[tuple[str, str], np.ndarray] = {}

    def table(self, channel: str) -> Table:
        return self.tables.get(channel, EMPTY)

    def class_totals(self, channel: str, width: int) -> list[tuple[int, ...]]:
        """Returns a channel's totals for each class, with `width` zeros where it has none."""
        return [self.totals.get((channel, label_key(label)), (0,) * width) for label in self.labels]

    def plus(self, other: Counts) -> Counts:
        """Returns the sum. A class that both have keeps this side's spelling."""
        labels = merged_labels(self.labels, other.labels)
        left, right = self.with_labels(labels), other.with_labels(labels)
        channels = {**left.tables, **right.tables}
        tables = {name: left.table(name).plus(right.table(name)) for name in channels}
        totals = dict(left.totals)
        for key, sums in right.totals.items():
            totals[key] = tuple(map(sum, zip_longest(totals.get(key, ()), sums, fillvalue=0)))
        arrays = {key: left.arrays.get(key, 0) + sums for key, sums in right.arrays.items()}
        return Counts(
            labels,
            left.documents + right.documents,
            {name: table for name, table in tables.items() if len(table.keys)},
            {key: sums for key, sums in totals.items() if any(sums)},
            left.ledger.plus(right.ledger),
            left.vocabulary | right.vocabulary if right.vocabulary else left.vocabulary,
            left.identities | right.identities if right.identities else left.identities,
            {key: sums for key, sums in {**left.arrays, **arrays}.items() if sums.any()},
        )

    def minus(self, other: Counts) -> Counts:
        """Returns the difference. Emptied classes and unused words stay until `tidied`."""
        tables = {name: table.negated() for name, table in other.tables.items()}
        totals = {key: tuple(-each for each in sums) for key, sums in other.totals.items()}
        arrays = {key: -sums for key, sums in other.arrays.items()}
        ledger = other.ledger.negated()
        return self.plus(
            Counts(other.labels, -other.documents, tables, totals, ledger, arrays=arrays)
        )

    def scaled(self, factor: float) -> Counts:
        """Returns the sums as if each document counted `factor` times. They serve scoring only.

        A table's numbers of documents stay whole, as they say which features are known.
        """

        def rounded(sums: np.ndarray) -> np.ndarray:
            return np.rint(sums * factor).astype(np.int64)

        tables = {n: t._replace(amounts=rounded(t.amounts)) for n, t in self.tables.items()}
        totals: Any = {key: tuple(factor * n for n in sums) for key, sums in self.totals.items()}
        arrays = {key: rounded(sums) for key, sums in self.arrays.items()}
        return Counts(self.labels, self.documents * factor, tables, totals, arrays=arrays)

    def for_scoring(self) -> Counts:
        """Returns the counts without what no score depends on, so that they are quick to send."""
        return self._replace(ledger=EMPTY, vocabulary=frozenset(), identities=frozenset())

    def without_empty_classes(self) -> Counts:
        labels = [label for label, count in zip(self.labels, self.documents, strict=True) if count]
        kept = {"", *map(label_key, labels)}
        arrays = {key: sums for key, sums in self.arrays.items() if key[1] in kept}
        return self.with_labels(labels)._replace(arrays=arrays)

    def tidied(self) -> Counts:
        """Returns the counts without the classes, words and identities that have fallen to zero."""
        words = list(self.vocabulary)
        keys = keys_of(words)
        used = np.zeros(len(words), bool)
        for table in self.tables.values():
            used[table.lookup(keys).features] = True
        vocabulary = frozenset(words[index] for index in np.flatnonzero(used).tolist())
        digests = set(self.ledger.keys.tolist())
        identities = frozenset(pair for pair in self.identities if pair[1] in digests)
        return self.without_empty_classes()._replace(vocabulary=vocabulary, identities=identities)

    def with_labels(self, labels: Sequence[str]) -> Counts:
        """Returns the counts renumbered for labels that include every class that has counts."""
        if tuple(labels) == self.labels:
            return self
        numbers = class_numbers(self.labels, labels)
        documents = np.zeros(len(labels), self.documents.dtype)
        documents[numbers[numbers >= 0]] = self.documents[numbers >= 0]

        def renumbered(table: Table) -> Table:
            return table._replace(classes=numbers.astype(np.uint16)[table.classes])

        return self._replace(
            labels=tuple(labels),
            documents=documents,
            tables={name: renumbered(table) for name, table in self.tables.items()},
            ledger=renumbered(self.ledger),
        )


NO_COUNTS = Counts((), np.zeros(0, np.int64), {}, {})


def merged_labels(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    """Returns the labels of both, sorted by their keys, and spelt as in `first`."""
    names = {label_key(label): label for label in (*second, *first)}
    return tuple(names[key] for key in sorted(names))


def class_numbers(labels: Iterable[str], among: Sequence[str]) -> np.ndarray:
    """Returns where each label is among the others, or -1."""
    numbers = {label_key(label): number for number, label in enumerate(among)}
    return np.array([numbers.get(label_key(label), -1) for label in labels], np.intp)


def sum_for_lookups(parts: Sequence[Counts]) -> Counts:
    """Returns a sum whose tables are each a `TableSum`, and so serve only for scoring."""
    total = reduce(Counts.plus, (part.for_scoring()._replace(tables={}) for part in parts))
    renumbered = [part.for_scoring().with_labels(total.labels).tables for part in parts]
    tables: dict[str, Any] = {
        name: TableSum([own[name] for own in renumbered if name in own])
        for name in set().union(*renumbered)
    }
    return total._replace(tables=tables)


def total_of(parts: Iterable[Counts]) -> Counts:
    """Adds up a stream of counts. Parts of like size are added first, as in a merge sort."""
    stack: list[tuple[int, Counts]] = []
    vocabulary: set[str] = set()
    identities: set[tuple[int, int]] = set()
    for part in parts:
        vocabulary.update(part.vocabulary)
        identities.update(part.identities)
        size, part = 1, part._replace(vocabulary=frozenset(), identities=frozenset())
        while stack and stack[-1][0] == size:
            size, part = 2 * size, stack.pop()[1].plus(part)
        stack.append((size, part))
    total = stack.pop()[1] if stack else NO_COUNTS
    while stack:
        total = stack.pop()[1].plus(total)
    return total._replace(vocabulary=frozenset(vocabulary), identities=frozenset(identities))
