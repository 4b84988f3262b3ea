"""Writes rows as an xlsx sheet, with a frozen header, a filter and readable widths."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from rich.cells import cell_len

from nbcli.errors import NbcliError
from nbcli.render.cell_values import text_value
from nbcli.sheets.columns import CLASS_LIST, LABEL, is_hidden, sheet_columns

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_EXACT_DIGITS = 15
_NARROWEST, _WIDEST = 6, 60  # characters; longer text is wrapped
_FILTER_BUTTON = 3  # characters of a header that it covers
_MOST_LINES, _LINE_POINTS = 8, 15
_SHOWN_AS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


@contextmanager
def xlsx_writer(file: BinaryIO) -> Iterator["XlsxWriter"]:
    """Gives a writer whose rows reach `file` if the block ends without an error."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()  # the library leaves its archive open when a write fails
    with TemporaryDirectory() as folder:
        book = Workbook(packed, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = book.add_worksheet()
        try:
            yield (writer := XlsxWriter(book, sheet))
            writer.finish()
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
    file.write(packed.getbuffer())


class XlsxWriter:
    """Writes one sheet. Cells keep their types, and text stays text whatever it looks like."""

    def __init__(self, book: Any, sheet: Any) -> None:
        self.book, self.sheet, self.height = book, sheet, 0
        self.names: list[str] = []
        self.widths: dict[int, int] = {}
        self.bold = book.add_format({"bold": True, "bottom": 1})
        self.plain = book.add_format({"valign": "top"})
        self.wrapped = book.add_format({"valign": "top", "text_wrap": True})
        self.times = {
            kind: book.add_format({"valign": "top", "num_format": pattern})
            for kind, pattern in _SHOWN_AS.items()
        }

    def start(self, names: Sequence[str], schema: bytes = b"") -> None:
        if len(names) > _MOST_COLUMNS:
            raise self._too_large()
        self.names = list(map(text_value, names))
        for column, name in enumerate(self.names):
            self._add_text(column, name, self.bold)
            self.widths[column] = cell_len(name) + _FILTER_BUTTON
        self.height = 1

    def add(self, rows: Iterable[Sequence[Any]]) -> None:
        for cells in rows:
            if self.height >= _MOST_ROWS or len(cells) > _MOST_COLUMNS:
                raise self._too_large()
            for column, value in enumerate(cells):
                self.widths[column] = max(self.widths.get(column, 0), self._add_cell(column, value))
            self.height += 1

    def offer(self, classes: Sequence[str]) -> None:
        """Gives the column of labels a drop-down list. A new class can still be typed."""
        sheet = sheet_columns(self.names)
        if not (classes and sheet and LABEL in sheet.places):
            return
        # A list that is written into the rule itself can have only 255 characters.
        names = self.book.add_worksheet(CLASS_LIST)
        names.hide()
        for row, name in enumerate(sorted(classes, key=str.casefold)):
            names.write_string(row, 0, name)
        self.book.define_name(CLASS_LIST, f"={CLASS_LIST}!$A$1:$A${len(classes)}")
        rule = {"validate": "list", "source": f"={CLASS_LIST}", "show_error": False}
        column = sheet.places[LABEL]
        self.sheet.data_validation(1, column, _MOST_ROWS - 1, column, rule)
        self.widths[column] = max(self.widths[column], *map(cell_len, classes))

    def finish(self) -> None:
        hidden = {column for column, name in enumerate(self.names) if is_hidden(name)}
        for column, width in self.widths.items():
            width = min(max(width, _NARROWEST), _WIDEST) + 2
            self.sheet.set_column(column, column, width, None, {"hidden": column in hidden})
        if self.names:
            self.sheet.freeze_panes(1, 0)
            self.sheet.autofilter(0, 0, self.height - 1, len(self.names) - 1)

    def _add_cell(self, column: int, value: Any) -> int:
        """Writes one cell, and returns about how many characters wide it is."""
        if isinstance(value, bool):
            self.sheet.write_boolean(self.height, column, value, self.plain)
            return _NARROWEST
        if _is_number(value):
            self.sheet.write_number(self.height, column, float(value), self.plain)
            return min(len(str(value)), _EXACT_DIGITS)
        if kind := _time_kind(value):
            self.sheet.write_datetime(self.height, column, value, self.times[kind])
            return len(_SHOWN_AS[kind])
        if not (text := text_value(value)):
            return 0
        width = len(text) if text.isascii() else cell_len(text[: _WIDEST * _MOST_LINES + 1])
        lines = math.ceil(width / _WIDEST) + text.count("\n")
        if lines > _MOST_LINES:  # or one long mail would fill the screen
            self.sheet.set_row(self.height, _MOST_LINES * _LINE_POINTS)
        self._add_text(column, text, self.wrapped if lines > 1 else self.plain)
        return width

    def _add_text(self, column: int, text: str, look: Any) -> None:
        if len(text) > _MOST_CHARACTERS:
            raise self._too_large()
        if text.startswith("<r>"):  # the library takes a string in <r> tags for its own markup
            text += " "
        self.sheet.write_string(self.height, column, text, look)

    def _too_large(self) -> NbcliError:
        return NbcliError(
            f"row {self.height + 1:,} is past Excel's limits of {_MOST_ROWS:,} rows and "
            f"{_MOST_CHARACTERS:,} characters in a cell; give --output a .csv file"
        )


def _is_number(value: Any) -> bool:
    """Whether Excel holds it as a number without rounding it, as it would a long id."""
    if isinstance(value, float):
        return math.isfinite(value)
    return (
        isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= _EXACT_DIGITS
    )


def _time_kind(value: Any) -> type | None:
    """Returns its kind of time if Excel has it: with no zone, from 1900 on, and not negative."""
    if not isinstance(value, date | time | timedelta) or getattr(value, "tzinfo", None):
        return None
    if getattr(value, "year", 1900) < 1900 or getattr(value, "days", 0) < 0:
        return None
    return next(kind for kind in (datetime, date, time, timedelta) if isinstance(value, kind))
