"""Learning as documents come: a model from nothing, and a head that is kept fresh."""

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers
from nbcli.model import corrections
from nbcli.model.corrections import Correction, Learned
from nbcli.model.head import Head
from nbcli.model.held_out_evidence import Trials, assembled
from nbcli.model.model import BayesModel
from nbcli.parallel.batches import LOCAL, Work
from nbcli.sources.corpus import Corpus
from nbcli.training.extraction import extract_corpus
from nbcli.training.held_out_scoring import draw_sample, held_out_trials, trials_of
from nbcli.training.requested_settings import Request
from nbcli.training.tuning import MOST_CLASSES_TO_REFIT, fit_head, newest

# A head is not replaced by one that is fitted on far fewer documents, unless they are this many.
_ENOUGH_TRIALS = 500
# Tomorrow's mail is less like today's than a shuffled fold is, so the weights start lower.
_MAIL_SHARE = 0.5


def empty_model(corpus: Corpus, request: Request) -> BayesModel:
    """A model that has learned nothing, with features that suit its first documents."""
    chosen, _ = request.variant.choices(request.asked, request.draft(), corpus)
    if any(document.is_mail for document in corpus):  # one short mail says little of the next
        chosen = {**chosen, "char_ngrams": request.asked.get("char_ngrams", ())}
    settings = request.draft(**chosen)
    head = Head(request.variant.starting_weights(settings))
    return BayesModel(settings, Counts((), np.zeros(0, np.int64), {}, {}), head)


def why_not_recalibrated(model: BayesModel) -> str | None:
    if not model.head.weights:
        return f"a {model.settings.variant} model has no blend to fit"
    if len(model.labels) > MOST_CLASSES_TO_REFIT:
        return f"that is for up to {MOST_CLASSES_TO_REFIT} classes; train it again instead"
    return None


def learn_and_recalibrate(
    model: BayesModel, corpus: Corpus, work: Work = LOCAL
) -> Correction[Learned]:
    """Each new document is scored before it is learned, and the head is fitted on such scores."""
    done = corrections.learn(model, corpus, work)
    new = done.model
    if not done.changes or len(new.labels) < 2 or why_not_recalibrated(new):
        return done
    parts = [new.trials] if new.trials and new.trials.labels == new.labels else []
    is_new = np.zeros(len(corpus), bool)
    is_new[[n for n, change in done.changes.items() if min(change.values()) > 0]] = True
    if is_new.any() and (fresh := _tried(model, new, corpus.subset(is_new), work)):
        parts.append(fresh)
    ends = np.cumsum([0, *(len(part.digests) for part in parts)])
    trials = assembled(zip(map(slice, ends, ends[1:]), parts, strict=True), ends[-1])
    return done._replace(model=_refitted(new, trials)) if trials else done


def _tried(old: BayesModel, new: BayesModel, corpus: Corpus, work: Work) -> Trials | None:
    start = Head(new.variant.starting_weights(new.settings))
    extracted = extract_corpus(corpus, new.settings, work)
    numbers = class_numbers(corpus.labels, new.labels)
    sample = draw_sample(extracted, new)
    sample = sample._replace(classes=numbers[sample.classes])
    if old.labels == new.labels and len(corpus) <= old.counts.documents.sum():
        return trials_of(len(old.labels), old.replace(head=start), sample)
    # The old model knew too little to speak for the new one, so these are held out in folds.
    return held_out_trials(new.replace(head=start), sample, work)


def _refitted(model: BayesModel, trials: Trials) -> BayesModel:
    """The ledger says what each document is today: it may have been moved, or forgotten."""
    cells = model.counts.ledger.lookup(trials.digests)
    is_clear = np.bincount(cells.features, minlength=cells.size)[cells.features] == 1
    rows, classes = cells.features[is_clear], cells.classes[is_clear]
    if not len(rows):
        return model
    kept = newest(classes, len(model.labels))
    trials, classes = trials.take(rows[kept]), classes[kept]
    model = model.replace(trials=trials)
    if len(classes) < min(model.head.documents / 2, _ENOUGH_TRIALS):
        return model
    share = _MAIL_SHARE if trials.is_mail.mean() > 0.5 else 1.0
    start = {
        channel: {view: share * weight for view, weight in views.items()}
        for channel, views in model.variant.starting_weights(model.settings).items()
    }
    # A trial by a model of half the size says half as much of today's.
    return fit_head(model.replace(head=Head(start)), trials, classes, trials.learned)[0]
