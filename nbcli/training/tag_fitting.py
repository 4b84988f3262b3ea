"""Fits the head of a model of tags on held-out evidence, and picks its threshold."""

import numpy as np

from nbcli.model.held_out_evidence import Trials
from nbcli.model.tag_head import RELATIVE, TagHead, head_inputs
from nbcli.model.tags import TagModel
from nbcli.model.verdicts import Scores
from nbcli.training.calibration import limit_for_precision

# Inputs are scaled to about 1 where the tag is present, so that one ridge suits them all.
_SHARED_RIDGE, _OWN_RIDGE, _OFFSET_RIDGE, _OTHERS_RIDGE = 1.0, 3.0, 0.3, 30.0
_FIXED_RIDGE = 1e6  # holds a weight where it starts
_OTHERS_CONSTANT = 3  # an input this large gives the offset a ninth of the others' ridge
# Where a small corpus leaves the head: the relative views' weights together, and the constant.
_START_WEIGHT, _START_CONSTANT = 6.0, -4.0
_HEAD_FOLDS = 3
_FEW_LOST = 0.2  # with no more of its trials gone, the old head has nothing to add
_LOWEST_THRESHOLD = 0.2


def fit_head(model: TagModel, trials: Trials, classes: np.ndarray) -> tuple[TagModel, np.ndarray]:
    """Returns the model with a new head, and the trials' summed evidence (documents, tags).

    The head has too many weights to be judged on the documents that it was fitted on, so each sum
    is by a head that was fitted without that document.
    """
    truth, shares = model.truth(model.counts.labels)[classes], model.shares_of_tags()
    names, inputs = _inputs_of(trials)
    old = model.tag_head if model.head.tags else None
    # The share of the documents behind the old head for which there is no trial any more.
    lost = 1 - len(truth) / max(model.head.documents, 1)
    if old and old.inputs == names and lost > _FEW_LOST:
        fresh = fit_tag_head(names, inputs, truth, shares, like=old)
        head = old.mixed(fresh, _fresh_shares(old.sizes, model.documents, lost))
    else:
        head = fit_tag_head(names, inputs, truth, shares)
    log_odds = np.zeros(truth.shape)
    folds = np.arange(len(truth)) % _HEAD_FOLDS
    for fold in np.unique(folds):
        held = folds == fold
        other = fit_tag_head(names, inputs[:, ~held], truth[~held], shares)
        log_odds[held] = _log_odds(other, inputs[:, held], shares)
    threshold = old.threshold if old else None
    model = model.with_tag_head(head._replace(sizes=model.documents, threshold=threshold))
    return model, log_odds - model.tag_head.start(shares)


def _fresh_shares(then: np.ndarray, now: np.ndarray, lost: float) -> np.ndarray:
    """Returns (tags,): how much a fit on the trials counts, against a head that saw far more.

    The trials speak for a tag's new documents, and the old head for those that they have lost.
    """
    new = np.abs(now - then)
    old = lost * then * np.minimum(then / now, 1)  # it says less as the tag outgrows it
    return new / (new + old)


def with_threshold(
    model: TagModel, scores: Scores, classes: np.ndarray
) -> tuple[TagModel, list[str]]:
    """Picks the threshold, unless the user has set it. Returns the model and any warnings."""
    precision = model.settings.scoring.min_precision
    if precision is None and model.settings.policy.threshold != model.tag_head.threshold:
        return model, []
    probabilities = model.decide(scores).probabilities.ravel()
    truth = model.truth(model.counts.labels)[classes].ravel()
    if precision is None:
        threshold, warning = _threshold_for_f1(probabilities, truth), None
    else:
        likely = probabilities >= min(_LOWEST_THRESHOLD, probabilities.max())
        threshold, warning = limit_for_precision(
            precision, probabilities[likely], truth[likely], np.ones(likely.sum()), "--threshold"
        )
    model = model.with_tag_head(model.tag_head._replace(threshold=threshold))
    return model.with_settings(threshold=threshold), [warning] if warning else []


