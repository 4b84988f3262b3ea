"""Textbook Bernoulli naive Bayes."""

import numpy as np

from nbcli.bayes.bernoulli import Bernoulli
from nbcli.bayes.table import Table
from nbcli.errors import SettingsError
from nbcli.model.channels import Channel
from nbcli.model.channels.pooled import Pooled
from nbcli.model.variants.variant import Values, Variant
from nbcli.settings import Settings


class _Bernoulli(Variant):
    def defaults(self, asked: Values) -> Values:
        if asked.get("weighting", "binary") != "binary":
            raise SettingsError("--variant bernoulli counts presence only; leave out --weighting")
        return {"weighting": "binary"}

    def channels(self, settings: Settings) -> list[Channel]:
        return [Pooled(settings, _formula)]


def _formula(table: Table, sizes: np.ndarray, settings: Settings) -> Bernoulli:
    return Bernoulli(table, sizes, settings.scoring.smoothing)


VARIANT = _Bernoulli()
