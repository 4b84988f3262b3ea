"""Tells a grid's header and rows from its preface and footer, and names its columns."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from statistics import median_low

from nbcli.sources.open_file import OpenFile
from nbcli.sources.tables.grid import (
    PREFACE_ROWS,
    Grid,
    Line,
    Merged,
    filled_count,
    filled_width,
    sample_of,
)
from nbcli.sources.tables.header import further_header, header_line, header_names

_MOST_FOOTER_ROWS = 20


class Table:
    """A grid with its header found. `rows` is a sample, and `lines` goes once through them all."""

    def __init__(
        self,
        grid: Grid,
        opened: OpenFile,
        is_header: Callable[[Sequence[str]], object] = lambda cells: False,
    ) -> None:
        """`is_header` knows some headers for certain."""
        self.grid, self.opened = grid, opened
        self._sample = sample_of(grid.lines)
        lines = [line for line in self._sample if filled_width(line.cells)]
        self.header: Line | None = None
        if grid.columns is None:
            certain = next((line for line in lines[:PREFACE_ROWS] if is_header(line.cells)), None)
            self.header = certain or header_line(lines, header_names(opened.reading.columns))
        self._first_line = _line_below(self.header, lines) if self.header else 0
        lines = [line for line in lines if line.number >= self._first_line]
        self.rows = [line.cells for line in lines]
        written = self.header.cells if self.header else grid.columns
        self.columns = _column_names(written, self.rows)
        if self.header and (further := further_header(lines)):
            opened.warn(
                f"{grid.unit} {further.number} looks like a further header row, but is read as "
                "data; delete all header rows but one"
            )

    def lines(self) -> Iterator[Line]:
        """Yields the rows under the header, blank ones too, but no repeat of it and no footer."""
        header = self.header.cells if self.header else None
        lines = (
            line
            for line in chain(self._sample, self.grid.lines)
            if line.number >= self._first_line and line.cells != header
        )
        usual = median_low(map(filled_count, self.rows[:200])) if self.rows else 0
        return self._without_footer(lines, usual) if header and usual > 1 else lines

    def _without_footer(self, lines: Iterator[Line], usual_cells: int) -> Iterator[Line]:
        """Leaves out a report's last lines, which follow a gap and fill only their first cell."""
        held: list[Line] = []
        for line in lines:
            cells = line.cells
            if not held and (line.error or filled_width(cells)):
                yield line
                continue
            # With two columns, a lone cell may be a text that waits for its label.
            is_note = filled_width(cells) == 1 and (usual_cells > 2 or len(cells) == 1)
            held.append(line)
            is_row = line.error or (filled_width(cells) and not is_note)
            if is_row or len(held) > _MOST_FOOTER_ROWS:
                yield from held
                held = []
        notes = [line for line in held if filled_width(line.cells)]
        for _ in notes:
            self.opened.reading.leave_out("footer line")
        if not notes:
            yield from held


def _line_below(header: Line, lines: Sequence[Line]) -> int:
    """Returns the number of the first row under a header, whose cells may be merged downwards."""
    number = header.number + 1
    for line in lines:
        if line.number == number and any(isinstance(cell, Merged) for cell in line.cells):
            number += 1
    return number


def _column_names(header: Sequence[str] | None, rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Returns distinct names, or numbers where there are none. Stray last columns get none."""
    width = filled_width(header or ())
    widths = sorted(map(filled_width, rows))
    if widths and not header:
        # Unquoted text makes rows wider than the table, and empty cells make them narrower.
        steady = len({len(row) for row in rows}) == 1
        width = widths[-1 - len(widths) // 20] if steady else widths[len(widths) // 10]
        width = max(width, min(2, widths[len(widths) // 2]))
    elif widths and header:
        width = max(width, min(len(header), widths[len(widths) // 2]))
    names: dict[str, str] = {}
    for index in range(width):
        name = " ".join(header[index].split()) if header else ""
        name = name or str(index + 1)
        while name.lower() in names:
            name = f"{name}.{index + 1}"
        names[name.lower()] = name
    return tuple(names.values())
