"""Lays out documents and their verdicts as JSON records or as the rows of one table.

`verdict_records` and `verdict_columns` say what a verdict holds. The rest only lays it out.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import compress, groupby
from typing import Any, NamedTuple

from nbcli.errors import InputError
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Verdicts
from nbcli.render.cell_values import json_value
from nbcli.render.plain_text import json_line
from nbcli.render.table_writers import Style, TableWriter, encoded
from nbcli.sheets.columns import (
    BEST_GUESS,
    MARK,
    PROBABILITY,
    REASONS,
    SOURCE,
    VERDICT,
    WROTE,
    unused_names,
)
from nbcli.sheets.origins import is_stored, mark_of, origin_of
from nbcli.sources.document import Document
from nbcli.sources.tables.column_names import written_names

Columns = Mapping[str, Sequence[Any]]  # by name: a text, a float or None for each document
_EXCERPT = 120
# Not 007, and not so long that Excel would round it.
_PLAIN_NUMBER = re.compile(r"(?=.{,15}$)-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


def verdict_records(
    model: BayesModel, documents: Sequence[Document], verdicts: Verdicts, reasons: int
) -> list[dict[str, Any]]:
    """Returns each document's verdict as JSON has it."""
    more: dict[str, Sequence[Any]] = {}
    if verdicts.familiarity is not None:
        more["familiarity"] = verdicts.familiarity.tolist()
    if reasons:
        from nbcli.explaining.short_reasons import reason_records, runners_up

        more["reasons"] = reason_records(model, documents, verdicts, reasons)
        more["runner_up"] = runners_up(verdicts)
    records = [prediction._asdict() for prediction in verdicts.predictions(documents)]
    for name, values in more.items():
        for record, value in zip(records, values, strict=True):
            record[name] = value
    return records


def verdict_columns(
    model: BayesModel, documents: Sequence[Document], verdicts: Verdicts, reasons: int, style: Style
) -> Columns:
    """Returns the columns that a table gives to the verdicts."""
    columns: dict[str, Sequence[Any]] = {
        VERDICT: verdicts.names(),
        PROBABILITY: verdicts.own_probabilities().tolist(),
    }
    if reasons:
        from nbcli.explaining.short_reasons import reason_cells, runners_up

        columns[REASONS] = reason_cells(model, documents, verdicts, reasons)
        columns["runner_up"] = runners_up(verdicts)
    policy = model.settings.policy
    if style.keep_columns and (policy.unsure_below or policy.cautious or policy.min_familiarity):
        columns[BEST_GUESS] = [model.labels[best] for best in verdicts.best.tolist()]
    if style.keep_columns:
        columns[WROTE] = columns[VERDICT]
    return columns


class Header(NamedTuple):
    kept: tuple[str, ...]
    added: tuple[str, ...]
    schema: bytes = b""  # Arrow's, of the kept columns, if they come from Parquet and go there


class Section(NamedTuple):
    """Some records that have one header, ready for `TableWriter.add`."""

    header: Header | None
    body: Any
    unread: bool = False  # the body lists unreadable inputs, which have no columns to keep


def json_section(
    documents: Sequence[Document],
    records: Sequence[dict[str, Any]],
    shown: Sequence[bool],
    keep_columns: bool,
) -> Section:
    lines = []
    for document, verdict in compress(zip(documents, records, strict=True), shown):
        record = error_record(document) if document.error else verdict
        if document.note:
            record["note"] = document.note
        if keep_columns:
            record["columns"] = columns_record(document)
        lines.append(json_line(record))
    return Section(None, "".join(lines))


def columns_record(document: Document) -> dict[str, Any]:
    """Returns a document's own cells by their columns' names."""
    columns, cells = kept_cells(document, Style("json", keep_columns=True))
    return dict(zip(columns, map(json_value, cells), strict=False))


def error_record(document: Document) -> dict[str, Any]:
    return {"id": document.id, "error": document.error}


def row_sections(
    documents: Sequence[Document], added: Columns, shown: Sequence[bool], style: Style
) -> list[Section]:
    """Returns a row for each shown document. A table with none of those still gets its header."""
    if style.format == "table":
        results = compress(zip(documents, _results(documents, added, style), strict=True), shown)
        drawn = [(d.id, *result, (d.subject or d.text)[:_EXCERPT]) for d, result in results]
        return [Section(None, drawn)]
    if not style.for_spreadsheet and (lines := _quick_tsv(documents, added, shown)):
        return [Section(None, lines)]
    sections = []
    kept = (_kept(document, style) for document in documents)
    records = zip(kept, _results(documents, added, style), shown, strict=True)
    for (columns, schema, has_origin), group in groupby(records, lambda each: each[0].frame):
        pairs = [(row, result) for row, result, is_shown in group if is_shown]
        if columns is None:
            sections.append(Section(None, [row.cells[0] for row, _ in pairs], unread=True))
            continue
        names = list(added)
        if has_origin and WROTE in added:
            names += SOURCE, MARK
            pairs = [(row, [*result, *row.origin]) for row, result in pairs]
        width = len(columns)  # a row's surplus cells must not push its verdict aside
        rows = [[*row.cells[:width], *result, *row.cells[width:]] for row, result in pairs]
        header = Header(columns, unused_names(names, columns), schema)
        sections.append(Section(header if style.for_spreadsheet else None, encoded(rows, style)))
    return sections


