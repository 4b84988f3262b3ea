"""A person's CSV file or workbook, opened so that some cells can change and all others stay."""

import codecs
import csv
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from nbcli.errors import InputError
from nbcli.sheets.cells import escaped
from nbcli.sheets.columns import BEST_GUESS, CLASS_LIST, LABEL, SHOWN_PICKED, TEXT, is_hidden
from nbcli.sources import limits
from nbcli.sources.tables.grid import PREFACE_ROWS, cell_text

_WIDTHS = {LABEL: 26, TEXT: 90, BEST_GUESS: 26, SHOWN_PICKED: 10}
_NO_HEADER = (
    "is not a sheet of labels, as no header has the columns label and text; "
    "name them so, or give --output a new file"
)


class EditedFile(Protocol):
    """A file whose cells can be read and changed. Rows and columns are counted from 0."""

    cells: list[list[str]]  # as they were read
    header: int  # the row that names the columns

    def put(self, row: int, column: int, value: str) -> None: ...

    def saved(self, columns: Mapping[str, int], classes: Sequence[str]) -> bytes:
        """Returns the whole file, given where its columns are and which classes to offer."""


def _names_labels(row: Sequence[str]) -> bool:
    return {LABEL, TEXT} <= {cell.strip().lower() for cell in row}


def _header_row(rows: Sequence[Sequence[str]]) -> int | None:
    return next((n for n, row in enumerate(rows[:PREFACE_ROWS]) if _names_labels(row)), None)


def csv_rows(
    text: str, is_header: Callable[[Sequence[str]], object]
) -> tuple[list[list[str]], str]:
    """Returns all rows, and the separator that gives a header. Nothing else is guessed."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    start = text[:100_000].splitlines()[:PREFACE_ROWS]
    for separator in ",;\t|":
        if any(map(is_header, csv.reader(start, delimiter=separator))):
            break
    else:
        return [], ","
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    try:
        return list(reader), separator
    except csv.Error as error:
        raise InputError(
            f"has a stray quote at or before line {reader.line_num}; mend it"
        ) from error


def certain_text(data: bytes) -> str:
    """Decodes a file that is to be written again, for which a guessed encoding will not do."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeError as error:
        raise InputError(
            'is not in UTF-8, and a guess could garble it; save it as "CSV UTF-8", or as .xlsx'
        ) from error


class CsvFile:
    """A CSV file, which keeps its separator and line ends, and is saved in UTF-8."""

    def __init__(self, data: bytes) -> None:
        text = certain_text(data)
        self._line_end = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        rows, self._separator = csv_rows(text, _names_labels)
        if text.strip() and not rows:
            raise InputError(_NO_HEADER)
        self.cells = rows or [[]]
        self.header = _header_row(self.cells) or 0

    def put(self, row: int, column: int, value: str) -> None:
        self.cells += ([] for _ in range(row + 1 - len(self.cells)))
        self.cells[row] += [""] * (column + 1 - len(self.cells[row]))
        self.cells[row][column] = escaped(value)

    def saved(self, columns: Mapping[str, int], classes: Sequence[str]) -> bytes:
        text, width = io.StringIO(), len(self.cells[self.header])
        writer = csv.writer(text, delimiter=self._separator, lineterminator=self._line_end)
        writer.writerows(row and row + [""] * (width - len(row)) for row in self.cells)
        return codecs.BOM_UTF8 + text.getvalue().encode()


class WorkbookFile:
    """A workbook, whose table is on the first sheet with the header. Cells and styles stay."""

    def __init__(self, data: bytes) -> None:
        from openpyxl import Workbook

        self._is_new = not data
        if self._is_new:
            self._book = Workbook()
            self._sheet, self.header = self._book.active, 0
            self._sheet.title = "labels"
            self.cells: list[list[str]] = [[]]
            return
        self._book = _opened(data, rich_text=True)
        shown = _opened(data, read_only=True, data_only=True)
        for sheet in self._book.worksheets:
            values = shown[sheet.title]
            values.reset_dimensions()
            self.cells = [list(map(cell_text, row)) for row in values.values]
            if (header := _header_row(self.cells)) is not None:
                self._sheet, self.header = sheet, header
                return
        raise InputError(_NO_HEADER)

    def put(self, row: int, column: int, value: str) -> None:
        from openpyxl.cell import MergedCell
        from openpyxl.styles import Alignment, Font

        cell = self._sheet.cell(row + 1, column + 1)
        if isinstance(cell, MergedCell):
            raise InputError(f"its cell {cell.coordinate} is merged with another; unmerge them")
        cell.value = value or None
        if value:
            cell.data_type = "s"  # not a formula, nor an error such as #N/A
        if row == self.header:
            cell.font = Font(bold=True)
        elif not cell.has_style:
            cell.alignment = Alignment(vertical="top", wrap_text=" " in value or len(value) > 40)

    def saved(self, columns: Mapping[str, int], classes: Sequence[str]) -> bytes:
        from openpyxl.utils import get_column_letter

        letters = {name: get_column_letter(column + 1) for name, column in columns.items()}
        if self._is_new:
            self._sheet.freeze_panes = "A2"
            for name, width in _WIDTHS.items():
                self._sheet.column_dimensions[letters[name]].width = width
            for name in filter(is_hidden, letters):
                self._sheet.column_dimensions[letters[name]].hidden = True
        self._keep_results(columns)
        if classes:
            self._offer(classes, letters[LABEL])
        self._book.save(packed := io.BytesIO())
        return packed.getvalue()

    def _keep_results(self, columns: Mapping[str, int]) -> None:
        """Saving drops the results of formulas until a spreadsheet works them out again, so a
        label or a text that a formula gave, such as =C2, becomes a plain one."""
        for row, cells in enumerate(self.cells):
            for column in (columns[LABEL], columns[TEXT]):
                has_result = column < len(cells) and cells[column]
                if has_result and self._sheet.cell(row + 1, column + 1).data_type == "f":
                    self.put(row, column, cells[column])

    def _offer(self, classes: Sequence[str], letter: str) -> None:
        """Gives the column a drop-down list, unless it has one. A new class can still be typed."""
        from openpyxl.workbook.defined_name import DefinedName
        from openpyxl.worksheet.datavalidation import DataValidation

        # A list that is written into the rule itself can have only 255 characters.
        if CLASS_LIST in self._book:
            del self._book[CLASS_LIST]
        names = self._book.create_sheet(CLASS_LIST)
        names.sheet_state = "hidden"
        for row, name in enumerate(sorted(classes, key=str.casefold), 1):
            names.cell(row, 1, name).data_type = "s"
        cells = f"{CLASS_LIST}!$A$1:$A${len(classes)}"
        self._book.defined_names[CLASS_LIST] = DefinedName(CLASS_LIST, attr_text=cells)
        first = f"{letter}{self.header + 2}"
        if not any(first in rule for rule in self._sheet.data_validations.dataValidation):
            rule = DataValidation(type="list", formula1=CLASS_LIST, allow_blank=True)
            rule.add(f"{first}:{letter}1048576")
            self._sheet.add_data_validation(rule)


def _opened(data: bytes, **options: bool) -> Any:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):
            return load_workbook(io.BytesIO(data), **options)
    except Exception as error:  # the archive's, the XML parser's and the library's own
        raise InputError(
            f"cannot be read as an xlsx workbook ({error}); save it again as .xlsx"
        ) from error
