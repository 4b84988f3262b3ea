"""The counts and weights of tags. A tag's counts stand against the total less that tag.

A model of tags counts each distinct set of tags as a class, so a document is in exactly one and
corrections work as for any model. Each tag's counts are sums over the sets that have it.
Saved models hold a weight for each view, so a view's arithmetic never changes.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from nbcli.bayes.count_table import Cells, Table
from nbcli.bayes.counts import Counts, class_numbers
from nbcli.bayes.likelihood import Likelihood, View, Weights, feature_scale
from nbcli.sources.document import label_key
from nbcli.sources.labels import tags_of

ALL = ";"  # the class of all documents, with a name that no tag can have
VIEWS = ("balanced", "half balanced", "precise", "very precise", "precise and common")


def tags_in(sets: Sequence[str]) -> tuple[str, ...]:
    """Returns the distinct tags of some sets, sorted by their keys."""
    names = {label_key(tag): tag for label in sorted(sets, reverse=True) for tag in tags_of(label)}
    return tuple(names[key] for key in sorted(names))


def membership(sets: Sequence[str], tags: Sequence[str]) -> np.ndarray:
    """Returns (sets, tags): whether each set has each tag."""
    rows = [number for number, label in enumerate(sets) for _ in tags_of(label)]
    columns = class_numbers((tag for label in sets for tag in tags_of(label)), tags)
    has = np.zeros((len(sets), len(tags) + 1), bool)  # a tag that is not among them goes last
    has[np.array(rows, np.intp), columns] = True
    return has[:, :-1]


def by_tag(counts: Counts, tags: Sequence[str]) -> Counts:
    """Returns counts with a class for each tag and then `ALL`, from counts by set."""
    from scipy.sparse import csr_array

    labels, sets = (*tags, ALL), list(map(label_key, counts.labels))
    has = np.column_stack([membership(counts.labels, tags), np.ones(len(sets), bool)])
    summing = csr_array(has.astype(np.int64))

    def table_by_tag(table: Table) -> Table:
        keys, cells = table.everything()
        places, shape = (cells.features, cells.classes), (len(keys), len(sets))
        amounts, documents = (
            (csr_array((column.astype(np.int64), places), shape) @ summing).sorted_indices()
            for column in (table.amounts, table.documents)
        )
        cell_keys = np.repeat(keys, np.diff(amounts.indptr))
        return Table(cell_keys, amounts.indices.astype(np.uint16), amounts.data, documents.data)

    def sums_by_tag(by_set: Any) -> dict[tuple[str, str], np.ndarray]:
        found: dict[tuple[str, str], np.ndarray] = {}
        for name in {name for name, _ in by_set}:
            rows = [number for number, key in enumerate(sets) if (name, key) in by_set]
            sums = summing[rows].T @ np.array([by_set[name, sets[row]] for row in rows])
            found |= {
                (name, label_key(label)): own for label, own in zip(labels, sums, strict=True)
            }
        return found

    common = {key: array for key, array in counts.arrays.items() if array.ndim > 1}
    arrays = sums_by_tag({key: array for key, array in counts.arrays.items() if key not in common})
    return Counts(
        labels,
        counts.documents @ has,
        {name: table_by_tag(table) for name, table in counts.tables.items()},
        {key: tuple(sums.tolist()) for key, sums in sums_by_tag(counts.totals).items()},
        vocabulary=counts.vocabulary,
        arrays=arrays | common,
    )


def all_together(counts: Counts, channel: str) -> Counts:
    """Returns one channel's counts of the class `ALL` alone, from counts by tag."""
    table = _one_class(counts.table(channel), len(counts.labels) - 1, becomes=0)
    return Counts((ALL,), counts.documents[-1:], {channel: table}, {})


def against_the_rest(counts: Counts, tag: int, labels: tuple[str, str]) -> Counts:
    """Returns two classes' counts from those by tag: a tag's documents, and all the others."""
    documents = np.array([counts.documents[tag], counts.documents[-1] - counts.documents[tag]])
    return Counts(labels, documents, _TwoSidedTables(counts, tag), {})


class _TwoSidedTables(Mapping[str, Table]):
    """The tables of `against_the_rest`, each made when it is first read, as scoring reads none."""

    def __init__(self, counts: Counts, tag: int) -> None:
        self._counts, self._tag = counts, tag
        self._made: dict[str, Table] = {}

    def __getitem__(self, channel: str) -> Table:
        if channel not in self._made:
            table, everything = self._counts.tables[channel], len(self._counts.labels) - 1
            rest = _one_class(table, everything, becomes=1)
            rest = rest.plus(_one_class(table, self._tag, becomes=1).negated())
            self._made[channel] = rest.plus(_one_class(table, self._tag, becomes=0))
        return self._made[channel]

    def __iter__(self) -> Iterator[str]:
        return iter(self._counts.tables)

    def __len__(self) -> int:
        return len(self._counts.tables)


def _one_class(table: Table, number: int, becomes: int) -> Table:
    """Returns the cells of one class, under another number."""
    own = table.where(table.classes == number)
    return own._replace(classes=np.full_like(own.classes, becomes))


class TagRatios(Likelihood):
    """Weighs a feature for each tag by how far it is confined to the tag's documents.

    Two views are log ratios against the other documents. Three are powers of the feature's
    precision for the tag, as one word often decides a tag.
    """

    def __init__(self, counts: Counts, channel: str, idf: bool) -> None:
        self.table, self.idf = counts.table(channel), idf
        self.sizes, self.document_count = counts.documents[:-1], int(counts.documents[-1])
        holders, units = counts.class_totals(channel, 2)[-1]
        self.documents_per_amount = holders / max(units, 1)
        usual = self.sizes.mean()
        self.balance = 1.1 * usual / (self.sizes + 0.1 * usual)

    def weigh(self, keys: np.ndarray) -> Weights:
        both = self.table.lookup(keys)
        is_total = both.classes == len(self.sizes)
        amounts = both.amounts * self.documents_per_amount
        features, classes, *sums = (column[~is_total] for column in both[:4])
        cells = Cells(features, classes, sums[0], sums[1], both.size)
        own, total = amounts[~is_total], both.sum(amounts * is_total)[cells.features]
        sizes, balance = self.sizes[cells.classes], self.balance[cells.classes]
        share, rest = sizes / (self.document_count + 1), np.maximum(total - own, 0)
        precision = np.maximum(own / (total + 1) - share, 0) / (1 - share)
        recall = cells.documents / (sizes + 1)
        half_balanced = np.log1p(own * np.sqrt(balance) / (rest + 0.5))
        alike = np.ones(len(keys))
        values = (  # each with the strength of each feature
            (np.log1p(own * balance / (rest + 0.3)), cells.max(precision)),
            (half_balanced, cells.max(half_balanced)),
            (precision**2, alike),
            (np.maximum(own / (total + 3) - share, 0) ** 4, alike),
            (precision**2 * np.sqrt(recall), alike),
        )
        views = {
            name: View(
                cells.features, cells.classes, value * strength[cells.features], None, strength**2
            )
            for name, (value, strength) in zip(VIEWS, values, strict=True)
        }
        totals = both._replace(documents=both.documents * is_total)
        return Weights(feature_scale(totals, self.document_count, self.idf), views)
