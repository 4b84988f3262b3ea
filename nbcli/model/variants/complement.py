"""Textbook complement naive Bayes."""

import numpy as np

from nbcli.bayes.complement import Complement
from nbcli.bayes.table import Table
from nbcli.model.channels import Channel
from nbcli.model.channels.pooled import Pooled
from nbcli.model.variants.variant import Values, Variant
from nbcli.settings import Settings


class _Complement(Variant):
    def defaults(self, asked: Values) -> Values:
        """As in scikit-learn, it has no prior. Calibration needs one."""
        is_raw = asked.get("calibrate", "none") == "none"
        return {"prior": asked.get("prior", "uniform" if is_raw else "empirical")}

    def channels(self, settings: Settings) -> list[Channel]:
        return [Pooled(settings, _formula)]


def _formula(table: Table, sizes: np.ndarray, settings: Settings) -> Complement:
    idf = settings.features.weighting == "tfidf"
    return Complement(table, sizes, settings.scoring.smoothing, idf)


VARIANT = _Complement()
