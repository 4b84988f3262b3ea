"""Complement naive Bayes: a feature weighs −log P(feature | every other class)."""

import numpy as np

from nbcli.bayes.count_table import Table
from nbcli.bayes.likelihood import Weights, feature_scale, sparse_weights
from nbcli.model.channels import Channel
from nbcli.model.channels.text import Pooled
from nbcli.model.variants.base import Values, Variant
from nbcli.model.variants.multinomial import Multinomial
from nbcli.settings import Settings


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


class ComplementVariant(Variant):
    def defaults(self, asked: Values) -> Values:
        """Leaves out the prior, as scikit-learn does, unless calibration needs it."""
        is_raw = asked.get("calibrate", "none") == "none"
        return {"prior": asked.get("prior", "uniform" if is_raw else "empirical")}

    def channels(self, settings: Settings) -> list[Channel]:
        return [Pooled(settings, _formula)]


def _formula(table: Table, sizes: np.ndarray, settings: Settings) -> Complement:
    idf = settings.features.weighting == "tfidf"
    return Complement(table, sizes, settings.scoring.smoothing, idf)
