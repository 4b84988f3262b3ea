"""Testing a model on labelled documents, or settings by cross-validation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.errors import InputError
from nbcli.evaluation import metrics
from nbcli.model.calibration import log_odds_against_rest
from nbcli.model.counting import digest_corpus
from nbcli.model.explain import Breakdown
from nbcli.model.file import Contents
from nbcli.model.scorer import Scorer
from nbcli.model.verdicts import Verdicts, judge, positive_class
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.training.folds import deal, identities, ranks_in_class, shuffle_sizes
from nbcli.training.training import fit, settle, with_classes
from nbcli.workers import Work

_MISLEADING_TERMS = 4
_EXCERPT = 200


class Outcome(NamedTuple):
    """The verdicts on some labelled documents, with classes numbered by one list of labels."""

    truth: np.ndarray
    chosen: np.ndarray
    unsure: np.ndarray
    probabilities: np.ndarray
    log_odds: np.ndarray  # of each class against the rest
    mistakes: list[dict[str, Any]]


class Folds(NamedTuple):
    corpus: Corpus
    numbers: np.ndarray  # each document's fold
    ranks: np.ndarray  # each document's place in a shuffle of its class
    sizes: np.ndarray  # and how many distinct documents that shuffle holds

    def splits(self, share: float = 1.0) -> Iterator[tuple[Corpus, Corpus]]:
        """(training, test) for each fold, training on a `share` of each class."""
        used = self.ranks < np.maximum(np.ceil(self.sizes * share), 2)
        for fold in np.unique(self.numbers):
            training = self.corpus.subset((self.numbers != fold) & used)
            if len(training.labels) < 2:
                raise InputError(
                    "cross-validation needs two classes with two distinct documents each; "
                    "add documents, or test a trained model with -m"
                )
            yield training, self.corpus.subset(self.numbers == fold)


def make_folds(
    corpus: Corpus, settings: Settings, count: int, work: Work
) -> tuple[Folds, Settings, list[str]]:
    """The folds, the settings for them, and notes.

    Only the positive class and a table's column kinds are taken from the whole corpus: they say
    how to read it.
    """
    settings = with_classes(settings, corpus)
    settled, notes = settle(corpus, settings)
    digests = identities(digest_corpus(corpus, settled, work), corpus.classes, settled)
    ranks, owners = ranks_in_class(digests, corpus.classes, settings.seed)
    folds = Folds(corpus, deal(ranks, owners, count), ranks, shuffle_sizes(ranks, owners)[owners])
    return folds, replace(settings, columns=settled.columns), notes


def cross_validate(
    folds: Folds, settings: Settings, work: Work, mistakes: int = 0, share: float = 1.0
) -> tuple[list[Outcome], Settings]:
    """Each fold's outcome, and the last fold's settings. All tuning happens inside the folds."""
    outcomes: list[Outcome] = []
    total = len(np.unique(folds.numbers))
    for training, test in folds.splits(share):
        work.progress("Cross-validating", len(outcomes), total)
        contents = fit(training, settings, work).contents
        outcomes.append(test_model(contents, test, folds.corpus.labels, work, mistakes))
    return outcomes, contents.settings


def test_model(
    contents: Contents, corpus: Corpus, labels: tuple[str, ...], work: Work, mistakes: int
) -> Outcome:
    """`labels` hold the model's and the corpus's. A class that the model lacks has no chance."""
    scorer = Scorer(*contents)
    parts = list(
        work.map(partial(_verdicts, scorer), corpus.batches(), "Testing", corpus.batch_count)
    )
    scores, shares, _, chosen, unsure = map(np.concatenate, list(zip(*parts, strict=True))[1:])
    numbers = class_numbers(scorer.labels, labels)
    probabilities, log_odds = (
        np.zeros((len(corpus), len(labels))),
        np.full((len(corpus), len(labels)), -1e300),
    )
    probabilities[:, numbers], log_odds[:, numbers] = shares, log_odds_against_rest(scores)
    truth = class_numbers(corpus.labels, labels)[corpus.classes]
    outcome = Outcome(truth, numbers[chosen], unsure, probabilities, log_odds, [])
    wrong = np.flatnonzero(outcome.chosen != truth)
    worst = np.zeros(len(corpus), bool)
    worst[wrong[np.argsort(-log_odds[wrong, outcome.chosen[wrong]], kind="stable")[:mistakes]]] = (
        True
    )
    for index, document in zip(np.flatnonzero(worst), corpus.subset(worst), strict=True):
        predicted = outcome.chosen[index]
        found = {
            "id": document.id,
            "truth": labels[truth[index]],
            "label": labels[predicted],
            "probability": float(probabilities[index, predicted]),
            "log_odds": float(log_odds[index, predicted]),
        }
        outcome.mistakes.append(found | _why_wrong(scorer, document, found))
    return outcome


def _verdicts(scorer: Scorer, batch: list[Document]) -> Verdicts:
    documents, verdicts = judge(scorer, batch)
    for document in documents:
        if document.error:
            raise InputError(document.error)
    return verdicts


def _why_wrong(scorer: Scorer, document: Document, found: dict[str, Any]) -> dict[str, Any]:
    known = class_numbers([found["truth"]], scorer.labels)[0] >= 0
    breakdown = Breakdown(scorer, document, found["truth"] if known else None)
    # Under a threshold, the wrong verdict need not be the most probable class.
    sign = (
        -1 if known and breakdown.label == class_numbers([found["truth"]], scorer.labels)[0] else 1
    )
    terms = sorted(breakdown.terms.items(), key=lambda term: -sign * term[1])[:_MISLEADING_TERMS]
    text = " ".join(document.row.cells) if document.row else f"{document.subject} {document.text}"
    return {
        "words": [
            {"name": term.name, "value": sign * value} for term, value in terms if sign * value > 0
        ],
        "excerpt": " ".join(text[: 10 * _EXCERPT].split())[:_EXCERPT],
    }


def report(
    outcomes: list[Outcome], labels: tuple[str, ...], settings: Settings, mistakes: int
) -> dict[str, Any]:
    truth, chosen, unsure, probabilities, log_odds = map(
        np.concatenate, list(zip(*outcomes, strict=True))[:5]
    )
    data = metrics.class_metrics(labels, truth, chosen) | metrics.probability_metrics(
        probabilities, truth
    )
    data["unsure"] = float(unsure.mean())
    data["error_when_sure"] = None if unsure.all() else float((chosen != truth)[~unsure].mean())
    positive = positive_class(settings, labels, np.bincount(truth, minlength=len(labels)))
    if positive is not None:
        data["positive"] = labels[positive]
        data |= metrics.ranking_metrics(log_odds[:, positive], truth == positive)
    elif len(labels) > 2:
        data |= metrics.pooled_ranking_metrics(log_odds, truth)
    if mistakes:
        found = [mistake for outcome in outcomes for mistake in outcome.mistakes]
        data["mistakes"] = sorted(found, key=lambda mistake: -mistake["log_odds"])[:mistakes]
    return data
