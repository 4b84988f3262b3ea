"""Rows as an xlsx sheet."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from nbcli.errors import NbcliError

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
# Not 007, and not so long that Excel would round it.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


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
            yield Sheet(sheet)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
    file.write(packed.getbuffer())


class Sheet:
    def __init__(self, sheet: Any) -> None:
        self.sheet, self.height = sheet, 0

    def add(self, rows: Iterable[Sequence[str]]) -> None:
        for cells in rows:
            self._add_row(cells)

    def _add_row(self, cells: Sequence[str]) -> None:
        too_large = self.height >= _MOST_ROWS or len(cells) > _MOST_COLUMNS
        if too_large or any(len(cell) > _MOST_CHARACTERS for cell in cells):
            raise NbcliError(
                f"row {self.height + 1:,} is past Excel's limits of {_MOST_ROWS:,} rows and "
                f"{_MOST_CHARACTERS:,} characters in a cell; give --output a .csv file"
            )
        for column, cell in enumerate(cells):
            if len(cell) <= 15 and _PLAIN_NUMBER.fullmatch(cell):
                self.sheet.write_number(self.height, column, float(cell))
            elif cell:
                text = cell.encode(errors="backslashreplace").decode()
                # The library takes a string in <r> tags for its own markup.
                self.sheet.write_string(self.height, column, text + " " * text.startswith("<r>"))
        self.height += 1
