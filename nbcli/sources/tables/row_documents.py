"""Chooses a table's text, label and id columns, and turns its rows into documents."""

import codecs
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest

from nbcli.errors import InputError
from nbcli.sources import mistakes_sheet
from nbcli.sources.decoding import TextStream
from nbcli.sources.document import (
    Document,
    Original,
    Piece,
    Row,
    Typed,
    label_key,
    size_of,
    within_limit,
)
from nbcli.sources.open_file import OpenFile
from nbcli.sources.read_options import TableLayout
from nbcli.sources.tables.column_detection import (
    Columns,
    filled,
    find_column,
    further_header,
    header_line,
)
from nbcli.sources.tables.column_names import LABEL_NAMES, name_key, written_names
from nbcli.sources.tables.grid import Grid, Line, Merged, sample_of
from nbcli.sources.tables.label_cells import LabelReader
from nbcli.sources.tables.numbers import SHEET_ERRORS, decimal_mark

_MANY_NUMERIC = 3
_PIECE_SIZE = 20_000


def row_pieces(grid: Grid, opened: OpenFile, text: TextStream | None = None) -> Iterator[Piece]:
    """Yields a grid's documents, and then reports its layout. `text` is what it was read from."""
    table = RowReader(grid, opened)
    source = text if opened.reading.keep_originals else None
    # In an array of arrays, the header is the first element.
    header = _encoded(table.header.written, source) if source and table.header else b""
    if header and opened.head.startswith(codecs.BOM_UTF8):
        header = codecs.BOM_UTF8 + header
    some: list[Document] = []
    size = 0
    for document, line in table.documents():
        if source and not document.error:
            original = Original("row", _encoded(line.written, source), header, grid.syntax)
            document = document._replace(original=original)
        some.append(document)
        if (size := size + size_of(document)) >= _PIECE_SIZE:
            yield Piece(size, partial(list, some))
            some, size = [], 0
    if some:
        yield Piece(size, partial(list, some))
    opened.reading.found_table(table.layout(text.codec if text else opened.codec))


def _encoded(written: str, source: TextStream) -> bytes:
    """Returns a row in its file's own encoding."""
    codec = source.codec or "utf-8"
    return written.encode("utf-8" if codec.lower().startswith("utf") else codec, "replace")


