"""Finds a table's header among its first rows."""

import re
from collections.abc import Iterable, Sequence
from statistics import median_high

from nbcli.sources.labels import split_tags
from nbcli.sources.read_options import ColumnOptions
from nbcli.sources.tables.column_names import HEADER_NAMES, LABEL_NAMES, name_key
from nbcli.sources.tables.grid import PREFACE_ROWS, Line, filled, filled_count
from nbcli.sources.tables.numbers import is_date, is_missing, is_numeric, readings

_MOST_CANDIDATES = 20
# This takes milliseconds to compile, so that waits until it is needed.
_SENTENCE = r"(?s)(\S+\s+){4}\S|.{41}|.*[!?。！？，]|[^\x00-\u2fff]{9}"
# Qualtrics and SurveyMonkey write these in a header's further rows.
_SURVEY_HEADER = ('{"ImportId"', "Open-Ended Response")


def header_names(options: ColumnOptions) -> frozenset[str]:
    """Returns the `name_key` of each name that marks a row as a header."""
    named = (*options.asked, *options.known_columns)
    return HEADER_NAMES.union(name_key(name) for name in named if not name.isdigit())


def header_line(lines: Sequence[Line], names: frozenset[str]) -> Line | None:
    """Returns the header among `lines`, none of which is blank. Rows above it are a preface."""
    if not lines:
        return None
    widths = [filled_count(line.cells) for line in lines]
    usual = max(median_high(widths), median_high(widths[-5:]) if widths[0] == 1 else 0)
    candidates = [n for n, width in enumerate(widths[:PREFACE_ROWS]) if width >= min(2, usual)]
    candidates = candidates[: _MOST_CANDIDATES if usual > 1 else 1]
    if named := _named_line(lines, candidates, widths, names):
        return named
    # A preface may have rows of two cells, such as "Account" and its number.
    widest = [n for n in candidates if widths[n] >= usual > max(widths[:n], default=0)]
    for number in (*widest[:1], *candidates[:1]):
        if _stands_out(lines[number].cells, [line.cells for line in lines[number + 1 :]]):
            return lines[number]
    return None


def _named_line(
    lines: Sequence[Line], candidates: list[int], widths: list[int], names: frozenset[str]
) -> Line | None:
    """Returns the candidate that has known names of columns."""
    found = None
    for number in candidates:
        cells, is_first = lines[number].cells, number == candidates[0]
        known = names.intersection(map(name_key, cells))
        # A name may also be a one-word message, or a word in the title.
        if not known or (not is_first and any(map(readings, cells))):
            continue
        is_sure = is_first and (len(known) > 1 or known <= LABEL_NAMES[0])
        others = [line.cells for line in lines if line.cells != cells]
        if not is_sure and _has_a_label(cells, others):
            continue
        if len(known) > 1:
            return lines[number]
        if is_first or widths[number] > max(widths[:number]):
            found = lines[number]
    return found


def _has_a_label(cells: list[str], others: list[list[str]]) -> bool:
    """Returns whether a cell is one of the few values that its column keeps repeating."""
    for index, cell in enumerate(cells):
        values = [value.casefold() for value in filled(others, index)]
        if cell.strip().casefold() in values and len(set(values)) < 0.8 * len(values):
            return True
    return False


def _stands_out(cells: list[str], below: list[list[str]]) -> bool:
    """Returns whether a row of unknown names is unlike the rows below it."""
    if len(cells) > 1 and [cell for cell in cells if cell] == list(map(str, range(len(cells)))):
        return True
    has_sentence = repeats = False
    over_figures = 0
    for index, cell in enumerate(map(str.strip, cells)):
        values = [value.casefold() for value in filled(below, index)]
        if not cell or not values:
            continue
        if cell.casefold() in values or readings(cell) or is_date(cell):
            return False
        if not _tags_in([cell]).isdisjoint(_tags_in(values[:200])):
            return False
        has_sentence |= bool(re.match(_SENTENCE, cell))
        repeats |= len(set(values)) <= len(values) / 2
        if not any(map(str.isdigit, cell)) and all(map(is_date, values[:50])):
            over_figures += 2  # a column of dates has no stray word, as one of numbers may
        over_figures += is_numeric(values) and not is_missing(cell)
    # A form's header has whole questions, but so may a first row with one odd cell.
    return over_figures > 1 or (not has_sentence and (repeats or over_figures > 0))


def further_header(lines: Sequence[Line]) -> Line | None:
    """Returns the first of the rows under a header, if it seems to belong to that header."""
    if len(lines) < 8:
        return None
    first, below = lines[0].cells, [line.cells for line in lines[2:50]]
    if any(cell.startswith(_SURVEY_HEADER) for line in lines[:2] for cell in line.cells):
        return lines[0]
    columns = [(cell.strip(), filled(below, i)) for i, cell in enumerate(first) if cell.strip()]
    if any(cell in values or _is_figure(cell) for cell, values in columns):
        return None
    heads_figures = any(len(values) > 5 and all(map(_is_figure, values)) for _, values in columns)
    has_names = len(HEADER_NAMES.intersection(map(name_key, first))) > 1
    return lines[0] if heads_figures or has_names else None


def _is_figure(cell: str) -> bool:
    return is_missing(cell) or is_date(cell) or bool(readings(cell))


def _tags_in(values: Iterable[str]) -> set[str]:
    return {tag.casefold() for value in values for tag in split_tags(value)}
