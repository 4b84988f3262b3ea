"""Learning, forgetting, merging and pruning: exact sums, made safe to repeat by the ledger."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from nbcli.bayes.count_table import EMPTY
from nbcli.bayes.counts import Counts, class_numbers, total_of
from nbcli.bayes.feature_selection import selected
from nbcli.errors import ModelError, some_of
from nbcli.model import ledger
from nbcli.model.channels import Assignment, Channel
from nbcli.model.counting import digest, extract, prepare_channels
from nbcli.model.model import BayesModel
from nbcli.model.variants import variant_named
from nbcli.model.verdict_policy import positive_class, spam_among
from nbcli.parallel.batches import LOCAL, Work
from nbcli.settings import Features, Settings, flag
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches

# For the index of a document, how many copies each class gains or, if negative, loses.
Changes = dict[int, dict[int, int]]
# What a message calls the settings that have no flag of their own name.
_NAMES = {
    "encoder_fingerprint": "--encoder",
    "tokenizer": "its tokenizer version",
    "subject_char_ngrams": "--char-ngrams",
    "bin_widths": "the bin widths of --density kde",
}


class Learned(NamedTuple):
    """How many documents `learn` added, moved to another class, and skipped as known."""

    added: int
    moved: int
    skipped: int


class Forgotten(NamedTuple):
    """How much `forget` took away, and which documents it did not find."""

    forgotten: int  # copies taken out of the model
    unknown: list[str]  # the ids of documents that it did not hold


Result = TypeVar("Result")


class Correction(NamedTuple, Generic[Result]):
    """A corrected model, and what the correction did."""

    model: BayesModel  # the same object, if nothing changed
    result: Result
    changes: Changes
    stuck: list[str]  # the ids of documents that read differently now, and so stay as they were
    notes: Sequence[str] = ()
    recalibrated: bool = False
    why_not: str | None = None  # why it was not recalibrated, if that was asked for

    def warning(self) -> str | None:
        """Returns what the user must be told, if anything."""
        warnings = list(self.notes)
        if self.stuck:
            warnings.append(
                f"{some_of(self.stuck)}: read differently than when learned, so the counts cannot "
                "be taken away, and stay whole; make the model again from its documents with "
                "train --like"
            )
        return ". ".join(warnings) or None


def require_counts_only(settings: Settings) -> None:
    """Refuses a variant whose model is more than sums over documents."""
    if not variant_named(settings.variant).counts_only:
        raise ModelError(
            f"an {settings.variant} model is fitted on all its documents at once, so it cannot be "
            "corrected or merged exactly; train it again, or use the default variant"
        )


def require_same_features(first: Settings, other: Settings) -> None:
    """Refuses two models whose documents were counted in different ways."""
    mine, theirs = (
        {"variant": variant_named(each.variant).sums, **each.features.summed()._asdict()}
        for each in (first, other)
    )
    for name in mine:
        if mine[name] != theirs[name]:
            raise ModelError(
                f"differs from the first part in {_NAMES.get(name, flag(name))}, so their counts "
                "do not add up; train it with --like and the first part"
            )


def merge(first: BayesModel, other: BayesModel) -> BayesModel:
    """Returns the first model with the counts of both, which have passed the two checks above."""
    added = other.counts.without_empty_classes()  # such a class rests on guesses, which stay behind
    labels = first.counted_labels_with(added.labels)
    return first.replace(counts=first.counts.with_labels(labels).plus(added))


def with_counts(model: BayesModel, counts: Counts) -> BayesModel:
    """Returns the model with other counts, and no trial of a document that those do not hold."""
    trials = model.trials
    if trials:
        trials = trials.take(np.flatnonzero(np.isin(trials.digests, counts.ledger.keys)))
    return model.replace(counts=counts, trials=trials)


def pruned_counts(counts: Counts, min_documents: int) -> Counts:
    """Returns counts without the ledger, or the features and words of fewer documents than that."""
    tables = selected(counts, min_documents, None).tables
    tables = {name: table for name, table in tables.items() if len(table.keys)}
    return counts._replace(tables=tables, ledger=EMPTY).tidied()


def prune(model: BayesModel, min_documents: int) -> BayesModel:
    """Returns a model to share, with pruned counts and no hashes of its documents or guesses."""
    counts = pruned_counts(model.counts, min_documents)
    if model.counts.tables and not counts.tables:
        raise ModelError(f"has no feature that {min_documents:,} documents had; lower --min-df")
    svm = {}
    for name, weights in model.svm.items():
        kept = np.isin(weights.keys, counts.table(name).keys)
        svm[name] = weights._make(column[kept] for column in weights)
    guesses = model.guesses and pruned_counts(model.guesses, min_documents)
    return model.replace(counts=counts, svm=svm, trials=None, guesses=guesses, guess_parts=None)


def is_pruned(counts: Counts) -> bool:
    """Whether some of the documents are counted, but are missing from the ledger."""
    return bool(counts.ledger.documents.sum() < counts.documents.sum())


def learn(model: BayesModel, corpus: Corpus, work: Work = LOCAL) -> Correction[Learned]:
    """Changes the counts for `training.learning.learn`, which is the one to call."""
    names = [model.present_name(label) for label in corpus.labels]
    labels = model.counted_labels_with(names)
    classes = class_numbers(names, labels)[corpus.classes]
    notes = _about_old_names(model, corpus.labels)
    model, found = _look_up(model, labels, corpus, work)
    changes: Changes = {}
    stuck = np.zeros(len(corpus), bool)
    added = moved = skipped = 0
    for (indices, held, reads_differently), is_unique in found:
        given = Counter(classes[indices].tolist())
        change = _change_to_match(held, given) if is_unique else dict(given)
        if reads_differently:
            stuck[indices], change = given.keys() != held.keys(), {}
        if change:
            changes[indices[0]] = change
        gained = sum(n for n in change.values() if n > 0)
        lost = sum(-n for n in change.values() if n < 0)
        added += gained - lost
        moved += lost
        skipped += max(len(indices) - gained, 0)
    changed = _changed(model, labels, corpus, changes, work)
    return Correction(changed, Learned(added, moved, skipped), changes, _ids(corpus, stuck), notes)


def _change_to_match(held: dict[int, int], given: Counter[int]) -> dict[int, int]:
    """Returns the change that leaves a document under the `given` classes alone.

    Each gets at least the copies that it was given. No copy is lost: all of those under another
    class move, however few were given.
    """
    change = {c: n - held.get(c, 0) for c, n in given.items() if n > held.get(c, 0)}
    change |= {c: -n for c, n in held.items() if c not in given}
    if (left_over := -sum(change.values())) > 0:
        commonest = max(sorted(given), key=given.__getitem__)
        change[commonest] = change.get(commonest, 0) + left_over
    return change


def _about_old_names(model: BayesModel, labels: Sequence[str]) -> list[str]:
    """Returns a note if some labels have been renamed since the documents were labelled."""
    pairs = [(name, model.present_name(name)) for name in model.labels_in(labels)]
    renamed = [f"{old} as {new}" for old, new in pairs if old != new]
    return [f"learned {some_of(renamed)}, as relabel had renamed it"] if renamed else []


def forget(model: BayesModel, corpus: Corpus, work: Work = LOCAL) -> Correction[Forgotten]:
    """Takes away exactly what the documents added."""
    labels = model.counts.labels
    given = class_numbers(map(model.present_name, corpus.labels), labels)[corpus.classes]
    model, found = _look_up(model, labels, corpus, work)
    changes: Changes = {}
    unknown, stuck = np.zeros((2, len(corpus)), bool)
    for (indices, held, reads_differently), is_unique in found:
        if reads_differently:
            stuck[indices], change = True, {}
        elif is_unique:
            unknown[indices] = not held
            change = {c: -n for c, n in held.items()}
        else:
            change = _one_copy_each(indices, held, given, unknown, corpus)
        if change:
            changes[indices[0]] = change
    if unknown.any() and is_pruned(model.counts):
        raise ModelError(
            "was pruned, so it cannot forget what it learned before that; nothing was changed. "
            "Forget in the full model, and prune that again"
        )
    forgotten = -sum(n for change in changes.values() for n in change.values())
    changed = _changed(model, labels, corpus, changes, work)
    result = Forgotten(forgotten, _ids(corpus, unknown))
    return Correction(changed, result, changes, _ids(corpus, stuck))


def _ids(corpus: Corpus, chosen: np.ndarray) -> list[str]:
    return [document.id for document in corpus.subset(chosen)]


def _one_copy_each(
    indices: list[int], held: dict[int, int], given: np.ndarray, unknown: np.ndarray, corpus: Corpus
) -> dict[int, int]:
    """Returns the copies that equal rows with no id take away: one each, as they differ."""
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


def _look_up(
    model: BayesModel, labels: tuple[str, ...], corpus: Corpus, work: Work
) -> tuple[BayesModel, list[tuple[ledger.Entry, bool]]]:
    """Returns the model with any new identities, and for each distinct document its ledger entry
    and whether equal features mean the same document."""
    require_counts_only(model.settings)
    digesting = partial(digest, model.channels, model.settings.features)
    parts = work.map(digesting, corpus.batches(), "Comparing", corpus.batch_count)
    digests = np.concatenate([np.zeros(0, np.uint64), *parts])
    identities, unique = [], []
    for document in corpus:
        identities.append(document.identity)
        unique.append(model.variant.is_unique(document))
    found = ledger.entries(model.counts.with_labels(labels), digests, identities)
    counts = ledger.with_identities(model.counts, digests, identities)
    known = model if counts is model.counts else model.replace(counts=counts)
    return known, [(entry, unique[entry.indices[0]]) for entry in found]


def _changed(
    model: BayesModel, labels: tuple[str, ...], corpus: Corpus, changes: Changes, work: Work
) -> BayesModel:
    if not changes:
        return model
    counting = partial(_count_changes, model.channels, model.settings.features, labels)
    losses: list[Counts] = []

    def gains() -> Iterator[Counts]:
        batches = _batches(corpus, changes, prepare_channels(model.channels))
        for gained, lost in work.map(counting, batches, "Counting"):
            losses.extend(lost)
            yield from gained

    counts = model.counts.with_labels(labels).plus(total_of(gains()))
    changed = model
    if losses:
        counts = counts.minus(total_of(losses)).tidied()
        changed = model.with_side_counts(Counts.without_empty_classes)
    changed = with_counts(changed, counts)
    if len(changed.counts.labels) < min(2, len(model.counts.labels)):
        raise ModelError("would be left with fewer than two classes; nothing was changed")
    # A model that started from nothing can now name its positive class.
    if len(model.counts.labels) < 2 <= len(labels):
        positive = positive_class(spam_among(labels), counts)
        named = None if positive is None else labels[positive]
        return changed.with_settings(positive=named)
    return changed


def _batches(
    corpus: Corpus, changes: Changes, characters: int
) -> Iterator[tuple[list[Document], list[dict[int, int]]]]:
    chosen = np.zeros(len(corpus), bool)
    chosen[list(changes)] = True
    ordered = (changes[index] for index in sorted(changes))
    for batch in in_batches(corpus.subset(chosen), characters):
        yield batch, [next(ordered) for _ in batch]


def _count_changes(
    channels: Sequence[Channel],
    features: Features,
    labels: tuple[str, ...],
    batch: tuple[list[Document], list[dict[int, int]]],
) -> tuple[list[Counts], list[Counts]]:
    """Returns the counts gained and lost. A document under several classes takes several rounds."""
    documents, changes = batch
    whole = extract(channels, features, documents)
    found: tuple[list[Counts], list[Counts]] = [], []
    for sign, counts in zip((1, -1), found, strict=True):
        own = [[(c, n * sign) for c, n in change.items() if n * sign > 0] for change in changes]
        for turn in range(max(map(len, own))):
            cells = [(row, *pairs[turn]) for row, pairs in enumerate(own) if turn < len(pairs)]
            rows, classes, copies = np.array(cells).T
            part = whole._replace(block=whole.block.take(rows), digests=whole.digests[rows])
            counts.append(part.counted(channels, Assignment(labels, classes, copies)))
    return found


def held_classes(model: BayesModel, documents: list[Document]) -> list[set[str]]:
    """Returns the classes under which the model has learned each document."""
    parts = [digest(model.channels, model.settings.features, b) for b in in_batches(documents)]
    held: list[set[str]] = [set() for _ in documents]
    identities = [document.identity for document in documents]
    for entry in ledger.entries(model.counts, np.concatenate(parts), identities):
        for index in entry.indices:
            held[index] = {model.labels[number] for number in entry.held}
    return held