class RowReader:
    """Finds a grid's header and the roles of its columns, and reads its rows as documents."""

    def __init__(self, grid: Grid, opened: OpenFile) -> None:
        self.grid, self.path, self.label, self._warn = grid, opened.path, opened.label, opened.warn
        self.sample = sample_of(grid.lines)
        lines = [line for line in self.sample if _filled_width(line.cells)]
        self.header = header_line(lines, opened.reading) if grid.columns is None else None
        self.first_line = _line_below(self.header, lines) if self.header else 0
        lines = [line for line in lines if line.number >= self.first_line]
        rows = [line.cells for line in lines]
        self.columns = _column_names(grid.columns or (self.header and self.header.cells), rows)
        reading = self.reading = mistakes_sheet.reading_of(self.columns, opened.reading)
        if self.header and (further := further_header(lines)):
            self._warn(
                f"{grid.unit} {further.number} looks like a further header row, but is read as "
                "data; delete all header rows but one"
            )
        self.mails = None
        if reading.for_learning and {mistakes_sheet.SOURCE, mistakes_sheet.MARK} <= {*self.columns}:
            marks = filled(rows, self.columns.index(mistakes_sheet.MARK))
            self.mails = mistakes_sheet.MailFinder(marks, reading.tokenizer)
        self.picked_index = mistakes_sheet.picked_column(self.columns)
        self.predicted = mistakes_sheet.predicted_columns(self.columns)
        self.id_index: int | None = None
        self.label_index: int | None = None
        self.text_indices: list[int] = []
        self.labels: LabelReader | None = None
        if rows:
            self._choose_columns(Columns(self.columns, rows, nested=grid.columns is not None))
        self.keeps = reading.by_columns or reading.keeps_types
        self.decimal = ""
        if reading.by_columns:
            self.decimal = reading.decimal or decimal_mark(chain(*rows), grid.separator)

    def _choose_columns(self, columns: Columns) -> None:
        reading = self.reading
        if reading.id_column:
            self.id_index = columns.named(reading.id_column, "--id-column")
        texts = [columns.named(name, "--text-column") for name in reading.text_columns]
        needs_label = reading.need_labels and self.label is None
        label = None
        if reading.label_column:
            label = columns.named(reading.label_column, "--label-column")
        elif needs_label and reading.known_label_column and self.header:
            label = find_column(self.columns, reading.known_label_column)
        taken = {self.id_index, label, *texts}
        if reading.by_columns:
            if self.id_index is None and reading.known_id_column:
                self.id_index = find_column(self.columns, reading.known_id_column)
            taken |= {self.id_index, *self._known_indices()}
        if needs_label and label is None:
            label = columns.label_by_name(taken, reading.tags)
        if needs_label and self.predicted and not reading.label_column:
            label = label if self._has_labels(columns, label) else self.predicted[0]
        if not (texts or reading.by_columns):
            texts = columns.text({*taken, label, *self.predicted}, reading.known_columns)
        self.text_indices = columns.with_repeats(texts)
        if needs_label and label is None:
            taken.update(self.text_indices)
            label = columns.label_by_content(taken, reading.by_columns, reading.tags)
        self.label_index = label
        if needs_label and label is not None:
            self.labels = LabelReader(columns.with_repeats([label]), self.grid.unit, reading)
        if not reading.text_columns and (warning := self._column_warning(columns)):
            self._warn(warning)

    def _has_labels(self, columns: Columns, index: int | None) -> bool:
        """Returns whether a column of a scored sheet has labels, so that the verdicts are none."""
        values = [] if index is None else columns.values[index]
        if not (expected := self.reading.expected_labels) or not self._is_guess(index):
            return bool(values)
        return not set(map(label_key, values)).isdisjoint(map(label_key, expected))

    def _is_guess(self, index: int | None) -> bool:
        """Returns whether neither the user, the model nor its name says that it holds labels."""
        name, reading = name_key(self._name(index) or ""), self.reading
        is_verdict = index in self.predicted[:1]
        known = name_key(reading.known_label_column or "")
        return not (reading.label_column or is_verdict or name in (known, *LABEL_NAMES[0]))

    def _column_warning(self, columns: Columns) -> str | None:
        """Says why the chosen columns may not be those that the user meant."""
        reading, known = self.reading, self.reading.known_columns
        if reading.by_columns:
            label = reading.known_label_column or "0"
            if self.header or not known or not all(map(str.isdecimal, (*known, label))):
                return None
            widest = max(map(int, (*known, label)))
            if len(self.columns) <= widest:
                return None
            return (
                f"has {len(self.columns)} columns, but the model's end at {widest}; with no header "
                "they are matched by number, so check that none has moved"
            )
        chosen = ", ".join(self._text_names())
        if self.header and known and not known[0].isdigit():
            if find_column(self.columns, known[0]) is None:
                return f"has no column {known[0]}, so {chosen} was read; choose with --text-column"
        elif reading.need_labels and not known:
            numeric = columns.numeric({self.id_index, self.label_index, *self.text_indices})
            if len(numeric) >= _MANY_NUMERIC:
                return (
                    f"read the text in {chosen}, and none of the {len(numeric)} numeric columns; "
                    "--variant mixed uses them all"
                )
        return None

    def _known_indices(self) -> set[int]:
        """Returns where the model's columns are, and warns of those that are absent."""
        places = {name.lower(): index for index, name in enumerate(self.columns)}
        known = self.reading.known_columns
        absent = [name for name in known if name.lower() not in places]
        if absent and len(absent) == len(known):
            raise InputError(
                f"has none of the model's columns; give it a header: {', '.join(known)}"
            )
        if absent:
            self._warn(f"lacks the columns {', '.join(absent)}, which add nothing")
        return {places[name.lower()] for name in known if name not in absent}

    def _text_names(self) -> tuple[str, ...]:
        """Names the text columns. A name stands for its repeats, as their number may change."""
        names, written = [self.columns[i] for i in self.text_indices], written_names(self.columns)
        pairs = zip(names, (written[i] for i in self.text_indices), strict=True)
        return tuple(name for name, stem in pairs if name == stem or stem not in names)

    def layout(self, encoding: str | None) -> TableLayout:
        return TableLayout(
            self.path,
            self._text_names(),
            self._name(self.label_index),
            self._name(self.id_index),
            self.header.number if self.header else None,
            encoding,
        )

    def documents(self) -> Iterator[tuple[Document, Line]]:
        for line in chain(self.sample, self.grid.lines):
            if line.number < self.first_line or (self.header and line.cells == self.header.cells):
                continue
            if line.error or self.reading.keep_rows or _filled_width(line.cells):
                yield self._document(line), line
        if self.labels:
            self.labels.check_single(self._warn)
            if (expected := self.reading.expected_labels) and self._is_guess(self.label_index):
                self.labels.check_shared(str(self._name(self.label_index)), expected)

    def _name(self, index: int | None) -> str | None:
        return None if index is None else self.columns[index]

    def _cell(self, cells: Sequence[str], column: str) -> str:
        return cells[self.columns.index(column)]

    def _document(self, line: Line) -> Document:
        name = f"{self.path}:{line.number}"
        cells = self._fitted(line.cells)
        if line.error or cells is None:
            problem = line.error or (
                f"has more cells than the table's {len(self.columns)} columns; "
                "put quotes around cells that hold the separator"
            )
            raw = Row(self.columns, line.cells, typed=line.typed)
            place = f"{self.path}: {self.grid.unit} {line.number}"
            return Document(name, row=raw, error=f"{place} {problem}")
        label = self.labels.read(cells, line.number) if self.labels else self.label
        if label == "error" and self.predicted and not cells[self.predicted[1]]:
            label = None  # the row could not be scored, so it has no verdict
        how = "" if self.picked_index is None else cells[self.picked_index].strip()
        picked = how.lower() not in ("", "random")
        is_used = label is not None or not self.reading.need_labels
        if self.mails and is_used and (mark := self._cell(cells, mistakes_sheet.MARK).strip()):
            mail = self.mails.mail(self._cell(cells, mistakes_sheet.SOURCE), mark, name)
            return mail._replace(label=label, picked=picked)
        key = None if self.id_index is None else cells[self.id_index].strip() or None
        row = None
        if self.keeps:
            roles = self._name(self.label_index), self._name(self.id_index if key else None)
            typed = line.typed and _as_wide(line.typed, line.cells, cells)
            row = Row(self.columns, cells, *roles, self.decimal, self.path, line.number, typed)
        text = "\n".join([cells[i] for i in self.text_indices if cells[i] not in SHEET_ERRORS])
        return within_limit(Document(key or name, text, label, row=row, picked=picked))

    def _fitted(self, cells: list[str]) -> list[str] | None:
        """Returns a cell for each column. Surplus cells are text that its separators split."""
        width = len(self.columns)
        if len(cells) == width:
            return cells
        surplus = _filled_width(cells) - width
        if surplus <= 0:
            return cells[:width] + [""] * (width - len(cells))
        if width - 1 in self.text_indices:
            index = width - 1
        elif self.text_indices and width == 2:
            index = 0
        else:
            return None
        end = index + surplus + 1
        text = (self.grid.separator or " ").join(cells[index:end])
        return [*cells[:index], text, *cells[end : width + surplus]]


