"""Writes rows as TSV, CSV, xlsx or Parquet. Every table that nbcli writes goes through here."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, BinaryIO, NamedTuple, Protocol

from nbcli.render.cell_values import text_value
from nbcli.render.plain_text import printable
from nbcli.sheets.cells import escaped


class Style(NamedTuple):
    """How rows are to be written."""

    format: str  # table, tsv, csv, json, xlsx or parquet
    keep_columns: bool = False
    is_file: bool = False  # it goes to a named file, and not to standard output

    @property
    def is_typed(self) -> bool:
        """Whether cells keep their types, where the other formats have only text."""
        return self.format in ("xlsx", "parquet")

    @property
    def for_spreadsheet(self) -> bool:
        """Whether a spreadsheet may open it, so that it needs a header and no formulas."""
        return self.format != "tsv" or self.keep_columns or self.is_file


class TableWriter(Protocol):
    def start(self, names: Sequence[str], schema: bytes = b"") -> None:
        """Writes the header. `schema` is Arrow's, for the first columns, if they have one."""

    def add(self, rows: Any) -> None:
        """Writes rows, as `encoded` gave them."""


def table_writer(file: BinaryIO, style: Style) -> AbstractContextManager[TableWriter]:
    """Returns the writer of a format. xlsx and Parquet reach the file when the block ends well."""
    if style.format == "xlsx":
        from nbcli.render.xlsx import xlsx_writer

        return xlsx_writer(file)
    if style.format == "parquet":
        from nbcli.render.parquet import parquet_writer

        return parquet_writer(file)
    return nullcontext(_TextWriter(file, style))


def write_table(
    file: BinaryIO, style: Style, header: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Writes a whole table, whose cells may be of any type."""
    with table_writer(file, style) as writer:
        if style.for_spreadsheet:
            writer.start(header)
        writer.add(rows if style.is_typed else delimited([map(text_value, r) for r in rows], style))


def write_sheet(
    file: BinaryIO,
    is_workbook: bool,
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    choices: Sequence[str] = (),
    more: Callable[[Any], None] | None = None,
) -> None:
    """Writes a sheet for a person to fill in. A workbook offers the `choices` for its labels, and
    `more` may add to xlsxwriter's Workbook."""
    if not is_workbook:
        write_table(file, Style("csv", is_file=True), header, rows)
        return
    from nbcli.render.xlsx import xlsx_writer

    with xlsx_writer(file) as writer:
        writer.start(header)
        writer.add(rows)
        if more:
            more(writer.book)
        writer.offer(choices)


def encoded(rows: Sequence[Sequence[Any]], style: Style) -> Any:
    """Returns rows ready for `TableWriter.add`, so that a worker can do the formatting."""
    return rows if style.is_typed else delimited(rows, style)


def delimited(rows: Iterable[Iterable[str]], style: Style) -> str:
    """Returns rows as the lines of a TSV or CSV file."""
    if style.for_spreadsheet:
        rows = ([escaped(cell) for cell in row] for row in rows)
    if style.format == "tsv":
        return "".join(["\t".join(map(printable, row)) + "\n" for row in rows])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(cell: str) -> str:
    return printable(cell.replace("\r\n", "\n").replace("\r", "\n"), keep="\n\t")


class _TextWriter:
    """Writes TSV, CSV or JSON lines, and flushes them for a reader that waits on a pipe."""

    def __init__(self, file: BinaryIO, style: Style) -> None:
        self.file, self.style = file, style
        # Excel reads a CSV as UTF-8 only if it starts with the mark.
        self.mark = codecs.BOM_UTF8 if style.is_file and style.format == "csv" else b""

    def start(self, names: Sequence[str], schema: bytes = b"") -> None:
        self.add(delimited([names], self.style))

    def add(self, rows: str) -> None:
        self.file.write(self.mark + rows.encode())
        self.file.flush()
        self.mark = b""
