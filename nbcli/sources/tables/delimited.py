"""CSV and TSV, with any usual separator, quoted or not."""

import csv
import io
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.tables.grid import Grid, Line
from nbcli.sources.tables.names import HEADER_NAMES, name_key

_SEPARATORS = "\t;|,"  # on a tie the rarer one wins: commas are in prose and in numbers
_NO_SEPARATOR = "\x1f"
_SAMPLE_LINES = 2_000


class _Fit(NamedTuple):
    """How well a dialect suits a sample, weightiest evidence first."""

    has_known_header: bool = False
    steadiness: float = 0.0  # the share of rows that have the commonest width
    quotes_by_custom: bool = False
    steady_rows: int = 0
    uses_quotes: bool = False


def text_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Lines with their ends, which are LF, CRLF or CR."""
    unfinished = ""
    for block in blocks:
        lines = io.StringIO(unfinished + block, newline="").readlines()
        unfinished = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        yield from lines
        if len(unfinished) > limits.ROW_CHARACTERS:
            raise InputError(
                f"has a line past the limit of {limits.ROW_CHARACTERS:,} characters; shorten it"
            )
    if unfinished:
        yield unfinished


def delimited_grid(blocks: Iterable[str], tabs: bool) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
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
    fit = fits.get((separator, quoted), _Fit())
    if not fit.has_known_header and (fit.steadiness < 0.6 or _is_lone_header(sample, separator)):
        separator, quoted = _NO_SEPARATOR, not tabs
    records = _records(chain(sample, lines), separator, quoted, _is_padded(sample, separator))
    return Grid(records, separator=separator)


def _is_padded(sample: list[str], separator: str) -> bool:
    """Whether a space after the separator is layout. If not, it may belong to unquoted text."""
    starts = [line.partition(separator)[2][:2] for line in sample if separator in line]
    return ' "' in starts or sum(start[:1] == " " for start in starts) > len(starts) / 2


def _is_lone_header(sample: list[str], separator: str) -> bool:
    return (
        bool(sample)
        and separator not in sample[0]
        and name_key(sample[0].strip('"\r\n')) in HEADER_NAMES
    )


def _fit(sample: list[str], separator: str, quoted: bool) -> _Fit:
    broken: list[int] = []
    padded = _is_padded(sample, separator)
    rows = [line.cells for line in _records(sample, separator, quoted, padded, broken)]
    rows = [cells for cells in rows if any(map(str.strip, cells))]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return _Fit()
    named = any(
        len(cells) > 1
        and all(len(cell) <= 40 for cell in cells)
        and not HEADER_NAMES.isdisjoint(name_key(cell.strip('"')) for cell in cells)
        for cells in rows[:10]
    )
    first = next(number for number, cells in enumerate(rows) if len(cells) > 1)
    titles = first if first < min(10, len(rows) - first) else 0
    steady = max(widths.values())
    opens = any(line.startswith('"') or separator + '"' in line for line in sample)
    steadiness = steady / (len(rows) - titles)
    unsplit = len(rows) - titles - widths.total()
    if not named and padded and unsplit > len(rows) / 10:
        return _Fit()  # the punctuation in one column of prose
    if not named and not unsplit:
        steadiness = max(steadiness, 0.6 + steadiness / 10)  # in every row, if also in the text
    uses_quotes = quoted and opens and not broken
    return _Fit(named, steadiness, uses_quotes and separator != "\t", steady, uses_quotes)


def _records(
    lines: Iterable[str],
    separator: str,
    quoted: bool,
    padded: bool,
    broken: list[int] | None = None,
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
            skipinitialspace=padded,
            strict=True,
        )
        try:
            for cells in reader:
                yield Line(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"line {number} starts a cell past the limit of {limits.ROW_CHARACTERS:,} "
                    "characters; shorten it, or close its quote"
                ) from error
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
