"""Textbook multinomial naive Bayes."""

import numpy as np

from nbcli.bayes.multinomial import Multinomial
from nbcli.bayes.table import Table
from nbcli.model.channels import Channel
from nbcli.model.channels.pooled import Pooled
from nbcli.model.variants.variant import Variant
from nbcli.settings import Settings


class _Multinomial(Variant):
    def channels(self, settings: Settings) -> list[Channel]:
        return [Pooled(settings, _formula)]


def _formula(table: Table, sizes: np.ndarray, settings: Settings) -> Multinomial:
    idf = settings.features.weighting == "tfidf"
    return Multinomial(table, sizes, settings.scoring.smoothing, idf)


VARIANT = _Multinomial()
