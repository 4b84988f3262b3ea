"""The form that all table formats are read into: numbered rows of text cells."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nbcli.sources import limits
from nbcli.sources.decoding import TextStream
from nbcli.sources.document import Typed
from nbcli.sources.labels import ListCell

SAMPLE_ROWS = 2_000
PREFACE_ROWS = 100  # among which the header is looked for


class Line(NamedTuple):
    """One row of a table, or why it could not be read."""

    number: int
    cells: list[str]
    error: str | None = None
    written: str = ""  # as it stands in a table that is text
    typed: Typed | None = None


class Merged(str):
    """A cell that is merged with the one above it."""


class Grid(NamedTuple):
    """A table's rows, with what its format says about them."""

    lines: Iterator[Line]
    columns: Sequence[str] | None = None  # where the format itself names them
    separator: str | None = None
    syntax: str = ""  # of `Line.written`: an `Original.syntax`
    unit: str = "line"  # what `Line.number` counts
    text: TextStream | None = None  # what it is read from, if it is text
    left_out: str = ""  # a warning about the file's other tables


def filled(rows: Iterable[Sequence[str]], index: int) -> list[str]:
    """Returns a column's cells that are not blank, stripped."""
    return [cell for row in rows if index < len(row) and (cell := row[index].strip())]


def filled_count(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def filled_width(cells: Sequence[str]) -> int:
    """Returns how many cells a row has, up to the last that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def sample_of(lines: Iterator[Line]) -> list[Line]:
    """Takes the first rows: fewer if they are long, as a packed file can repeat a huge cell."""
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += sum(map(len, line.cells))
        if len(sample) >= SAMPLE_ROWS or size > limits.ROW_CHARACTERS:
            break
    return sample


def cell_text(value: object) -> str:
    """Returns a typed value as a CSV export would write it."""
    if type(value) is str:
        return value
    # pandas' NA cannot be compared, even with itself.
    if value is None or type(value).__name__ == "NAType" or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, list):
        cells = list(map(cell_text, value))
        joined = ListCell(" ".join(cells))
        joined.items = items_in(cells)
        return joined
    return str(value)


def items_in(cells: Sequence[str]) -> list[str]:
    """Returns the cells, with the items of a list in its place."""
    return [i for cell in cells for i in (cell.items if isinstance(cell, ListCell) else [cell])]


def bytes_text(value: bytes) -> str:
    """Returns the bytes as UTF-8 text, or else in hexadecimal."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex()
