"""Finds the most confident errors, which is where wrong labels turn up."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.evaluation.outcomes import Outcome
from nbcli.explaining.short_reasons import strongest_words, verdict_pairs
from nbcli.model.counting import digest
from nbcli.model.model import BayesModel
from nbcli.model.variants import channels_of
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches, label_key

Mistake = dict[str, Any]  # as in the JSON, and with the `FOR_REVIEW` keys
FOR_REVIEW = ("document", "reasons")
_MISLEADING_WORDS = 4
_EXCERPT = 200


def mistakes_of(
    model: BayesModel, corpus: Corpus, outcome: Outcome, labels: Sequence[str], most: int
) -> list[Mistake]:
    """Returns the `most` confident errors, each with the words that misled the model."""
    truth, chosen, log_odds = outcome.truth, outcome.chosen, outcome.log_odds
    wrong, worst = np.flatnonzero(chosen != truth), np.zeros(len(corpus), bool)
    worst[wrong[np.argsort(-log_odds[wrong, chosen[wrong]], kind="stable")[:most]]] = True
    mistakes = [
        {
            "id": document.id,
            "truth": labels[truth[index]],
            "label": labels[chosen[index]],
            "probability": float(outcome.probabilities[index, chosen[index]]),
            "log_odds": float(log_odds[index, chosen[index]]),
            "excerpt": _excerpt(document),
            "document": document,
        }
        for index, document in zip(np.flatnonzero(worst), corpus.subset(worst), strict=True)
    ]
    done = 0
    for batch in in_batches(corpus.subset(worst)):
        _add_words(model, batch, mistakes[done : done + len(batch)])
        done += len(batch)
    return most_confident(mistakes, most)


def most_confident(mistakes: list[Mistake], most: int) -> list[Mistake]:
    return sorted(mistakes, key=lambda mistake: -mistake["log_odds"])[:most]


def _add_words(model: BayesModel, documents: list[Document], mistakes: list[Mistake]) -> None:
    """Adds the words for each verdict against the truth, or else against the runner-up."""
    sides = (mistake[side] for mistake in mistakes for side in ("label", "truth"))
    pairs = class_numbers(sides, model.labels).reshape(-1, 2)
    if (pairs < 0).any():
        pairs = np.where(pairs < 0, verdict_pairs(model.judge(documents)[1]), pairs)
    found = strongest_words(model, documents, pairs, _MISLEADING_WORDS)
    plainer = strongest_words(model, documents, pairs, _MISLEADING_WORDS, skip_filler=True)
    for mistake, words, reasons in zip(mistakes, found, plainer, strict=True):
        mistake["words"] = [{"name": word.name, "value": word.value} for word in words]
        mistake["reasons"] = [reason.name for reason in reasons]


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
    keyed = list(zip(digests_of([m["document"] for m in mistakes]).tolist(), mistakes, strict=True))
    listed = {(key, label_key(mistake["truth"])) for key, mistake in keyed}
    twins: dict[int, list[Document]] = {key: [] for key, _ in keyed}
    for batch in corpus.batches():
        for key, document in zip(digests_of(batch).tolist(), batch, strict=True):
            if key in twins and (pair := (key, label_key(document.label or ""))) not in listed:
                listed.add(pair)
                twins[key].append(document)
    rows = []
    for key, mistake in keyed:
        rows.append(mistake)
        rows += (mistake | {"truth": d.label, "document": d} for d in twins.pop(key, ()))
    return rows
