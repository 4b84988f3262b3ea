"""Training: settle the settings, count, then tune on held-out scores."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.selection import selected
from nbcli.errors import InputError, SettingsError
from nbcli.features.schema import bin_width, column_kinds
from nbcli.features.tokens import is_han
from nbcli.features.wordlists import stop_words, user_dictionary
from nbcli.model.calibration import Calibration
from nbcli.model.counting import check_labels, count_corpus, features_of
from nbcli.model.file import Contents
from nbcli.model.verdicts import class_number, positive_class, required_positive
from nbcli.settings import CHAR_NGRAMS, Settings, make_settings
from nbcli.sources.corpus import Corpus
from nbcli.training.correlation import correlation_warnings
from nbcli.training.folds import identities
from nbcli.training.heldout import draw_sample, train_svm
from nbcli.training.tuning import Tuner
from nbcli.workers import Work

SHORT_TEXT = 300  # character n-grams help below this median length, and only cost time above it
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
    tuner = Tuner(counts, settings, sample, work)
    svm = train_svm(counts, settings, sample)
    if svm and sample.copies.sum() < len(corpus):
        notes.append(f"the SVM was fitted on a sample of {len(sample.documents):,} documents")
    if settings.tabular:
        tuner.warnings += correlation_warnings(corpus, settings)
    if unused := [line.split()[0] for line in settings.user_dict if not is_han(line.split()[0])]:
        tuner.warnings.append(
            f"--user-dict keeps only all-Chinese words whole, so {len(unused):,} of its entries "
            f"have no effect, such as {unused[0]}"
        )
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
        settings = replace(settings, char_ngrams=CHAR_NGRAMS if short else ())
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
