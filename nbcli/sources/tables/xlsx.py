"""Reads the sheets of a workbook: .xlsx, .ods or .xls."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from posixpath import join
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring, iterparse

from nbcli.errors import InputError, some_of
from nbcli.sources import limits
from nbcli.sources.document import Typed
from nbcli.sources.format_detection import OLE
from nbcli.sources.open_file import OpenFile
from nbcli.sources.streams import take
from nbcli.sources.tables.grid import Grid, Line, Merged, cell_text

_FILLED_CELL = re.compile(rb"""[<:]c [^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_SHARED_CELL = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v\b[^<>]*>\s*(\d{1,10})\s*<""")
# The library reads these as empty. A formula that gave an empty text has the type "str".
_BARE_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^<>]* t="str")[^<>]*><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

_Merge = tuple[int, int, int]  # the first row, the last row and the column, from 0


class _SheetScan(NamedTuple):
    """What a pass over a sheet's XML finds, before the library is given it."""

    cells: int  # that it spans
    shared_bytes: int  # of the shared texts in them
    bare_formulas: list[str]  # the cells whose formula has no saved value
    merges: list[_Merge] | None = None  # of an .ods, as the library reads only the others'


_NOTHING_FOUND = _SheetScan(0, 0, [])


class Workbook:
    """A workbook that is within the limits. `names` has its visible sheets first."""

    def __init__(self, data: bytes) -> None:
        from python_calamine import CalamineWorkbook, SheetVisibleEnum

        with _failures_explained():
            self._scans = {} if data.startswith(OLE) else _scan_sheets(data)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = self._book.sheets_metadata
        self.visible = {each.name for each in sheets if each.visible == SheetVisibleEnum.Visible}
        self.names = sorted(self._book.sheet_names, key=lambda name: name not in self.visible)
        self._sheets: dict[str, Any] = {}

    def chosen(self, wanted: str) -> str:
        """Returns the sheet with this name, or else with this number."""
        names = self._book.sheet_names
        keys = {str(number): name for number, name in enumerate(names, 1)}
        keys |= {name.casefold(): name for name in names}
        if wanted.casefold() not in keys:
            raise InputError(f"has no sheet {wanted}; give --sheet one of: {', '.join(names)}")
        return keys[wanted.casefold()]

    def is_filled(self, name: str) -> bool:
        return bool(self._sheet(name).height)

    def bare_formulas(self, name: str) -> list[str]:
        return self._found_in(name).bare_formulas

    def lines(self, name: str, keep_types: bool) -> Iterator[Line]:
        if not self.is_filled(name):
            return iter(())
        return _lines(self._sheet(name), self._merges(name), keep_types)

    def _found_in(self, name: str) -> _SheetScan:
        return self._scans.get(name, _NOTHING_FOUND)

    def _merges(self, name: str) -> list[_Merge]:
        if (merges := self._found_in(name).merges) is not None:
            return merges
        ranges = self._sheet(name).merged_cell_ranges
        return [(top, bottom, left) for (top, left), (bottom, _) in ranges]

    def _sheet(self, name: str) -> Any:
        if name not in self._sheets:
            with _failures_explained():
                self._sheets[name] = self._book.get_sheet_by_name(
                    name, load_merged_cells=self._found_in(name).merges is None
                )
        return self._sheets[name]


def workbook_grid(opened: OpenFile) -> Grid:
    """Returns the sheet that was asked for, or else the first that has content."""
    book, wanted = Workbook(take(opened.blocks, limits.SHEET_BYTES)), opened.reading.sheet
    filled = filter(book.is_filled, [book.chosen(wanted)] if wanted else book.names)
    name = next(filled, None)
    if name is None:
        return Grid(iter(()))
    if bare := book.bare_formulas(name):
        opened.warn(
            f"the formulas in {some_of(bare, 3)} have no saved value, and are read "
            "as empty; open the workbook in a spreadsheet program, and save it"
        )
    others = ", ".join(other for other in filled if other in book.visible)
    left_out = others and f"read the sheet {name} and left out {others}; choose with --sheet"
    return Grid(book.lines(name, opened.reading.keeps_types), unit="row", left_out=left_out)


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, MemoryError, GeneratorExit):
        raise
    except BaseException as error:  # the Rust reader's panics are not Exceptions
        raise InputError(
            f"cannot be read as a workbook ({error}); save it as .xlsx or CSV, with no password"
        ) from error


