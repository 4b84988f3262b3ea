"""A column of a batch of rows, as text, categories or numbers."""

import re
from collections.abc import Sequence

import numpy as np

from nbcli.features.normalise import TOKENIZERS, normalise
from nbcli.sources.document import Document
from nbcli.sources.tables.numbers import number_in

# Exporters write 3 as 3.0 once a column has a gap.
_WHOLE_NUMBER = re.compile(r"\A(-?[0-9]+)\.0+\Z")


def cells_of(documents: Sequence[Document], name: str) -> list[str]:
    return [document.row.cell(name) if document.row else "" for document in documents]


def category_names(
    documents: Sequence[Document], name: str, tokenizer: int = TOKENIZERS[-1]
) -> list[str]:
    """Each cell as "column=value", or "" where it is missing."""
    values = (" ".join(normalise(cell, tokenizer).split()) for cell in cells_of(documents, name))
    return [value and f"{name}=" + _WHOLE_NUMBER.sub(r"\1", value) for value in values]


def numbers_of(documents: Sequence[Document], name: str) -> np.ndarray:
    """NaN where a cell is missing."""
    rows = (None if document.error else document.row for document in documents)
    return np.array([number_in(row.cell(name), row.decimal) if row else np.nan for row in rows])
