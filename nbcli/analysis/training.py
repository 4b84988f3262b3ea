"""Training: settle the settings, count, then tune on held-out scores."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nbcli.analysis import calibrate
from nbcli.analysis.correlation import correlation_warnings
from nbcli.analysis.folds import identities
from nbcli.analysis.heldout import TOTAL, Sample, draw_sample, held_out_evidence, train_svm
from nbcli.analysis.metrics import log_loss
from nbcli.bayes.counts import Counts
from nbcli.bayes.selection import selected
from nbcli.errors import InputError, SettingsError
from nbcli.features.schema import bin_width, column_kinds
from nbcli.features.wordlists import stop_words, user_dictionary
from nbcli.model.calibration import Calibration, softmax
from nbcli.model.counting import check_labels, count_corpus, features_of
from nbcli.model.file import Contents
from nbcli.model.scorer import Scorer
from nbcli.model.verdicts import class_number, decide, positive_class, required_positive
from nbcli.settings import Settings, make_settings
from nbcli.sources.corpus import Corpus
from nbcli.workers import Work

SHORT_TEXT = 300  # character n-grams help below this median length, and only cost time above it
_ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_SCHEMA_ROWS = 5_000


class Trained(NamedTuple):
    contents: Contents
    accuracy: float | None  # on held-out documents
    held_out: int
    alphas: list[dict[str, float]]  # the grid of --alpha auto
    notes: list[str]
    warnings: list[str]


def settings_from(given: Mapping[str, Any]) -> Settings:
    """Checked settings, with their word lists read."""
    values = dict(given)
    if values.get("stopwords") is not None:
        values["stopwords"] = stop_words(values["stopwords"])
    if values.get("user_dict") is not None:
        values["user_dict"] = user_dictionary(values["user_dict"])
    return make_settings(values)


def train(corpus: Corpus, settings: Settings, work: Work) -> Trained:
    return fit(corpus, with_classes(settings, corpus), work)


def fit(corpus: Corpus, settings: Settings, work: Work) -> Trained:
    """For settings that have passed `with_classes`. A fold may lack a class that they name."""
    settings, notes = settle(corpus, settings)
    counts, digests = count_corpus(corpus, settings, work)
    _check_features(counts, settings)
    sample = draw_sample(corpus, identities(digests, corpus.classes, settings), settings)
    tuner = _Tuner(counts, settings, sample, work)
    svm = train_svm(counts, settings, sample)
    if svm and sample.copies.sum() < len(corpus):
        notes.append(f"the SVM was fitted on a sample of {len(sample.documents):,} documents")
    if settings.tabular:
        tuner.warnings += correlation_warnings(corpus, settings)
    if settings.alpha == 0:
        tuner.warnings.append(
            "with --alpha 0, a feature with a zero count in a class all but rules that class out; "
            "--alpha auto finds a better value"
        )
    contents = Contents(
        tuner.settings, counts, tuner.calibration._replace(documents=len(corpus)), svm
    )
    return Trained(
        contents, tuner.accuracy, len(sample.documents), tuner.alphas, notes, tuner.warnings
    )


def train_like(corpus: Corpus, settings: Settings, calibration: Calibration, work: Work) -> Trained:
    """New counts under another model's settings and calibration."""
    check_classes(corpus)
    counts, digests = count_corpus(corpus, settings, work)
    svm = (
        train_svm(counts, settings, draw_sample(corpus, digests, settings))
        if settings.variant == "nbsvm"
        else {}
    )
    return Trained(Contents(settings, counts, calibration, svm), None, 0, [], [], [])


def check_classes(corpus: Corpus) -> None:
    if not len(corpus):
        raise InputError("there are no labelled documents; give some of at least two classes")
    if len(corpus.labels) < 2:
        raise InputError(
            f"all documents are labelled {corpus.labels[0]}, but a model needs two classes; "
            "add documents of another, as in: spam=Junk ham=Archive"
        )
    check_labels(corpus.labels)


def _check_features(counts: Counts, settings: Settings) -> None:
    tables = selected(counts, settings.min_df, None).tables.values()
    if not settings.tabular and not any(len(table.keys) for table in tables):
        fix = "lower --min-df" if counts.tables else "check --text-column and --stopwords"
        raise InputError(f"the documents leave no features to learn from; {fix}")


def settle(corpus: Corpus, settings: Settings) -> tuple[Settings, list[str]]:
    """The settings with every choice about features made, and notes on those choices."""
    if settings.char_ngrams is None:
        short = np.median(corpus.lengths) < SHORT_TEXT
        settings = replace(settings, char_ngrams=(1, 5) if short else ())
    if not settings.tabular:
        return settings, []
    rows = corpus.sample(_SCHEMA_ROWS)
    kinds, notes = column_kinds(rows, settings)
    settings = replace(settings, columns=kinds)
    features_of(rows, settings)  # refuses a word in a numeric column
    numeric = [name for name in kinds if kinds[name] == "numeric" and settings.density == "kde"]
    return replace(settings, bin_widths={name: bin_width(rows, name) for name in numeric}), notes


