"""Writes likely wrong labels as a sheet, whose rows `learn` reads as the same documents."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

from nbcli.errors import InputError
from nbcli.features.disguises import in_shown_order
from nbcli.render.plain_text import defused
from nbcli.render.table_writers import Style, write_table
from nbcli.render.verdict_records import in_one_cell
from nbcli.settings import Features
from nbcli.sources import versions
from nbcli.sources.document import Document
from nbcli.sources.file_walk import file_of
from nbcli.sources.mistakes_sheet import MARK, SOURCE, mark_of
from nbcli.sources.tables.numbers import number_in

_MAIL_EXCERPT = 1_000
# The tokenizer takes the first kind for spaces, and drops the second. U+0080 to U+009F stay: they
# are misread quotation marks and dashes, and a cell without them would not match its source.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")
_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")
_NO_FORMULA = "\u2060"  # unlike an apostrophe, it is no token


class Exact(str):
    """A cell that must come back to the letter: a label, an id or a column's name."""


def review_rows(mistakes: Sequence[Mapping[str, Any]], features: Features) -> list[list[Any]]:
    """Returns a header, and a row for each of the `mistakes`, which have their `document`."""
    documents = [mistake["document"] for mistake in mistakes]
    id_columns = dict.fromkeys(d.row.id_column for d in documents if d.row and d.row.id_column)
    kinds = features.used_columns()
    own = [*id_columns, *kinds] if kinds else ["text"]
    added = ["label", "verdict", "probability", "reasons"]
    if not set(map(str.lower, own)).isdisjoint(added):
        added = ["nbcli_" + name for name in added]
    has_mail = any(document.is_mail for document in documents)
    origin = [SOURCE, MARK] if has_mail else [SOURCE]
    rows: list[list[Any]] = [list(map(Exact, [*added, *own, *origin]))]
    for mistake, document in zip(mistakes, documents, strict=True):
        reasons = in_one_cell(mistake["reasons"])
        row = [
            Exact(mistake["truth"]),
            mistake["label"],
            round(mistake["probability"], 6),
            reasons,
        ]
        row += (
            [_cell(document, name, kinds.get(name)) for name in own]
            if kinds
            else [sheet_text(document)]
        )
        if features.tokenizer < versions.UNICODE_DISGUISES:  # which reads text in its stored order
            row = [_OVERRIDES.sub("", cell) if type(cell) is str else cell for cell in row]
        row.append(origin_of(document))
        rows.append([*row, mark_of(document)] if document.is_mail else row)
    return rows


def origin_of(document: Document) -> str:
    """Returns the document's id, as a whole path if it is a mail in a file."""
    is_file = document.is_mail and os.path.isfile(file_of(document.id))
    return os.path.abspath(document.id) if is_file else document.id


def sheet_text(document: Document) -> str:
    """Returns the whole text, or a mail's sender, subject and first words."""
    if not document.is_mail:
        return document.text
    sender, body = dict(document.headers).get("from", ""), " ".join(document.text.split())
    return f"From: {sender}\nSubject: {document.subject}\n{body[:_MAIL_EXCERPT]}"


def _cell(document: Document, name: str, kind: str | None) -> str | float:
    assert document.row
    cell = document.row.cell(name.lower())
    if kind != "numeric":
        return cell if kind else Exact(cell)
    number = number_in(cell, document.row.decimal)
    return "" if math.isnan(number) else number


def write_review(rows: list[list[Any]], file: BinaryIO, is_workbook: bool) -> None:
    """Writes a header and rows as xlsx or CSV, so that each text reads back as the same words."""
    safe = _harmless if is_workbook else inert
    header, *body = ([safe(cell) for cell in row] for row in rows)
    write_table(file, Style("xlsx" if is_workbook else "csv", is_file=True), header, body)


def _harmless(cell: Any) -> Any:
    """Returns the cell with the same words, and no controls or overrides of direction."""
    if not isinstance(cell, str):
        return cell
    return _OVERRIDES.sub("", _CONTROLS.sub(" ", in_shown_order(cell).replace("\r\n", "\n")))


def inert(cell: Any) -> Any:
    """Returns the cell in a form that no spreadsheet runs as a formula."""
    text = _harmless(cell)
    if not isinstance(text, str) or defused(text) == text:
        return text
    if isinstance(cell, Exact):
        raise InputError(
            f"a spreadsheet would run {cell} as a formula; give --output an .xlsx file"
        )
    return _NO_FORMULA + text
