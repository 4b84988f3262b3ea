"""The weights of all known features, worked out once for a model that has much to score."""

from typing import NamedTuple

import numpy as np

from nbcli.bayes.sums import Sums, each_feature
from nbcli.bayes.table import Table
from nbcli.bayes.weights import Likelihood, Weights
from nbcli.features.matrix import Matrix, changes

_AT_ONCE = 50_000


class Ready(NamedTuple):
    keys: np.ndarray  # (features,), ascending
    rows: Sums  # a row per feature, and a last one of zeros for those that are unknown
    shape: Weights  # of no feature: it only names the views, and has their baselines

    def sums(self, matrix: Matrix) -> Sums:
        """What `weight_sums` gives, to the bit."""
        places = self.keys.searchsorted(matrix.keys)
        places[self.keys.take(places, mode="clip") != matrix.keys] = -1
        return self.rows._replace(packed=self.rows.packed.take(places, axis=0)).over(matrix)


def ready_weights(likelihood: Likelihood, table: Table, class_count: int) -> Ready:
    keys = table.keys[changes(table.keys)]
    shape = likelihood.weigh(keys[:0])
    rows = np.zeros((len(keys) + 1, each_feature(shape, class_count).packed.shape[1]))
    for start in range(0, len(keys), _AT_ONCE):
        some = keys[start : start + _AT_ONCE]
        rows[start : start + len(some)] = each_feature(likelihood.weigh(some), class_count).packed
    return Ready(keys, Sums(rows, class_count), shape)
