"""The nbsvm variant: the default's channels, each with a linear SVM as one more view."""

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.log_ratios import Weighted
from nbcli.bayes.svm import SVM_VIEW, fit_svm
from nbcli.features.feature_matrix import FeatureMatrix
from nbcli.model.variants.base import Values
from nbcli.model.variants.default import Auto
from nbcli.settings import Settings


class Nbsvm(Auto):
    counts_only = False

    def starting_weights(self, settings: Settings) -> dict[str, dict[str, float]]:
        start = super().starting_weights(settings)
        return start | {
            channel.name: {view: w / 2 for view, w in start[channel.name].items()} | {SVM_VIEW: 1.0}
            for channel in self.channels(settings)
            if SVM_VIEW in channel.views
        }

    def svm_weights(self, counts: Counts, features: Values, classes: np.ndarray) -> Values:
        channels = {
            name: (Weighted(counts, name, (), None, False), own.keys, own.flat())
            for name, own in features.items()
            if isinstance(own, FeatureMatrix)
        }
        return fit_svm(channels, classes, len(counts.labels)) if channels else {}