def _threshold_for_f1(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """Returns the threshold for the best micro-F1.

    For calibrated probabilities that is half the best F1, which luck moves less than the peak.
    """
    hits = np.cumsum(truth[np.argsort(-probabilities, kind="stable")])
    given = np.arange(1, len(hits) + 1)
    best_f1 = (2 * hits / (given + truth.sum())).max()
    return round(float(max(best_f1 / 2, _LOWEST_THRESHOLD)), 3)


def _inputs_of(trials: Trials) -> tuple[list[tuple[str, str]], np.ndarray]:
    """Returns the names of the head's inputs, and their values as (tags, documents, inputs)."""
    found = {
        (channel, name): values
        for channel, evidence in trials.evidence.items()
        for name, values in head_inputs(evidence).items()
    }
    names = sorted(found)
    inputs = np.zeros((len(trials.labels), len(trials.digests), len(names)), np.float32)
    for number, name in enumerate(names):
        inputs[:, :, number] = found.pop(name).T
    return names, inputs


def fit_tag_head(
    names: list[tuple[str, str]],
    inputs: np.ndarray,
    truth: np.ndarray,
    shares: np.ndarray,
    like: TagHead | None = None,
) -> TagHead:
    """Fits weights for all tags, then each tag's departure from them, then the others' scores.

    `inputs` is (tags, documents, inputs), and `truth` is (documents, tags). With `like`, the
    weights for all tags are that head's.
    """
    targets, width = truth.T, len(names)
    units = _typical_sizes(inputs[targets])
    # After the inputs come two more columns: a constant, and the log of the tag's share.
    design = np.ones((*targets.shape, width + 2), np.float32)
    np.divide(inputs, units, out=design[:, :, :width])
    design[:, :, -1] = np.log(shares)[:, None]

    if like:
        shared = np.append(like.shared * units, like.baseline)
    else:
        shared = _shared_weights(names, design, targets)
    ridges = np.array([*[_OWN_RIDGE] * width, _OFFSET_RIDGE, _FIXED_RIDGE])
    own = _logistic(design, targets, np.tile(shared, (len(shares), 1)), ridges)
    shared_scores = design[:, :, :width] @ shared[:width].astype(np.float32)
    others, offsets = _weights_of_others(_linear_scores(design, own).T, shared_scores.T, truth)
    departures = own - shared
    return TagHead(
        inputs=names,
        shared=shared[:width] / units,
        baseline=shared[width:],
        own=departures[:, :width] / units,
        offsets=departures[:, width] + offsets,
        others=others,
        sizes=truth.sum(axis=0),
    )


def _typical_sizes(values: np.ndarray) -> np.ndarray:
    """Returns each column's root mean square, or 1 for a column of zeros."""
    sizes = np.sqrt((values**2).sum(axis=0) / max(len(values), 1))
    return np.where(sizes > 1e-6, sizes, 1).astype(np.float32)


def _shared_weights(
    names: list[tuple[str, str]], design: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Returns the weights of one regression, on the rows of all tags together."""
    is_relative = np.array([name.endswith(RELATIVE) for _, name in names], bool)
    start = np.append(is_relative * _START_WEIGHT / max(is_relative.sum(), 1), [_START_CONSTANT, 0])
    pooled = design.reshape(1, -1, len(start))
    ridges = np.full(len(start), _SHARED_RIDGE)
    return _logistic(pooled, targets.reshape(1, -1), start[None], ridges)[0]


def _logistic(
    design: np.ndarray, targets: np.ndarray, start: np.ndarray, ridges: np.ndarray
) -> np.ndarray:
    """Fits many ridge regressions at once by Newton's method, each pulled toward its `start`.

    `design` is (problems, rows, inputs), `targets` (problems, rows), `start` (problems, inputs).
    """
    from scipy.special import expit

    def scores_and_losses(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = _linear_scores(design, weights)
        misfit = (np.logaddexp(0, scores) - scores * targets).sum(axis=1, dtype=float)
        return scores, misfit + (weights - start) ** 2 @ ridges / 2

    weights = start.copy()
    scores, losses = scores_and_losses(weights)
    for _ in range(20):
        chances = expit(scores)
        errors, variances = chances - targets, chances * (1 - chances)
        gradient = (errors[:, None, :] @ design)[:, 0] + ridges * (weights - start)
        curvature = (design * variances[..., None]).transpose(0, 2, 1) @ design
        step = np.linalg.solve(curvature + np.diag(ridges), gradient[..., None])[..., 0]
        for _ in range(10):  # a problem whose loss would rise takes a shorter step
            scores, new_losses = scores_and_losses(weights - step)
            overshot = new_losses > losses + 1e-3
            if not overshot.any():
                break
            step[overshot] /= 3
        gain = (losses - new_losses).sum()
        weights, losses = weights - step, new_losses
        if gain < 1e-3 * losses.sum():
            break
    return weights


def _weights_of_others(
    scores: np.ndarray, shared: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns what all tags' `shared` scores add to each tag's, as weights and offsets."""
    from scipy.optimize import minimize
    from scipy.special import expit

    tags = truth.shape[1]
    if not len(truth):
        return np.zeros((tags, tags)), np.zeros(tags)
    centre, unit = shared.mean(axis=0), float(shared.std(axis=0).mean()) or 1.0
    constant = np.full(len(shared), _OTHERS_CONSTANT)
    design = np.column_stack([(shared - centre) / unit, constant]).astype(np.float32)

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        new = scores + design @ flat.reshape(-1, tags).astype(np.float32)
        loss = (np.logaddexp(0, new) - new * truth).sum(dtype=float)
        gradient = (design.T @ (expit(new) - truth)).ravel()
        return loss + _OTHERS_RIDGE * flat @ flat / 2, gradient + _OTHERS_RIDGE * flat

    how = {"method": "L-BFGS-B", "options": {"maxiter": 30}}
    fitted = minimize(loss_and_gradient, np.zeros((tags + 1) * tags), jac=True, **how).x
    weights = fitted[:-tags].reshape(tags, tags).T / unit
    return weights, _OTHERS_CONSTANT * fitted[-tags:] - weights @ centre


def _log_odds(head: TagHead, inputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Returns the log odds (documents, tags), from inputs of shape (tags, documents, inputs)."""
    shared = (inputs @ head.shared).T
    own = _linear_scores(inputs, head.own).T
    return head.start(shares) + shared + own + shared @ head.others.T


def _linear_scores(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns (problems, rows): each problem's design times its own weights."""
    return (design @ weights[:, :, None].astype(design.dtype))[..., 0]
