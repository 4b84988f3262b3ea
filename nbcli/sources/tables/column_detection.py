"""Finds the columns that hold a table's text and labels, by their content and their names."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.sources.labels import split_tags
from nbcli.sources.tables.column_names import (
    ANNOTATOR_NAMES,
    HEADING_NAMES,
    LABEL_NAMES,
    TAG_NAMES,
    TEXT_NAMES,
    is_id_name,
    name_key,
    written_names,
)
from nbcli.sources.tables.grid import filled
from nbcli.sources.tables.numbers import is_date, is_numeric

# This takes milliseconds to compile, so that waits until it is needed.
_WORD = r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_]\S*"
_ADDRESS = re.compile(r"(?:[^<>@]{0,60}<)?[^\s@]+@\S+|https?://\S+")
_JUDGED_CELLS = 200
_PROSE_WORDS = 3  # in a cell, on average
_SPARSE = 0.1  # of the rows
_MINOR = 1 / 3  # of the words of the wordiest column


class Content(NamedTuple):
    """What a column's cells are like."""

    is_figures: bool  # numbers or dates
    is_addresses: bool
    words: float  # in a cell that is filled, on average
    share_filled: float
    share_distinct: float

    @property
    def is_words(self) -> bool:
        return self.share_filled > 0 and not (self.is_figures or self.is_addresses)

    @property
    def is_prose(self) -> bool:
        return self.is_words and self.words >= _PROSE_WORDS and self.share_distinct >= 0.5

    @property
    def amount(self) -> float:
        """How many words it adds to a row, without those of cells that repeat."""
        return self.words * self.share_filled * self.share_distinct


