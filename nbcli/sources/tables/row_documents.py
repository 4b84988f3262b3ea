"""A grid's rows as documents."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from nbcli.errors import InputError
from nbcli.sources import review_sheet
from nbcli.sources.document import Document, Row, Typed, label_key, within_limit
from nbcli.sources.read_options import ReadOptions, TableLayout
from nbcli.sources.tables.column_detection import Columns, find_column, header_line
from nbcli.sources.tables.grid import Grid, Line, Merged, Several, sample_of
from nbcli.sources.tables.label_cells import Spellings
from nbcli.sources.tables.numbers import decimal_mark

_MANY_NUMERIC = 3
_ONE_LABEL = "has several labels; a document belongs to one class, so keep one"


class RowReader:
    def __init__(self, grid: Grid, path: str, label: str | None, reading: ReadOptions) -> None:
        self.grid, self.path, self.label, self.reading = grid, path, label, reading
        self.sample = sample_of(grid.lines)
        lines = [line for line in self.sample if _filled_width(line.cells)]
        self.header = header_line(lines, reading) if grid.columns is None else None
        self.first_line = _line_below(self.header, lines) if self.header else 0
        rows = [line.cells for line in lines if line.number >= self.first_line]
        self.columns = _column_names(grid.columns or (self.header and self.header.cells), rows)
        reading = self.reading = review_sheet.reading_of(self.columns, reading)
        self.has_mail = reading.for_learning and {review_sheet.SOURCE, review_sheet.MARK} <= {
            *self.columns
        }
        self.id_index: int | None = None
        self.label_index: int | None = None
        self.text_indices: list[int] = []
        if rows:
            self._choose_columns(Columns(self.columns, rows, nested=grid.columns is not None))
        self.keeps = reading.keep_rows or reading.keep_originals
        self.decimal = ""
        if reading.by_columns:
            self.decimal = reading.decimal or decimal_mark(chain(*rows), grid.separator)
        self.first_lines: dict[str, int] = {}  # of each label
        self.spelt = reading.spell_label or Spellings()

    def _choose_columns(self, columns: Columns) -> None:
        reading = self.reading
        if reading.id_column:
            self.id_index = columns.named(reading.id_column, "--id-column")
        elif reading.by_columns and reading.known_id_column:
            self.id_index = find_column(self.columns, reading.known_id_column)
        self.text_indices = [columns.named(name, "--text-column") for name in reading.text_columns]
        needs_label = reading.need_labels and self.label is None
        if reading.label_column:
            self.label_index = columns.named(reading.label_column, "--label-column")
        elif needs_label and reading.known_label_column and self.header:
            self.label_index = find_column(self.columns, reading.known_label_column)
        taken = {self.id_index, self.label_index, *self.text_indices}
        if reading.by_columns:
            taken |= self._known_indices()
        if needs_label and self.label_index is None:
            self.label_index = columns.label_by_name(taken)
        if not (self.text_indices or reading.by_columns):
            self.text_indices = columns.text({*taken, self.label_index}, reading.known_columns)
        if needs_label and self.label_index is None:
            taken.update(self.text_indices)
            self.label_index = columns.label_by_content(taken, reading.by_columns)
        if not reading.text_columns and (doubt := self._doubt(columns)):
            reading.warn(f"{self.path}: {doubt}")

    def _doubt(self, columns: Columns) -> str | None:
        """Why the columns that were chosen may not be the ones that the user meant."""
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
        chosen = ", ".join(self.columns[index] for index in self.text_indices)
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
        """Where the model's columns are."""
        places = {name.lower(): index for index, name in enumerate(self.columns)}
        known = self.reading.known_columns
        absent = [name for name in known if name.lower() not in places]
        if absent and len(absent) == len(known):
            raise InputError(
                f"has none of the model's columns; give it a header: {', '.join(known)}"
            )
        if absent:
            self.reading.warn(
                f"{self.path}: lacks the columns {', '.join(absent)}, which add nothing"
            )
        return {places[name.lower()] for name in known if name not in absent}

    def layout(self, encoding: str | None) -> TableLayout:
        return TableLayout(
            self.path,
            tuple(self.columns[index] for index in self.text_indices),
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
        # Only the whole table shows that "a,b" is a list of two labels and not the name of one.
        for label, number in self.first_lines.items():
            parts = set(map(label_key, re.split(r"[,;|，、]", label.strip("[]").replace("'", ""))))
            if len(parts) > 1 and parts <= self.first_lines.keys():
                raise InputError(f"{self.grid.unit} {number} {_ONE_LABEL}")

    def _name(self, index: int | None) -> str | None:
        return None if index is None else self.columns[index]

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
        label = self.label
        if label is None and self.label_index is not None and self.reading.need_labels:
            if isinstance(cells[self.label_index], Several):
                raise InputError(f"{self.grid.unit} {line.number} {_ONE_LABEL}")
            label = self.spelt(cells[self.label_index].strip()) or None
            self.first_lines.setdefault(label_key(label or ""), line.number)
        if self.has_mail and (mark := cells[self.columns.index(review_sheet.MARK)].strip()):
            return review_sheet.mail_named(
                cells[self.columns.index(review_sheet.SOURCE)], mark, name, label
            )
        key = None if self.id_index is None else cells[self.id_index].strip() or None
        row = None
        if self.reading.by_columns or self.keeps:
            roles = self._name(self.label_index), self._name(self.id_index if key else None)
            typed = line.typed and _as_wide(line.typed, line.cells, cells)
            row = Row(self.columns, cells, *roles, self.decimal, self.path, line.number, typed)
        text = "\n".join([cells[index] for index in self.text_indices])
        return within_limit(Document(key or name, text, label, row=row))

    def _fitted(self, cells: list[str]) -> list[str] | None:
        """As many cells as columns. Surplus cells are text that its separators split."""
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
    """A header has further rows as far as its cells are merged downwards."""
    number = header.number + 1
    for line in lines:
        if line.number == number and any(isinstance(cell, Merged) for cell in line.cells):
            number += 1
    return number


def _as_wide(typed: Typed, found: list[str], fitted: list[str]) -> Typed:
    """The values, cut or padded as the cells were. One that took in surplus cells is text."""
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
    """Distinct names. A column with none goes by its number; a rarely filled last one is none."""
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
