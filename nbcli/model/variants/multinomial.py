"""Multinomial naive Bayes: P(feature | class) = (n + α) / (class total + α × features).

On one column's values, this is also categorical naive Bayes.
"""

import numpy as np

from nbcli.bayes.count_table import Table
from nbcli.bayes.likelihood import Likelihood, Weights, feature_scale, sparse_weights
from nbcli.model.channels import Channel
from nbcli.model.channels.text import Pooled
from nbcli.model.variants.base import Variant
from nbcli.settings import Settings


class Multinomial(Likelihood):
    def __init__(self, table: Table, documents: np.ndarray, alpha: float, idf: bool) -> None:
        self.table, self.alpha, self.idf = table, alpha, idf
        self.document_count = int(documents.sum())
        _, cells = table.everything()
        counts = cells.amounts * feature_scale(cells, self.document_count, idf)[cells.features]
        self.class_totals = np.bincount(cells.classes, counts, len(documents))
        self.pseudo_counts = alpha * max(cells.size, 1)

    def weigh(self, keys: np.ndarray) -> Weights:
        cells = self.table.lookup(keys)
        scale = feature_scale(cells, self.document_count, self.idf)
        counts = cells.amounts * scale[cells.features]
        log_unseen = np.log(self.alpha / (self.class_totals + self.pseudo_counts))
        return sparse_weights(cells, np.log1p(counts / self.alpha), log_unseen, scale)


class MultinomialVariant(Variant):
    def channels(self, settings: Settings) -> list[Channel]:
        return [Pooled(settings, _formula)]


def _formula(table: Table, sizes: np.ndarray, settings: Settings) -> Multinomial:
    idf = settings.features.weighting == "tfidf"
    return Multinomial(table, sizes, settings.scoring.smoothing, idf)
