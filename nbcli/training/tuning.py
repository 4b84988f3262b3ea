"""Tuning: the blend, α, the calibration and the threshold, all from held-out scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.errors import some_of
from nbcli.model.calibration import log_loss, softmax
from nbcli.model.scorer import Scorer
from nbcli.model.verdicts import decide, positive_class
from nbcli.settings import Settings
from nbcli.training import calibrate
from nbcli.training.heldout import TOTAL, Sample, held_out_evidence
from nbcli.workers import Work

_ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_ALL_BUT_STRAYS = 0.95
_ENOUGH_TO_DOUBT = 50


class Tuner:
    """Fits all that is free in the settings and the calibration."""

    def __init__(self, counts: Counts, settings: Settings, sample: Sample, work: Work) -> None:
        self.counts, self.settings, self.sample = counts, settings, sample
        self.calibration = calibrate.starting_calibration(settings)
        self.alphas: list[dict[str, float]] = []
        self.warnings: list[str] = []
        sizes = np.bincount(sample.classes, sample.copies, len(counts.labels))
        self.importance = sample.copies * (counts.documents / np.maximum(sizes, 1))[sample.classes]
        self.truth = calibrate.truth_of(counts, sample.classes)

        total = self._blend(work) if settings.weighted else self._choose_alpha(work)
        if settings.calibrate != "none":
            self._calibrate(total)
        scorer = self._scorer(self.settings)
        verdicts = decide(scorer, scorer.finish(total), np.ones(len(total), bool))
        best = self._best(verdicts.scores)
        self.accuracy = float(np.average(best == sample.classes, weights=self.importance))
        positive = positive_class(settings, counts.labels, counts.documents)
        if settings.max_false_positive_rate is not None and positive is not None:
            negatives = verdicts.probabilities[sample.classes != positive, positive]
            threshold, warning = calibrate.threshold_for(
                settings.max_false_positive_rate, negatives
            )
            self.settings = replace(self.settings, threshold=threshold)
            self.warnings += [warning] if warning else []
        self.warnings += self._doubts(best)

    def _doubts(self, best: np.ndarray) -> Iterator[str]:
        labels, sizes = self.counts.labels, self.counts.documents
        if sizes.sum() >= _ENOUGH_TO_DOUBT and len(labels) > sizes.sum() / 2:
            yield "most documents have a label of their own; check --label-column and --text-column"
        elif never := [labels[c] for c in np.setdiff1d(range(len(labels)), best)]:
            yield (
                f"never predicted in cross-validation: {some_of(never, 10)}; "
                "add more documents of each, or try --prior uniform"
            )
        elif len(best) >= _ENOUGH_TO_DOUBT and self.accuracy <= sizes.max() / sizes.sum():
            yield (
                f"no more accurate than always saying {labels[sizes.argmax()]}; "
                "check the labels, and which columns were read"
            )

    def _best(self, scores: np.ndarray) -> np.ndarray:
        """Holding out a class's only document leaves nothing to predict that class from."""
        classes, scores = self.sample.classes, scores.copy()
        alone = np.flatnonzero(np.bincount(classes)[classes] == 1)
        scores[alone, classes[alone]] = -np.inf
        return scores.argmax(axis=1)

    def _scorer(self, settings: Settings) -> Scorer:
        """For the steps that follow the evidence, which need no tables."""
        return Scorer(settings, self.counts._replace(tables={}), self.calibration, {})

    def _blend(self, work: Work) -> np.ndarray:
        evidence = held_out_evidence(
            self.counts, [self.settings], self.calibration, self.sample, work
        )
        if self.truth:
            start = self.calibration
            self.calibration = calibrate.fit_blend(start, evidence, self.truth)
            if np.mean([document.is_mail for document in self.sample.documents]) >= _ALL_BUT_STRAYS:
                plain = calibrate.fit_plain_blend(start, evidence, self.truth)
                self.calibration = self.calibration._replace(plain=plain)
        return calibrate.blended(
            self.calibration, evidence, self.counts.labels, len(self.sample.classes)
        )

    def _choose_alpha(self, work: Work) -> np.ndarray:
        settings, classes = self.settings, self.sample.classes
        grid = (
            [replace(settings, alpha=a) for a in _ALPHAS]
            if settings.alpha == "auto"
            else [settings]
        )
        evidence = held_out_evidence(self.counts, grid, self.calibration, self.sample, work)
        nothing = np.zeros((len(classes), len(self.counts.labels)))
        totals = [evidence.get((str(number), TOTAL), nothing) for number in range(len(grid))]
        if len(grid) == 1:
            return totals[0]
        for alpha, total in zip(_ALPHAS, totals, strict=True):
            scores = self._scorer(settings).finish(total)
            accuracy = float(np.average(self._best(scores) == classes, weights=self.importance))
            loss = log_loss(softmax(scores), classes)
            self.alphas.append({"alpha": alpha, "accuracy": accuracy, "log_loss": loss})
        best = min(
            range(len(grid)),
            key=lambda n: (-self.alphas[n]["accuracy"], self.alphas[n]["log_loss"]),
        )
        self.settings = grid[best]
        return totals[best]

    def _calibrate(self, total: np.ndarray) -> None:
        if not self.truth:
            self.warnings.append(
                f"not calibrated: that takes two classes with {calibrate.FEWEST_TO_FIT} "
                "distinct documents each"
            )
            return
        self.calibration = calibrate.fit_platt(self.calibration, total, self.truth)
        if self.settings.calibrate == "isotonic":
            scores = self._scorer(replace(self.settings, prior="empirical")).finish(total)
            self.calibration = self.calibration._replace(
                isotonic=calibrate.fit_isotonic(scores, self.truth)
            )
