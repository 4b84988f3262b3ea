"""Turns a table's rows into documents, by the roles of its columns."""

import codecs
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest

from nbcli.sources.decoding import TextStream
from nbcli.sources.document import Document, Original, Piece, Row, Typed, size_of, within_limit
from nbcli.sources.labels import ListCell
from nbcli.sources.open_file import OpenFile
from nbcli.sources.read_options import TableLayout
from nbcli.sources.tables.grid import Grid, Line, filled_width
from nbcli.sources.tables.label_cells import LabelReader
from nbcli.sources.tables.numbers import NO_ANSWER, SHEET_ERRORS, decimal_mark
from nbcli.sources.tables.roles import Roles
from nbcli.sources.tables.table import Table

_PIECE_SIZE = 20_000
_UNTAGGED_RUN = 20


def row_pieces(grid: Grid, opened: OpenFile) -> Iterator[Piece]:
    """Returns the pieces of a table that is taken as it stands."""
    return table_pieces(Table(grid, opened))


def table_pieces(table: Table) -> Iterator[Piece]:
    if table.grid.left_out:
        table.opened.warn(table.grid.left_out)
    return RowReader(table, Roles(table, table.opened.reading.columns)).pieces()


class RowReader:
    """Reads a table's rows as documents."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self.table, self.roles, self.opened = table, roles, table.opened
        self.reading = reading = table.opened.reading
        self.options = reading.columns
        self.labels: LabelReader | None = None
        wants_labels = reading.need_labels or self.options.own_labels
        if wants_labels and self.opened.label is None:
            samples = {table.columns[index]: roles.sample(index) for index in roles.labels}
            self.labels = LabelReader(samples, table.grid.unit, self.options)
        # A list of single words may well have "null" among them.
        self._blanks = [(i, NO_ANSWER if roles.is_prose(i) else SHEET_ERRORS) for i in roles.text]
        self._is_label_blank = False  # in the latest row
        self._keeps_rows = reading.by_columns or reading.keeps_types
        self._label_name, self._decimal = roles.label_name, ""
        if reading.by_columns:
            cells = chain(*table.rows)
            self._decimal = self.options.decimal or decimal_mark(cells, table.grid.separator)

    def pieces(self) -> Iterator[Piece]:
        """Yields the documents, and then reports the table's layout."""
        some: list[Document] = []
        size = 0
        documents = self.documents()
        if self.labels and self.options.tags:
            documents = self._without_untagged_end(documents)
        for document in documents:
            some.append(document)
            size += size_of(document)
            if size >= _PIECE_SIZE:
                yield Piece(size, partial(list, some))
                some, size = [], 0
        if some:
            yield Piece(size, partial(list, some))
        self.check_labels()
        self.options.found_table(self.layout())

    def documents(self) -> Iterator[Document]:
        grid = self.table.grid
        source = grid.text if self.reading.keep_originals else None
        header = self._written_header(source) if source else b""
        for line in self.table.lines():
            if not (line.error or self.reading.keep_rows or filled_width(line.cells)):
                continue
            document = self._read(line)
            if source and not document.error:
                original = Original("row", _encoded(line.written, source), header, grid.syntax)
                document = document._replace(original=original)
            yield document

    def document(self, line: Line, cells: list[str]) -> Document:
        """Returns the document of a row, given one of its `cells` for each column."""
        roles, path = self.roles, self.opened.path
        key = None if roles.id is None else cells[roles.id].strip() or None
        row = None
        if self._keeps_rows:
            typed = line.typed and _as_wide(line.typed, line.cells, cells)
            names = self._label_name, roles.id_name if key else None
            row = Row(self.table.columns, cells, *names, self._decimal, path, line.number, typed)
        text = "\n".join([cells[i] for i, blanks in self._blanks if cells[i] not in blanks])
        label = self.label(self.labels, cells, line.number) if self.labels else self.opened.label
        return within_limit(Document(key or f"{path}:{line.number}", text, label, row=row))

    def label(self, labels: LabelReader, cells: Sequence[str], line: int) -> str | None:
        """Returns a row's label, or None if it has none. No tags at all are the label ""."""
        if not self.roles.labels or (self.roles.is_rejected and self.roles.is_rejected(cells)):
            return None
        own = [cells[index] for index in self.roles.labels]
        self._is_label_blank = not any(cell.strip() or isinstance(cell, ListCell) for cell in own)
        label = labels.read(own, line)
        return label if self.reading.need_labels else label or None

    def check_labels(self) -> None:
        """Refuses labels that only the whole table shows to be misread."""
        if not self.labels:
            return
        self.labels.check_parted(self.opened.warn)
        if self.options.expected_labels and self._label_name and self.roles.is_label_guessed:
            self.labels.check_shared(self._label_name, self.options.expected_labels)

    def layout(self) -> TableLayout:
        header, text = self.table.header, self.table.grid.text
        return TableLayout(
            self.opened.path,
            self.roles.text_names,
            self._label_name,
            self.roles.id_name,
            header.number if header else None,
            text.codec if text else self.opened.codec,
            self.roles.is_text_guessed,
        )

    def _without_untagged_end(self, documents: Iterator[Document]) -> Iterator[Document]:
        """Takes a long run of empty cells at the end for rows that nobody has tagged yet."""
        held: list[Document] = []
        tagged = untagged = 0
        for document in documents:
            if self._is_label_blank and document.label == "":
                held.append(document)
                continue
            tagged, untagged = tagged + 1, untagged + len(held)
            yield from (*held, document)
            held = []
        # Where most rows have no tag, a long run of them is no surprise.
        by_chance = (untagged / (tagged + untagged)) ** len(held) if tagged else 1
        if len(held) >= _UNTAGGED_RUN and by_chance < 1e-4:
            self.opened.warn(
                f"its last {len(held):,} rows have no tags, and were taken as not yet tagged; "
                "if they truly have none, write [] in their cells"
            )
            held = [document._replace(label=None) for document in held]
        yield from held

    def _written_header(self, source: TextStream) -> bytes:
        if not self.table.header:
            return b""
        mark = codecs.BOM_UTF8 if self.opened.head.startswith(codecs.BOM_UTF8) else b""
        return mark + _encoded(self.table.header.written, source)

    def _read(self, line: Line) -> Document:
        cells = self._fitted(line.cells)
        if cells is not None and not line.error:
            return self.document(line, cells)
        columns, path = self.table.columns, self.opened.path
        problem = line.error or (
            f"has more cells than the table's {len(columns)} columns; "
            "put quotes around cells that hold the separator"
        )
        return Document(
            f"{path}:{line.number}",
            row=Row(columns, line.cells, typed=line.typed),
            error=f"{path}: {self.table.grid.unit} {line.number} {problem}",
        )

    def _fitted(self, cells: list[str]) -> list[str] | None:
        """Returns a cell for each column. Surplus cells are text that its separators split."""
        width = len(self.table.columns)
        if len(cells) == width:
            return cells
        surplus = filled_width(cells) - width
        if surplus <= 0:
            return cells[:width] + [""] * (width - len(cells))
        return self.without_surplus(cells, surplus)

    def without_surplus(self, cells: list[str], surplus: int) -> list[str] | None:
        """Returns the cells with the text's parts joined, or None if they cannot be told."""
        width = len(self.table.columns)
        if width - 1 in self.roles.text:
            index = width - 1
        elif self.roles.text and width == 2:
            index = 0
        else:
            return None
        end = index + surplus + 1
        text = (self.table.grid.separator or " ").join(cells[index:end])
        return [*cells[:index], text, *cells[end : width + surplus]]


def _encoded(written: str, source: TextStream) -> bytes:
    """Returns a row in its file's own encoding."""
    codec = source.codec or "utf-8"
    return written.encode("utf-8" if codec.lower().startswith("utf") else codec, "replace")


def _as_wide(typed: Typed, found: list[str], fitted: list[str]) -> Typed:
    """Cuts or pads the values as the cells were. One that took in surplus cells becomes text."""
    if found is fitted:
        return typed
    cells = zip_longest(typed.values, found, fitted)
    values = [value if (was or "") == now else now for value, was, now in cells]
    return typed._replace(values=values[: len(fitted)])
