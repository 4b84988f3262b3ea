"""The textbook variants for text: multinomial, complement and Bernoulli naive Bayes."""

import numpy as np

from nbcli.bayes.count_table import Cells, Table
from nbcli.bayes.likelihood import Likelihood, Weights, feature_scale, sparse_weights
from nbcli.errors import SettingsError
from nbcli.model.channels import Channel
from nbcli.model.channels.text import Pooled
from nbcli.model.variants.base import Values, Variant
from nbcli.settings import Settings


class Multinomial(Likelihood):
    """P(feature | class) = (n + α) / (class total + α × features).

    On one column's values, this is also categorical naive Bayes.
    """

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


class Complement(Multinomial):
    """A feature weighs −log P(feature | every other class)."""

    def weigh(self, keys: np.ndarray) -> Weights:
        cells = self.table.lookup(keys)
        scale = feature_scale(cells, self.document_count, self.idf)
        counts = cells.amounts * scale[cells.features]
        everywhere = cells.sum(counts)[cells.features]
        # Leaves out −log(everywhere + α), which is the same for all classes.
        values = np.log((everywhere + self.alpha) / (everywhere - counts + self.alpha))
        other_totals = self.class_totals.sum() - self.class_totals
        return sparse_weights(cells, values, np.log(other_totals + self.pseudo_counts), scale)


class Bernoulli(Likelihood):
    """P(present | class) = (n + α) / (documents + 2α). Absence counts too.

    A document starts as if every feature were absent. One that is present swaps its log(1 − p) for
    log p.
    """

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


class MultinomialVariant(Variant):
    def channels(self, settings: Settings) -> list[Channel]:
        return [Pooled(settings, self.likelihood)]

    def likelihood(self, table: Table, sizes: np.ndarray, settings: Settings) -> Likelihood:
        idf = settings.features.weighting == "tfidf"
        return Multinomial(table, sizes, settings.scoring.smoothing, idf)


class ComplementVariant(MultinomialVariant):
    def defaults(self, asked: Values) -> Values:
        """Leaves out the prior, as scikit-learn does, unless calibration needs it."""
        is_raw = asked.get("calibrate", "none") == "none"
        return {"prior": asked.get("prior", "uniform" if is_raw else "empirical")}

    def likelihood(self, table: Table, sizes: np.ndarray, settings: Settings) -> Likelihood:
        idf = settings.features.weighting == "tfidf"
        return Complement(table, sizes, settings.scoring.smoothing, idf)


class BernoulliVariant(Variant):
    def defaults(self, asked: Values) -> Values:
        if asked.get("weighting", "binary") != "binary":
            raise SettingsError("--variant bernoulli counts presence only; leave out --weighting")
        return {"weighting": "binary"}

    def channels(self, settings: Settings) -> list[Channel]:
        return [Pooled(settings, self.likelihood)]

    def likelihood(self, table: Table, sizes: np.ndarray, settings: Settings) -> Likelihood:
        return Bernoulli(table, sizes, settings.scoring.smoothing)