def _quick_tsv(documents: Sequence[Document], added: Columns, shown: Sequence[bool]) -> str:
    """Returns the commonest output, formatted in one step, or "" if any cell needs more care."""
    if len(added) != 2 or any([document.error for document in documents]):  # noqa: C419
        return ""
    ids, (names, probabilities) = [document.id for document in documents], added.values()
    if not "".join([*set(names), *ids]).isprintable():
        return ""
    rows = compress(zip(ids, names, probabilities, strict=True), shown)
    return "".join(map("%s\t%s\t%.6f\n".__mod__, rows))


def _error_cells(names: Sequence[str], style: Style) -> list[Any]:
    """Returns the added cells of a document that could not be read."""
    nothing = None if style.is_typed else ""
    return ["error" if name.endswith((VERDICT, WROTE)) else nothing for name in names]


def _results(documents: Sequence[Document], added: Columns, style: Style) -> list[Sequence[Any]]:
    """Returns the added cells of each document."""
    columns: list[Sequence[Any]] = list(added.values())
    if style.format != "parquet":
        columns = [[f"{v:.6f}" if type(v) is float else v or "" for v in each] for each in columns]
    if style.format == "xlsx":
        columns = [list(map(_number_or_text, each)) for each in columns]
    failed = _error_cells(list(added), style)
    return [failed if d.error else result for d, *result in zip(documents, *columns, strict=True)]


class _Kept(NamedTuple):
    columns: tuple[str, ...] | None  # None for an input that could not be read
    schema: bytes
    cells: Sequence[Any]
    origin: Sequence[str] = ()  # the source and mark of a document that is no row

    @property
    def frame(self) -> tuple[tuple[str, ...] | None, bytes, bool]:
        """What rows under one header have in common."""
        return self.columns, self.schema, bool(self.origin)


def kept_cells(document: Document, style: Style) -> tuple[tuple[str, ...], Sequence[Any]]:
    """Returns a document's columns and cells, with their types as far as the format has any."""
    kept = _kept(document, style)
    return kept.columns or (), kept.cells


def _kept(document: Document, style: Style) -> _Kept:
    row = document.row if style.keep_columns else None
    if row and row.typed and style.format not in ("csv", "tsv"):
        if row.typed.names and style.format != "xlsx":
            return _Kept(row.typed.names, row.typed.schema, row.typed.members)
        return _Kept(row.columns, b"", row.typed.values)
    cells: Sequence[Any]
    origin: Sequence[str] = ()
    if row:
        columns, cells = row.columns, [*row.cells, *[""] * (len(row.columns) - len(row.cells))]
    elif not style.keep_columns:
        columns, cells = ("id",), [document.id]
    elif document.error:
        return _Kept(None, b"", [document.id])
    else:
        columns, cells = ("id", "text"), [document.id, document.text]
        is_whole = document.is_mail or is_stored(document)
        origin = (origin_of(document), mark_of(document)) if is_whole else ("", "")
    if style.format == "xlsx":
        cells = list(map(_number_or_text, cells))
    return _Kept(columns, b"", cells, origin)


def _number_or_text(cell: str) -> float | str:
    return float(cell) if _PLAIN_NUMBER.fullmatch(cell) else cell


class SectionWriter:
    """Writes all sections under one header."""

    _PLAIN = Header(("id",), (VERDICT, PROBABILITY))

    def __init__(self, table: TableWriter, style: Style) -> None:
        self.table, self.style = table, style
        self.header: Header | None = None
        self.unread: list[str] = []  # they wait for a header to line up with

    def write(self, section: Section) -> None:
        header, body, unread = section
        if unread:
            self.unread += body
            return
        if header and not self.header:
            self.header = header
            kept = header.kept if self.style.format == "parquet" else written_names(header.kept)
            self.table.start((*kept, *header.added), header.schema)
        if header and header != self.header:
            raise InputError(
                "tables with different columns cannot go in one sheet; "
                "score them one at a time, or use --format json"
            )
        self._write_unread()
        self.table.add(body)

    def finish(self) -> None:
        if self.unread and not self.header and self.style.format == "parquet":
            self.write(Section(self._PLAIN, []))
        self._write_unread()

    def _write_unread(self) -> None:
        if not self.unread:
            return
        kept, added, _ = self.header or self._PLAIN
        gap = [None if self.style.format == "parquet" else ""] * (len(kept) - 1)
        rows = [[name, *gap, *_error_cells(added, self.style)] for name in self.unread]
        self.table.add(encoded(rows, self.style))
        self.unread = []
