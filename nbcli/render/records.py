"""Writes rows as TSV and CSV, and documents with their verdicts as rows or JSON lines."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import compress, groupby
from typing import Any, NamedTuple

from nbcli.model.verdicts import Verdicts
from nbcli.render.plain_text import defused, json_line, printable
from nbcli.sources.document import Document
from nbcli.sources.tables.grid import bytes_text, cell_text


def json_value(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {str(key): json_value(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(json_value, value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    return bytes_text(value) if isinstance(value, bytes) else str(value)


def text_value(value: Any) -> str:
    """It can be encoded, though a file's name may have held bytes that are not text."""
    if isinstance(value, dict | list | tuple):
        value = json.dumps(json_value(value), ensure_ascii=False)
    text = bytes_text(value) if isinstance(value, bytes) else cell_text(value)
    return text.encode(errors="backslashreplace").decode()


_EXCERPT = 120
_TYPED_FORMATS = ("xlsx", "parquet")
# Not 007, and not so long that Excel would round it.
_PLAIN_NUMBER = re.compile(r"(?=.{,15}$)-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
Added = Mapping[str, Sequence[Any]]  # by column name: a text, a float or None for each document


class Style(NamedTuple):
    format: str  # table, tsv, csv, json, xlsx or parquet
    keep_columns: bool = False
    for_spreadsheet: bool = False


class Header(NamedTuple):
    kept: tuple[str, ...]
    added: tuple[str, ...]
    schema: bytes = b""  # Arrow's, of the kept columns, if they come from Parquet and go there


class Section(NamedTuple):
    """Records with one header: as text, or as rows where the writer draws them itself."""

    header: Header | None
    body: Any
    unread: bool = False  # the body lists unreadable inputs, which have no columns to keep


def delimited(rows: Iterable[Sequence[str]], style: Style) -> str:
    if style.format == "csv" or style.for_spreadsheet:
        rows = ([defused(cell) for cell in row] for row in rows)
    if style.format == "tsv":
        return "".join(["\t".join(map(printable, row)) + "\n" for row in rows])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(
        [printable(cell.replace("\r\n", "\n"), keep="\n\t") for cell in row] for row in rows
    )
    return text.getvalue()


def verdict_sections(
    documents: Sequence[Document],
    verdicts: Verdicts,
    style: Style,
    shown: Sequence[bool] | None = None,
    more: Added | None = None,
) -> list[Section]:
    """`more` has columns to follow the verdict and its probability, in every format."""
    shown, more = shown or [True] * len(documents), more or {}
    if style.format == "json":
        if verdicts.familiarity is not None:
            more = {"familiarity": verdicts.familiarity.tolist(), **more}
        return [Section(None, _json(documents, verdicts, style, shown, more))]
    names, shares = verdicts.names(), verdicts.own_probabilities().tolist()
    is_plain = style == Style("tsv") and not more
    if is_plain and not any([document.error for document in documents]):  # noqa: C419
        ids = [document.id for document in documents]
        if "".join([*verdicts.labels, *ids]).isprintable():
            records = compress(zip(ids, names, shares, strict=True), shown)
            return [Section(None, "".join(map("%s\t%s\t%.6f\n".__mod__, records)))]
    added = {"verdict": names, "probability": shares, **more}
    if style.format == "table":
        pairs = compress(zip(documents, _results(documents, added, style), strict=True), shown)
        rows = [(d.id, *result, (d.subject or d.text)[:_EXCERPT]) for d, result in pairs]
        return [Section(None, rows)]
    return row_sections(documents, style, shown, added)


def row_sections(
    documents: Sequence[Document], style: Style, shown: Sequence[bool], added: Added
) -> list[Section]:
    """A table has its section even if none of its rows is shown, so that its header is."""
    sections = []
    kept = (_kept(document, style) for document in documents)
    records = zip(kept, _results(documents, added, style), shown, strict=True)
    for (columns, schema), group in groupby(records, lambda record: record[0][:2]):
        pairs = [(row.cells, result) for row, result, is_shown in group if is_shown]
        if columns is None:
            sections.append(Section(None, [name for (name,), _ in pairs], unread=True))
            continue
        width = len(columns)  # a row's surplus cells must not push its verdict aside
        rows = [[*cells[:width], *result, *cells[width:]] for cells, result in pairs]
        header = Header(columns, _unused_names(added, columns), schema)
        sections.append(Section(None if style == Style("tsv") else header, body_of(rows, style)))
    return sections


def body_of(rows: Sequence[Sequence[Any]], style: Style) -> Any:
    return rows if style.format in _TYPED_FORMATS else delimited(rows, style)


def error_result(width: int, style: Style) -> list[Any]:
    return ["error", *[None if style.format in _TYPED_FORMATS else ""] * (width - 1)][:width]


def _results(documents: Sequence[Document], added: Added, style: Style) -> list[Sequence[Any]]:
    """The added cells of each document."""
    columns: list[Sequence[Any]] = list(added.values())
    if style.format != "parquet":
        columns = [[f"{v:.6f}" if type(v) is float else v or "" for v in each] for each in columns]
    if style.format == "xlsx":
        columns = [list(map(_number_or_text, each)) for each in columns]
    failed = error_result(len(added), style)
    return [failed if d.error else result for d, *result in zip(documents, *columns, strict=True)]


class _Kept(NamedTuple):
    columns: tuple[str, ...] | None  # None for an input that could not be read
    schema: bytes
    cells: Sequence[Any]


def _kept(document: Document, style: Style) -> _Kept:
    """A document's own cells. They keep their types as far as the format has any."""
    row = document.row if style.keep_columns else None
    if row and row.typed and style.format not in ("csv", "tsv"):
        if row.typed.names and style.format != "xlsx":
            return _Kept(row.typed.names, row.typed.schema, row.typed.members)
        return _Kept(row.columns, b"", row.typed.values)
    cells: Sequence[Any]
    if row:
        columns, cells = row.columns, [*row.cells, *[""] * (len(row.columns) - len(row.cells))]
    elif not style.keep_columns:
        columns, cells = ("id",), [document.id]
    elif document.error:
        return _Kept(None, b"", [document.id])
    else:
        columns, cells = ("id", "text"), [document.id, document.text]
    return _Kept(
        columns, b"", list(map(_number_or_text, cells)) if style.format == "xlsx" else cells
    )


def _number_or_text(cell: str) -> float | str:
    return float(cell) if _PLAIN_NUMBER.fullmatch(cell) else cell


def _unused_names(added: Iterable[str], columns: Sequence[str]) -> tuple[str, ...]:
    names = tuple(added)
    while not set(map(str.lower, columns)).isdisjoint(names):
        names = tuple("nbcli_" + name for name in names)
    return names


def _json(
    documents: Sequence[Document],
    verdicts: Verdicts,
    style: Style,
    shown: Sequence[bool],
    more: Added,
) -> str:
    lines = []
    records = zip(documents, verdicts.predictions(documents), *more.values(), strict=True)
    for document, prediction, *values in compress(records, shown):
        record = error_record(document) if document.error else prediction._asdict()
        if values and not document.error:
            record.update(zip(more, values, strict=True))
        if document.note:
            record["note"] = document.note
        if style.keep_columns:
            record["columns"] = columns_record(document)
        lines.append(json_line(record))
    return "".join(lines)


def columns_record(document: Document) -> dict[str, Any]:
    columns, _, cells = _kept(document, Style("json", keep_columns=True))
    return dict(zip(columns or (), map(json_value, cells), strict=False))


def error_record(document: Document) -> dict[str, Any]:
    return {"id": document.id, "error": document.error}
