"""What the table formats have in common: numbered rows of text cells."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbcli.sources import limits
from nbcli.sources.document import Typed

SAMPLE_ROWS = 2_000


class Line(NamedTuple):
    number: int
    cells: list[str]
    error: str | None = None
    written: str = ""  # as it stands in a table that is text
    typed: Typed | None = None


class Several(str):
    """A cell that holds a list of values."""


class Merged(str):
    """A cell that is merged with the one above it."""


class Grid(NamedTuple):
    lines: Iterator[Line]
    columns: Sequence[str] | None = None  # where the format itself names them
    separator: str | None = None
    syntax: str = ""  # of `Line.written`: an `Original.syntax`
    unit: str = "line"  # what `Line.number` counts


def sample_of(lines: Iterator[Line]) -> list[Line]:
    """The first rows: fewer if they are long, as a small packed file can repeat a huge cell."""
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += sum(map(len, line.cells))
        if len(sample) >= SAMPLE_ROWS or size > limits.ROW_CHARACTERS:
            break
    return sample


def cell_text(value: object) -> str:
    """A typed value as a CSV export would have it."""
    if type(value) is str:
        return value
    # pandas' NA cannot be compared, even with itself.
    if value is None or type(value).__name__ == "NAType" or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, list):
        joined = " ".join(map(cell_text, value))
        return Several(joined) if len(value) > 1 else joined
    return str(value)


def bytes_text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex()
