"""Tuning: the blend or α, the calibration and the threshold, all from held-out scores."""

from typing import NamedTuple

import numpy as np

from nbcli.model.model import Model
from nbcli.model.odds import log_loss, softmax
from nbcli.model.verdicts import Scores, Verdicts
from nbcli.training import calibrate
from nbcli.training.blend import FEWEST_TO_FIT, Truth, fit_blend, fit_plain_blend, truth_of
from nbcli.training.heldout import held_out_evidence, held_out_totals
from nbcli.training.sample import Sample
from nbcli.workers import Work

_ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_ALL_BUT_STRAYS = 0.95


class Tuned(NamedTuple):
    model: Model
    verdicts: Verdicts  # on the sample, each held out
    predicted: np.ndarray  # (documents,): the most probable class that could be known
    accuracy: float
    alphas: list[dict[str, float]]  # the grid of --alpha auto
    warnings: list[str]


def tune(model: Model, sample: Sample, work: Work) -> Tuned:
    """Fits all that is free in a model that has its counts and its starting head."""
    truth, scoring = truth_of(model.counts, sample.classes), model.settings.scoring
    alphas: list[dict[str, float]] = []
    warnings = []
    if model.head.weights:
        model, total = _blended(model, sample, truth, work)
    else:
        model, total, alphas = _smoothed(model, sample, work)
    if scoring.calibrate != "none" and truth:
        model = _calibrated(model, total, truth)
    elif scoring.calibrate != "none":
        warnings.append(
            f"not calibrated: that takes two classes with {FEWEST_TO_FIT} distinct documents each"
        )
    verdicts = model.decide(Scores(model.finish(total), np.ones(len(total), bool)))
    if scoring.max_false_positive_rate is not None and model.positive is not None:
        negatives = verdicts.probabilities[sample.classes != model.positive, model.positive]
        threshold, warning = calibrate.threshold_for(scoring.max_false_positive_rate, negatives)
        model = model.replace(settings=model.settings.changed(threshold=threshold))
        warnings += [warning] if warning else []
    model = model.replace(head=model.head._replace(documents=int(model.counts.documents.sum())))
    predicted = _predicted(verdicts.scores, sample)
    return Tuned(model, verdicts, predicted, _accuracy(predicted, model, sample), alphas, warnings)


def _blended(
    model: Model, sample: Sample, truth: Truth | None, work: Work
) -> tuple[Model, np.ndarray]:
    held, head = held_out_evidence(model, sample, work), model.head
    if truth:
        head = fit_blend(model.head, held, truth)
        if sample.block.is_mail.mean() >= _ALL_BUT_STRAYS:
            channels = [channel.name for channel in model.channels if channel.in_plain_text]
            head = head._replace(plain=fit_plain_blend(model.head, held, truth, channels))
    return model.replace(head=head), held.total(head, model.labels)


def _smoothed(
    model: Model, sample: Sample, work: Work
) -> tuple[Model, np.ndarray, list[dict[str, float]]]:
    if model.settings.scoring.alpha != "auto":
        return model, held_out_totals(model, [model.settings], sample, work)[0], []
    grid = [model.settings.changed(alpha=alpha) for alpha in _ALPHAS]
    totals, rows = held_out_totals(model, grid, sample, work), []
    for alpha, total in zip(_ALPHAS, totals, strict=True):
        scores = model.finish(total)
        accuracy = _accuracy(_predicted(scores, sample), model, sample)
        loss = log_loss(softmax(scores), sample.classes)
        rows.append({"alpha": alpha, "accuracy": accuracy, "log_loss": loss})
    best = min(range(len(grid)), key=lambda n: (-rows[n]["accuracy"], rows[n]["log_loss"]))
    return model.replace(settings=grid[best]), totals[best], rows


def _calibrated(model: Model, total: np.ndarray, truth: Truth) -> Model:
    model = model.replace(head=calibrate.fit_platt(model.head, total, truth))
    if model.settings.scoring.calibrate != "isotonic":
        return model
    scores = model.replace(settings=model.settings.changed(prior="empirical")).finish(total)
    return model.replace(head=model.head._replace(isotonic=calibrate.fit_isotonic(scores, truth)))


def _predicted(scores: np.ndarray, sample: Sample) -> np.ndarray:
    """Holding out a class's only document leaves nothing to predict that class from."""
    classes, best = sample.classes, scores.argmax(axis=1)
    alone = np.flatnonzero(np.bincount(classes)[classes] == 1)
    others = np.where(np.arange(scores.shape[1]) == classes[alone, None], -np.inf, scores[alone])
    best[alone] = others.argmax(axis=1)
    return best


def importance_of(model: Model, sample: Sample) -> np.ndarray:
    """(documents,): how many documents of the corpus each one of the sample stands for."""
    sizes = np.bincount(sample.classes, sample.copies, len(model.labels))
    return sample.copies * (model.counts.documents / np.maximum(sizes, 1))[sample.classes]


def _accuracy(predicted: np.ndarray, model: Model, sample: Sample) -> float:
    return float(np.average(predicted == sample.classes, weights=importance_of(model, sample)))
