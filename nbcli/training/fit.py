"""Trains a model: settles the settings, counts, then tunes on held-out scores."""

from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.feature_selection import selected
from nbcli.errors import InputError
from nbcli.model.corrections import with_counts
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.ordinary_mail import with_ordinary_mail
from nbcli.model.tags import model_of
from nbcli.parallel.batches import LOCAL, Work
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.training import warnings
from nbcli.training.extraction import CorpusFeatures, extract_corpus
from nbcli.training.held_out_error_rates import policy_costs
from nbcli.training.held_out_scoring import Sample, draw_sample, with_svm
from nbcli.training.picked_labels import Answers, allowing_for_picks, answers_of
from nbcli.training.requested_settings import Request, check_classes
from nbcli.training.tuning import Tuned, tune


class Trained(NamedTuple):
    """A new model, and what the summary of `train` says of it."""

    model: BayesModel
    accuracy: float | None = None  # on held-out documents
    held_out: int = 0
    alphas: list[dict[str, float]] = []  # noqa: RUF012
    warnings: list[str] = []  # noqa: RUF012
    outlook: dict[str, Any] = {}  # noqa: RUF012
    unlabelled: int = 0  # how many such documents the model learned from
    tags: dict[str, float] | None = None  # the held-out micro-F1, and the documents with no tag
    accuracy_interval: list[float] | None = None  # if the accuracy allows for picked labels
    answers: Answers | None = None  # the labels, as they were scored when held out


def train(corpus: Corpus, request: Request, work: Work = LOCAL) -> Trained:
    """Trains a model on labelled documents."""
    settings, notes = request.settle(corpus)
    extracted = extract_corpus(corpus, settings, work)
    tuned, sample = fit(extracted, settings, work)
    if tuned.model.svm and sample.copies.sum() < len(corpus):
        notes.append(f"the SVM was fitted on a sample of {len(sample.classes):,} documents")
    return summarised(allowing_for_picks(tuned, sample), sample, corpus, notes)


def fit(corpus: CorpusFeatures, settings: Settings, work: Work) -> tuple[Tuned, Sample]:
    """Tunes a model of the corpus, which may be a fold's and lack a class that settings name."""
    model = untuned(corpus, settings)
    _require_features(model)
    if model.has_tags and len(np.unique(corpus.digests)) < 2:
        raise InputError("all documents have the same text; check --text-column")
    sample = draw_sample(corpus, model)
    tuned = tune(model, sample, work)
    return tuned._replace(model=with_svm(tuned.model, sample)), sample


def train_like(corpus: Corpus, old: BayesModel, work: Work = LOCAL) -> Trained:
    """Counts the documents afresh, under another model's settings, head and guesses."""
    check_classes(corpus, old.settings.features.tags)
    extracted = extract_corpus(corpus, old.settings, work)
    model = with_counts(old, extracted.counts)
    if not model.variant.counts_only:
        model = with_svm(model, draw_sample(extracted, model))
    return Trained(model)


def untuned(corpus: CorpusFeatures, settings: Settings) -> BayesModel:
    """Returns the model of the corpus's counts, with its starting head."""
    return with_ordinary_mail(model_of(settings, corpus.counts, Head()).with_starting_head())


def summarised(tuned: Tuned, sample: Sample, corpus: Corpus, notes: list[str]) -> Trained:
    """Returns a tuned model with its figures, and with all warnings after the `notes`."""
    notes = [*notes, *tuned.warnings, *tuned.limit_warnings]
    notes += warnings.about_training(tuned, sample, corpus)
    trained = Trained(
        tuned.model,
        held_out=len(sample.classes),
        alphas=tuned.alphas,
        warnings=notes,
        outlook=policy_costs(tuned, sample),
        answers=answers_of(tuned, sample),
    )
    if tuned.model.has_tags:
        return trained._replace(tags=_tag_figures(tuned))
    return trained._replace(accuracy=tuned.accuracy, accuracy_interval=tuned.accuracy_interval)


def _tag_figures(tuned: Tuned) -> dict[str, float]:
    counts, given, truth = tuned.model.counts, tuned.given, tuned.truth
    return {
        "micro_f1": float(2 * (given & truth).sum() / max(given.sum() + truth.sum(), 1)),
        "untagged": int(counts.documents[0]) if counts.labels[0] == "" else 0,
    }


def _require_features(model: BayesModel) -> None:
    tables = selected(model.counts, model.settings.scoring.min_df, None).tables.values()
    if not model.variant.reads_columns and not any(len(table.keys) for table in tables):
        fix = "lower --min-df" if model.counts.tables else "check --text-column and --stopwords"
        raise InputError(f"the documents leave no features to learn from; {fix}")
