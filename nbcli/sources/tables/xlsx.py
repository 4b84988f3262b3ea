"""One sheet of an Excel workbook."""

import io
import re
import zipfile
from collections.abc import Callable

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.tables.grid import Grid, Line, cell_text

_FILLED_CELL = re.compile(rb"""[<:]c [^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")


def sheet_grid(data: bytes, wanted: str | None, warn: Callable[[str], None]) -> Grid:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        _check_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
        filled = [name for name, sheet in sheets.items() if sheet.height]
        shown = {s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
        filled.sort(key=lambda name: name not in shown)
        name = _chosen(list(sheets), wanted) if wanted else (filled or list(sheets))[0]
        rows = sheets[name].to_python(skip_empty_area=False)
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # the Rust reader's panics are not Exceptions
        raise InputError(
            f"cannot be read as an xlsx workbook ({error}); save it again as .xlsx or CSV"
        ) from error
    if not wanted and len(filled) > 1:
        warn(f"read the sheet {name} and left out {', '.join(filled[1:])}; choose with --sheet")
    return Grid(Line(number, list(map(cell_text, row))) for number, row in enumerate(rows, 1))


def _chosen(names: list[str], wanted: str) -> str:
    for number, name in enumerate(names, 1):
        if wanted.casefold() in (name.casefold(), str(number)):
            return name
    raise InputError(f"has no sheet {wanted}; give --sheet one of: {', '.join(names)}")


def _check_size(data: bytes) -> None:
    """The reader allocates each sheet's whole rectangle, however few cells are filled."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.SHEET_BYTES:
            raise InputError(
                f"unpacks to more than the limit of {limits.SHEET_BYTES:,} bytes; save it as CSV"
            )
        cells = 0
        for name in archive.namelist():
            if name.endswith(".xml"):
                cells += _rectangle(archive, name)
    if cells > limits.SHEET_CELLS:
        raise InputError(
            f"spans {cells:,} cells, past the limit of {limits.SHEET_CELLS:,}; "
            "delete stray cells far from the table, or save it as CSV"
        )


def _rectangle(archive: zipfile.ZipFile, name: str) -> int:
    columns: set[bytes] = set()
    height, overlap = 0, b""
    with archive.open(name) as member:
        while block := member.read(1 << 20):
            found = _FILLED_CELL.findall(overlap + block)
            columns.update(column.upper() for column, _ in found)
            height = max([height, *(int(row) for _, row in found)])
            overlap = block[-200:]
    widths = (sum((code - 64) * 26**i for i, code in enumerate(name[::-1])) for name in columns)
    return height * max(widths, default=0)
