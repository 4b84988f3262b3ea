"""A channel is one kind of evidence: documents → features → sums → weights → evidence and terms."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.features.feature_matrix import FeatureMatrix
from nbcli.features.occurrences import Occurrences, Quotes
from nbcli.features.tokenized_fields import Texts
from nbcli.sources.document import BATCH_CHARACTERS, Document

SPELLING = "its letters"  # the `evidence_source` of the channels of characters


class Evidence(NamedTuple):
    """One channel's scores, before the head weighs them. Each view is one formula's."""

    views: Mapping[str, np.ndarray]  # each (rows, classes)
    length: np.ndarray  # (rows,): √(known features), so 0 if there are none


class Terms(NamedTuple):
    """A channel's evidence, divided among the places in the documents that it comes from."""

    places: Occurrences | Quotes
    evidence: Evidence  # a row per place, and a column for each of the two classes asked for


class Assignment(NamedTuple):
    """The class under which each row of some features is to be counted."""

    labels: tuple[str, ...]
    classes: np.ndarray  # (rows,): indices into `labels`
    copies: np.ndarray  # (rows,): how many times each is counted

    @classmethod
    def once(cls, labels: tuple[str, ...], classes: np.ndarray) -> Self:
        """Returns the assignment that counts each row once."""
        return cls(labels, classes, np.ones(len(classes), np.int64))


class ChannelFeatures(Protocol):
    """One channel's features, with a row per document."""

    def renumbered(self, places: np.ndarray, height: int) -> Self | None:
        """Moves row r to `places[r]`, or drops it for -1. Returns None if no feature is left."""

    def overlaid(self, others: Sequence[Self]) -> Self:
        """Returns these features with others of the same height, which fill other rows."""


class Weighed(Protocol):
    """Features with their weights. Verdicts and explanations come from this one object."""

    def evidence(self) -> Evidence:
        """Returns the scores of all classes, with a row for each document."""

    def terms(self, pairs: np.ndarray) -> Iterable[Terms]:
        """Yields that evidence by place, for the classes in each document's row of `pairs`."""


class Weigher:
    """Gives features their weights, which it derives from one channel's counts."""

    all_absent: np.ndarray | None = None  # (classes,), if a document with no features has a score

    def weigh(self, features: Any) -> Weighed:
        raise NotImplementedError

    def absence(self, keys: np.ndarray, pair: np.ndarray) -> np.ndarray:
        """Returns (keys,): each feature's share of `all_absent`, for one class against another."""
        return np.zeros(len(keys))


class Channel:
    """One kind of feature: how it is found in documents, counted and weighed."""

    name: str
    views: Collection[str]
    description = ""  # its features as a report lists them, if they are worth a mention
    evidence_source = ""  # what an explanation credits for a word's evidence, if not the word
    has_few_features = False  # so its weights in the head do not compare with the others'
    few_label_ridge = 0.0  # holds the head nearer its start, the fewer documents it is fitted on
    in_digest = True  # its features are a `FeatureMatrix`, by which the ledger knows a document
    measures_familiarity = True  # if it is a model's first channel, and so holds the words
    in_plain_text = True  # it has features in a text that has no subject or headers
    batch_characters = BATCH_CHARACTERS

    def starting_weights(self, words: float) -> dict[str, float]:
        """Returns each view's weight before tuning. `words` scales those of counted features."""
        return {}

    def prepare(self) -> None:
        """Loads what it needs from outside the model."""

    def problems(self, documents: Sequence[Document]) -> dict[int, str]:
        """Returns why it cannot read some of the documents, by their index."""
        return {}

    def extract(self, texts: Texts) -> ChannelFeatures | None:
        """Returns the features, or None if there are none. A row depends on its document alone."""
        raise NotImplementedError

    def stand_in(self, texts: Texts) -> FeatureMatrix | None:
        """Returns what the digest holds in place of features that are not `in_digest`."""
        return None

    def spellings(self, texts: Texts) -> Iterable[str]:
        """Returns the names of its features, other than the tokens of the texts."""
        return ()

    def count(self, features: Any, assignment: Assignment) -> Counts:
        """Returns this channel's tables, totals and arrays. The classes' sizes are left at 0."""
        raise NotImplementedError

    def common_sums_of(self, counts: Counts, kept: Iterable[str]) -> dict[tuple[str, str], Any]:
        """Returns its arrays that all classes share, for the classes with the `kept` keys alone."""
        return {}

    def tag_weigher(self, counts: Counts) -> Weigher:
        """Returns the weigher of each tag against its absence, from `tag_counts.by_tag`."""
        raise NotImplementedError

    def weigher(self, counts: Counts, views: Collection[str], svm: Any) -> Weigher:
        """Returns a weigher of the `views`. `svm` is its part of `Variant.svm_weights`, or None."""
        raise NotImplementedError
