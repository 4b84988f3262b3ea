"""Training: settle the settings, count, then tune on held-out scores."""

from typing import Any, NamedTuple

from nbcli.bayes.feature_selection import selected
from nbcli.errors import InputError
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.variants import variant_named
from nbcli.parallel.batches import LOCAL, Work
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.training import warnings
from nbcli.training.extraction import Extracted, extract_corpus
from nbcli.training.held_out_scoring import Sample, draw_sample, solved
from nbcli.training.policy_cost import outlook
from nbcli.training.requested_settings import Request, check_classes
from nbcli.training.tuning import Tuned, tune
from nbcli.training.warnings import correlation_warnings, giveaway_warnings


class Trained(NamedTuple):
    model: BayesModel
    accuracy: float | None = None  # on held-out documents
    held_out: int = 0
    alphas: list[dict[str, float]] = []  # noqa: RUF012
    warnings: list[str] = []  # noqa: RUF012
    outlook: dict[str, Any] = {}  # noqa: RUF012


def train(corpus: Corpus, request: Request, work: Work = LOCAL) -> Trained:
    settings, notes = request.settle(corpus)
    tuned, sample = fit(extract_corpus(corpus, settings, work), settings, work)
    size = len(sample.classes)
    if tuned.model.solved and sample.copies.sum() < len(corpus):
        notes.append(f"the SVM was fitted on a sample of {size:,} documents")
    notes += (*tuned.warnings, *warnings.about_labels(tuned), *giveaway_warnings(corpus, settings))
    notes += (*correlation_warnings(corpus, settings), *warnings.about_settings(settings))
    return Trained(tuned.model, tuned.accuracy, size, tuned.alphas, notes, outlook(tuned, sample))


def fit(corpus: Extracted, settings: Settings, work: Work) -> tuple[Tuned, Sample]:
    """The corpus may be a fold's, and so lack a class that the settings name."""
    start = Head(variant_named(settings.variant).starting_weights(settings))
    model = BayesModel(settings, corpus.counts, start)
    _require_features(model)
    sample = draw_sample(corpus, model)
    tuned = tune(model, sample, work)
    return tuned._replace(model=solved(tuned.model, sample)), sample


def train_like(corpus: Corpus, old: BayesModel, work: Work = LOCAL) -> Trained:
    """New counts under another model's settings and head."""
    check_classes(corpus)
    extracted = extract_corpus(corpus, old.settings, work)
    model = BayesModel(old.settings, extracted.counts, old.head, trials=old.trials)
    if not model.variant.counts_only:
        model = solved(model, draw_sample(extracted, model))
    return Trained(model)


def _require_features(model: BayesModel) -> None:
    tables = selected(model.counts, model.settings.scoring.min_df, None).tables.values()
    if not model.variant.reads_columns and not any(len(table.keys) for table in tables):
        fix = "lower --min-df" if model.counts.tables else "check --text-column and --stopwords"
        raise InputError(f"the documents leave no features to learn from; {fix}")
