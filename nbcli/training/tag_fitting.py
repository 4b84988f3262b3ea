"""Trains a model of tags: fits its head on held-out evidence, and then its cut-off."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from nbcli.bayes.tag_counts import membership
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.tag_head import RELATIVE, TagHead, head_inputs
from nbcli.model.tags import TagModel
from nbcli.parallel.batches import Work
from nbcli.settings import Settings
from nbcli.training.calibration import limit_for_precision
from nbcli.training.extraction import CorpusFeatures
from nbcli.training.held_out_scoring import Sample, by_fold, draw_sample

# Inputs are scaled to about 1 where the tag is present, so that one ridge suits them all.
_SHARED_RIDGE, _OWN_RIDGE, _OFFSET_RIDGE, _OTHERS_RIDGE = 1.0, 3.0, 0.3, 30.0
# Where a small corpus leaves the head: the relative views' weights together, and the constant.
_START_WEIGHT, _START_CONSTANT = 6.0, -4.0
_HEAD_FOLDS = 3
_LOWEST_CUT_OFF = 0.2


class TunedTags(NamedTuple):
    """A model of tags, and its scores for documents that neither its counts nor its head saw."""

    model: TagModel
    log_odds: np.ndarray  # (documents, tags), as is the next
    truth: np.ndarray
    warnings: list[str]

    def given(self) -> np.ndarray:
        return expit(self.log_odds) >= self.model.threshold

    def micro_f1(self) -> float:
        given = self.given()
        return float(2 * (given & self.truth).sum() / max(given.sum() + self.truth.sum(), 1))


def fit_tags(corpus: CorpusFeatures, settings: Settings, work: Work) -> TunedTags:
    """Tunes a model of the corpus, whose classes are sets of tags."""
    model = TagModel(settings, corpus.counts, Head())
    sample = draw_sample(corpus, model)
    truth = membership(model.counts.labels, model.labels)[sample.classes]
    names, inputs = _held_out_inputs(model, sample, work)
    shares = model.shares_of_tags()
    head = fit_tag_head(names, inputs, truth, shares)
    # The head has too many weights to be judged on the documents that it was fitted on.
    log_odds, parts = np.zeros(truth.shape), np.arange(len(truth)) % _HEAD_FOLDS
    for part in np.unique(parts):
        held = parts == part
        other = fit_tag_head(names, inputs[:, ~held], truth[~held], shares)
        log_odds[held] = _scores(other, inputs[:, held], shares)
    threshold, warning = _cut_off(settings, expit(log_odds).ravel(), truth.ravel())
    fitted = Head(documents=int(model.counts.documents.sum()), tags=head.stored(model.labels))
    model = TagModel(settings.changed(threshold=threshold), corpus.counts, fitted)
    return TunedTags(model, log_odds, truth, [warning] if warning else [])


def _held_out_inputs(
    model: TagModel, sample: Sample, work: Work
) -> tuple[list[tuple[str, str]], np.ndarray]:
    """Returns the names of the head's inputs, and their values as (tags, documents, inputs)."""
    found: dict[tuple[str, str], np.ndarray] = {}
    shape = len(model.labels), len(sample.classes)
    for rows, part in by_fold(_inputs, model, sample, work):
        for name, values in part.items():
            found.setdefault(name, np.zeros(shape, np.float32))[:, rows] = values.T
    names = sorted(found)
    return names, np.stack([found[n] for n in names], axis=2) if names else np.zeros((*shape, 0))


def _inputs(model: BayesModel, sample: Sample) -> dict[tuple[str, str], np.ndarray]:
    return {
        (channel, name): values.astype(np.float32)
        for channel, weighed in model.weigh(sample.block.features)
        for name, values in head_inputs(weighed.evidence()).items()
    }


def fit_tag_head(
    names: list[tuple[str, str]], inputs: np.ndarray, truth: np.ndarray, shares: np.ndarray
) -> TagHead:
    """Fits weights for all tags, then each tag's departure from them, then the others' scores.

    `inputs` is (tags, documents, inputs), and `truth` is (documents, tags).
    """
    targets, width = truth.T, len(names)
    present = inputs[targets]
    units = np.sqrt((present**2).sum(axis=0) / max(len(present), 1))
    units = np.where(units > 1e-6, units, 1).astype(np.float32)
    design = np.ones((*targets.shape, width + 2), np.float32)
    np.divide(inputs, units, out=design[:, :, :width])
    design[:, :, -1] = np.log(shares)[:, None]
    is_relative = np.array([name.endswith(RELATIVE) for _, name in names], bool)
    start = np.append(is_relative * _START_WEIGHT / max(is_relative.sum(), 1), [_START_CONSTANT, 0])
    pooled = design.reshape(1, -1, width + 2), targets.reshape(1, -1)
    (shared,) = _logistic(*pooled, start[None], np.full(width + 2, _SHARED_RIDGE))
    ridges = np.array([*[_OWN_RIDGE] * width, _OFFSET_RIDGE, 1e6])
    own = _logistic(design, targets, np.tile(shared, (len(shares), 1)), ridges)
    scores = _linear_scores(design, own).T
    others, offsets = _weights_of_others(
        scores, (design[:, :, :width] @ shared[:width].astype("f")).T, truth
    )
    own -= shared
    weights = shared[:width] / units, shared[width:], own[:, :width] / units
    return TagHead(names, *weights, own[:, width] + offsets, others)


