"""Turns documents into features, and features into counts. Each document is taken alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.count_table import table_of
from nbcli.bayes.counts import Counts
from nbcli.errors import InputError
from nbcli.features.sparse_matrix import places_of
from nbcli.features.tokenized_fields import Texts
from nbcli.model.channels import Assignment, Channel
from nbcli.model.ledger import digests_of
from nbcli.settings import UNSURE, Features
from nbcli.sources.document import Document, label_key
from nbcli.sources.labels import tags_of
from nbcli.sources.open_file import failure_text

MOST_CLASSES = 2_000
MOST_TAGS, MOST_TAG_SETS = 500, 20_000


class Block(NamedTuple):
    """The features of some documents, which can be counted and scored without the documents."""

    features: Mapping[str, Any]  # each channel's `ChannelFeatures`, if it found any
    is_mail: np.ndarray  # (documents,)

    @property
    def height(self) -> int:
        return len(self.is_mail)

    def take(self, rows: np.ndarray) -> Block:
        """Returns the block of some distinct rows, in the order given."""
        if len(rows) == self.height and (np.diff(rows) > 0).all():
            return self
        return gathered([(self, places_of(rows, self.height))], len(rows))


def gathered(parts: Iterable[tuple[Block, np.ndarray]], height: int) -> Block:
    """Returns one block made of many. Each comes with a new place for each of its rows, or -1."""
    found: dict[str, list[Any]] = {}
    is_mail = np.zeros(height, bool)
    for block, places in parts:
        is_mail[places[places >= 0]] = block.is_mail[places >= 0]
        for name, features in block.features.items():
            if (moved := features.renumbered(places, height)) is not None:
                found.setdefault(name, []).append(moved)
    return Block(
        {n: first.overlaid(others) for n, (first, *others) in sorted(found.items())}, is_mail
    )


class BatchFeatures(NamedTuple):
    """The features of some documents, with what the ledger and the vocabulary keep of them."""

    block: Block
    digests: np.ndarray  # (documents,)
    identities: frozenset[tuple[int, int]]
    vocabulary: frozenset[str]

    def counted(self, channels: Sequence[Channel], assignment: Assignment) -> Counts:
        """Returns all that the documents add to a model."""
        return count(channels, self.block, assignment)._replace(
            ledger=table_of(self.digests, assignment.classes, assignment.copies),
            identities=self.identities,
            vocabulary=self.vocabulary,
        )


def prepare_channels(channels: Sequence[Channel]) -> int:
    """Loads what the channels need, and returns how many characters make a batch.

    Call it before workers start, so that they share what is loaded.
    """
    for channel in channels:
        channel.prepare()
    return min(channel.batch_characters for channel in channels)


def features_of(channels: Iterable[Channel], texts: Texts) -> dict[str, Any]:
    """Returns each channel's features by its name, for the channels that found any."""
    found = {channel.name: channel.extract(texts) for channel in channels}
    return {name: features for name, features in found.items() if features is not None}


def extract(
    channels: Sequence[Channel], settings: Features, documents: Sequence[Document]
) -> BatchFeatures:
    """Returns all that learning needs of the documents, and refuses any that cannot be read."""
    require_readable(channels, documents)
    texts = Texts(documents, settings)
    features = features_of(channels, texts)
    digests = _digests(channels, texts, features)
    pairs = zip(documents, digests.tolist(), strict=True)
    identities = frozenset((d.identity, digest) for d, digest in pairs if d.identity)
    words = texts.distinct_words().union(*(channel.spellings(texts) for channel in channels))
    block = Block(features, np.array([document.is_mail for document in documents], bool))
    # Gathering leaves the tokens behind, which need more memory than the matrices.
    block = gathered([(block, np.arange(block.height))], block.height)
    return BatchFeatures(block, digests, identities, frozenset(words))


def digest(
    channels: Sequence[Channel], settings: Features, documents: Sequence[Document]
) -> np.ndarray:
    """Returns (documents,): the hashes by which the ledger knows them."""
    require_readable(channels, documents)
    texts = Texts(documents, settings)
    return _digests(channels, texts, features_of((c for c in channels if c.in_digest), texts))


def _digests(channels: Sequence[Channel], texts: Texts, features: Mapping[str, Any]) -> np.ndarray:
    found = {c.name: features.get(c.name) if c.in_digest else c.stand_in(texts) for c in channels}
    return digests_of(texts.documents, {name: own for name, own in found.items() if own})


def count(channels: Sequence[Channel], block: Block, assignment: Assignment) -> Counts:
    """Returns the sums that scores depend on, with no ledger or vocabulary."""
    labels = assignment.labels
    total = Counts(
        labels,
        np.bincount(assignment.classes, assignment.copies, len(labels)).astype(np.int64),
        {},
        {},
    )
    for channel in channels:
        if channel.name in block.features:
            total = total.plus(channel.count(block.features[channel.name], assignment))
    return total


def with_read_errors(
    channels: Sequence[Channel], documents: Sequence[Document]
) -> Sequence[Document]:
    """Returns the documents, with an error on any that a channel cannot read."""
    for channel in channels:
        if problems := channel.problems(documents):
            documents = [
                document._replace(error=document.error or problems[n])
                if n in problems
                else document
                for n, document in enumerate(documents)
            ]
    return documents


def with_faults(
    process: Callable[[list[Document]], object], documents: Iterable[Document]
) -> Iterator[Document]:
    """Tries each document alone, after a batch has failed. One that fails becomes an error."""
    for document in documents:
        try:
            process([document])
        except Exception as fault:
            document = Document(document.id, error=f"{document.id}: {failure_text(fault)}")
        yield document


def require_readable(channels: Sequence[Channel], documents: Sequence[Document]) -> None:
    for document in with_read_errors(channels, documents):
        if document.error:
            raise InputError(document.error)


def check_labels(labels: Sequence[str], tags: bool = False) -> None:
    """Refuses too many classes and the name of a verdict. With `tags`, each label is a set."""
    if tags:
        distinct = {label_key(tag) for label in labels for tag in tags_of(label)}
        if len(distinct) > MOST_TAGS or len(labels) > MOST_TAG_SETS:
            raise InputError(
                f"there are {len(distinct):,} tags in {len(labels):,} combinations, past the limit "
                f"of {MOST_TAGS:,} in {MOST_TAG_SETS:,}; check --label-column, or drop rare tags"
            )
        return
    if UNSURE in map(label_key, labels):
        raise InputError(f"no class may be called {UNSURE}, which is a verdict; rename it")
    if len(labels) > MOST_CLASSES:
        raise InputError(
            f"there are {len(labels):,} labels, past the limit of {MOST_CLASSES:,} classes; "
            "check that --label-column is the right one"
        )
