"""Table cells as features: a category's key is its text's, and a number's key is its own bits."""

import re
from collections.abc import Sequence

import numpy as np

from nbcli.features.keys import keys_of
from nbcli.features.normalise import normalise
from nbcli.settings import Settings
from nbcli.sources.document import Document
from nbcli.sources.tables.numbers import number_in

# Exporters write 3 as 3.0 once a column has a gap.
_WHOLE_NUMBER = re.compile(r"\A(-?[0-9]+)\.0+\Z")


def cells_of(documents: Sequence[Document], name: str) -> list[str]:
    return [document.row.cell(name) if document.row else "" for document in documents]


def category_names(documents: Sequence[Document], name: str) -> list[str]:
    """Each cell as "column=value", or "" where it is missing."""
    values = (" ".join(normalise(cell).split()) for cell in cells_of(documents, name))
    return [value and f"{name}=" + _WHOLE_NUMBER.sub(r"\1", value) for value in values]


def numbers_of(documents: Sequence[Document], name: str) -> np.ndarray:
    """NaN where a cell is missing. The documents must have passed `checked`."""
    rows = (None if document.error else document.row for document in documents)
    return np.array([number_in(row.cell(name), row.decimal) if row else np.nan for row in rows])


def column_keys(
    documents: Sequence[Document], name: str, kind: str
) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the cells that are not missing, and their rows."""
    if kind == "numeric":
        numbers = numbers_of(documents, name)
        keys, present = numbers.view(np.uint64), ~np.isnan(numbers)
    else:
        names = category_names(documents, name)
        keys, present = keys_of(names), np.array(list(map(bool, names)), bool)
    return keys[present], np.flatnonzero(present).astype(np.int32)


def checked(document: Document, settings: Settings) -> Document:
    """The document, with an error if the model's columns cannot be read from it."""
    if document.error or not settings.tabular:
        return document
    if not (row := document.row):
        problem = f"is text, but a {settings.variant} model classifies rows; give it a table"
        return document._replace(error=f"{document.id}: {problem}")
    for name, kind in settings.columns.items():
        try:
            if kind == "numeric":
                number_in(row.cell(name.lower()), row.decimal)
        except ValueError as problem:
            place = f"{row.path}: line {row.line}" if row.path else f"row {document.id}"
            cell = row.cell(name.lower()).strip()[:40]
            return document._replace(error=f'{place}, column {name}: "{cell}" {problem}')
    return document