def _line_below(header: Line, lines: Sequence[Line]) -> int:
    """Returns the number of the first row under a header, whose cells may be merged downwards."""
    number = header.number + 1
    for line in lines:
        if line.number == number and any(isinstance(cell, Merged) for cell in line.cells):
            number += 1
    return number


def _as_wide(typed: Typed, found: list[str], fitted: list[str]) -> Typed:
    """Cuts or pads the values as the cells were. One that took in surplus cells becomes text."""
    if found is fitted:
        return typed
    cells = zip_longest(typed.values, found, fitted)
    values = [value if (was or "") == now else now for value, was, now in cells]
    return typed._replace(values=values[: len(fitted)])


def _filled_width(cells: Sequence[str]) -> int:
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _column_names(header: Sequence[str] | None, rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Returns distinct names, or numbers where there are none. Stray last columns get none."""
    width = _filled_width(header or ())
    widths = sorted(map(_filled_width, rows))
    if widths and not header:
        # Unquoted text makes rows wider than the table, and empty cells make them narrower.
        steady = len({len(row) for row in rows}) == 1
        width = widths[-1 - len(widths) // 20] if steady else widths[len(widths) // 10]
        width = max(width, min(2, widths[len(widths) // 2]))
    elif widths and header:
        width = max(width, min(len(header), widths[len(widths) // 2]))
    names: dict[str, str] = {}
    for index in range(width):
        name = " ".join(header[index].split()) if header else ""
        name = name or str(index + 1)
        while name.lower() in names:
            name = f"{name}.{index + 1}"
        names[name.lower()] = name
    return tuple(names.values())
