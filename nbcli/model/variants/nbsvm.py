"""The default's channels, each with one more view: a linear SVM."""

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.svm import SVM_VIEW, fit_svm
from nbcli.bayes.weighted import Weighted
from nbcli.model.variants.auto import Auto
from nbcli.model.variants.variant import Values
from nbcli.settings import Settings


class Nbsvm(Auto):
    counts_only = False

    def starting_weights(self, settings: Settings) -> dict[str, dict[str, float]]:
        return {
            channel: {view: weight / 2 for view, weight in views.items()} | {SVM_VIEW: 1.0}
            for channel, views in super().starting_weights(settings).items()
        }

    def solve(self, counts: Counts, features: Values, classes: np.ndarray) -> Values:
        channels = {
            name: (Weighted(counts, name, (), None, False), family.keys, family.flat())
            for name, family in features.items()
        }
        return fit_svm(channels, classes, len(counts.labels)) if channels else {}


VARIANT = Nbsvm()
