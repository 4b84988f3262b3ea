"""A model's verdicts on labelled documents, and the report on them."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers
from nbcli.evaluation import metrics
from nbcli.model.counting import digest, prepare_channels
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import log_odds_against_rest
from nbcli.model.verdict_policy import positive_class
from nbcli.model.verdicts import Scores
from nbcli.parallel.batches import Work
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document

_MANY_LEARNED = 0.05  # short texts repeat, so a few are known by chance


class Outcome(NamedTuple):
    """The verdicts on some labelled documents, with classes numbered by one list of labels."""

    truth: np.ndarray  # (documents,)
    chosen: np.ndarray  # (documents,)
    unsure: np.ndarray  # (documents,)
    probabilities: np.ndarray  # (documents, classes)
    log_odds: np.ndarray  # (documents, classes): of each class against the rest
    undecidable: np.ndarray  # (documents,): unsure even with no --unsure-below


def outcome_of(
    model: BayesModel, scores: Scores, truth: np.ndarray, labels: Sequence[str]
) -> Outcome:
    """Returns the verdicts on some scores. A class that the model lacks has a probability of 0."""
    verdicts, numbers = model.decide(scores), class_numbers(model.labels, labels)
    probabilities = np.zeros((len(truth), len(labels)))
    log_odds = np.full(probabilities.shape, -1e300)
    probabilities[:, numbers] = verdicts.probabilities
    log_odds[:, numbers] = log_odds_against_rest(scores.values)
    undecidable = model.with_settings(unsure_below=None).decide(scores).unsure
    return Outcome(
        truth, numbers[verdicts.chosen], verdicts.unsure, probabilities, log_odds, undecidable
    )


def test_model(
    model: BayesModel, corpus: Corpus, labels: Sequence[str], work: Work
) -> tuple[Outcome, np.ndarray]:
    """Returns the outcome, and (documents,): which of them the model has learned.

    `labels` hold the model's and the corpus's.
    """
    scores, learned = test_scores(model, corpus, work)
    truth = class_numbers(corpus.labels, labels)[corpus.classes]
    return outcome_of(model, scores, truth, labels), learned


def test_scores(model: BayesModel, corpus: Corpus, work: Work) -> tuple[Scores, np.ndarray]:
    """Returns the documents' scores, and (documents,): which of them the model has learned."""
    scoring = partial(_score, model.replace(counts=model.counts.for_scoring()))
    corpus = corpus.in_batches_of(prepare_channels(model.channels))
    parts = work.map(scoring, corpus.batches(), "Testing", corpus.batch_count)
    digests, *scores = map(np.concatenate, zip(*parts, strict=True))
    return Scores(*scores), is_learned(model, digests)


def _score(model: BayesModel, batch: list[Document]) -> tuple[np.ndarray, ...]:
    return digest(model.channels, model.settings.features, batch), *model.score(batch)


def is_learned(model: BayesModel, digests: np.ndarray) -> np.ndarray:
    """Returns (documents,): whether the model's ledger holds each digest."""
    return np.isin(digests, model.counts.ledger.keys)


def learned_warning(learned: int, documents: int) -> str | None:
    """Returns what to say after a model's name, if it has learned much of its test."""
    if learned < _MANY_LEARNED * documents:
        return None
    return (
        f"has learned {learned:,} of these {documents:,} documents, or copies of them, so its "
        "figures promise too much; test it on new ones, or cross-validate without -m"
    )


def report(outcomes: list[Outcome], labels: tuple[str, ...], named: str | None) -> dict[str, Any]:
    """Returns all metrics of the outcomes. `named` is the positive class, if there is one."""
    truth, chosen, unsure, probabilities, log_odds, undecidable = map(
        np.concatenate, zip(*outcomes, strict=True)
    )
    data = metrics.class_metrics(labels, truth, chosen)
    data |= metrics.probability_metrics(probabilities, truth)
    data["unsure"] = float(unsure.mean())
    data["error_when_sure"] = None if unsure.all() else float((chosen != truth)[~unsure].mean())
    data["coverage"] = metrics.coverage(probabilities, chosen != truth, undecidable)
    sizes = np.bincount(truth, minlength=len(labels))
    if (positive := positive_class(named, Counts(labels, sizes, {}, {}))) is not None:
        data["positive"] = labels[positive]
        data |= metrics.ranking_metrics(log_odds[:, positive], truth == positive)
    elif len(labels) > 2:
        data |= metrics.pooled_ranking_metrics(log_odds, truth)
    return data
