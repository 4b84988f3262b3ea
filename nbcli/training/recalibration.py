"""Learning as documents come: a model from nothing, and a head that is kept fresh."""

import numpy as np

from nbcli.bayes.counts import NO_COUNTS, class_numbers
from nbcli.model import corrections, ledger
from nbcli.model.corrections import Correction, Learned
from nbcli.model.head import Head
from nbcli.model.held_out_evidence import Trials, assembled
from nbcli.model.model import BayesModel
from nbcli.parallel.batches import LOCAL, Work
from nbcli.sources.corpus import Corpus
from nbcli.training.extraction import extract_corpus
from nbcli.training.held_out_scoring import draw_sample, held_out_trials, trials_of
from nbcli.training.requested_settings import Request
from nbcli.training.tuning import (
    MOST_CLASSES_TO_REFIT,
    fit_head,
    held_out_scores,
    newest,
    with_limits,
)

# A head is not replaced by one that is fitted on far fewer documents, unless they are this many.
_ENOUGH_TRIALS = 500
# Tomorrow's mail is less like today's than a shuffled fold is, so the weights start lower.
_MAIL_SHARE = 0.5


def empty_model(corpus: Corpus, request: Request) -> BayesModel:
    """Returns a model that has learned nothing, with features that suit its first documents."""
    chosen, _ = request.variant.choices(request.asked, request.draft(), corpus)
    if any(document.is_mail for document in corpus):  # one short mail says little of the next
        chosen = {**chosen, "char_ngrams": request.asked.get("char_ngrams", ())}
    settings = request.draft(**chosen)
    head = Head(request.variant.starting_weights(settings))
    return BayesModel(settings, NO_COUNTS, head)


def why_not_recalibrated(model: BayesModel) -> str | None:
    """Returns the reason why the model's head cannot be fitted again, or None if it can."""
    if model.settings.features.tags:
        return "that is not built for tags; train it again instead"
    if not model.head.weights:
        return f"a {model.settings.variant} model has no weights to fit"
    if len(model.labels) > MOST_CLASSES_TO_REFIT:
        return f"that is for up to {MOST_CLASSES_TO_REFIT} classes; train it again instead"
    return None


def learn_and_recalibrate(
    model: BayesModel, corpus: Corpus, work: Work = LOCAL
) -> Correction[Learned]:
    """Scores each new document before learning it, and fits the head and limits on such scores."""
    done = corrections.learn(model, corpus, work)
    new = done.model
    if not done.changes and not new.head.documents:  # it learned them without being calibrated
        return done._replace(model=refresh_trials(new, corpus, work))
    if not done.changes or len(new.labels) < 2 or why_not_recalibrated(new):
        return done
    is_new = np.zeros(len(corpus), bool)
    is_new[[n for n, change in done.changes.items() if min(change.values()) > 0]] = True
    fresh = _trials_of_new(model, new, corpus.subset(is_new), work) if is_new.any() else None
    new, notes = _recalibrated(new, fresh)
    return done._replace(model=new, notes=notes)


def refresh_trials(model: BayesModel, corpus: Corpus, work: Work = LOCAL) -> BayesModel:
    """Holds out afresh those of the documents that the model has learned, and recalibrates it.

    That replaces scores from when a class was far smaller, or missing. The counts stay the same.
    """
    if len(model.labels) < 2 or why_not_recalibrated(model) or not len(corpus):
        return model
    sample = draw_sample(extract_corpus(corpus, model.settings, work), model)
    sample = sample.take(np.unique(sample.digests, return_index=True)[1])
    rows, classes, copies = ledger.held_under_one_class(model.counts, sample.digests)
    if not len(rows):
        return model
    sample = sample.take(rows)._replace(classes=classes, copies=copies)
    return _recalibrated(model, held_out_trials(_with_starting_head(model), sample, work))[0]


def refitted(
    model: BayesModel, trials: Trials, mail_share: float = 1.0
) -> tuple[BayesModel, list[str]] | None:
    """Fits the head and the limits on trials. Returns the model and any warnings, or None if the
    trials are too few.

    On mail, the weights are pulled toward `mail_share` of the variant's starting ones.
    """
    trials, classes = _current(model, trials)
    if not len(classes) or len(classes) < min(model.head.documents / 2, _ENOUGH_TRIALS):
        return None
    share = mail_share if trials.is_mail.mean() > 0.5 else 1.0
    # A trial by a model of half the size says half as much of today's.
    worth = trials.learned
    model, total = fit_head(_with_starting_head(model, share), trials, classes, worth)
    importance = worth * model.counts.documents[classes] / np.bincount(classes, worth)[classes]
    scores = held_out_scores(model, total, trials.likeness)
    return with_limits(model.replace(trials=trials), scores, classes, importance)


def _current(model: BayesModel, trials: Trials) -> tuple[Trials, np.ndarray]:
    """Returns the trials to keep and their classes, by the ledger: a document may have been moved
    or forgotten since its trial."""
    rows, classes, _ = ledger.held_under_one_class(model.counts, trials.digests)
    kept = newest(classes, len(model.labels))
    return trials.take(rows[kept]), classes[kept]


def _with_starting_head(model: BayesModel, share: float = 1.0) -> BayesModel:
    weights = {
        channel: {view: share * weight for view, weight in views.items()}
        for channel, views in model.variant.starting_weights(model.settings).items()
    }
    return model.replace(head=Head(weights))


def _trials_of_new(old: BayesModel, new: BayesModel, corpus: Corpus, work: Work) -> Trials | None:
    """Returns evidence on documents that the new model has learned and the old one has not."""
    sample = draw_sample(extract_corpus(corpus, new.settings, work), new)
    sample = sample._replace(classes=class_numbers(corpus.labels, new.labels)[sample.classes])
    if old.labels == new.labels and len(corpus) <= old.counts.documents.sum():
        return trials_of(len(old.labels), _with_starting_head(old), sample)
    # The old model knew too little to speak for the new one, so these are held out in folds.
    return held_out_trials(_with_starting_head(new), sample, work)


def _recalibrated(model: BayesModel, fresh: Trials | None) -> tuple[BayesModel, list[str]]:
    """Adds fresh trials to those that the model keeps, and refits it if they are enough."""
    parts = [fresh] if fresh else []
    if (old := model.trials) and old.labels == model.labels:
        replaced = np.isin(old.digests, fresh.digests if fresh else old.digests[:0])
        parts.insert(0, old.take(np.flatnonzero(~replaced)))
    ends = np.cumsum([0, *(len(part.digests) for part in parts)])
    if not (trials := assembled(zip(map(slice, ends, ends[1:]), parts, strict=True), ends[-1])):
        return model, []
    if fitted := refitted(model, trials, _MAIL_SHARE):
        return fitted
    trials, classes = _current(model, trials)
    return model.replace(trials=trials if len(classes) else None), []
