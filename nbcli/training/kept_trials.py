"""The trials that a model keeps, so that it can be recalibrated without its old documents.

They are bounded in size, and follow the model as its classes and documents change. A trial does
not record its class, which the ledger knows even after the document has been moved.
"""

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.model.held_out_evidence import Trials
from nbcli.model.ledger import held_under_one_class
from nbcli.model.model import BayesModel
from nbcli.training.head_fitting import FEWEST_TO_FIT

_MOST_LISTED = 20  # classes for which one trial has evidence
_MOST_PER_CLASS = 1_500  # trials
_MOST_SCORES = 40_000  # trials × listed classes
_MOST_TAG_SCORES = 100_000  # trials × tags, as each tag has weights of its own to fit


def with_classes(model: BayesModel, trials: Trials) -> tuple[Trials, np.ndarray]:
    """Returns the trials of the documents that the model holds, and their classes."""
    rows, classes, _ = held_under_one_class(model.counts, trials.digests)
    return trials.take(rows), classes


def up_to_date(model: BayesModel, trials: Trials) -> Trials:
    """Returns the trials of the documents that the model holds, for the labels that it has today.

    A label that is newer than a trial borrows the evidence of one of that document's wrong
    labels. If it had none, it would never be seen to lose, and the fit would favour it.
    """
    trials, classes = with_classes(model, trials)
    old_truth = model.truth(model.counts.labels, among=trials.labels)[classes]
    truth = model.truth(model.counts.labels)[classes]
    # A document may have been moved to a label on which its trial has no evidence.
    listed_truth = np.take_along_axis(old_truth, trials.listed, axis=1)
    usable = np.flatnonzero(listed_truth.sum(axis=1) == truth.sum(axis=1))
    trials = trials.take(usable)
    old_numbers = class_numbers(model.labels, trials.labels)
    stand_ins = _wrong_labels(trials.digests, old_truth[usable], len(model.labels))
    sources = np.where(old_numbers >= 0, old_numbers, stand_ins)
    return rearranged(model, trials, classes[usable], sources)


def _wrong_labels(digests: np.ndarray, truth: np.ndarray, count: int) -> np.ndarray:
    """Returns (documents, count): labels that a document lacks, drawn by its digest."""
    wrong_first = np.argsort(truth, axis=1, kind="stable")
    wrong_count = np.maximum((~truth).sum(axis=1, keepdims=True), 1)
    draws = digests.astype(np.uint32)[:, None] + np.arange(count)
    return np.take_along_axis(wrong_first, draws % wrong_count, axis=1)


def rearranged(
    model: BayesModel, trials: Trials, classes: np.ndarray, sources: np.ndarray
) -> Trials:
    """Returns trials for the model's labels. Of many classes, they list only the likeliest.

    `sources` is (documents, labels): the label of the trials whose evidence each one takes.
    """
    rows = np.arange(len(classes))[:, None]
    listed = np.tile(np.arange(len(model.labels)), (len(classes), 1))
    if not model.has_tags and len(model.labels) > _MOST_LISTED:
        merits = trials.total(model.head)[rows, sources]
        merits[rows, classes[:, None]] = np.inf
        likeliest = np.argsort(-merits, axis=1, kind="stable")[:, :_MOST_LISTED]
        listed = np.sort(likeliest, axis=1)
    # A source that was not listed has the evidence of the least likely one that was.
    worst = trials.listed_total(model.head).argmin(axis=1)
    columns = np.repeat(worst[:, None], len(trials.labels), axis=1)
    columns[rows, trials.listed] = np.arange(trials.listed.shape[1])
    chosen = trials.take_columns(columns[rows, sources[rows, listed]])
    return chosen._replace(labels=model.labels, listed=listed.astype(np.uint16))


def to_keep(model: BayesModel, trials: Trials) -> Trials | None:
    """Returns as many of the trials as a model's file has room for, if any are of use."""
    trials, classes = with_classes(model, trials)
    if not len(classes) or not model.variant.counts_only:
        return None
    if model.has_tags:
        rows = np.arange(len(classes))[-(_MOST_TAG_SCORES // len(model.labels)) :]
    else:
        rows = newest(classes, len(model.labels))
    return up_to_date(model, trials.take(rows))


def newest(classes: np.ndarray, class_count: int) -> np.ndarray:
    """Returns the rows of the trials to keep: the last of each class, so none is crowded out."""
    room = _MOST_SCORES // (class_count * min(class_count, _MOST_LISTED))
    room = min(max(room, FEWEST_TO_FIT), _MOST_PER_CLASS)
    kept = [np.flatnonzero(classes == number)[-room:] for number in range(class_count)]
    return np.sort(np.concatenate(kept))
