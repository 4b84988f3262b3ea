"""Finds the most confident errors, which is where wrong labels turn up."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.evaluation.outcomes import IMPOSSIBLE, Outcome
from nbcli.explaining.attribution import verdict_pairs
from nbcli.explaining.short_reasons import strongest_words, telling_phrases
from nbcli.model.counting import digest
from nbcli.model.model import BayesModel
from nbcli.model.tags import TagModel
from nbcli.model.variants import channels_of
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches, label_key
from nbcli.sources.labels import tags_of

Mistake = dict[str, Any]  # as in the JSON, and with the `FOR_REVIEW` keys
FOR_REVIEW = ("document", "reasons")
_MISLEADING_WORDS = 4
_EXCERPT = 200


def mistakes_of(model: BayesModel, corpus: Corpus, outcome: Outcome, most: int) -> list[Mistake]:
    """Returns the `most` confident errors, each with the words that misled the model."""
    sureness = _sureness_of_errors(outcome, model.has_tags)
    wrong = np.flatnonzero(~outcome.is_right())
    surest_first = wrong[np.argsort(-sureness[wrong].max(axis=1), kind="stable")]
    is_listed = np.isin(np.arange(len(corpus)), surest_first[:most])
    rows = iter(np.flatnonzero(is_listed).tolist())
    mistakes = []
    for batch in in_batches(corpus.subset(is_listed)):
        found = [_mistake(document, outcome, sureness, next(rows)) for document in batch]
        if isinstance(model, TagModel):
            _add_words_for_tags(model, found)
        else:
            _add_words_for_classes(model, found)
        mistakes += found
    return most_confident(mistakes, most)


def most_confident(mistakes: list[Mistake], most: int) -> list[Mistake]:
    return sorted(mistakes, key=lambda mistake: -mistake["log_odds"])[:most]


def _sureness_of_errors(outcome: Outcome, has_tags: bool) -> np.ndarray:
    """Returns (documents, labels): the log odds that each wrong decision had, and else -inf.

    A missed tag is a decision of its own. A missed class is only the other side of a wrong one.
    """
    has, given, log_odds = outcome.truth.has, outcome.given, outcome.log_odds
    sureness = np.where(given & ~has, log_odds, -np.inf)
    if has_tags:
        # To miss a tag that the model lacks says nothing about the label, so that comes last.
        against = np.where(log_odds == IMPOSSIBLE, IMPOSSIBLE, -log_odds)
        sureness = np.where(has & ~given, against, sureness)
    return sureness


def _mistake(document: Document, outcome: Outcome, sureness: np.ndarray, row: int) -> Mistake:
    """Describes an error. Its figures are those of its surest wrong decision."""
    labels, worst = outcome.truth.labels, sureness[row].argmax()

    def names(table: np.ndarray) -> str:
        return "; ".join(labels[number] for number in np.flatnonzero(table[row]))

    return {
        "id": document.id,
        "truth": names(outcome.truth.has),
        "label": names(outcome.given),
        "about": labels[worst],
        "probability": float(outcome.probabilities[row, worst]),
        "log_odds": float(sureness[row, worst]),
        "excerpt": _excerpt(document),
        "document": document,
    }


def _add_words_for_classes(model: BayesModel, mistakes: list[Mistake]) -> None:
    """Adds the words for each verdict against the truth, or else against the runner-up."""
    sides = (mistake[side] for mistake in mistakes for side in ("label", "truth"))
    pairs = class_numbers(sides, model.labels).reshape(-1, 2)
    if (pairs < 0).any():
        _, verdicts = model.judge([mistake["document"] for mistake in mistakes])
        pairs = np.where(pairs < 0, verdict_pairs(verdicts), pairs)
    _add_words(model, mistakes, pairs)


def _add_words_for_tags(model: TagModel, mistakes: list[Mistake]) -> None:
    """Adds the words for a tag that was wrongly given. One is missed for want of words."""
    by_tag = defaultdict(list)
    for mistake in mistakes:
        mistake.update(words=[], reasons=[])
        if mistake["about"] in tags_of(mistake["label"]):
            by_tag[mistake["about"]].append(mistake)
    for tag, own in zip(class_numbers(by_tag, model.labels), by_tag.values(), strict=True):
        _add_words(model.for_tag(tag), own, np.tile([0, 1], (len(own), 1)))


def _add_words(model: BayesModel, mistakes: list[Mistake], pairs: np.ndarray) -> None:
    documents = [mistake["document"] for mistake in mistakes]
    found = strongest_words(model, documents, pairs, _MISLEADING_WORDS)
    phrases = telling_phrases(model, documents, pairs, _MISLEADING_WORDS)
    for mistake, words, reasons in zip(mistakes, found, phrases, strict=True):
        mistake["words"] = [{"name": word.name, "value": word.value} for word in words]
        mistake["reasons"] = reasons


def _excerpt(document: Document) -> str:
    text = " ".join(document.row.cells) if document.row else f"{document.subject} {document.text}"
    return " ".join(text[: 10 * _EXCERPT].split())[:_EXCERPT]


def with_twins(mistakes: list[Mistake], corpus: Corpus, settings: Settings) -> list[Mistake]:
    """Returns the mistakes, each followed by a copy for every other label that it has.

    `learn` gives a document the labels that it is shown with, and would take those others away.
    """
    if not mistakes:
        return []
    digests_of = partial(digest, channels_of(settings), settings.features)
    keys = digests_of([mistake["document"] for mistake in mistakes]).tolist()
    labels_seen = defaultdict(set)
    for key, mistake in zip(keys, mistakes, strict=True):
        labels_seen[key].add(label_key(mistake["document"].label or ""))
    twins = defaultdict(list)
    for batch in corpus.batches():
        for key, document in zip(digests_of(batch).tolist(), batch, strict=True):
            label = label_key(document.label or "")
            if key in labels_seen and label not in labels_seen[key]:
                labels_seen[key].add(label)
                twins[key].append(document)
    rows = []
    for key, mistake in zip(keys, mistakes, strict=True):
        rows.append(mistake)
        rows += (mistake | {"truth": twin.label, "document": twin} for twin in twins.pop(key, ()))
    return rows
