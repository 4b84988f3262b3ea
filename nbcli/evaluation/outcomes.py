"""A model's verdicts on labelled documents, and the report on them."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers
from nbcli.evaluation import metrics
from nbcli.explaining.breakdown import Breakdown
from nbcli.model.counting import require_readable
from nbcli.model.model import Model
from nbcli.model.odds import log_odds_against_rest
from nbcli.model.policy import positive_class
from nbcli.model.verdicts import Scores
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.workers import Work

_MISLEADING_TERMS = 4
_EXCERPT = 200


class Outcome(NamedTuple):
    """The verdicts on some labelled documents, with classes numbered by one list of labels."""

    truth: np.ndarray  # (documents,)
    chosen: np.ndarray  # (documents,)
    unsure: np.ndarray  # (documents,)
    probabilities: np.ndarray  # (documents, classes)
    log_odds: np.ndarray  # (documents, classes): of each class against the rest


def outcome_of(model: Model, scores: Scores, truth: np.ndarray, labels: Sequence[str]) -> Outcome:
    """A class among the `labels` that the model lacks has no chance."""
    verdicts, numbers = model.decide(scores), class_numbers(model.labels, labels)
    probabilities = np.zeros((len(truth), len(labels)))
    log_odds = np.full(probabilities.shape, -1e300)
    probabilities[:, numbers] = verdicts.probabilities
    log_odds[:, numbers] = log_odds_against_rest(scores.values)
    return Outcome(truth, numbers[verdicts.chosen], verdicts.unsure, probabilities, log_odds)


def test_model(model: Model, corpus: Corpus, labels: Sequence[str], work: Work) -> Outcome:
    """`labels` hold the model's and the corpus's."""
    scoring = partial(_score, model.replace(counts=model.counts.for_scoring()))
    parts = work.map(scoring, corpus.batches(), "Testing", corpus.batch_count)
    scores = Scores(*map(np.concatenate, zip(*parts, strict=True)))
    return outcome_of(model, scores, class_numbers(corpus.labels, labels)[corpus.classes], labels)


def _score(model: Model, batch: list[Document]) -> Scores:
    require_readable(model.channels, batch)
    return model.score(batch)


def mistakes_of(
    model: Model, corpus: Corpus, outcome: Outcome, labels: Sequence[str], most: int
) -> list[dict[str, Any]]:
    """The most confident errors, with the words that misled the model."""
    truth, chosen, _, probabilities, log_odds = outcome
    wrong, worst = np.flatnonzero(chosen != truth), np.zeros(len(corpus), bool)
    worst[wrong[np.argsort(-log_odds[wrong, chosen[wrong]], kind="stable")[:most]]] = True
    mistakes = []
    for index, document in zip(np.flatnonzero(worst), corpus.subset(worst), strict=True):
        found = {
            "id": document.id,
            "truth": labels[truth[index]],
            "label": labels[chosen[index]],
            "probability": float(probabilities[index, chosen[index]]),
            "log_odds": float(log_odds[index, chosen[index]]),
        }
        mistakes.append(found | _why_wrong(model, document, labels[truth[index]]))
    return most_confident(mistakes, most)


def most_confident(mistakes: list[dict[str, Any]], most: int) -> list[dict[str, Any]]:
    return sorted(mistakes, key=lambda mistake: -mistake["log_odds"])[:most]


def _why_wrong(model: Model, document: Document, truth: str) -> dict[str, Any]:
    (number,) = class_numbers([truth], model.labels)
    breakdown = Breakdown(model, document, truth if number >= 0 else None)
    # Under a threshold, the wrong verdict need not be the most probable class.
    sign = -1 if breakdown.label == number else 1
    terms = sorted(breakdown.terms.items(), key=lambda term: -sign * term[1])[:_MISLEADING_TERMS]
    text = " ".join(document.row.cells) if document.row else f"{document.subject} {document.text}"
    return {
        "words": [
            {"name": term.name, "value": sign * value} for term, value in terms if sign * value > 0
        ],
        "excerpt": " ".join(text[: 10 * _EXCERPT].split())[:_EXCERPT],
    }


def report(outcomes: list[Outcome], labels: tuple[str, ...], named: str | None) -> dict[str, Any]:
    """`named` is the positive class, if the model has one."""
    truth, chosen, unsure, probabilities, log_odds = map(
        np.concatenate, zip(*outcomes, strict=True)
    )
    data = metrics.class_metrics(labels, truth, chosen)
    data |= metrics.probability_metrics(probabilities, truth)
    data["unsure"] = float(unsure.mean())
    data["error_when_sure"] = None if unsure.all() else float((chosen != truth)[~unsure].mean())
    sizes = np.bincount(truth, minlength=len(labels))
    if (positive := positive_class(named, Counts(labels, sizes, {}, {}))) is not None:
        data["positive"] = labels[positive]
        data |= metrics.ranking_metrics(log_odds[:, positive], truth == positive)
    elif len(labels) > 2:
        data |= metrics.pooled_ranking_metrics(log_odds, truth)
    return data
