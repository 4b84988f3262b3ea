"""Finds a table's header, and its text and label columns, from its first rows."""

import re
from collections.abc import Iterable, Sequence

from nbcli.errors import InputError
from nbcli.sources.labels import split_tags
from nbcli.sources.read_options import ReadOptions
from nbcli.sources.tables.column_names import (
    ANNOTATOR_NAMES,
    HEADER_NAMES,
    LABEL_NAMES,
    TAG_NAMES,
    TEXT_NAMES,
    is_id_name,
    name_key,
    written_names,
)
from nbcli.sources.tables.grid import Line
from nbcli.sources.tables.numbers import is_date, is_missing, readings

_TITLE_ROWS = 20
# These two take milliseconds to compile, which a command that reads no table is spared.
_WORD = r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_]\S*"
_SENTENCE = r"(?s)(\S+\s+){4}\S|.{41}|.*[!?。！？，]|[^\x00-\u2fff]{9}"
# Qualtrics and SurveyMonkey write these in a header's further rows.
_SURVEY_HEADER = ('{"ImportId"', "Open-Ended Response")


def header_names(reading: ReadOptions) -> frozenset[str]:
    """Returns the `name_key` of each name that marks a row as a header."""
    asked = (*reading.text_columns, *reading.known_columns, reading.label_column, reading.id_column)
    return HEADER_NAMES.union(name_key(name) for name in asked if name and not name.isdigit())


