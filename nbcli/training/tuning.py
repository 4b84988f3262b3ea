"""Tuning: the weights or α, the calibration and the limits of verdicts, from held-out scores."""

from typing import NamedTuple

import numpy as np

from nbcli.model.familiarity import familiarity, quantiles_of
from nbcli.model.held_out_evidence import Trials
from nbcli.model.model import BayesModel
from nbcli.model.ordinary_mail import with_caution_for_strangers
from nbcli.model.probabilities import log_loss, log_odds_against_rest, softmax
from nbcli.model.tags import TagModel
from nbcli.model.verdicts import Scores
from nbcli.parallel.batches import Work
from nbcli.sources.document import label_key
from nbcli.training import calibration, kept_trials, tag_fitting
from nbcli.training.head_fitting import (
    FEWEST_TO_FIT,
    HeldOutLabels,
    fit_plain_weights,
    fit_weights,
    held_out_labels,
)
from nbcli.training.held_out_scoring import Sample, held_out_totals, held_out_trials

_ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_NEARLY_ALL_MAIL = 0.95  # such a model gets a second head, for plain text


class Tuned(NamedTuple):
    """A tuned model, and how it did on the held-out sample."""

    model: BayesModel
    scores: Scores  # of the sample, each held out
    given: np.ndarray  # (documents, labels): its tags, or the likeliest class that could be known
    truth: np.ndarray  # (documents, labels)
    accuracy: float
    importance: np.ndarray  # (documents,): how many of the source's each one stands for
    alphas: list[dict[str, float]]  # the grid of --alpha auto
    warnings: list[str]
    limit_warnings: list[str]  # those of `with_limits`
    accuracy_interval: list[float] | None = None  # if the accuracy is an estimate for other texts

    @property
    def is_right(self) -> np.ndarray:
        """Returns (documents,): whether each was given exactly its labels."""
        return (self.given == self.truth).all(axis=1)


def tune(model: BayesModel, sample: Sample, work: Work) -> Tuned:
    """Fits all that is free in a model that has its counts and its starting head."""
    scoring, warnings = model.settings.scoring, []
    alphas: list[dict[str, float]] = []
    if model.has_weights_to_fit and (trials := held_out_trials(model, sample, work)):
        model, total = fit_head(model, trials, sample.classes)
        likeness = trials.likeness
        model = model.replace(trials=kept_trials.to_keep(model, trials))
    else:
        model, total, likeness, alphas = _with_best_alpha(model, sample, work)
        # A textbook formula's score means nothing for a class that a fold has all but emptied.
        truth = held_out_labels(model.counts, sample.classes, smallest_class=3)
        model = _calibrated(model, total, likeness, truth)
    if scoring.calibrate != "none" and not model.head.offsets:
        warnings.append(
            f"not calibrated: that takes two classes with {FEWEST_TO_FIT} distinct documents each"
        )
    scores = held_out_scores(model, total, likeness)
    importance = importance_of(model, sample)
    model, notes = with_limits(model, scores, sample.classes, importance)
    truth = model.truth(model.counts.labels)[sample.classes]
    if model.has_tags:
        given = model.decide(scores).given
    else:
        given = _predicted(scores.values, sample)[:, None] == np.arange(len(model.labels))
    accuracy = _accuracy((given == truth).all(axis=1), model, sample)
    return Tuned(model, scores, given, truth, accuracy, importance, alphas, warnings, notes)


def held_out_scores(model: BayesModel, total: np.ndarray, likeness: np.ndarray) -> Scores:
    """Returns the scores of held-out documents, from their summed evidence."""
    familiar = familiarity(likeness, model.head.likeness)
    return Scores(model.finish(total), np.ones(len(total), bool), familiar)


def with_limits(
    model: BayesModel, scores: Scores, classes: np.ndarray, importance: np.ndarray
) -> tuple[BayesModel, list[str]]:
    """Sets the limits of caution, `--max-false-positive-rate` and `--min-precision` from held-out
    scores. Returns the model and any warnings."""
    if isinstance(model, TagModel):
        return tag_fitting.with_threshold(model, scores, classes)
    scoring, warnings = model.settings.scoring, []
    model = model.replace(head=model.head._replace(caution=_caution(model, scores, classes)))
    model = with_caution_for_strangers(model)
    if (rate := scoring.max_false_positive_rate) is not None and model.positive is not None:
        negatives = model.decide(scores).probabilities[classes != model.positive, model.positive]
        # A model keeps fewer held-out scores than `train` had, and they may not support the rate.
        if model.settings.policy.threshold is None or rate * (len(negatives) + 1) >= 1:
            threshold, warning = calibration.threshold_for(rate, negatives)
            model = model.with_settings(threshold=threshold)
            warnings.append(warning)
    if scoring.min_precision is not None:
        verdicts = model.with_settings(unsure_below=None).decide(scores)
        edge, warning = calibration.unsure_below_for(
            scoring.min_precision, verdicts, verdicts.chosen == classes, importance
        )
        model = model.with_settings(unsure_below=edge)
        warnings.append(warning)
    return model, [warning for warning in warnings if warning]


