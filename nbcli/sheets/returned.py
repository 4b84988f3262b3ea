"""Looks at a sheet that has come back, before nbcli writes over it."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbcli.errors import NbcliError
from nbcli.sheets.cells import unescaped
from nbcli.sheets.columns import (
    ASK,
    LABEL,
    MARK,
    PICKED,
    SOURCE,
    TURN,
    Kind,
    SheetColumns,
    sheet_columns,
)
from nbcli.sheets.editing import certain_text, csv_rows
from nbcli.sheets.saving import SheetFile
from nbcli.sheets.waiting import WaitingAnswers
from nbcli.sources.document import Piece
from nbcli.sources.open_file import OpenFile
from nbcli.sources.read import batches
from nbcli.sources.read_options import ReadOptions
from nbcli.sources.tables.grid import PREFACE_ROWS, Grid, Line, filled_width
from nbcli.sources.tables.table import Table
from nbcli.sources.tables.xlsx import Workbook


class SheetRow(NamedTuple):
    """A row of a sheet, with what nbcli's columns say of it."""

    line: int
    cells: Sequence[str]  # one for each column
    values: Sequence[object]  # the same, with the types that a workbook gives them
    answer: str  # what the person said, if anything
    picked: str
    turn: int  # 0 if it was never asked
    ask: str
    source: str
    mark: str


class ReturnedSheet(NamedTuple):
    """A whole sheet, as it is to be written again."""

    data: bytes
    kind: Kind | None = None  # None for a table that nbcli did not write, which is not read
    columns: Sequence[str] = ()
    added: frozenset[int] = frozenset()  # the columns that are nbcli's, the labels among them
    rows: Sequence[SheetRow] = ()


def read_sheet(path: str) -> ReturnedSheet | None:
    """Returns the sheet, or None if it is new. Nothing about it is guessed."""
    file = SheetFile(path)
    data = file.read()
    if not data:
        return None
    with file.naming_errors():
        for lines in _worksheets(data) if file.is_workbook else [_csv_lines(data)]:
            for number, line in enumerate(lines[:PREFACE_ROWS]):
                if sheet := sheet_columns(line.cells):
                    return _returned(data, sheet, line.cells, lines[number + 1 :])
    return ReturnedSheet(data)


def _worksheets(data: bytes) -> Iterator[list[Line]]:
    book = Workbook(data)
    return (list(book.lines(name, keep_types=True)) for name in book.names)


def _csv_lines(data: bytes) -> list[Line]:
    rows, _ = csv_rows(certain_text(data), sheet_columns)
    return [Line(number, list(map(unescaped, cells))) for number, cells in enumerate(rows, 1)]


def _returned(
    data: bytes, sheet: SheetColumns, header: list[str], lines: list[Line]
) -> ReturnedSheet:
    lines = [line for line in lines if filled_width(line.cells)]
    width = max([filled_width(header), *(filled_width(line.cells) for line in lines)])
    columns = [name.strip() for name in (header + [""] * width)[:width]]
    rows = []
    for line in lines:
        cells = (line.cells + [""] * (width - len(line.cells)))[:width]
        turn = sheet.cell(cells, TURN)
        row = SheetRow(
            line.number,
            cells,
            values=line.typed.values[:width] if line.typed else cells,
            answer=sheet.answer(cells),
            picked=sheet.cell(cells, PICKED).lower(),
            turn=int(turn) if turn.isdecimal() else 0,
            ask=sheet.cell(cells, ASK),
            source=sheet.cell(cells, SOURCE),
            mark=sheet.cell(cells, MARK),
        )
        rows.append(row)
    return ReturnedSheet(data, sheet.kind, columns, frozenset(sheet.places.values()), rows)


def check_replaceable(file: SheetFile) -> bool:
    """Refuses an output that is open in a spreadsheet, or holds a person's answers or corrections.

    Returns whether it is a sheet that nbcli wrote.
    """
    found: list[bool] = []

    def look(grid: Grid, opened: OpenFile) -> Iterator[Piece]:
        table = Table(grid, opened, is_header=sheet_columns)
        if sheet := sheet_columns(table.columns):
            found.append(_holds_work(table, sheet, file))
        return iter(())

    file.check_closed()
    if os.path.exists(file.real_path):
        next(batches([file.real_path], ReadOptions(), rows=look), None)
    if any(found) or WaitingAnswers(file.path):
        raise NbcliError(
            f"{file.path}: holds answers or corrections; choose another name, "
            "or delete it if they are no longer needed"
        )
    return bool(found)


def _holds_work(table: Table, sheet: SheetColumns, file: SheetFile) -> bool:
    rows = (line.cells for line in table.lines())
    if sheet.kind in ("labels", "sorted"):
        return any(map(sheet.answer, rows))
    if file.is_untouched():
        return False
    if sheet.kind == "mistakes":  # it was written with its labels, so any save may have changed one
        return file.is_known and any(sheet.cell(cells, LABEL) for cells in rows)
    return any(map(sheet.is_corrected, rows))