def header_line(lines: Sequence[Line], reading: ReadOptions) -> Line | None:
    """Returns the header among `lines`, none of which is blank. Rows above it are a title."""
    names = header_names(reading)
    widths = [sum(bool(cell.strip()) for cell in line.cells) for line in lines]
    least = min(2, sorted(widths)[len(widths) // 2]) if lines else 0
    candidates = [number for number, width in enumerate(widths[:_TITLE_ROWS]) if width >= least]
    if not candidates:
        return None
    first, found = candidates[0], None
    for number in candidates if least > 1 else [first]:
        cells = lines[number].cells
        known = names.intersection(map(name_key, cells))
        if not known:
            continue
        # A name may also be a one-word message, or a word in the title.
        if number > first and any(readings(cell) for cell in cells):
            continue
        others = [line.cells for line in lines if line.cells != cells]
        is_sure = number == first and (len(known) > 1 or known <= LABEL_NAMES[0])
        if not is_sure and _has_a_label(cells, others):
            continue
        if len(known) > 1:
            return lines[number]
        if number == first or widths[number] > max(widths[:number]):
            found = lines[number]
    below = [line.cells for line in lines[first + 1 :]]
    return found or (lines[first] if _stands_out(lines[first].cells, below) else None)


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
    unlike = False
    for index, cell in enumerate(map(str.strip, cells)):
        values = [value.casefold() for value in filled(below, index)]
        if not cell or not values:
            continue
        if cell.casefold() in values or readings(cell) or re.match(_SENTENCE, cell):
            return False
        if (tags := _tags_in([cell])) and not set(tags).isdisjoint(_tags_in(values[:200])):
            return False
        repeats = len(set(values)) <= len(values) / 2
        unlike |= repeats or (is_numeric(values) and not is_missing(cell))
    return unlike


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


def _tags_in(values: Iterable[str]) -> list[str]:
    return [tag.casefold() for value in values for tag in split_tags(value)]


def filled(rows: Iterable[Sequence[str]], index: int) -> list[str]:
    """Returns a column's cells that are not blank, stripped."""
    return [cell for row in rows if index < len(row) and (cell := row[index].strip())]


def is_numeric(values: Sequence[str]) -> bool:
    """Returns whether nearly all are numbers. A few words are mistakes, to be pointed out."""
    present = [value for value in values if not is_missing(value)]
    words = sum(not readings(value) for value in present)
    return words <= max(1, len(present) // 10) and 2 * words < len(present)


def words_per_cell(values: Sequence[str]) -> float:
    word = re.compile(_WORD)
    return sum(len(word.findall(value[:500])) for value in values) / max(len(values), 1)


def find_column(columns: Sequence[str], wanted: str) -> int | None:
    """Returns a column's index, by its name in any letter case or else by its number from 1."""
    for index, name in enumerate(columns):
        if name.casefold() == wanted.strip().casefold():
            return index
    is_number = wanted.isascii() and wanted.isdigit()
    return int(wanted) - 1 if is_number and 1 <= int(wanted) <= len(columns) else None


class Columns:
    """The columns of one table, with a sample of each one's cells."""

    def __init__(self, names: Sequence[str], rows: Sequence[Sequence[str]], nested: bool) -> None:
        self.names, self.nested = names, nested
        self.written, self.height = written_names(names), len(rows)
        self.values = [filled(rows, index) for index in range(len(names))]

    def named(self, wanted: str, flag: str) -> int:
        index = find_column(self.names, wanted)
        if index is None:
            raise InputError(f"has no column {wanted}; give {flag} one of: {self._listed()}")
        return index

    def with_repeats(self, indices: Sequence[int]) -> list[int]:
        """Returns the columns, each followed by those that repeat its name."""
        repeats: dict[str, list[int]] = {}
        for index, name in enumerate(self.written):
            repeats.setdefault(name.lower(), []).append(index)
        others = {i: repeats.get(self.names[i].lower(), []) for i in indices}
        return [j for i in indices for j in (i, *(j for j in others[i] if j not in others))]

    def label_by_name(self, taken: set[int | None], tags: bool) -> int | None:
        names = (LABEL_NAMES[0], TAG_NAMES, *LABEL_NAMES[1:]) if tags else LABEL_NAMES
        # Inside a record, names such as "type" and "lang" are everywhere, and prove nothing.
        groups = [self._called(keys, taken, False) for keys in names]
        found = next(filter(None, groups), None) or self._called(LABEL_NAMES[0], taken, self.nested)
        if len(found) > 1:
            raise self._unclear_label(found)
        return found[0] if found else None

    def label_by_content(self, taken: set[int | None], by_columns: bool, tags: bool) -> int:
        """Returns the one column whose values repeat, or whose cells list values that do."""
        free = list(filter(self._may_be_label, self._free(taken)))
        kinds = {i: len({value.casefold() for value in self.values[i]}) for i in free}
        found = [i for i in free if kinds[i] < 0.8 * len(self.values[i])]
        if tags or not found:
            parts = {i: _tags_in(self.values[i]) for i in free}
            found = [i for i in free if len(set(parts[i])) < (0.8 if tags else 0.3) * len(parts[i])]
        if not found and self.height < 20:
            found = [i for i in free if not is_id_name(self.names[i])]
        found = [i for i in found if kinds[i] > 1] or found
        if by_columns:
            # Measurements repeat too, but a column of 0 and 1 may well be the label.
            found = [i for i in found if kinds[i] == 2 or not is_numeric(self.values[i])] or found
        if len(found) != 1:
            raise self._unclear_label(found)
        return found[0]

    def _may_be_label(self, index: int) -> bool:
        name, values = self.names[index], self.values[index]
        if name != self.written[index] or name_key(name.rpartition(".")[2]) in ANNOTATOR_NAMES:
            return False
        dates = sum(map(is_date, values[:100]))
        return len(values) * 4 >= self.height and 2 * dates <= len(values[:100])

    def text(self, taken: set[int | None], known: Sequence[str]) -> list[int]:
        """Returns the model's `known` columns, or those named as text, or the wordiest."""
        lower = [name.casefold() for name in self.names]
        remembered = [name for name in known if not name.isdigit()]
        if absent := [name for name in remembered if name.casefold() not in lower]:
            if len(absent) < len(remembered):
                raise InputError(
                    f"lacks the model's text column {absent[0]}; add it, or use --text-column"
                )
        elif remembered:
            return [lower.index(name.casefold()) for name in remembered]
        free = self._free(taken)
        named = self._called(TEXT_NAMES, taken, self.nested)
        if found := [i for i in named if not is_numeric(self.values[i])] or named[:1]:
            return found
        free = [i for i in free if self.values[i] and not is_id_name(self.names[i])]
        wordy = [i for i in free if not is_numeric(self.values[i])]
        if len(free) - len(wordy) > 1 and all(words_per_cell(self.values[i]) < 2 for i in wordy):
            wordy = []
        if not wordy:
            raise InputError(
                "has no column of text; for a table of numbers or categories, train with "
                "--variant gaussian, categorical or mixed, or else name a --text-column"
            )
        return [
            max(
                wordy,
                key=lambda i: words_per_cell(list(set(self.values[i]))) * len(set(self.values[i])),
            )
        ]

    def numeric(self, taken: set[int | None]) -> list[int]:
        free = (i for i in self._free(taken) if not is_id_name(self.names[i]))
        return [i for i in free if is_numeric(self.values[i])]

    def _called(self, keys: frozenset[str], taken: set[int | None], inner: bool) -> list[int]:
        """Finds columns by name: with `inner`, the shallowest whose last dotted part matches."""
        paths = {
            i: self.names[i].split(".") if inner else [self.names[i]] for i in self._free(taken)
        }
        depths = {i: len(path) for i, path in paths.items() if name_key(path[-1]) in keys}
        least = min(depths.values(), default=0)
        return [i for i, depth in depths.items() if depth == least]

    def _free(self, taken: set[int | None]) -> list[int]:
        return [index for index in range(len(self.names)) if index not in taken]

    def _listed(self, indices: Iterable[int] | None = None) -> str:
        return ", ".join(self.names[i][:40] for i in list(indices or range(len(self.names)))[:30])

    def _unclear_label(self, candidates: list[int]) -> InputError:
        if candidates:
            return InputError(
                f"has several columns that could be the label ({self._listed(candidates)}); "
                "choose with --label-column"
            )
        return InputError(
            "has no label column; name one with --label-column, or label the whole file "
            "as LABEL=PATH (with --lines if each line is a document), or its rows with nbcli label"
        )
