"""Learning, forgetting and merging: exact sums, made safe to repeat by the ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers, merged_labels, total_of
from nbcli.errors import ModelError
from nbcli.features.digests import row_key
from nbcli.model.counting import check_labels, count_documents, digest_corpus
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches
from nbcli.workers import Work

# For the index of a document, how many copies each class gains or, if negative, loses.
Changes = dict[int, dict[int, int]]


class Learned(NamedTuple):
    added: int
    moved: int
    skipped: int


class Forgotten(NamedTuple):
    forgotten: int  # copies taken out of the model
    unknown: list[str]  # the ids of documents that it did not hold


def require_counts_only(settings: Settings) -> None:
    if settings.variant == "nbsvm":
        raise ModelError(
            "an nbsvm model is fitted on all its documents at once, so it cannot be corrected or "
            "merged exactly; train it again, or use the default variant"
        )


def require_same_features(first: Settings, other: Settings) -> None:
    mine, theirs = first.of_features(), other.of_features()
    for flag in mine:
        if mine[flag] != theirs[flag]:
            raise ModelError(
                f"differs from the first part in {flag}, so their counts do not add up; "
                "train it with --like and the first part"
            )


def learn(counts: Counts, settings: Settings, corpus: Corpus, work: Work) -> tuple[Counts, Learned]:
    require_counts_only(settings)
    labels = merged_labels(counts.labels, corpus.labels)
    check_labels(labels)
    wider = counts.with_labels(labels)
    classes = class_numbers(corpus.labels, labels)[corpus.classes]
    changes: Changes = {}
    added = moved = 0
    for indices, held, repeatable in _copies(wider, settings, corpus, work):
        given = Counter(classes[indices].tolist())
        change = dict(given)
        if repeatable:
            change = {c: n - held.get(c, 0) for c, n in given.items() if n > held.get(c, 0)}
            change |= {c: -n for c, n in held.items() if c not in given}
        if change:
            changes[indices[0]] = change
            gained = sum(n for n in change.values() if n > 0)
            lost = gained - sum(change.values())
            moves = min(lost, max(gained, 1))
            added, moved = added + max(gained - moves, 0), moved + moves
    learned = Learned(added, moved, len(corpus) - added - moved)
    return _changed(wider, settings, corpus, changes, work) if changes else counts, learned


def forget(
    counts: Counts, settings: Settings, corpus: Corpus, work: Work
) -> tuple[Counts, Forgotten]:
    require_counts_only(settings)
    given = class_numbers(corpus.labels, counts.labels)[corpus.classes]
    changes: Changes = {}
    unknown = np.zeros(len(corpus), bool)
    for indices, held, repeatable in _copies(counts, settings, corpus, work):
        if repeatable:
            unknown[indices] = not held
            change = {c: -n for c, n in held.items()}
        else:
            change = _one_copy_each(indices, held, given, unknown, corpus)
        if change:
            changes[indices[0]] = change
    forgotten = -sum(n for change in changes.values() for n in change.values())
    result = Forgotten(forgotten, [document.id for document in corpus.subset(unknown)])
    return _changed(counts, settings, corpus, changes, work) if changes else counts, result


def _one_copy_each(
    indices: list[int], held: dict[int, int], given: np.ndarray, unknown: np.ndarray, corpus: Corpus
) -> dict[int, int]:
    """Equal rows with no id are different rows, so each takes away one copy."""
    left = Counter(held)
    for index in indices:
        labelled = bool(corpus.labels[corpus.classes[index]])
        choices = [c for c, n in left.items() if n and (not labelled or c == given[index])]
        if len(choices) > 1:
            (row,) = corpus.subset(np.arange(len(corpus)) == index)
            raise ModelError(
                f"holds rows equal to {row.id} under several labels; say which to forget with "
                "--label-column or LABEL=PATH"
            )
        unknown[index] = not choices
        left.subtract(choices)
    return {c: left[c] - n for c, n in held.items() if left[c] != n}


def _copies(
    counts: Counts, settings: Settings, corpus: Corpus, work: Work
) -> Iterator[tuple[list[int], dict[int, int], bool]]:
    """For each distinct document: where it is, the ledger's copies by class, and whether equal
    features mean the same document."""
    groups = defaultdict(list)
    for index, digest in enumerate(digest_corpus(corpus, settings, work).tolist()):
        groups[digest].append(index)
    cells = counts.ledger.lookup(np.fromiter(groups, np.uint64, len(groups)))
    held: dict[int, dict[int, int]] = defaultdict(dict)
    for group, number, copies in zip(cells.features, cells.classes, cells.documents, strict=True):
        held[int(group)][int(number)] = int(copies)
    keyed = [bool(row_key(document)) for document in corpus] if settings.tabular else None
    for group, indices in enumerate(groups.values()):
        yield indices, held.get(group, {}), keyed is None or keyed[indices[0]]


def _changed(
    counts: Counts, settings: Settings, corpus: Corpus, changes: Changes, work: Work
) -> Counts:
    def counted(sign: int) -> Counts:
        wanted = {
            index: own
            for index, change in sorted(changes.items())
            if (own := {c: n * sign for c, n in change.items() if n * sign > 0})
        }
        count = partial(_count_copies, settings, counts.labels)
        return total_of(
            work.map(count, _labelled_batches(corpus, wanted, counts.labels), "Counting")
        )

    result = counts.plus(counted(1))
    if any(n < 0 for change in changes.values() for n in change.values()):
        result = result.minus(counted(-1)).tidied()
    if len(result.labels) < 2:
        raise ModelError("would be left with fewer than two classes; nothing was changed")
    return result


def _labelled_batches(
    corpus: Corpus, wanted: Mapping[int, Mapping[int, int]], labels: tuple[str, ...]
) -> Iterator[tuple[list[Document], np.ndarray]]:
    chosen = np.zeros(len(corpus), bool)
    chosen[list(wanted)] = True
    pairs = zip(corpus.subset(chosen), wanted.values(), strict=True)
    documents = (document._replace(label=labels[c]) for document, own in pairs for c in own)
    copies = (n for own in wanted.values() for n in own.values())
    for batch in in_batches(documents):
        yield batch, np.fromiter(copies, np.int64, len(batch))


def _count_copies(
    settings: Settings, labels: tuple[str, ...], batch: tuple[list[Document], np.ndarray]
) -> Counts:
    return count_documents(settings, labels, *batch)[0]
