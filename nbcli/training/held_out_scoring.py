"""Scores a bounded sample of the corpus fold by fold, each by the total counts minus that fold."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nbcli.bayes.feature_selection import selected
from nbcli.features.sparse_matrix import changes
from nbcli.model.channels import Assignment, Evidence
from nbcli.model.counting import Block, count
from nbcli.model.held_out_evidence import Trials, assembled
from nbcli.model.model import BayesModel
from nbcli.parallel.batches import Work
from nbcli.settings import Settings
from nbcli.training.extraction import CorpusFeatures
from nbcli.training.folds import deal, ranks_in_class

FOLDS = 5
_MOST_DOCUMENTS = 20_000
_MOST_CHARACTERS = 40_000_000
_MOST_SCORES = 1_200_000  # documents × classes
_MOST_FOR_SVM = 60_000  # documents
_MOST_LISTED = 2_500_000  # documents × classes whose evidence is kept
_SHORTEST_LIST = 50  # classes
_WORTH_WORKERS = 2_000  # documents

Result = TypeVar("Result")


class Sample(NamedTuple):
    """Distinct documents, in an order that depends on their digests alone."""

    block: Block
    classes: np.ndarray  # (documents,), as are the next four
    copies: np.ndarray
    folds: np.ndarray
    digests: np.ndarray
    is_picked: np.ndarray
    # Gives a fold's model guesses of its own, so that no held-out label shapes those that score it.
    self_training: Callable[[BayesModel], BayesModel] | None = None

    def take(self, rows: np.ndarray) -> "Sample":
        """Returns some of the documents, without `self_training`."""
        columns = self.classes, self.copies, self.folds, self.digests, self.is_picked
        classes, copies, folds, digests, is_picked = (column[rows] for column in columns)
        return Sample(self.block.take(rows), classes, copies, folds, digests, is_picked)


def draw_sample(corpus: CorpusFeatures, model: BayesModel) -> Sample:
    """Draws a bounded, seeded sample of the distinct documents, and deals it into folds."""
    classes, digests = corpus.classes, corpus.digests
    is_picked = np.zeros(len(classes), bool) if corpus.is_picked is None else corpus.is_picked
    most = min(_MOST_DOCUMENTS, _MOST_SCORES // len(model.labels))
    most = most if model.variant.counts_only else _MOST_FOR_SVM
    most = min(most, int(_MOST_CHARACTERS / (corpus.lengths.mean() + 1)))
    ranks, owners = ranks_in_class(digests, classes, model.settings.scoring.seed)
    shares = np.bincount(classes) / len(classes)
    # A rare class gets more than its share, so that it is still there to be fitted.
    fewest = FOLDS if len(shares) <= len(model.labels) else 1  # sets of tags are many
    quotas = np.maximum(np.ceil(shares * most), max(most // (4 * len(shares)), fewest))
    order = np.lexsort((classes, digests))
    starts = np.flatnonzero(changes(digests[order]) | changes(classes[order]))
    firsts, copies = order[starts], np.diff(starts, append=len(order))
    drawn = ranks[firsts] < quotas[owners[firsts]]
    firsts, copies = firsts[drawn], copies[drawn]
    folds = deal(ranks[firsts], owners[firsts], FOLDS)
    return Sample(
        corpus.take(firsts), classes[firsts], copies, folds, digests[firsts], is_picked[firsts]
    )


def held_out_trials(model: BayesModel, sample: Sample, work: Work) -> Trials | None:
    """Returns the evidence on each document of the sample, from counts without its fold."""
    size = len(sample.classes)
    width = len(model.labels)
    if not model.has_tags:  # a tag's score takes in the evidence on all the others
        width = min(width, max(_MOST_LISTED // size, _SHORTEST_LIST))
    return assembled(by_fold(partial(trials_of, width), model, sample, work), size)


def trials_of(width: int, model: BayesModel, sample: Sample) -> Trials:
    """Returns each channel's evidence on the `width` likeliest classes of each document."""
    block = sample.block
    found = {name: weighed.evidence() for name, weighed in model.weigh(block.features)}
    listed = np.tile(np.arange(len(model.labels), dtype=np.uint16), (block.height, 1))
    if width < len(model.labels):
        total = np.zeros(listed.shape)
        for name, each in found.items():
            total += model.head.weighted_sum(name, each, model.labels)
        total[np.arange(block.height), sample.classes] = np.inf
        listed = np.sort(np.argpartition(-total, width, axis=1)[:, :width], axis=1)

    def kept(scores: np.ndarray) -> np.ndarray:
        own = np.take_along_axis(scores, listed, axis=1) if width < scores.shape[1] else scores
        return own.astype(np.float32)

    evidence = {
        name: Evidence({view: kept(scores) for view, scores in views.items()}, length)
        for name, (views, length) in found.items()
    }
    likeness = model.likeness(block.features, block.height)
    learned = np.full(block.height, model.counts.documents.sum())
    return Trials(model.labels, evidence, listed, sample.digests, block.is_mail, likeness, learned)


