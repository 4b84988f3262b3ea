"""Held-out evidence: each fold of the sample, weighed by the full counts minus that fold."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from nbcli.bayes.selection import selected
from nbcli.model.channels import Evidence, Members
from nbcli.model.counting import count
from nbcli.model.model import Model
from nbcli.model.trials import Trials, assembled
from nbcli.settings import Settings
from nbcli.training.sample import Sample
from nbcli.workers import Work

Result = TypeVar("Result")
_MOST_SCORES = 2_500_000  # documents × classes
_SHORTEST_LIST = 50
_WORTH_WORKERS = 2_000  # documents


def held_out_trials(model: Model, sample: Sample, work: Work) -> Trials | None:
    size = len(sample.classes)
    width = min(len(model.labels), max(_MOST_SCORES // size, _SHORTEST_LIST))
    return assembled(_by_fold(partial(trials_of, width), model, sample, work), size)


def trials_of(width: int, model: Model, sample: Sample) -> Trials:
    """Each channel's evidence on the `width` likeliest classes, before it is blended."""
    block = sample.block
    found = {name: weighed.evidence() for name, weighed in model.weigh(block.features)}
    listed = np.tile(np.arange(len(model.labels), dtype=np.uint16), (block.height, 1))
    if width < len(model.labels):
        total = np.zeros(listed.shape)
        for name, each in found.items():
            total += model.head.blend(name, each, model.labels)
        total[np.arange(block.height), sample.classes] = np.inf
        listed = np.sort(np.argpartition(-total, width, axis=1)[:, :width], axis=1)

    def kept(scores: np.ndarray) -> np.ndarray:
        own = np.take_along_axis(scores, listed, axis=1) if width < scores.shape[1] else scores
        return (own - scores.mean(axis=1, keepdims=True)).astype(np.float32)

    evidence = {
        name: Evidence({view: kept(scores) for view, scores in views.items()}, reach)
        for name, (views, reach) in found.items()
    }
    likeness = model.likeness(block.features, block.height)
    learned = np.full(block.height, model.counts.documents.sum())
    return Trials(model.labels, evidence, listed, sample.marks, block.is_mail, likeness, learned)


def held_out_totals(
    model: Model, candidates: Sequence[Settings], sample: Sample, work: Work
) -> tuple[np.ndarray, np.ndarray]:
    """(candidates, documents, classes): the blended evidence under each of some settings; and
    (documents,): their likeness."""
    totals = np.zeros((len(candidates), len(sample.classes), len(model.labels)))
    likeness = np.zeros(len(sample.classes))
    for rows, part in _by_fold(partial(_totals, candidates), model, sample, work):
        totals[:, rows], likeness[rows] = part
    return totals, likeness


def _totals(
    candidates: Sequence[Settings], model: Model, sample: Sample
) -> tuple[list[np.ndarray], np.ndarray]:
    features, height = sample.block.features, sample.block.height
    models = (model.replace(settings=settings) for settings in candidates)
    totals = [each.total(each.weigh(features), height)[0] for each in models]
    return totals, model.likeness(features, height)


def _by_fold(
    measure: Callable[[Model, Sample], Result], model: Model, sample: Sample, work: Work
) -> Iterator[tuple[np.ndarray, Result]]:
    """Rows of the sample, and their measure by a model that has not seen them."""
    if len(sample.classes) < _WORTH_WORKERS and model.variant.counts_only:
        work = work._replace(executor=None)
    folds = np.unique(sample.folds).tolist()
    measuring = partial(_fold, measure, model.replace(counts=model.counts.for_scoring()), sample)
    solver = "scipy.optimize" if model.is_fitted else None
    for parts in work.map(measuring, folds, "Tuning", len(folds), needed_next=solver):
        yield from parts


def _fold(
    measure: Callable[[Model, Sample], Result], model: Model, sample: Sample, fold: int
) -> list[tuple[np.ndarray, Result]]:
    own = sample.take(places := np.flatnonzero(sample.folds == fold))
    members = Members(model.labels, own.classes, own.copies)
    rest = model.replace(counts=model.counts.minus(count(model.channels, own.block, members)))
    if not rest.counts.documents.any():
        return []
    if not model.variant.counts_only:
        rest = solved(rest, sample.take(np.flatnonzero(sample.folds != fold)))
    return [
        (places[rows], measure(rest, own.take(rows))) for _, rows in rest.shares(own.block.is_mail)
    ]


def solved(model: Model, sample: Sample) -> Model:
    """With any weights that the variant fits on all documents at once."""
    if model.variant.counts_only:
        return model
    scoring, found = model.settings.scoring, sample.block.features
    counts = selected(model.counts, scoring.min_df, scoring.select)
    features: dict[str, Any] = {c.name: found[c.name] for c in model.channels if c.name in found}
    return model.replace(solved=model.variant.solve(counts, features, sample.classes))
