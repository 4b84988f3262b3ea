"""Scores to probabilities and verdicts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.errors import SettingsError
from nbcli.features.columns import checked
from nbcli.model.calibration import softmax
from nbcli.model.scorer import Scorer
from nbcli.settings import UNSURE, Settings, check_value
from nbcli.sources.document import Document

_LEAST_PROBABILITY = 1e-12


class Prediction(NamedTuple):
    id: str
    label: str  # the most probable class
    probability: float
    probabilities: dict[str, float]
    log_odds: float  # of `label` over the runner-up
    verdict: str  # what to act on: a class, or "unsure"


class Verdicts(NamedTuple):
    """A batch's verdicts. Every array has a row per document; classes are indices into `labels`."""

    labels: tuple[str, ...]
    scores: np.ndarray
    probabilities: np.ndarray
    best: np.ndarray
    chosen: np.ndarray  # once the threshold applies
    unsure: np.ndarray

    def names(self) -> list[str]:
        names = np.array([*self.labels, UNSURE], object)
        return names[np.where(self.unsure, -1, self.chosen)].tolist()

    def own_probabilities(self) -> np.ndarray:
        """The verdict's, or the most probable class's when unsure."""
        shown = np.where(self.unsure, self.best, self.chosen)
        return self.probabilities[np.arange(len(shown)), shown]

    def predictions(self, documents: Sequence[Document]) -> list[Prediction]:
        ranked = np.sort(self.scores, axis=1)
        margins = (ranked[:, -1] - ranked[:, -2]).tolist()
        rows = zip(
            documents,
            self.best.tolist(),
            self.probabilities.tolist(),
            margins,
            self.names(),
            strict=True,
        )
        return [
            Prediction(
                document.id,
                self.labels[best],
                shares[best],
                dict(zip(self.labels, shares, strict=True)),
                margin,
                verdict,
            )
            for document, best, shares, margin, verdict in rows
        ]


def judge(scorer: Scorer, documents: Sequence[Document]) -> tuple[Sequence[Document], Verdicts]:
    """The verdicts, and the documents with an error on any that the model cannot read."""
    if scorer.settings.tabular:
        documents = [checked(document, scorer.settings) for document in documents]
    return documents, decide(scorer, *scorer.score(documents))


def decide(scorer: Scorer, scores: np.ndarray, known: np.ndarray) -> Verdicts:
    settings, labels = scorer.settings, scorer.labels
    probabilities = softmax(scores)
    if settings.weighted or settings.calibrate != "none":
        probabilities = probabilities * (1 - len(labels) * _LEAST_PROBABILITY) + _LEAST_PROBABILITY
    chosen = best = scores.argmax(axis=1)
    positive = positive_class(settings, labels, scorer.documents)
    if settings.threshold is not None and positive is not None:
        others = np.where(np.arange(len(labels)) == positive, -np.inf, scores).argmax(axis=1)
        chosen = np.where(probabilities[:, positive] >= settings.threshold, positive, others)
    unsure = ~known
    if settings.unsure_below:
        unsure = unsure | (probabilities.max(axis=1) < settings.unsure_below)
    return Verdicts(labels, scores, probabilities, best, chosen, unsure)


def positive_class(settings: Settings, labels: Sequence[str], documents: np.ndarray) -> int | None:
    """The one that was named; else spam, or the rarer of two, or on a tie the later."""
    (number,) = class_numbers([settings.positive or "spam"], labels)
    if number >= 0:
        return int(number)
    return int(documents[1] <= documents[0]) if len(labels) == 2 and not settings.positive else None


def class_number(label: str, labels: Sequence[str], flag: str) -> int:
    (number,) = class_numbers([label], labels)
    if number < 0:
        raise SettingsError(
            f"{flag} {label}: there is no such class; choose from {', '.join(labels)}"
        )
    return int(number)


def with_verdict_settings(
    settings: Settings, labels: Sequence[str], documents: np.ndarray, **given: Any
) -> Settings:
    """The settings with `positive`, `threshold` or `unsure_below` overridden, and checked."""
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        check_value(name, value)
    if "positive" in given:
        given["positive"] = labels[class_number(given["positive"], labels, "--positive")]
        # A stored threshold was meant for the stored class.
        if given["positive"] != settings.positive:
            given.setdefault("threshold", None)
    settings = replace(settings, **given)
    if given.get("threshold") is not None:
        required_positive(settings, labels, documents, "--threshold")
    return settings


def required_positive(
    settings: Settings, labels: Sequence[str], documents: np.ndarray, flag: str
) -> int:
    positive = positive_class(settings, labels, documents)
    if positive is None:
        raise SettingsError(f"{flag} needs a positive class; name one with --positive")
    return positive