def held_out_totals(
    model: BayesModel, candidates: Sequence[Settings], sample: Sample, work: Work
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the summed evidence under each of some settings, and the documents' likeness.

    Their shapes are (candidates, documents, classes) and (documents,).
    """
    totals = np.zeros((len(candidates), len(sample.classes), len(model.labels)))
    likeness = np.zeros(len(sample.classes))
    for rows, part in by_fold(partial(_totals, candidates), model, sample, work):
        totals[:, rows], likeness[rows] = part
    return totals, likeness


def _totals(
    candidates: Sequence[Settings], model: BayesModel, sample: Sample
) -> tuple[list[np.ndarray], np.ndarray]:
    features, height = sample.block.features, sample.block.height
    models = (model.replace(settings=settings) for settings in candidates)
    totals = [each.total(each.weigh(features), height)[0] for each in models]
    return totals, model.likeness(features, height)


def by_fold(
    measure: Callable[[BayesModel, Sample], Result], model: BayesModel, sample: Sample, work: Work
) -> Iterator[tuple[np.ndarray, Result]]:
    """Yields rows of the sample, and their `measure` by the model without their fold."""
    is_quick = model.variant.counts_only and not sample.self_training
    if is_quick and len(sample.classes) < _WORTH_WORKERS:
        work = work._replace(executor=None)
    folds = np.unique(sample.folds).tolist()
    measuring = partial(_fold, measure, model.replace(counts=model.counts.for_scoring()), sample)
    solver = "scipy.optimize" if model.is_fitted else None
    for parts in work.map(measuring, folds, "Tuning", len(folds), needed_next=solver):
        yield from parts


def _fold(
    measure: Callable[[BayesModel, Sample], Result], model: BayesModel, sample: Sample, fold: int
) -> list[tuple[np.ndarray, Result]]:
    own = sample.take(places := np.flatnonzero(sample.folds == fold))
    assignment = Assignment(model.counts.labels, own.classes, own.copies)
    rest = model.replace(counts=model.counts.minus(count(model.channels, own.block, assignment)))
    if not rest.counts.documents.any():
        return []
    if sample.self_training:
        rest = sample.self_training(rest)
    if not model.variant.counts_only:
        rest = with_svm(rest, sample.take(np.flatnonzero(sample.folds != fold)))
    return [
        (places[rows], measure(rest, own.take(rows)))
        for _, rows in rest.scoring_batches(own.block.is_mail)
    ]


def with_svm(model: BayesModel, sample: Sample) -> BayesModel:
    """Returns the model with the weights of an SVM, if its variant has one."""
    if model.variant.counts_only:
        return model
    scoring, found = model.settings.scoring, sample.block.features
    counts = selected(model.counts, scoring.min_df, scoring.select)
    features: dict[str, Any] = {c.name: found[c.name] for c in model.channels if c.name in found}
    return model.replace(svm=model.variant.svm_weights(counts, features, sample.classes))
