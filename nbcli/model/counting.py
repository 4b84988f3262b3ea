"""Documents to counts. What a document adds depends on it and the settings alone."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers, total_of
from nbcli.bayes.gaussian import moments_of
from nbcli.bayes.kde import bin_keys
from nbcli.bayes.table import Table, table_of
from nbcli.bayes.weighted import unit_amounts
from nbcli.errors import InputError
from nbcli.features.columns import category_names, checked
from nbcli.features.digests import digests_of
from nbcli.features.families import Family, Features
from nbcli.features.matrix import changes, sort_keys
from nbcli.settings import UNSURE, Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, label_key
from nbcli.workers import Work

MOST_CLASSES = 2_000


def check_labels(labels: Sequence[str]) -> None:
    if UNSURE in map(label_key, labels):
        raise InputError(f"no class may be called {UNSURE}, which is a verdict; rename it")
    if len(labels) > MOST_CLASSES:
        raise InputError(
            f"there are {len(labels):,} labels, past the limit of {MOST_CLASSES:,} classes; "
            "check that --label-column is the right one"
        )


def features_of(documents: Sequence[Document], settings: Settings) -> Features:
    for document in documents if settings.tabular else ():
        if error := checked(document, settings).error:
            raise InputError(error)
    return Features(documents, settings)


def digest_corpus(corpus: Corpus, settings: Settings, work: Work) -> np.ndarray:
    parts = work.map(partial(_digest, settings), corpus.batches(), "Comparing", corpus.batch_count)
    return np.concatenate([np.zeros(0, np.uint64), *parts])


def _digest(settings: Settings, documents: list[Document]) -> np.ndarray:
    return digests_of(documents, features_of(documents, settings).families())


def count_corpus(corpus: Corpus, settings: Settings, work: Work) -> tuple[Counts, np.ndarray]:
    """The counts, and each document's digest."""
    digests = []

    def parts() -> Iterator[Counts]:
        count = partial(count_documents, settings, corpus.labels)
        for counts, some in work.map(count, corpus.batches(), "Counting", corpus.batch_count):
            digests.append(some)
            yield counts

    return total_of(parts()), np.concatenate(digests)


def count_documents(
    settings: Settings,
    labels: tuple[str, ...],
    documents: Sequence[Document],
    copies: np.ndarray | None = None,
) -> tuple[Counts, np.ndarray]:
    features = features_of(documents, settings)
    families = features.families()
    classes = class_numbers((document.label or "" for document in documents), labels)
    copies = np.ones(len(documents), np.int64) if copies is None else copies
    digests = digests_of(documents, families)
    counts = count_families(families, classes, copies, labels, settings)
    ledger = table_of(digests, classes, copies)
    return counts._replace(ledger=ledger, vocabulary=_vocabulary(features)), digests


def count_families(
    families: Mapping[str, Family],
    classes: np.ndarray,
    copies: np.ndarray,
    labels: tuple[str, ...],
    settings: Settings,
) -> Counts:
    """The tables and totals, with no ledger or vocabulary."""
    kinds = {name.lower(): kind for name, kind in settings.columns.items()}
    widths = {name.lower(): width for name, width in settings.bin_widths.items()}
    tables: dict[str, Table] = {}
    totals: dict[tuple[str, str], tuple[int, ...]] = {}
    for name, family in families.items():
        if kinds.get(name) == "numeric":
            values, rows = family.keys.view(np.float64)[family.matrix.columns()], family.matrix.rows
            for number in np.unique(classes[rows]):
                own = classes[rows] == number
                totals[name, label_key(labels[number])] = moments_of(values[own], copies[rows][own])
            if name in widths:
                tables[name] = table_of(bin_keys(values, widths[name]), classes[rows], copies[rows])
            continue
        matrix = flat(family)
        sizes = matrix.sum(axis=1)
        units = unit_amounts(sizes) if settings.weighted else (sizes > 0).astype(np.int64)
        tables[name] = _class_sums(
            family.keys, matrix, classes, units * copies, copies, len(labels)
        )
        sums = [np.bincount(classes, each * copies, len(labels)) for each in (sizes > 0, units)]
        for number in np.flatnonzero(sums[0]):
            totals[name, label_key(labels[number])] = int(sums[0][number]), int(sums[1][number])
    return Counts(
        labels, np.bincount(classes, copies, len(labels)).astype(np.int64), tables, totals
    )


def flat(family: Family) -> Any:
    """Documents × features, as a scipy matrix compressed by column."""
    matrix = family.matrix.to_scipy()
    return matrix if family.parts is None else matrix @ family.parts.to_scipy()


def _class_sums(
    keys: np.ndarray,
    matrix: Any,
    classes: np.ndarray,
    amounts: np.ndarray,
    copies: np.ndarray,
    class_count: int,
) -> Table:
    from scipy.sparse import csr_array

    def by_class(entries: np.ndarray, weights: np.ndarray) -> Any:
        features = csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape[::-1])
        rows = np.arange(len(classes) + 1, dtype=np.int32)
        members = csr_array(
            (weights, classes.astype(np.int32), rows), shape=(len(classes), class_count)
        )
        sums = features @ members
        sums.sort_indices()
        return sums

    sums = by_class(matrix.data.astype(np.int64), amounts)
    documents = by_class(np.ones(matrix.nnz, np.int64), copies)
    cell_keys = np.repeat(keys, np.diff(sums.indptr))
    return Table(cell_keys, sums.indices.astype(np.uint16), sums.data, documents.data)


def _vocabulary(features: Features) -> frozenset[str]:
    words: set[str] = set()
    for tokens in features.all_tokens():
        order, keys = sort_keys(tokens.keys)
        words.update(tokens.names(order[changes(keys)]))
    for name, kind in features.settings.columns.items():
        if kind == "categorical":
            words.update(filter(None, category_names(features.documents, name.lower())))
    return frozenset(words)
