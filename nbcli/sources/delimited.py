"""CSV and TSV, with any usual separator, quoted or not."""

import csv
import io
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from nbcli.sources import limits
from nbcli.sources.grid import Grid, Line
from nbcli.sources.names import LABEL_NAMES, TEXT_NAMES, name_key

_SEPARATORS = "\t;|,"  # on a tie the rarer one wins: commas are in prose and in numbers
_NO_SEPARATOR = "\x1f"
_SAMPLE_LINES = 2_000
_NAMES = TEXT_NAMES.union(*LABEL_NAMES)


def text_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Lines with their ends, which are LF, CRLF or CR."""
    unfinished = ""
    for block in blocks:
        lines = io.StringIO(unfinished + block, newline="").readlines()
        unfinished = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        yield from lines
        if len(unfinished) > 2 * limits.TEXT_CHARACTERS:
            raise csv.Error(f"a line is past the limit of {limits.TEXT_CHARACTERS:,} characters")
    if unfinished:
        yield unfinished


def delimited_grid(blocks: Iterable[str], tabs: bool) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.TEXT_CHARACTERS))
    lines = text_lines(blocks)
    sample = list(islice(lines, _SAMPLE_LINES))
    present = [mark for mark in _SEPARATORS if any(mark in line for line in sample)]
    fits = {
        (mark, quoted): _fit(sample, mark, quoted)
        for mark in (["\t"] if tabs and "\t" in present else present)
        # Comma-separated files quote by custom, tab-separated ones only if they show it.
        for quoted in ((False, True) if mark == "\t" else (True, False))
    }
    separator, quoted = max(fits, key=fits.__getitem__, default=(_NO_SEPARATOR, True))
    named, steadiness, *_ = fits.get((separator, quoted), (False, 0.0))
    if not named and (steadiness < 0.6 or _is_lone_header(sample, separator)):
        separator, quoted = _NO_SEPARATOR, not tabs
    return Grid(_records(chain(sample, lines), separator, quoted), separator=separator)


def _is_lone_header(sample: list[str], separator: str) -> bool:
    return (
        bool(sample) and separator not in sample[0] and name_key(sample[0].strip('"\r\n')) in _NAMES
    )


def _fit(sample: list[str], separator: str, quoted: bool) -> tuple[bool, float, int, bool]:
    """Ranks a dialect: a known header, the steadiest width, the most rows, quotes in use."""
    broken: list[int] = []
    rows = [line.cells for line in _records(sample, separator, quoted, broken)]
    rows = [cells for cells in rows if any(map(str.strip, cells))]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return False, 0.0, 0, False
    named = any(
        len(cells) > 1
        and all(len(cell) <= 40 for cell in cells)
        and not _NAMES.isdisjoint(name_key(cell.strip('"')) for cell in cells)
        for cells in rows[:10]
    )
    first = next(number for number, cells in enumerate(rows) if len(cells) > 1)
    titles = first if first < min(10, len(rows) - first) else 0
    steady = max(widths.values())
    opens = any(line.startswith('"') or separator + '"' in line for line in sample)
    steadiness = steady / (len(rows) - titles)
    if not named and len(rows) - titles == sum(widths.values()):
        steadiness = max(steadiness, 0.6 + steadiness / 10)  # in every row, if also in the text
    return named, steadiness, steady, quoted and opens and not broken


def _records(
    lines: Iterable[str], separator: str, quoted: bool, broken: list[int] | None = None
) -> Iterator[Line]:
    """A line whose quotes make no sense is split as it stands, so it swallows no others."""
    source = iter(lines)
    returned: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(source, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        reader = csv.reader(
            feed(),
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        try:
            for cells in reader:
                yield Line(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            if not taken:
                raise
            if broken is not None:
                broken.append(number)
            yield Line(number, _split_loosely(taken[0], separator))
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()


def _split_loosely(line: str, separator: str) -> list[str]:
    """Quotes that wrap a cell and some space after it are still taken as quotes."""
    line = line.rstrip("\r\n")
    tight = separator.join(
        cell.rstrip(" ") if '"' in cell else cell for cell in line.split(separator)
    )
    try:
        return next(csv.reader([tight], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(separator)
