"""Fits a model's head and limits again, on the trials that it keeps and on fresh ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.model import ledger
from nbcli.model.held_out_evidence import Trials, stacked
from nbcli.model.model import BayesModel
from nbcli.parallel.batches import LOCAL, Work
from nbcli.sources.corpus import Corpus
from nbcli.training import kept_trials
from nbcli.training.extraction import extract_corpus
from nbcli.training.head_fitting import FEWEST_TO_FIT
from nbcli.training.held_out_scoring import Sample, draw_sample, held_out_trials, trials_of
from nbcli.training.tuning import fit_head, held_out_scores, with_limits

# A head is not replaced by one that is fitted on far fewer documents, unless they are this many.
_ENOUGH_TRIALS = 500
# Tomorrow's mail is less like today's than a shuffled fold is, so the weights start lower.
_MAIL_SHARE = 0.5
_TOO_SMALL = f"that takes two classes with {FEWEST_TO_FIT} distinct documents each"


class Refit(NamedTuple):
    """A model after an attempt to recalibrate it."""

    model: BayesModel  # the same object, if nothing changed
    why_not: str | None = None  # None if it was recalibrated
    warnings: Sequence[str] = ()


def recalibrate(
    model: BayesModel, corpus: Corpus, work: Work = LOCAL, before: BayesModel | None = None
) -> Refit:
    """Scores the corpus's documents as if the model had not learned them, and refits the model.

    `before` is the model as it was before it learned some of them. The counts stay the same.
    """
    if not model.has_weights_to_fit:
        return Refit(model, f"a {model.settings.variant} model has no weights to fit")
    if len(model.counts.labels) < 2:
        return Refit(model, _TOO_SMALL)
    sample = _learned_sample(model, corpus, work)
    if sample is None:
        return Refit(model, "none of the documents given can be held out")
    parts = list(_fresh_trials(model, before or model, sample, work))
    if model.trials:
        is_older = ~np.isin(model.trials.digests, sample.digests)
        parts.insert(0, model.trials.take(np.flatnonzero(is_older)))
    refit = refitted(model, parts, _MAIL_SHARE)
    is_same = (refit.model.head, refit.model.settings) == (model.head, model.settings)
    return refit._replace(model=model) if is_same and refit.why_not is None else refit


def refresh_trials(model: BayesModel, corpus: Corpus, work: Work = LOCAL) -> BayesModel:
    """Returns the model recalibrated on those of the documents that it has learned."""
    return recalibrate(model, corpus, work).model


def refitted(model: BayesModel, parts: Sequence[Trials], mail_share: float = 1.0) -> Refit:
    """Fits the head and the limits on trials, oldest first, and keeps the newest of those.

    On mail, the weights are pulled toward `mail_share` of the variant's starting ones.
    """
    trials = stacked([kept_trials.up_to_date(model, part) for part in parts])
    size = len(trials.digests) if trials else 0
    needed = max(min((model.head.documents + 1) // 2, _ENOUGH_TRIALS), 1)
    model = model.replace(trials=trials and kept_trials.to_keep(model, trials))
    if trials is None or size < needed:
        return Refit(
            model,
            f"that takes the held-out scores of {needed:,} documents, and it has {size:,}; "
            "give learn --recalibrate more of its documents, old or new",
        )
    trials, classes = kept_trials.with_classes(model, trials)
    share = mail_share if trials.is_mail.mean() > 0.5 else 1.0
    # A trial by a model of half the size says half as much of today's.
    worth = trials.learned
    model, total = fit_head(model.with_starting_head(share), trials, classes, worth)
    importance = worth * model.counts.documents[classes] / np.bincount(classes, worth)[classes]
    scores = held_out_scores(model, total, trials.likeness)
    model, warnings = with_limits(model, scores, classes, importance)
    return Refit(model, None if model.head.offsets or model.head.tags else _TOO_SMALL, warnings)


def _learned_sample(model: BayesModel, corpus: Corpus, work: Work) -> Sample | None:
    """Returns a sample of the documents that the model holds, with the classes that it gives."""
    if not len(corpus):
        return None
    sample = draw_sample(extract_corpus(corpus, model.settings, work), model)
    _, distinct = np.unique(sample.digests, return_index=True)
    rows, classes, copies = ledger.held_under_one_class(model.counts, sample.digests[distinct])
    if not len(rows):
        return None
    return sample.take(distinct[rows])._replace(classes=classes, copies=copies)


def _fresh_trials(
    model: BayesModel, before: BayesModel, sample: Sample, work: Work
) -> Iterator[Trials]:
    """Yields evidence on the sample's documents, from counts that do not hold them.

    The model from `before` is the truest test of a new document, as the next one will come just
    so. If it knew too little to speak for today's, new documents are held out in folds too.
    """
    is_new = ~np.isin(sample.digests, before.counts.ledger.keys)
    has_doubled = model.counts.documents.sum() > 2 * before.counts.documents.sum()
    if before.labels != model.labels or has_doubled:
        is_new[:] = False
    if not is_new.all():
        known = sample.take(np.flatnonzero(~is_new))
        if trials := held_out_trials(model.with_starting_head(), known, work):
            yield trials
    if is_new.any():
        new = sample.take(np.flatnonzero(is_new))
        yield trials_of(len(model.labels), before.with_starting_head(), new)
