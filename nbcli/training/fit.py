"""Trains a model: settles the settings, counts, then tunes on held-out scores."""

from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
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
from nbcli.training import self_training, warnings
from nbcli.training.extraction import CorpusFeatures, extract_corpus
from nbcli.training.held_out_error_rates import policy_costs
from nbcli.training.held_out_scoring import Sample, draw_sample, with_svm
from nbcli.training.requested_settings import Request, check_classes
from nbcli.training.tuning import Tuned, tune

# Below this many labels to a class guesses usually help, and held-out labels show it only roughly.
_FEW_LABELS = 100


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


def train(corpus: Corpus, request: Request, work: Work = LOCAL) -> Trained:
    """Trains a model on labelled documents."""
    settings, notes = request.settle(corpus)
    extracted = extract_corpus(corpus, settings, work)
    tuned, sample = fit(extracted, settings, work)
    if tuned.model.svm and sample.copies.sum() < len(corpus):
        notes.append(f"the SVM was fitted on a sample of {len(sample.classes):,} documents")
    return _summarised(tuned, sample, corpus, notes)


def fit(corpus: CorpusFeatures, settings: Settings, work: Work) -> tuple[Tuned, Sample]:
    """Tunes a model of the corpus, which may be a fold's and lack a class that settings name."""
    model = _untuned(corpus, settings)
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


def train_with_unlabelled(
    corpus: Corpus,
    unlabelled: Corpus,
    descriptions: Mapping[str, str],
    request: Request,
    work: Work = LOCAL,
) -> Trained:
    """Trains on labelled documents, unlabelled ones and the classes' descriptions, by their names.

    Each fold makes its own guesses, so that no held-out label shapes those that score it.
    """
    request.require_guesses_possible()
    known = Corpus(chain(corpus, self_training.name_documents(descriptions)))
    typical = max(corpus, unlabelled, key=len)
    settings, notes = request.settle(known, typical) if typical else request.settle_on_names(known)
    extracted = extract_corpus(corpus, settings, work)
    extracted = extracted._replace(
        counts=extracted.counts.with_labels(known.labels),
        classes=class_numbers(corpus.labels, known.labels)[corpus.classes],
    )
    start = _untuned(extracted, settings)
    guess = self_training.prepare(start, unlabelled, descriptions, work)
    size = guess.unlabelled.height
    if (used := self_training.sample_size(unlabelled, len(start.labels))) < len(unlabelled):
        notes.append(f"used a sample of {used:,} of the {len(unlabelled):,} unlabelled documents")
    random_labels = np.bincount(extracted.classes[~corpus.is_picked], minlength=len(start.labels))
    model = guess(start, random_labels)
    if len(corpus.labels) < 2:
        notes.append("its accuracy is not known, as that takes labelled documents of two classes")
        return Trained(model, warnings=notes, unlabelled=size)

    sample = draw_sample(extracted, start)
    tuned = tune(model, sample._replace(self_training=guess), work)
    if not unlabelled:
        return _summarised(tuned, sample, corpus, notes)
    without = guess._replace(unlabelled=guess.unlabelled.take(np.arange(0)))
    plain = without(start, random_labels) if descriptions else start
    other = tune(plain, sample._replace(self_training=without if descriptions else None), work)
    if size and model.guesses and _helped(tuned, other):
        return _summarised(tuned, sample, corpus, notes)._replace(unlabelled=size)
    notes.append("the unlabelled documents did not help, so the model does without them")
    return _summarised(other, sample, corpus, notes)


def _helped(with_guesses: Tuned, without: Tuned) -> bool:
    """Compares the held-out verdicts. With few labels, guesses get the benefit of the doubt."""
    right, was_right = with_guesses.is_right, without.is_right
    fixed, broken = (right & ~was_right).sum(), (was_right & ~right).sum()
    if without.model.counts.documents.mean() < _FEW_LABELS:
        return bool(broken - fixed <= 2 * np.sqrt(fixed + broken))
    return bool(fixed > broken)


def _untuned(corpus: CorpusFeatures, settings: Settings) -> BayesModel:
    return with_ordinary_mail(model_of(settings, corpus.counts, Head()).with_starting_head())


def _summarised(tuned: Tuned, sample: Sample, corpus: Corpus, notes: list[str]) -> Trained:
    notes = [*notes, *tuned.warnings, *warnings.about_training(tuned, sample, corpus)]
    size = len(sample.classes)
    outlook = policy_costs(tuned, sample)
    if tuned.model.has_tags:
        return Trained(tuned.model, None, size, [], notes, outlook, tags=_tag_figures(tuned))
    return Trained(tuned.model, tuned.accuracy, size, tuned.alphas, notes, outlook)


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