def _caution(model: BayesModel, scores: Scores, classes: np.ndarray) -> dict[str, float]:
    """Returns `Head.caution`. A run may make either of two classes the positive one."""
    if not model.is_fitted:  # textbook odds are too extreme for a margin to mean anything
        return {}
    positives = [0, 1] if len(model.labels) == 2 else [model.positive]
    log_odds = log_odds_against_rest(scores.values)
    return {
        label_key(model.labels[positive]): limit
        for positive in positives
        if positive is not None
        and (limit := calibration.caution_for(log_odds[classes != positive, positive]))
    }


def fit_head(
    model: BayesModel, trials: Trials, classes: np.ndarray, worth: np.ndarray | None = None
) -> tuple[BayesModel, np.ndarray]:
    """Fits a model's starting head on trials. Returns the model, and the trials' summed evidence.

    `worth` weighs each trial against the others of its class.
    """
    if isinstance(model, TagModel):
        model, total = tag_fitting.fit_head(model, trials, classes)
        return _calibrated(model, total, trials.likeness, None), total
    head = start = model.head
    log_prior = model.with_settings(prior="empirical").log_prior() if model.guesses else None
    if truth := held_out_labels(model.counts, classes, worth, log_prior):
        ridge = sum(c.few_label_ridge for c in model.channels if c.name in trials.evidence)
        head = fit_weights(start, trials, truth, ridge)
        if trials.is_mail.mean() >= _NEARLY_ALL_MAIL:
            channels = [channel.name for channel in model.channels if channel.in_plain_text]
            head = head._replace(plain=fit_plain_weights(start, trials, truth, channels, ridge))
    total = trials.total(head)
    return _calibrated(model.replace(head=head), total, trials.likeness, truth), total


def _with_best_alpha(
    model: BayesModel, sample: Sample, work: Work
) -> tuple[BayesModel, np.ndarray, np.ndarray, list[dict[str, float]]]:
    """Returns the model, the held-out evidence and likeness, and the figures of each α tried."""
    if model.settings.scoring.alpha != "auto":
        totals, likeness = held_out_totals(model, [model.settings], sample, work)
        return model, totals[0], likeness, []
    grid = [model.settings.changed(alpha=alpha) for alpha in _ALPHAS]
    totals, likeness = held_out_totals(model, grid, sample, work)
    rows = []
    for alpha, total in zip(_ALPHAS, totals, strict=True):
        scores = model.finish(total)
        accuracy = _accuracy(_predicted(scores, sample) == sample.classes, model, sample)
        loss = log_loss(softmax(scores), sample.classes)
        rows.append({"alpha": alpha, "accuracy": accuracy, "log_loss": loss})
    best = min(range(len(grid)), key=lambda n: (-rows[n]["accuracy"], rows[n]["log_loss"]))
    return model.replace(settings=grid[best]), totals[best], likeness, rows


def _calibrated(
    model: BayesModel, total: np.ndarray, likeness: np.ndarray, truth: HeldOutLabels | None
) -> BayesModel:
    """Returns the model with its measure of familiarity, and any calibration that was asked for."""
    size = int(model.counts.documents.sum())
    quantiles = quantiles_of(likeness) if likeness.any() else []
    model = model.replace(head=model.head._replace(documents=size, likeness=quantiles))
    if model.settings.scoring.calibrate == "none" or not truth:
        return model
    model = model.replace(head=calibration.fit_platt(model.head, total, truth))
    if model.settings.scoring.calibrate != "isotonic":
        return model
    scores = model.with_settings(prior="empirical").finish(total)
    return model.replace(head=model.head._replace(isotonic=calibration.fit_isotonic(scores, truth)))


def _predicted(scores: np.ndarray, sample: Sample) -> np.ndarray:
    """Returns the best classes. A class's only document cannot be right, as it was held out."""
    classes, best = sample.classes, scores.argmax(axis=1)
    alone = np.flatnonzero(np.bincount(classes)[classes] == 1)
    others = np.where(np.arange(scores.shape[1]) == classes[alone, None], -np.inf, scores[alone])
    best[alone] = others.argmax(axis=1)
    return best


def importance_of(model: BayesModel, sample: Sample) -> np.ndarray:
    """Returns how many documents of the corpus each one of the sample stands for."""
    sizes = np.bincount(sample.classes, sample.copies, len(model.counts.labels))
    return sample.copies * (model.counts.documents / np.maximum(sizes, 1))[sample.classes]


def _accuracy(is_right: np.ndarray, model: BayesModel, sample: Sample) -> float:
    return float(np.average(is_right, weights=importance_of(model, sample)))
