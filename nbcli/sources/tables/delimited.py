"""Reads CSV and TSV: finds the separator, and whether cells are quoted or escaped."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbcli.sources.open_file import OpenFile
from nbcli.sources.tables.cell_splitting import Dialect, Splitter, has_only_escapes, text_lines
from nbcli.sources.tables.column_names import name_key
from nbcli.sources.tables.grid import PREFACE_ROWS, SAMPLE_ROWS, Grid, Line
from nbcli.sources.tables.header import header_names

_SEPARATORS = "\t;|,"  # on a tie the rarer one wins: commas are in prose and in numbers
_NO_SEPARATOR = "\x1f"
_OPENING_QUOTE = r'(?:^|\t)"'
_LIKELY_ESCAPE = r'\\["Nnt\n\t,;|]'
_NULL = re.compile(r"(?m)(?:^|[\t;|,])\\N(?:[\t;|,\r]|$)")
_ESCAPED_SPACE = re.compile(r"\\[nt\n\t]")
_WINDOWS_PATH = re.compile(r"\b[A-Z]:\\(?!\\)")
_CODE = re.compile(r"\S*[\d@_/]\S*")


class _Fit(NamedTuple):
    """A score of how well a dialect suits a sample, with the weightiest evidence first."""

    has_known_header: bool = False
    steadiness: float = 0.0  # the share of rows that have the commonest width
    quotes_by_custom: bool = False
    steady_rows: int = 0
    uses_quotes: bool = False


class _Trial(NamedTuple):
    dialect: Dialect
    rows: list[list[str]]  # none of them blank
    broken: int
    fit: _Fit


def csv_grid(opened: OpenFile, tabs: bool = False) -> Grid:
    text = opened.text()
    return _grid(Splitter(text_lines(text)), tabs, opened)._replace(text=text)


def _grid(splitter: Splitter, tabs: bool, opened: OpenFile) -> Grid:
    reading, names = opened.reading, header_names(opened.reading.columns)
    sample = splitter.ahead(SAMPLE_ROWS)
    present = [mark for mark in _SEPARATORS if any(mark in line for line in sample)]
    best = _best(sample, ["\t"] if tabs and "\t" in present else present, names)
    needs_columns = reading.needs_table(opened.label) or bool(reading.columns.asked)
    if best and not best.fit.has_known_header:
        if best.fit.steadiness < 0.6 or _is_lone_header(sample, best.dialect.separator, names):
            best = None
        elif not needs_columns and _may_be_prose(best):
            if not _has_key_column(best.rows):
                best = None
            elif best.dialect.padded:
                opened.warn(
                    f"was split into columns at '{best.dialect.separator}'; "
                    "name the --text-column, or add --lines if each line is one text"
                )
    if not best:
        dialect = _with_escapes(sample, Dialect(_NO_SEPARATOR, not tabs), names).dialect
        return Grid(splitter.rows(dialect), None, _NO_SEPARATOR, "tsv" if tabs else "csv")
    separator = best.dialect.separator
    lines = _rows(splitter, best.dialect, sample)
    return Grid(lines, None, separator, "tsv" if separator == "\t" else "csv")


def _rows(splitter: Splitter, dialect: Dialect, sample: list[str]) -> Iterator[Line]:
    """Yields the rows. Quotes or escapes that the sample lacked are judged where they appear."""
    signs = [_OPENING_QUOTE, _LIKELY_ESCAPE] if dialect.separator == "\t" else [_LIKELY_ESCAPE]
    while True:
        signs = [sign for sign in signs if not any(map(re.compile(sign).search, sample))]
        yield from splitter.rows(dialect, re.compile("|".join(signs)) if signs else None)
        if not (sample := splitter.ahead(SAMPLE_ROWS)):
            return
        found = [sign for sign in signs if any(map(re.compile(sign).search, sample))]
        # Only a row longer than the sample shows neither.
        signs = signs if found else []
        choices = (False, True) if _OPENING_QUOTE in found else (dialect.quoted,)
        attempt = _with_escapes if _LIKELY_ESCAPE in found else _trial
        trials = (attempt(sample, dialect._replace(quoted=each), frozenset()) for each in choices)
        dialect = max(trials, key=lambda trial: trial.fit).dialect


def _best(sample: list[str], separators: Sequence[str], names: frozenset[str]) -> _Trial | None:
    choices = 2 if any('"' in line for line in sample) else 1
    trials = (
        _with_escapes(sample, Dialect(mark, quoted, _is_padded(sample, mark)), names)
        for mark in separators
        # Comma-separated files quote by custom, tab-separated ones only if they show it.
        for quoted in ((False, True) if mark == "\t" else (True, False))[:choices]
    )
    return max(trials, key=lambda trial: trial.fit, default=None)


def _with_escapes(sample: list[str], dialect: Dialect, names: frozenset[str]) -> _Trial:
    r"""Tries a dialect, and takes backslashes as escapes if they mend broken rows or mark a dump.

    In a database's dump every backslash starts an escape, and either a cell is \N, which is read
    as empty, or a TSV has \n or \t and no Windows path.
    """
    plain, text = _trial(sample, dialect, names), "".join(sample)
    if not re.search(_LIKELY_ESCAPE, text):
        return plain
    escaped = _trial(sample, dialect._replace(escaped=True), names)
    if escaped.broken < plain.broken and escaped.fit.steadiness >= plain.fit.steadiness:
        return escaped
    if escaped.broken > plain.broken or not has_only_escapes(text):
        return plain
    if escaped.fit.steadiness != plain.fit.steadiness:
        return max(plain, escaped, key=lambda trial: trial.fit.steadiness)
    is_dump = _NULL.search(text) or (
        dialect.separator == "\t" and _ESCAPED_SPACE.search(text) and not _WINDOWS_PATH.search(text)
    )
    return escaped if is_dump and 2 * len(escaped.rows) > len(plain.rows) else plain


def _is_padded(sample: list[str], separator: str) -> bool:
    """Returns whether a space after the separator is layout, and no part of unquoted text."""
    starts = [line.partition(separator)[2][:2] for line in sample if separator in line]
    return ' "' in starts or sum(start[:1] == " " for start in starts) > len(starts) / 2


def _is_lone_header(sample: list[str], separator: str, names: frozenset[str]) -> bool:
    return separator not in sample[0] and name_key(sample[0].strip('"\r\n')) in names


def _may_be_prose(trial: _Trial) -> bool:
    """Returns whether the separator is used like punctuation: with a space, or irregularly."""
    if trial.dialect.separator not in ",;" or trial.fit.uses_quotes:
        return False
    return trial.dialect.padded or len(set(map(len, trial.rows))) > 1


def _has_key_column(rows: list[list[str]]) -> bool:
    """Returns whether the rows, but for a header, start or end with a label, number or code."""
    for end in (0, -1):
        cells = [row[end].strip().casefold() for row in rows if len(row) > 1]
        codes = sum(bool(_CODE.fullmatch(cell[:200])) for cell in cells)
        if len(set(cells[1:])) <= len(cells) / 2 > 1 or codes >= max(0.9 * (len(cells) - 1), 1):
            return True
    return False


def _trial(sample: list[str], dialect: Dialect, names: frozenset[str]) -> _Trial:
    splitter, separator = Splitter(sample), dialect.separator
    rows = [line.cells for line in splitter.rows(dialect) if any(map(str.strip, line.cells))]
    opens = any(line.startswith('"') or separator + '"' in line for line in sample)
    uses_quotes = dialect.quoted and opens and not splitter.broken
    return _Trial(dialect, rows, splitter.broken, _fit(rows, dialect, uses_quotes, names))


def _fit(rows: list[list[str]], dialect: Dialect, uses_quotes: bool, names: frozenset[str]) -> _Fit:
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return _Fit()
    first = next(number for number, cells in enumerate(rows) if len(cells) > 1)
    named = any(_is_header(cells, names) for cells in rows[:10])
    if 10 <= first < PREFACE_ROWS:  # under a long preface
        named = _is_header(rows[first], names)
    titles = first if first < min(PREFACE_ROWS, len(rows) - first) or named else 0
    steady = max(widths.values())
    steadiness = steady / (len(rows) - titles)
    unsplit = len(rows) - titles - widths.total()
    if not named and dialect.padded and unsplit > len(rows) / 10:
        return _Fit()  # the punctuation in one column of prose
    if not named and not unsplit:
        steadiness = max(steadiness, 0.6 + steadiness / 10)  # in every row, if also in the text
    return _Fit(named, steadiness, uses_quotes and dialect.separator != "\t", steady, uses_quotes)


def _is_header(cells: list[str], names: frozenset[str]) -> bool:
    """Returns whether a row has a known name, and is not just a sentence with a comma."""
    short = sum(len(cell) <= 40 for cell in cells)
    is_known = not names.isdisjoint(name_key(cell.strip('"')) for cell in cells)
    return is_known and len(cells) > 1 and short >= min(len(cells), 3)
