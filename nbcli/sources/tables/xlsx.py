"""One sheet of an Excel workbook."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.document import Typed
from nbcli.sources.tables.grid import Grid, Line, Merged, cell_text

_FILLED_CELL = re.compile(rb"""[<:]c [^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_SHARED_CELL = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v\b[^<>]*>\s*(\d{1,10})\s*<""")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")


def sheet_grid(
    data: bytes, wanted: str | None, keep_types: bool, warn: Callable[[str], None]
) -> Grid:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        _check_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = {s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
        names = [_chosen(book.sheet_names, wanted)] if wanted else book.sheet_names
        sheets = map(book.get_sheet_by_name, sorted(names, key=lambda name: name not in shown))
        filled = (sheet for sheet in sheets if sheet.height)
        sheet = next(filled, None)
        others = [other.name for other in filled]
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # the Rust reader's panics are not Exceptions
        raise _unreadable(error) from error
    if sheet and others:
        warn(f"read the sheet {sheet.name} and left out {', '.join(others)}; choose with --sheet")
    return Grid(_lines(sheet, keep_types) if sheet else iter(()), unit="row")


def _unreadable(error: BaseException) -> InputError:
    return InputError(
        f"cannot be read as an xlsx workbook ({error}); save it again as .xlsx or CSV"
    )


def _lines(sheet: Any, keep_types: bool) -> Iterator[Line]:
    """Cells merged downwards give their value to each row that has something of its own."""
    margin = [""] * sheet.start[1]
    starting: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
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
    rows = sheet.iter_rows()
    while True:
        try:
            row = next(rows, None)
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:
            raise _unreadable(error) from error
        if row is None:
            return
        yield row


def _as_shown(value: Any) -> Any:
    """A workbook stores every number as a float, and an empty cell comes as empty text."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return None if value == "" else value


def _chosen(names: list[str], wanted: str) -> str:
    """A name comes before a number."""
    keys = {str(number): name for number, name in enumerate(names, 1)}
    keys |= {name.casefold(): name for name in names}
    if wanted.casefold() not in keys:
        raise InputError(f"has no sheet {wanted}; give --sheet one of: {', '.join(names)}")
    return keys[wanted.casefold()]


def _check_size(data: bytes) -> None:
    """The reader allocates each sheet's whole rectangle, however few cells are filled, and a copy
    of a shared text for each cell that has it. Out of memory, it aborts the process."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size, cells = sum(member.file_size for member in archive.infolist()), 0
        _check_bytes(size)
        lengths = _shared_lengths(archive)
        for name in archive.namelist():
            if name.endswith(".xml"):
                spanned, repeated = _measure(archive, name, lengths)
                cells, size = cells + spanned, size + repeated
    _check_bytes(size)
    if cells > limits.SHEET_CELLS:
        raise InputError(
            f"spans {cells:,} cells, past the limit of {limits.SHEET_CELLS:,}; "
            "delete stray cells far from the table, or save it as CSV"
        )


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


def _measure(archive: zipfile.ZipFile, name: str, lengths: list[int]) -> tuple[int, int]:
    """The cells that a sheet spans, and the bytes of shared text in them."""
    columns: set[bytes] = set()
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
    widths = (sum((code - 64) * 26**i for i, code in enumerate(name[::-1])) for name in columns)
    return height * max(widths, default=0), repeated
