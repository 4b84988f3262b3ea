"""Complement naive Bayes: a feature weighs −log P(feature | every other class)."""

import numpy as np

from nbcli.bayes.multinomial import Multinomial
from nbcli.bayes.weights import Weights, feature_scale, sparse_weights


class Complement(Multinomial):
    def weigh(self, keys: np.ndarray) -> Weights:
        cells = self.table.lookup(keys)
        scale = feature_scale(cells, self.document_count, self.idf)
        counts = cells.amounts * scale[cells.features]
        everywhere = cells.sum(counts)[cells.features]
        # Leaves out −log(everywhere + α), which is the same for all classes.
        values = np.log((everywhere + self.alpha) / (everywhere - counts + self.alpha))
        other_totals = self.class_totals.sum() - self.class_totals
        return sparse_weights(cells, values, np.log(other_totals + self.pseudo_counts), scale)
