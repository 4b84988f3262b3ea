"""What the table formats have in common: numbered rows of text cells."""

from collections.abc import Iterator
from typing import NamedTuple


class Line(NamedTuple):
    number: int
    cells: list[str]
    error: str | None = None


class Several(str):
    """A cell that holds a list of values."""


class Grid(NamedTuple):
    lines: Iterator[Line]
    columns: list[str] | None = None  # where the format itself names them
    separator: str | None = None


def cell_text(value: object) -> str:
    """A typed value as a CSV export would have it."""
    # pandas' NA cannot be compared, even with itself.
    if value is None or type(value).__name__ == "NAType" or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, list):
        joined = " ".join(map(cell_text, value))
        return Several(joined) if len(value) > 1 else joined
    return str(value)