def _logistic(
    design: np.ndarray, targets: np.ndarray, start: np.ndarray, ridges: np.ndarray
) -> np.ndarray:
    """Fits many ridge regressions at once by Newton's method, each pulled toward its `start`.

    `design` is (problems, rows, inputs), `targets` (problems, rows), `start` (problems, inputs).
    """

    def losses_of(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = _linear_scores(design, weights)
        fit = (np.logaddexp(0, scores) - scores * targets).sum(axis=1, dtype=float)
        return scores, fit + (weights - start) ** 2 @ ridges / 2

    weights = start.copy()
    scores, losses = losses_of(weights)
    for _ in range(20):
        chances = expit(scores)
        gradient = ((chances - targets)[:, None, :] @ design)[:, 0] + ridges * (weights - start)
        curvature = (design * (chances * (1 - chances))[..., None]).transpose(0, 2, 1) @ design
        step = np.linalg.solve(curvature + np.diag(ridges), gradient[..., None])[..., 0]
        for _ in range(10):
            scores, lower = losses_of(weights - step)
            if not (overshot := lower > losses + 1e-3).any():
                break
            step[overshot] /= 3
        weights, gain, losses = weights - step, (losses - lower).sum(), lower
        if gain < 1e-3 * losses.sum():
            break
    return weights


def _weights_of_others(
    scores: np.ndarray, shared: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns what all tags' `shared` scores add to each tag's, as weights and offsets."""
    from scipy.optimize import minimize

    tags = truth.shape[1]
    if not len(truth):
        return np.zeros((tags, tags)), np.zeros(tags)
    centre, unit = shared.mean(axis=0), float(shared.std(axis=0).mean()) or 1.0
    design = np.column_stack([(shared - centre) / unit, np.full(len(shared), 3)]).astype("f")

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        new = scores + design @ flat.reshape(-1, tags).astype("f")
        loss = (np.logaddexp(0, new) - new * truth).sum(dtype=float)
        gradient = (design.T @ (expit(new) - truth)).ravel()
        return loss + _OTHERS_RIDGE * flat @ flat / 2, gradient + _OTHERS_RIDGE * flat

    how = {"method": "L-BFGS-B", "options": {"maxiter": 30}}
    fitted = minimize(loss_and_gradient, np.zeros((tags + 1) * tags), jac=True, **how).x
    weights = fitted[:-tags].reshape(tags, tags).T / unit
    return weights, 3 * fitted[-tags:] - weights @ centre


def _scores(head: TagHead, inputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Returns the log odds (documents, tags), from inputs of shape (tags, documents, inputs)."""
    shared = (inputs @ head.shared).T
    return head.start(shares) + shared + _linear_scores(inputs, head.own).T + shared @ head.others.T


def _cut_off(
    settings: Settings, probabilities: np.ndarray, truth: np.ndarray
) -> tuple[float, str | None]:
    """Returns the threshold that was asked for or, by default, the best one for micro-F1."""
    if settings.policy.threshold is not None:
        return settings.policy.threshold, None
    if (precision := settings.scoring.min_precision) is not None:
        likely = probabilities >= min(_LOWEST_CUT_OFF, probabilities.max())
        found = probabilities[likely], truth[likely], np.ones(likely.sum())
        return limit_for_precision(precision, *found, "--threshold")
    hits = np.cumsum(truth[np.argsort(-probabilities, kind="stable")])
    best = (2 * hits / (np.arange(1, len(hits) + 1) + truth.sum())).max()
    # For calibrated probabilities it is half the best F1, which luck moves less than the peak.
    return round(float(max(best / 2, _LOWEST_CUT_OFF)), 3), None


def _linear_scores(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns (problems, rows): each problem's design times its own weights."""
    return (design @ weights[:, :, None].astype(design.dtype))[..., 0]
