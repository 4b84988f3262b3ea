"""The default model: multinomial log-likelihood ratios, weighted by each feature's strength.

Saved models name the views and hold a weight for each, so a view's arithmetic never changes.
"""

from collections.abc import Collection

import numpy as np

from nbcli.bayes.count_table import Cells
from nbcli.bayes.counts import Counts
from nbcli.bayes.likelihood import Likelihood, View, Weights, feature_scale

ONE = 1 << 20  # length-normalised amounts are held in fixed point
# name: (α, the power of the strength, whether it is the complement's log ratio)
VIEWS = {
    "common": (0.5, 0, False),
    "common, strong": (0.5, 2, False),
    "rare": (0.03, 0, False),
    "rare, strong": (0.03, 2, False),
    "exclusive": (0.3, 1, True),
}


def unit_amounts(sizes: np.ndarray) -> np.ndarray:
    """Returns 1/√size in fixed point: what a document with `sizes` features adds to each."""
    return np.maximum(np.rint(ONE / np.sqrt(np.maximum(sizes, 1))), 1).astype(np.int64) * (
        sizes > 0
    )


class Weighted(Likelihood):
    """The default model's likelihood, which gives each of the named `VIEWS`."""

    def __init__(
        self, counts: Counts, channel: str, views: Collection[str], alpha: float | None, idf: bool
    ) -> None:
        self.table, self.views, self.alpha, self.idf = counts.table(channel), views, alpha, idf
        self.document_count, self.class_count = int(counts.documents.sum()), len(counts.labels)
        documents, amounts = map(sum, zip(*counts.class_totals(channel, 2), strict=True))
        # Turns amounts into documents, as if the classes were equally large.
        mean_size = counts.documents.mean()
        balance = 1.1 * mean_size / (counts.documents + 0.1 * mean_size)
        self.documents_per_amount = balance * documents / max(amounts, 1)

    def weigh(self, keys: np.ndarray) -> Weights:
        cells = self.table.lookup(keys)
        ratios: dict[tuple[float, bool], tuple[np.ndarray, np.ndarray]] = {}
        views = {}
        for name in self.views:
            alpha, power, complement = VIEWS[name]
            if (alpha, complement) not in ratios:
                ratios[alpha, complement] = self.log_ratios(cells, self.alpha or alpha, complement)
            log_ratios, strengths = ratios[alpha, complement]
            emphasis = strengths**power
            values = log_ratios * emphasis.take(cells.features)
            views[name] = View(cells.features, cells.classes, values, squares=emphasis**2)
        return Weights(feature_scale(cells, self.document_count, self.idf), views)

    def log_ratios(
        self, cells: Cells, alpha: float, complement: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns each cell's log ratio to a class that lacks the feature, and each feature's
        strength, which is how far its largest log ratio lies above their mean."""
        counts = cells.amounts * self.documents_per_amount.take(cells.classes)
        elsewhere = cells.sum(counts).take(cells.features) - counts if complement else 0
        log_ratios = np.log1p(counts / (elsewhere + alpha))
        strengths = cells.max(log_ratios) - cells.sum(log_ratios) / self.class_count
        return log_ratios, np.where(strengths > 1e-9, strengths, 0)
