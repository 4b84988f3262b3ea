"""The former names of `short_reasons`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.explaining import short_reasons
from nbcli.explaining.short_reasons import verdict_pairs
from nbcli.model.model import BayesModel
from nbcli.sources.document import Document

__all__ = ["strongest_words", "verdict_pairs"]


class Named(NamedTuple):
    field: str
    text: str
    value: float

    def name(self, is_row: bool) -> str:
        is_plain = not is_row and self.field in ("body", "format")
        return self.text if is_plain else f"{self.field}: {self.text}"


def strongest_words(
    model: BayesModel, documents: Sequence[Document], pairs: np.ndarray, most: int
) -> list[list[Named]]:
    found = short_reasons.strongest_words(model, documents, pairs, most)
    return [[Named(*each[:3]) for each in own] for own in found]
