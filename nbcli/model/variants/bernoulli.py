"""Bernoulli naive Bayes: P(present | class) = (n + α) / (documents + 2α). Absence counts too.

A document starts as if every feature were absent. One that is present swaps its log(1 − p) for
log p.
"""

import numpy as np

from nbcli.bayes.count_table import Cells, Table
from nbcli.bayes.likelihood import Likelihood, Weights, sparse_weights
from nbcli.errors import SettingsError
from nbcli.model.channels import Channel
from nbcli.model.channels.text import Pooled
from nbcli.model.variants.base import Values, Variant
from nbcli.settings import Settings


class Bernoulli(Likelihood):
    def __init__(self, table: Table, documents: np.ndarray, alpha: float) -> None:
        self.table, self.documents, self.alpha = table, documents, alpha
        self.log_absent_unseen = np.log((documents + alpha) / (documents + 2 * alpha))
        _, cells = table.everything()
        seen = np.bincount(cells.classes, self._absence_over_unseen(cells), len(documents))
        self.all_absent: np.ndarray = cells.size * self.log_absent_unseen + seen

    def weigh(self, keys: np.ndarray) -> Weights:
        cells = self.table.lookup(keys)
        log_odds_unseen = np.log(self.alpha / (self.documents + self.alpha))
        values = np.log1p(cells.documents / self.alpha) - self._absence_over_unseen(cells)
        return sparse_weights(cells, values, log_odds_unseen, cells.known())

    def absence(self, keys: np.ndarray) -> Weights:
        cells = self.table.lookup(keys)
        values = self._absence_over_unseen(cells)
        return sparse_weights(cells, values, self.log_absent_unseen, cells.known())

    def _absence_over_unseen(self, cells: Cells) -> np.ndarray:
        documents = self.documents[cells.classes]
        return np.log((documents - cells.documents + self.alpha) / (documents + self.alpha))


class BernoulliVariant(Variant):
    def defaults(self, asked: Values) -> Values:
        if asked.get("weighting", "binary") != "binary":
            raise SettingsError("--variant bernoulli counts presence only; leave out --weighting")
        return {"weighting": "binary"}

    def channels(self, settings: Settings) -> list[Channel]:
        return [Pooled(settings, _formula)]


def _formula(table: Table, sizes: np.ndarray, settings: Settings) -> Bernoulli:
    return Bernoulli(table, sizes, settings.scoring.smoothing)
