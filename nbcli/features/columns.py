"""Reads a table's columns as text, categories or numbers, and finds which kind each one is."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from nbcli.errors import InputError
from nbcli.features.normalise import TOKENIZERS, normalise
from nbcli.settings import Settings
from nbcli.sources.document import Document
from nbcli.sources.tables.column_detection import find_column, is_numeric
from nbcli.sources.tables.column_names import is_id_name
from nbcli.sources.tables.numbers import number_in

# Exporters write 3 as 3.0 once a column has a gap.
_WHOLE_NUMBER = re.compile(r"\A(-?[0-9]+)\.0+\Z")


def cells_of(documents: Sequence[Document], name: str) -> list[str]:
    return [document.row.cell(name) if document.row else "" for document in documents]


def category_names(
    documents: Sequence[Document], name: str, tokenizer: int = TOKENIZERS[-1]
) -> list[str]:
    """Returns each cell as "column=value", or "" where it is missing."""
    values = (" ".join(normalise(cell, tokenizer).split()) for cell in cells_of(documents, name))
    return [value and f"{name}=" + _WHOLE_NUMBER.sub(r"\1", value) for value in values]


def numbers_of(documents: Sequence[Document], name: str) -> np.ndarray:
    """Returns (documents,): the numbers in a column, with NaN where a cell is missing."""
    rows = (None if document.error else document.row for document in documents)
    return np.array([number_in(row.cell(name), row.decimal) if row else np.nan for row in rows])


_BINS_PER_SPREAD = 64


def column_kinds(
    sample: Sequence[Document], settings: Settings, kind_of: Callable[[str, list[str]], str]
) -> tuple[dict[str, str], list[str]]:
    """Returns each column's kind, with the user's choices on top, and notes on those left out.

    `kind_of` is given the name and the values of each column that is left to it.
    """
    rows = [document.row for document in sample if document.row]
    if not rows:
        raise InputError(f"--variant {settings.variant} classifies rows; give it a table")
    names = list({name.lower(): name for row in rows for name in row.columns}.values())
    reserved = {name.lower() for row in rows for name in (row.label_column, row.id_column) if name}
    chosen = _chosen_kinds(names, reserved, settings)
    kinds, notes = {}, []
    for name in names:
        if name.lower() in reserved:
            continue
        cells = [cell.strip() for cell in cells_of(sample, name.lower())]
        values = list(filter(None, cells))
        if name.lower() in chosen:
            kinds[name] = chosen[name.lower()]
        elif not values or _holds_row_ids(name, cells):
            kinds[name] = "ignore"
            why = "holds row ids" if values else "is empty"
            notes.append(f"left out the column {name}, which {why}; --column overrides that")
        else:
            kinds[name] = kind_of(name, values)
    if set(kinds.values()) <= {"ignore"}:
        raise InputError("the table has no column to learn from; name one with --column NAME=KIND")
    return kinds, notes


def _chosen_kinds(names: list[str], reserved: set[str], settings: Settings) -> dict[str, str]:
    def named(wanted: str, flag: str) -> str:
        if (index := find_column(names, wanted)) is None:
            raise InputError(f"{flag} {wanted}: no such column; there are: {', '.join(names)}")
        return names[index].lower()

    if settings.layout.id_column:
        named(settings.layout.id_column, "--id-column")
    chosen = {named(wanted, "--text-column"): "text" for wanted in settings.layout.text_columns}
    chosen |= {
        named(wanted, "--column"): kind for wanted, kind in settings.features.columns.items()
    }
    for name in sorted(reserved):
        if chosen.get(name, "ignore") != "ignore":
            raise InputError(
                f"the column {name} holds the labels or the ids, so it cannot be "
                f"{chosen[name]} too; leave it out of --column"
            )
    return chosen


def _holds_row_ids(name: str, cells: list[str]) -> bool:
    values = list(filter(None, cells))
    distinct = len(set(values))
    if is_id_name(name) and distinct > 0.9 * len(values):
        return True
    if distinct < len(values) or len(values) < 20:
        return False
    if all(value.isdecimal() and len(value) < 20 for value in values):
        return _counts_rows([(place, int(cell)) for place, cell in enumerate(cells) if cell])
    return not is_numeric(values) and all(value.isascii() and " " not in value for value in values)


def _counts_rows(numbers: list[tuple[int, int]]) -> bool:
    """Returns whether (place, number) pairs rise evenly from 0 or 1, as sampled row numbers do."""
    steps = {(after - before) / (j - i) for (i, before), (j, after) in pairwise(numbers)}
    place, first = numbers[0]
    return min(steps) > 0 and max(steps) - min(steps) <= 1 and first <= 1 + place * max(steps)


def bin_width(sample: Sequence[Document], name: str) -> float:
    """Returns a power of two, so that models trained on like data are likely to have the same."""
    numbers = numbers_of(sample, name.lower())
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return 1.0
    low, high = np.percentile(numbers, [25, 75])
    spread = max(high - low or numbers.std() or abs(high) or 1.0, 1e-100)
    return 2.0 ** round(math.log2(spread / _BINS_PER_SPREAD))
