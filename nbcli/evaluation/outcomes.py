"""A model's verdicts on labelled documents, beside the truth.

Both are tables of documents × labels. A row of classes has one true cell, and a row of tags any
number, so the same code measures both.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers, merged_labels
from nbcli.model.counting import digest, prepare_channels
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Scores
from nbcli.parallel.batches import Work
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document

IMPOSSIBLE = -1e300  # the log odds of a label that the model lacks
_FEWEST_FAIR = 5  # documents


class Truth(NamedTuple):
    """The labels that people gave to some documents."""

    labels: tuple[str, ...]
    has: np.ndarray  # (documents, labels)
    is_picked: np.ndarray  # (documents,): chosen for labelling, and so no fair sample

    def take(self, rows: np.ndarray) -> Truth:
        return Truth(self.labels, self.has[rows], self.is_picked[rows])

    def present(self) -> list[str]:
        """Returns the labels that some document has."""
        return [self.labels[number] for number in np.flatnonzero(self.has.any(axis=0))]

    def measured(self) -> np.ndarray:
        """Returns (documents,): those that figures are taken on.

        Picked documents are harder than the others, and count only where next to none are fair.
        """
        is_fair = ~self.is_picked
        return is_fair if is_fair.sum() >= _FEWEST_FAIR else np.ones_like(is_fair)


class Outcome(NamedTuple):
    """The verdicts on some labelled documents. The columns are the truth's labels."""

    truth: Truth
    given: np.ndarray  # (documents, labels), unsure or not
    probabilities: np.ndarray  # (documents, labels)
    log_odds: np.ndarray  # (documents, labels): of each label against its absence
    unsure: np.ndarray  # (documents,)
    undecidable: np.ndarray  # (documents,): without a verdict, whatever the limit of probability

    def take(self, rows: np.ndarray) -> Outcome:
        return Outcome(self.truth.take(rows), *(column[rows] for column in self[1:]))

    def is_right(self) -> np.ndarray:
        """Returns (documents,): whether each was given exactly its labels."""
        return (self.given == self.truth.has).all(axis=1)


def joined(outcomes: Sequence[Outcome]) -> Outcome:
    """Returns one outcome with the documents of several, which have the same labels."""
    truths, *columns = zip(*outcomes, strict=True)
    has = np.concatenate([truth.has for truth in truths])
    is_picked = np.concatenate([truth.is_picked for truth in truths])
    return Outcome(Truth(truths[0].labels, has, is_picked), *map(np.concatenate, columns))


def truth_of(corpus: Corpus, model: BayesModel) -> Truth:
    """Returns the corpus's labels by the model's names for them, with a column for all of both."""
    written = [model.present_name(label) for label in corpus.labels]
    labels = merged_labels(model.labels, model.labels_in(written))
    return Truth(labels, model.truth(written, labels)[corpus.classes], corpus.is_picked)


def outcome_of(model: BayesModel, scores: Scores, truth: Truth) -> Outcome:
    """Returns the verdicts on some scores. A label that the model lacks is never given."""
    verdicts, columns = model.decide(scores), class_numbers(model.labels, truth.labels)

    def widened(values: np.ndarray, lacking: float | bool) -> np.ndarray:
        wide = np.full(truth.has.shape, lacking)
        wide[:, columns] = values
        return wide

    without_limit = model.with_settings(unsure_below=None).decide(scores)
    return Outcome(
        truth,
        given=widened(verdicts.given, False),
        probabilities=widened(verdicts.probabilities, 0.0),
        log_odds=widened(verdicts.log_odds, IMPOSSIBLE),
        unsure=verdicts.unsure,
        undecidable=without_limit.unsure | ~scores.known,
    )


def tested(
    model: BayesModel, corpus: Corpus, truth: Truth, work: Work
) -> tuple[Outcome, np.ndarray]:
    """Returns the model's outcome on the corpus, and (documents,): which of them it has learned."""
    scoring = partial(_score, model.replace(counts=model.counts.for_scoring()))
    corpus = corpus.in_batches_of(prepare_channels(model.channels))
    parts = work.map(scoring, corpus.batches(), "Testing", corpus.batch_count)
    digests, *scores = map(np.concatenate, zip(*parts, strict=True))
    return outcome_of(model, Scores(*scores), truth), is_learned(model, digests)


def _score(model: BayesModel, batch: list[Document]) -> tuple[np.ndarray, ...]:
    return digest(model.channels, model.settings.features, batch), *model.score(batch)


def is_learned(model: BayesModel, digests: np.ndarray) -> np.ndarray:
    """Returns (documents,): whether the model's ledger holds each digest."""
    return np.isin(digests, model.counts.ledger.keys)
