"""Held-out evidence: each fold of the sample, weighed by the full counts minus that fold."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nbcli.bayes.selection import selected
from nbcli.model.channels import Evidence, Members
from nbcli.model.counting import Block, count
from nbcli.model.head import Head
from nbcli.model.model import Model
from nbcli.settings import Settings
from nbcli.training.sample import Sample
from nbcli.workers import Work

Result = TypeVar("Result")
_MOST_SCORES = 2_500_000  # documents × classes
_SHORTEST_LIST = 50
_WORTH_WORKERS = 2_000  # documents
_HOPELESS = 30.0


class HeldOut(NamedTuple):
    """With very many classes, a document has evidence only for its likeliest, and its own."""

    evidence: Mapping[str, Evidence]  # by channel; each view is (documents, listed), centred
    listed: np.ndarray  # (documents, listed): the classes, ascending

    def total(self, head: Head, labels: Sequence[str]) -> np.ndarray:
        """(documents, classes): the blended evidence."""
        own = np.zeros(self.listed.shape)
        for name, evidence in self.evidence.items():
            own += head.blend(name, evidence, labels, self.listed)
        total = np.repeat(own.min(axis=1, keepdims=True) - _HOPELESS, len(labels), axis=1)
        np.put_along_axis(total, self.listed, own, axis=1)
        return total


def held_out_evidence(model: Model, sample: Sample, work: Work) -> HeldOut:
    size = len(sample.classes)
    width = min(len(model.labels), max(_MOST_SCORES // size, _SHORTEST_LIST))
    whole = HeldOut({}, np.tile(np.arange(width), (size, 1)))
    evidence: dict[str, Evidence] = {}
    for rows, part in _by_fold(partial(weighed_apart, width), model, sample, work):
        whole.listed[rows] = part.listed
        for name, (views, reach) in part.evidence.items():
            if name not in evidence:
                empty = {view: np.zeros((size, width), np.float32) for view in views}
                evidence[name] = Evidence(empty, np.zeros(size))
            evidence[name].reach[rows] = reach
            for view, scores in views.items():
                evidence[name].views[view][rows] = scores
    return whole._replace(evidence=dict(sorted(evidence.items())))


def weighed_apart(width: int, model: Model, block: Block, truth: np.ndarray) -> HeldOut:
    """Each channel's evidence on the `width` likeliest classes, before it is blended."""
    found = {name: weighed.evidence() for name, weighed in model.weigh(block.features)}
    listed = np.tile(np.arange(len(model.labels)), (block.height, 1))
    if width < len(model.labels):
        total = np.zeros(listed.shape)
        for name, evidence in found.items():
            total += model.head.blend(name, evidence, model.labels)
        total[np.arange(block.height), truth] = np.inf
        listed = np.sort(np.argpartition(-total, width, axis=1)[:, :width], axis=1)

    def kept(scores: np.ndarray) -> np.ndarray:
        own = np.take_along_axis(scores, listed, axis=1) if width < scores.shape[1] else scores
        return (own - scores.mean(axis=1, keepdims=True)).astype(np.float32)

    evidence_of = {
        name: Evidence({view: kept(scores) for view, scores in views.items()}, reach)
        for name, (views, reach) in found.items()
    }
    return HeldOut(evidence_of, listed)


def held_out_totals(
    model: Model, candidates: Sequence[Settings], sample: Sample, work: Work
) -> np.ndarray:
    """(candidates, documents, classes): the blended evidence under each of some settings."""
    totals = np.zeros((len(candidates), len(sample.classes), len(model.labels)))
    for rows, part in _by_fold(partial(_totals, candidates), model, sample, work):
        totals[:, rows] = part
    return totals


def _totals(
    candidates: Sequence[Settings], model: Model, block: Block, truth: np.ndarray
) -> np.ndarray:
    models = (model.replace(settings=settings) for settings in candidates)
    return np.array([m.total(m.weigh(block.features), block.height).values for m in models])


def _by_fold(
    measure: Callable[[Model, Block, np.ndarray], Result], model: Model, sample: Sample, work: Work
) -> Iterator[tuple[np.ndarray, Result]]:
    """Rows of the sample, and their measure by a model that has not seen them."""
    if len(sample.classes) < _WORTH_WORKERS and model.variant.counts_only:
        work = work._replace(executor=None)
    folds = np.unique(sample.folds).tolist()
    measuring = partial(_fold, measure, model.replace(counts=model.counts.for_scoring()), sample)
    for parts in work.map(measuring, folds, "Tuning", len(folds)):
        yield from parts


def _fold(
    measure: Callable[[Model, Block, np.ndarray], Result], model: Model, sample: Sample, fold: int
) -> list[tuple[np.ndarray, Result]]:
    own, places = sample.where(sample.folds == fold), np.flatnonzero(sample.folds == fold)
    members = Members(model.labels, own.classes, own.copies)
    rest = model.replace(counts=model.counts.minus(count(model.channels, own.block, members)))
    if not rest.counts.documents.any():
        return []
    if not model.variant.counts_only:
        rest = solved(rest, sample.where(sample.folds != fold))
    return [
        (places[rows], measure(rest, own.block.take(rows), own.classes[rows]))
        for _, rows in rest.shares(own.block.is_mail)
    ]


def solved(model: Model, sample: Sample) -> Model:
    """With any weights that the variant fits on all documents at once."""
    if model.variant.counts_only:
        return model
    scoring, found = model.settings.scoring, sample.block.features
    counts = selected(model.counts, scoring.min_df, scoring.select)
    features: dict[str, Any] = {c.name: found[c.name] for c in model.channels if c.name in found}
    return model.replace(solved=model.variant.solve(counts, features, sample.classes))