def _lines(sheet: Any, merges: list[_Merge], keep_types: bool) -> Iterator[Line]:
    """Yields the rows. A cell merged downwards gives its value to each that is not blank."""
    margin = [""] * sheet.start[1]
    starting: dict[int, list[tuple[int, int]]] = {}
    for top, bottom, left in merges:
        starting.setdefault(top, []).append((left, bottom))
    covering: dict[int, tuple[int, Any]] = {}  # by column: the last row, and the value
    for index, row in enumerate(_rows(sheet)):
        values = margin + row
        cells = list(map(cell_text, values))
        if covering:
            covering = {column: each for column, each in covering.items() if each[0] >= index}
            for column, (_, value) in covering.items() if any(cells) else ():
                values[column], cells[column] = value, Merged(cell_text(value))
        for column, bottom in starting.get(index, ()):
            if column < len(cells) and cells[column]:
                covering[column] = bottom, values[column]
        typed = Typed(list(map(_as_shown, values))) if keep_types else None
        yield Line(index + 1, cells, typed=typed)


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """Yields the rows' values, with an error as a spreadsheet shows it, such as #N/A."""
    from python_calamine import CellError

    with _failures_explained():
        for row in sheet.iter_rows(preserve_errors=True):
            yield [cell.value if type(cell) is CellError else cell for cell in row]


def _as_shown(value: Any) -> Any:
    """Returns whole numbers as int and an empty cell as None, as a spreadsheet shows them."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return None if value == "" else value


def _scan_sheets(data: bytes) -> dict[str, _SheetScan]:
    """Scans each sheet, and refuses a workbook that is too large.

    The library allocates each sheet's whole rectangle, however few cells are filled, and a copy
    of a shared text for each cell that has it. Out of memory, it aborts the process.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_bytes(size := sum(member.file_size for member in archive.infolist()))
        lengths = _shared_lengths(archive)
        scans = {n: _scan(archive, n, lengths) for n in archive.namelist() if n.endswith(".xml")}
        names = _sheet_names(archive)
        ods_scans = _ods_scans(archive)
    _check_bytes(size + sum(scan.shared_bytes for scan in scans.values()))
    cells = sum(scan.cells for scan in scans.values())
    if cells > limits.SHEET_CELLS:
        raise InputError(
            f"spans {cells:,} cells, past the limit of {limits.SHEET_CELLS:,}; "
            "delete stray cells far from the table, or save it as CSV"
        )
    return {names[path]: scan for path, scan in scans.items() if path in names} | ods_scans


def _sheet_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """Returns the sheets' names by their paths in the archive."""
    parts = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if not {*parts} <= {*archive.namelist()}:
        return {}
    book, links = (fromstring(archive.read(part)) for part in parts)
    paths = {a.get("Id"): join("/xl", a.get("Target", ""))[1:] for a in links}
    return {
        paths.get(link, ""): sheet.get("name", "")
        for sheet in book.iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _check_bytes(size: int) -> None:
    if size > limits.SHEET_BYTES:
        raise InputError(
            f"unpacks to more than the limit of {limits.SHEET_BYTES:,} bytes; save it as CSV"
        )


def _shared_lengths(archive: zipfile.ZipFile) -> list[int]:
    for name in archive.namelist():
        if name.lower().endswith("sharedstrings.xml"):
            texts = archive.read(name)
            starts = [*(found.start() for found in _SHARED_TEXT.finditer(texts)), len(texts)]
            return [end - start for start, end in pairwise(starts)]
    return []


def _scan(archive: zipfile.ZipFile, name: str, lengths: list[int]) -> _SheetScan:
    columns: set[bytes] = set()
    bare: list[str] = []
    height, repeated, rest = 0, 0, b""
    with archive.open(name) as member:
        while block := rest + (more := member.read(1 << 20)):
            # Cut between cells, unless one is as long as a block.
            cut = max(block.rfind(b"c>") + 2, len(block) - (1 << 20)) if more else len(block)
            block, rest = block[:cut], block[cut:]
            found = _FILLED_CELL.findall(block)
            columns.update(column.upper() for column, _ in found)
            height = max([height, *(int(row) for _, row in found)])
            shared = map(int, _SHARED_CELL.findall(block))
            repeated += sum([lengths[index] for index in shared if index < len(lengths)])
            if b"</f>" in block:
                bare += map(bytes.decode, _BARE_FORMULA.findall(block))
    return _SheetScan(height * max(map(_number, columns), default=0), repeated, bare)


def _number(column: bytes) -> int:
    return int(sum((code - 64) * 26**place for place, code in enumerate(column[::-1])))


def _ods_scans(archive: zipfile.ZipFile) -> dict[str, _SheetScan]:
    """Returns the merged cells of each sheet of an .ods, and nothing for any other workbook."""
    if "content.xml" not in archive.namelist():
        return {}
    scans = {}
    merges: list[_Merge] = []
    row = 0
    for _, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_ODS}table-row":
            merges += _merges_from(element, row)
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            element.clear()
        elif element.tag == f"{_ODS}table":
            scans[element.get(f"{_ODS}name", "")] = _NOTHING_FOUND._replace(merges=merges)
            merges, row = [], 0
    return scans


def _merges_from(cells: Element, row: int) -> Iterator[_Merge]:
    column = 0
    for cell in cells:
        height = int(cell.get(f"{_ODS}number-rows-spanned", 1))
        if height > 1:
            yield row, row + height - 1, column
        column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
