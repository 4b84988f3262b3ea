"""The readers of tables: each makes a grid, whose rows become documents."""

import codecs
from collections.abc import Iterator
from functools import partial

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.decoding import TextStream
from nbcli.sources.document import Document, Original, Piece, size_of
from nbcli.sources.formats import FORMATS
from nbcli.sources.open_file import OpenFile
from nbcli.sources.streams import take
from nbcli.sources.tables.column_detection import header_names
from nbcli.sources.tables.delimited import delimited_grid
from nbcli.sources.tables.grid import Grid, Line
from nbcli.sources.tables.parquet import parquet_grid
from nbcli.sources.tables.records import fasttext_grid, json_grid
from nbcli.sources.tables.row_documents import RowReader
from nbcli.sources.tables.xlsx import sheet_grid

_PIECE_SIZE = 20_000
_MEMORY_BYTES = 100_000_000


def csv_pieces(opened: OpenFile, tabs: bool = False) -> Iterator[Piece]:
    text = opened.text()
    grid = delimited_grid(text, tabs, opened.reading, opened.label, opened.warn)
    return row_pieces(grid, opened, text)


def json_pieces(opened: OpenFile) -> Iterator[Piece]:
    text = opened.text()
    by_line = opened.path.lower().removesuffix(".gz").endswith(FORMATS["jsonl"].extensions)
    grid = json_grid(text, header_names(opened.reading), by_line, _keeps_rows(opened), opened.warn)
    return row_pieces(grid, opened, text)


def fasttext_pieces(opened: OpenFile) -> Iterator[Piece]:
    text = opened.text()
    return row_pieces(fasttext_grid(text), opened, text)


def xlsx_pieces(opened: OpenFile) -> Iterator[Piece]:
    data = take(opened.blocks, limits.SHEET_BYTES)
    grid = sheet_grid(data, opened.reading.sheet, _keeps_rows(opened), opened.warn)
    return row_pieces(grid, opened)


def parquet_pieces(opened: OpenFile) -> Iterator[Piece]:
    from tempfile import SpooledTemporaryFile

    # Parquet is read from its end, and the source may be a pipe.
    with SpooledTemporaryFile(_MEMORY_BYTES) as file:
        try:
            for block in opened.blocks:
                file.write(block)
        except OSError as error:
            raise InputError(
                f"cannot be copied to a temporary file ({error.strerror}); "
                "point TMPDIR at a folder with room"
            ) from error
        yield from row_pieces(parquet_grid(file, _keeps_rows(opened), opened.warn), opened)


def _keeps_rows(opened: OpenFile) -> bool:
    return opened.reading.keep_rows or opened.reading.keep_originals


def row_pieces(grid: Grid, opened: OpenFile, text: TextStream | None = None) -> Iterator[Piece]:
    """Yields a grid's documents, and then reports its layout. `text` is what it was read from."""
    table = RowReader(grid, opened.path, opened.label, opened.reading)
    originals = _Originals(table, opened, text) if opened.reading.keep_originals and text else None
    some: list[Document] = []
    size = 0
    for document, line in table.documents():
        if originals and not document.error:
            document = document._replace(original=originals.of(line))
        some.append(document)
        if (size := size + size_of(document)) >= _PIECE_SIZE:
            yield Piece(size, partial(list, some))
            some, size = [], 0
    if some:
        yield Piece(size, partial(list, some))
    opened.reading.found_table(table.layout(text.codec if text else opened.codec))


class _Originals:
    """Gives rows back in the file's own encoding, with its header and its byte order mark."""

    def __init__(self, table: RowReader, opened: OpenFile, text: TextStream) -> None:
        self.text, self.syntax = text, table.grid.syntax
        # In an array of arrays, the header is the first element.
        self.header = self._encoded(table.header.written) if table.header else b""
        if self.header and opened.head.startswith(codecs.BOM_UTF8):
            self.header = codecs.BOM_UTF8 + self.header

    def of(self, line: Line) -> Original:
        return Original("row", self._encoded(line.written), self.header, self.syntax)

    def _encoded(self, written: str) -> bytes:
        codec = self.text.codec or "utf-8"
        return written.encode("utf-8" if codec.lower().startswith("utf") else codec, "replace")
