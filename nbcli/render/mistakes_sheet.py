"""Lays out likely wrong labels as a sheet, whose rows `learn` reads as the same documents."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from nbcli.settings import Settings
from nbcli.sheets import columns
from nbcli.sheets.cells import harmless
from nbcli.sheets.origins import mark_of, origin_of, sheet_text
from nbcli.sources import versions
from nbcli.sources.document import Document
from nbcli.sources.read_options import joined_names
from nbcli.sources.tables.numbers import number_in

_ADDED = (columns.LABEL, columns.VERDICT, columns.PROBABILITY, columns.REASONS)
_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")


def mistake_rows(
    mistakes: Sequence[Mapping[str, Any]], settings: Settings, is_workbook: bool
) -> tuple[list[str], list[list[Any]]]:
    """Returns a header, and a row for each of the `mistakes`, which have their `document`."""
    documents = [mistake["document"] for mistake in mistakes]
    kinds = settings.features.used_columns()
    id_columns = dict.fromkeys(d.row.id_column for d in documents if d.row and d.row.id_column)
    own = [*id_columns, *kinds] if kinds else [columns.TEXT]
    header = [*columns.unused_names(_ADDED, own), *own, columns.SOURCE]
    if not kinds:
        header += columns.MARK, columns.TEXT_COLUMNS
    rows = []
    for mistake, document in zip(mistakes, documents, strict=True):
        truth, verdict = (mistake[side] or columns.NO_TAG for side in ("truth", "label"))
        row = [truth, verdict, round(mistake["probability"], 6), ", ".join(mistake["reasons"])]
        if kinds:
            row += [*(_cell(document, name, kinds.get(name)) for name in own), origin_of(document)]
        else:
            row += _text(document, settings, is_workbook), origin_of(document), mark_of(document)
            row.append(joined_names(settings.layout.text_columns))
        rows.append(row)
    return header, rows


def _text(document: Document, settings: Settings, is_workbook: bool) -> str:
    if settings.features.tokenizer < versions.UNICODE_DISGUISES:  # which reads the stored order
        document = document._replace(text=_OVERRIDES.sub("", document.text))
    return sheet_text(document, whole=not is_workbook)


def _cell(document: Document, name: str, kind: str | None) -> str | float:
    assert document.row
    cell = document.row.cell(name.lower())
    if kind != "numeric":
        return harmless(cell) if kind == "text" else cell
    number = number_in(cell, document.row.decimal)
    return "" if math.isnan(number) else number