def with_classes(settings: Settings, corpus: Corpus) -> Settings:
    """Checks the labels that the settings name, and fixes the positive class for good."""
    check_classes(corpus)
    labels, sizes = corpus.labels, np.bincount(corpus.classes)
    if isinstance(settings.prior, Mapping):
        named = {class_number(label, labels, "--prior") for label in settings.prior}
        if (len(named) == len(labels)) != (sum(settings.prior.values()) > 0.999):
            raise SettingsError(
                f"--prior must add up to 1 over {', '.join(labels)}; "
                "the classes that it leaves out share the remainder"
            )
    if settings.positive is not None:
        class_number(settings.positive, labels, "--positive")
    if settings.threshold is not None or settings.max_false_positive_rate is not None:
        required_positive(settings, labels, sizes, "a threshold")
    positive = positive_class(settings, labels, sizes)
    return replace(settings, positive=None if positive is None else labels[positive])


class _Tuner:
    """Fits all that is free in the settings and the calibration."""

    def __init__(self, counts: Counts, settings: Settings, sample: Sample, work: Work) -> None:
        self.counts, self.settings, self.sample = counts, settings, sample
        self.calibration = calibrate.starting_calibration(settings)
        self.alphas: list[dict[str, float]] = []
        self.warnings: list[str] = []
        sizes = np.bincount(sample.classes, sample.copies, len(counts.labels))
        self.importance = sample.copies * (counts.documents / np.maximum(sizes, 1))[sample.classes]
        self.truth = calibrate.truth_of(counts, sample.classes)

        total = self._blend(work) if settings.weighted else self._choose_alpha(work)
        if settings.calibrate != "none":
            self._calibrate(total)
        scorer = self._scorer(self.settings)
        verdicts = decide(scorer, scorer.finish(total), np.ones(len(total), bool))
        best = self._best(verdicts.scores)
        self.accuracy = float(np.average(best == sample.classes, weights=self.importance))
        positive = positive_class(settings, counts.labels, counts.documents)
        if settings.max_false_positive_rate is not None and positive is not None:
            negatives = verdicts.probabilities[sample.classes != positive, positive]
            threshold, warning = calibrate.threshold_for(
                settings.max_false_positive_rate, negatives
            )
            self.settings = replace(self.settings, threshold=threshold)
            self.warnings += [warning] if warning else []
        if never := [counts.labels[c] for c in np.setdiff1d(range(len(sizes)), best)]:
            self.warnings.append(
                f"never predicted in cross-validation: {', '.join(never)}; "
                "add more documents of each, or try --prior uniform"
            )

    def _best(self, scores: np.ndarray) -> np.ndarray:
        """Holding out a class's only document leaves nothing to predict that class from."""
        classes, scores = self.sample.classes, scores.copy()
        alone = np.flatnonzero(np.bincount(classes)[classes] == 1)
        scores[alone, classes[alone]] = -np.inf
        return scores.argmax(axis=1)

    def _scorer(self, settings: Settings) -> Scorer:
        """For the steps that follow the evidence, which need no tables."""
        return Scorer(settings, self.counts._replace(tables={}), self.calibration, {})

    def _blend(self, work: Work) -> np.ndarray:
        evidence = held_out_evidence(
            self.counts, [self.settings], self.calibration, self.sample, work
        )
        if self.truth:
            self.calibration = calibrate.fit_blend(self.calibration, evidence, self.truth)
        return calibrate.blended(
            self.calibration, evidence, self.counts.labels, len(self.sample.classes)
        )

    def _choose_alpha(self, work: Work) -> np.ndarray:
        settings, classes = self.settings, self.sample.classes
        grid = (
            [replace(settings, alpha=a) for a in _ALPHAS]
            if settings.alpha == "auto"
            else [settings]
        )
        evidence = held_out_evidence(self.counts, grid, self.calibration, self.sample, work)
        nothing = np.zeros((len(classes), len(self.counts.labels)))
        totals = [evidence.get((str(number), TOTAL), nothing) for number in range(len(grid))]
        if len(grid) == 1:
            return totals[0]
        for alpha, total in zip(_ALPHAS, totals, strict=True):
            scores = self._scorer(settings).finish(total)
            accuracy = float(np.average(self._best(scores) == classes, weights=self.importance))
            loss = log_loss(softmax(scores), classes)
            self.alphas.append({"alpha": alpha, "accuracy": accuracy, "log_loss": loss})
        best = min(
            range(len(grid)),
            key=lambda n: (-self.alphas[n]["accuracy"], self.alphas[n]["log_loss"]),
        )
        self.settings = grid[best]
        return totals[best]

    def _calibrate(self, total: np.ndarray) -> None:
        if not self.truth:
            self.warnings.append(
                f"not calibrated: that takes two classes with {calibrate.FEWEST_TO_FIT} "
                "distinct documents each"
            )
            return
        self.calibration = calibrate.fit_platt(self.calibration, total, self.truth)
        if self.settings.calibrate == "isotonic":
            scores = self._scorer(replace(self.settings, prior="empirical")).finish(total)
            self.calibration = self.calibration._replace(
                isotonic=calibrate.fit_isotonic(scores, self.truth)
            )
