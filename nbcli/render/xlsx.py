"""Rows as an xlsx sheet."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from nbcli.errors import NbcliError
from nbcli.render.records import text_value

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_EXACT_DIGITS = 15
_SHOWN_AS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


@contextmanager
def new_sheet(file: BinaryIO) -> Iterator["Sheet"]:
    """Written to `file` if the block ends without an error."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()  # the library leaves its archive open when a write fails
    with TemporaryDirectory() as folder:
        book = Workbook(packed, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = book.add_worksheet()
        try:
            yield Sheet(book, sheet)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
    file.write(packed.getbuffer())


class Sheet:
    def __init__(self, book: Any, sheet: Any) -> None:
        self.sheet, self.height = sheet, 0
        self.formats = {kind: book.add_format({"num_format": f}) for kind, f in _SHOWN_AS.items()}
        self.widened: set[int] = set()

    def add(self, rows: Iterable[Sequence[Any]]) -> None:
        """Cells keep their types, and text stays text whatever it looks like."""
        for cells in rows:
            if self.height >= _MOST_ROWS or len(cells) > _MOST_COLUMNS:
                raise self._too_large()
            for column, value in enumerate(cells):
                self._add_cell(column, value)
            self.height += 1

    def _add_cell(self, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self.sheet.write_boolean(self.height, column, value)
        elif _is_number(value):
            self.sheet.write_number(self.height, column, float(value))
        elif kind := _time_kind(value):
            self.sheet.write_datetime(self.height, column, value, self.formats[kind])
            if column not in self.widened:  # or Excel shows ####
                self.sheet.set_column(column, column, len(_SHOWN_AS[datetime]))
                self.widened.add(column)
        elif text := text_value(value):
            if len(text) > _MOST_CHARACTERS:
                raise self._too_large()
            # The library takes a string in <r> tags for its own markup.
            self.sheet.write_string(self.height, column, text + " " * text.startswith("<r>"))

    def _too_large(self) -> NbcliError:
        return NbcliError(
            f"row {self.height + 1:,} is past Excel's limits of {_MOST_ROWS:,} rows and "
            f"{_MOST_CHARACTERS:,} characters in a cell; give --output a .csv file"
        )


def _is_number(value: Any) -> bool:
    """Not one that Excel would round, such as a long id."""
    if isinstance(value, float):
        return math.isfinite(value)
    return (
        isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= _EXACT_DIGITS
    )


def _time_kind(value: Any) -> type | None:
    """Excel has no time zones, no days before 1900 and no negative durations."""
    if not isinstance(value, date | time | timedelta) or getattr(value, "tzinfo", None):
        return None
    if getattr(value, "year", 1900) < 1900 or getattr(value, "days", 0) < 0:
        return None
    return next(kind for kind in (datetime, date, time, timedelta) if isinstance(value, kind))