def _content(values: Sequence[str], height: int) -> Content:
    if not values:
        return Content(False, False, 0, 0, 0)
    judged = values[:: 1 + len(values) // _JUDGED_CELLS]
    dates = sum(map(_is_only_date, judged))
    addresses = sum(bool(_ADDRESS.fullmatch(value[:300])) for value in judged)
    return Content(
        is_figures=is_numeric(judged) or dates > 0.8 * len(judged),
        is_addresses=addresses > 0.8 * len(judged),
        words=words_per_cell(set(judged), 2_000),
        share_filled=len(values) / height,
        share_distinct=len(set(values)) / len(values),
    )


def words_per_cell(values: Collection[str], most_characters: int = 500) -> float:
    word = re.compile(_WORD)
    words = sum(len(word.findall(value[:most_characters])) for value in values)
    return words / max(len(values), 1)


def _is_only_date(cell: str) -> bool:
    """A bank's description starts with a date too, but has more letters than a month and zone."""
    return is_date(cell) and sum(map(str.isalpha, cell)) <= sum(map(str.isdigit, cell)) + 3


def find_column(columns: Sequence[str], wanted: str) -> int | None:
    """Returns a column's index, by its name in any letter case or else by its number from 1."""
    key = " ".join(wanted.split()).casefold()
    for index, name in enumerate(columns):
        if name.casefold() == key:
            return index
    is_number = wanted.isascii() and wanted.isdigit()
    return int(wanted) - 1 if is_number and 1 <= int(wanted) <= len(columns) else None


class Columns:
    """The columns of one table, with a sample of each one's cells. A column is its index."""

    def __init__(self, names: Sequence[str], rows: Sequence[Sequence[str]], nested: bool) -> None:
        self.names, self.nested = names, nested
        self.written, self.height = written_names(names), len(rows)
        self.values = [filled(rows, index) for index in range(len(names))]
        self._contents: dict[int, Content] = {}

    def content(self, index: int) -> Content:
        if index not in self._contents:
            self._contents[index] = _content(self.values[index], self.height)
        return self._contents[index]

    def named(self, wanted: str, flag: str) -> int:
        index = find_column(self.names, wanted)
        if index is None:
            raise InputError(f"has no column {wanted}; give {flag} one of: {self.listed()}")
        return index

    def listed(self, indices: Iterable[int] | None = None) -> str:
        return ", ".join(self.names[i][:40] for i in list(indices or range(len(self.names)))[:30])

    def with_repeats(self, indices: Sequence[int]) -> list[int]:
        """Returns the columns, each followed by those that repeat its name."""
        repeats: dict[str, list[int]] = {}
        for index, name in enumerate(self.written):
            repeats.setdefault(name.lower(), []).append(index)
        found = []
        for index in indices:
            same = repeats.get(self.names[index].lower(), [])
            found += [index, *(other for other in same if other not in indices)]
        return found

    def free(self, taken: Collection[int]) -> list[int]:
        return [index for index in range(len(self.names)) if index not in taken]

    def called(self, keys: frozenset[str], taken: Collection[int], inner: bool) -> list[int]:
        """Finds columns by name: with `inner`, the shallowest whose last dotted part matches."""
        depths = {}
        for index in self.free(taken):
            path = self.names[index].split(".") if inner else [self.names[index]]
            if name_key(path[-1]) in keys:
                depths[index] = len(path)
        least = min(depths.values(), default=0)
        return [index for index, depth in depths.items() if depth == least]

    def text(self, taken: Collection[int]) -> list[int]:
        """Returns the columns of prose and those named as text, or none if there are neither."""
        called = self.called(TEXT_NAMES, taken, self.nested)
        named = [i for i in called if self.content(i).is_words]
        named = [i for i in named if self.content(i).share_filled >= _SPARSE]
        keys = {i: name_key(self.names[i].rpartition(".")[2]) for i in named}
        if "text" in keys.values():  # who calls a column so has made the choice
            return named
        prose = [i for i in self._unnamed(taken) if self.content(i).is_prose]
        least = _MINOR * max((self.content(i).amount for i in prose), default=0)
        bodies = [i for i in named if keys[i] not in HEADING_NAMES]
        if bodies and sum(self.content(i).amount for i in bodies) >= least:
            return named
        return sorted({*named, *(i for i in prose if self.content(i).amount >= least)})

    def likeliest_text(self, taken: Collection[int]) -> list[int]:
        """Returns the column that is most like text, in a table that has no prose."""
        called = self.called(TEXT_NAMES, taken, self.nested)
        free = [i for i in self._unnamed(taken) if self.values[i]]
        worded = [i for i in free if not self.content(i).is_figures]
        phrases = [i for i in worded if self.content(i).words >= 2 and self.content(i).is_words]
        if called and not phrases:
            return called[:1]
        if not phrases and sum(is_numeric(self.values[i]) for i in free) > 1:
            return []  # measurements
        if any(self.content(i).is_addresses for i in worded):
            worded = phrases or worded
        return [max(worded, key=lambda i: self.content(i).amount)] if worded else []

    def has_other_text(self, taken: Collection[int]) -> bool:
        """Returns whether a column that is left over might be taken for the text."""
        contents = map(self.content, self._unnamed(taken))
        return any(each.is_words and each.share_distinct >= 0.5 for each in contents)

    def numeric(self, taken: Collection[int]) -> list[int]:
        return [i for i in self._unnamed(taken) if is_numeric(self.values[i])]

    def _unnamed(self, taken: Collection[int]) -> list[int]:
        """Returns the free columns, but for those whose name says that they hold ids."""
        return [i for i in self.free(taken) if not is_id_name(self.names[i])]

    def label_by_name(self, taken: Collection[int], tags: bool) -> int | None:
        names = (LABEL_NAMES[0], TAG_NAMES, *LABEL_NAMES[1:]) if tags else LABEL_NAMES
        # Inside a record, names such as "type" and "lang" are everywhere, and prove nothing.
        groups = [self.called(keys, taken, False) for keys in names]
        found = next(filter(None, groups), None) or self.called(LABEL_NAMES[0], taken, self.nested)
        if len(found) > 1:
            raise self._unclear_label(found)
        return found[0] if found else None

    def label_by_content(self, taken: Collection[int], by_columns: bool, tags: bool) -> int:
        """Returns the one column whose values repeat, or whose cells list values that do."""
        free = list(filter(self._may_be_label, self.free(taken)))
        if tags:
            free = [i for i in free if self.numbered_like(i)[0] == i]
        kinds = {i: len({value.casefold() for value in self.values[i]}) for i in free}
        found = [i for i in free if kinds[i] < 0.8 * len(self.values[i])]
        if tags or not found:
            found = [i for i in free if self._lists_few(i, 0.8 if tags else 0.3)]
        if not found and self.height < 20:
            found = [i for i in free if not is_id_name(self.names[i])]
        found = [i for i in found if kinds[i] > 1] or found
        if by_columns:
            # Measurements repeat too, but a column of 0 and 1 may well be the label.
            found = [i for i in found if kinds[i] == 2 or not is_numeric(self.values[i])] or found
        if len(found) != 1:
            raise self._unclear_label(found, tags)
        return found[0]

    def numbered_like(self, index: int) -> list[int]:
        """Returns the columns whose names differ from this one's by a number, as in tag1, tag2."""
        stems = [name_key(name).rstrip("0123456789") for name in self.written]
        return [i for i, stem in enumerate(stems) if i == index or (stem and stem == stems[index])]

    def _lists_few(self, index: int, share_distinct: float) -> bool:
        parts = [tag.casefold() for value in self.values[index] for tag in split_tags(value)]
        return len(set(parts)) < share_distinct * len(parts)

    def _may_be_label(self, index: int) -> bool:
        name, values = self.names[index], self.values[index]
        if name != self.written[index] or name_key(name.rpartition(".")[2]) in ANNOTATOR_NAMES:
            return False
        dates = sum(map(is_date, values[:100]))
        return len(values) * 4 >= self.height and 2 * dates <= len(values[:100])

    def _unclear_label(self, candidates: list[int], tags: bool = False) -> InputError:
        if candidates:
            return InputError(
                f"has several columns that could be the label ({self.listed(candidates)}); "
                f"choose with --label-column{', once for each column of tags' if tags else ''}"
            )
        return InputError(
            "has no label column; name one with --label-column, or label the whole file "
            "as LABEL=PATH (with --lines if each line is a document), or its rows with nbcli label"
        )
