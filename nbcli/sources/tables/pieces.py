"""The readers of tables: each makes a grid, whose rows become documents."""

from collections.abc import Iterator
from itertools import islice

from nbcli.sources import limits
from nbcli.sources.decoding import TextStream
from nbcli.sources.document import Piece
from nbcli.sources.opened import Opened, ready
from nbcli.sources.streams import take
from nbcli.sources.tables.delimited import delimited_grid
from nbcli.sources.tables.grid import Grid
from nbcli.sources.tables.records import fasttext_grid, json_grid
from nbcli.sources.tables.table import Table
from nbcli.sources.tables.xlsx import sheet_grid

_ROWS_PER_PIECE = 100


def csv_pieces(opened: Opened, tabs: bool = False) -> Iterator[Piece]:
    text = opened.text()
    return row_pieces(delimited_grid(text, tabs=tabs), opened, text)


def tsv_pieces(opened: Opened) -> Iterator[Piece]:
    return csv_pieces(opened, tabs=True)


def json_pieces(opened: Opened) -> Iterator[Piece]:
    text = opened.text()
    return row_pieces(json_grid(text, opened.warn), opened, text)


def fasttext_pieces(opened: Opened) -> Iterator[Piece]:
    text = opened.text()
    return row_pieces(fasttext_grid(text), opened, text)


def xlsx_pieces(opened: Opened) -> Iterator[Piece]:
    data = take(opened.blocks, limits.SHEET_BYTES)
    return row_pieces(sheet_grid(data, opened.reading.sheet, opened.warn), opened)


def row_pieces(grid: Grid, opened: Opened, text: TextStream | None = None) -> Iterator[Piece]:
    table = Table(grid, opened.path, opened.label, opened.reading)
    documents = table.documents()
    while some := list(islice(documents, _ROWS_PER_PIECE)):
        yield ready(some)
    opened.reading.found_table(table.layout(text.codec if text else opened.codec))
