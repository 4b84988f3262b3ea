"""Splits lines of text into rows of cells, in a known dialect and in linear time."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.tables.grid import Line

# While a line is split, an escaped character is a lone surrogate, which no decoded text holds.
_MASK = 0xD800
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "b": "\b", "Z": "\x1a", "N": "\x7f"}
_ESCAPED |= {mark: mark for mark in "\\\"',;|\t\n\r"}
_UNMASKED: dict[int, str] = {_MASK + code: chr(code) for code in range(0x7F)} | {_MASK + 0x7F: ""}
_ESCAPE = re.compile(r"\\(.)|\r(?!\n)", re.DOTALL)


class Dialect(NamedTuple):
    separator: str
    quoted: bool
    padded: bool = False  # a space after the separator is layout
    escaped: bool = False  # with backslashes, as databases export


def text_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Yields lines with their ends, which are LF, CRLF or CR."""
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


def has_only_escapes(text: str) -> bool:
    return all(not mark or mark in _ESCAPED for mark in _ESCAPE.findall(text))


class _Stop(Exception):
    pass


class Splitter:
    """Splits rows. One with a stray quote is split as it stands, so that it swallows no others."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.broken = 0  # how many such rows there were
        self._source = iter(lines)
        self._returned: deque[str] = deque()
        self._taken: list[str] = []  # the lines of the row in hand
        self._number = 1  # of the first of them
        self._first_lines = 0  # how many of them make its first line, where ends can be escaped
        # A quote that is open at a line's end fails where the last one did, so is not followed.
        self._failed_at = 0

    def ahead(self, count: int) -> list[str]:
        """Returns the next lines without using them up."""
        self._returned.extend(islice(self._source, max(count - len(self._returned), 0)))
        return list(islice(self._returned, count))

    def rows(self, dialect: Dialect, until: re.Pattern[str] | None = None) -> Iterator[Line]:
        """Yields rows, and ends before the first in which `until` is found."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
        self._failed_at, taken = 0, self._taken
        while True:
            reader = csv.reader(
                self._feed(dialect.escaped, until),
                delimiter=dialect.separator,
                quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
                skipinitialspace=dialect.padded,
                strict=True,
            )
            try:
                for cells in reader:
                    yield self._row(cells, dialect.escaped)
                return
            except _Stop:
                self._give_back(0)
                return
            except csv.Error as error:
                if "field limit" in str(error):
                    raise InputError(
                        f"line {self._number} starts a cell past the limit of "
                        f"{limits.ROW_CHARACTERS:,} characters; shorten it, or close its quote"
                    ) from error
            self.broken += 1
            self._failed_at = max(self._failed_at, self._number + len(taken) - 1)
            self._give_back(self._first_lines)
            line = "".join(map(_masked, taken)) if dialect.escaped else taken[0]
            yield self._row(_split_loosely(line, dialect.separator), dialect.escaped)

    def _feed(self, escaped: bool, until: re.Pattern[str] | None) -> Iterator[str]:
        taken, returned, source = self._taken, self._returned, self._source
        parts: list[str] = []
        while line := returned.popleft() if returned else next(source, ""):
            taken.append(line)
            # Looking for two characters is far quicker than the pattern.
            if until and ('"' in line or "\\" in line) and until.search(line):
                raise _Stop
            if escaped:
                parts.append(_masked(line))
                if not parts[-1].endswith("\n") and self.ahead(1):
                    continue
                line = "".join(parts)
                parts.clear()
            self._first_lines = self._first_lines or len(taken)
            yield line
            if taken and self._number < self._failed_at:
                return

    def _give_back(self, kept: int) -> None:
        self._returned.extendleft(reversed(self._taken[kept:]))
        del self._taken[kept:]
        self._first_lines = 0

    def _row(self, cells: list[str], escaped: bool) -> Line:
        if escaped:
            cells = [cell if cell.isascii() else cell.translate(_UNMASKED) for cell in cells]
        line = Line(self._number, cells, None, "".join(self._taken))
        self._number += len(self._taken)
        self._taken.clear()
        self._first_lines = 0
        return line


def _masked(line: str) -> str:
    def mask(found: re.Match[str]) -> str:
        meant = _ESCAPED.get(found[1] or "\r")  # MySQL leaves a carriage return bare
        return chr(_MASK + ord(meant)) if meant else found[0]

    return _ESCAPE.sub(mask, line)


def _split_loosely(line: str, separator: str) -> list[str]:
    """Splits a malformed line. Quotes around a cell still count if space follows them."""
    line = line.rstrip("\r\n")
    tight = separator.join(
        cell.rstrip(" \t") if '"' in cell else cell for cell in line.split(separator)
    )
    try:
        return next(csv.reader([tight], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(separator)
