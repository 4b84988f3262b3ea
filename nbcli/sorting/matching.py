"""Finds the rows of the last sorted sheet again in today's source, which may be a new export.

A row is known by its text. Of rows with equal texts, the other cells say which is which.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache

from nbcli.sheets.cells import is_garbled, unescaped
from nbcli.sheets.columns import LABEL, TEXT, TEXT_COLUMNS, sheet_columns
from nbcli.sheets.origins import text_mark
from nbcli.sheets.returned import ReturnedSheet, SheetRow
from nbcli.sources.document import Document
from nbcli.sources.read_options import parted_names
from nbcli.sources.tables.column_names import written_names

Column = tuple[str, int]  # its name in lower case, and how many before it have the same
_Cells = dict[Column, str]
_PLAIN_COLUMNS = ("id", TEXT)  # those of a document that is no row
_EQUAL_BY_CHANCE = 5  # texts that two different exports may have in common


@lru_cache(16)
def keyed(names: tuple[str, ...]) -> list[Column]:
    """Returns a different key for each of a table's columns."""
    lower = [" ".join(name.lower().split()) for name in names]
    return [(name, lower[:place].count(name)) for place, name in enumerate(lower)]


def columns_of(document: Document) -> tuple[str, ...]:
    return _written(document.row.columns) if document.row else _PLAIN_COLUMNS


@lru_cache(16)
def _written(columns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(written_names(columns))


def source_columns(documents: Iterable[Document]) -> dict[Column, str]:
    """Returns the names of all the sources' columns, but for one that becomes the sheet's label."""
    tables = {(columns_of(d), d.row.label_column if d.row else None): None for d in documents}
    found: dict[Column, str] = {}
    for names, label_column in tables:
        for column, name in zip(keyed(names), names, strict=True):
            if column != (LABEL, 0) or name != label_column:
                found.setdefault(column, name)
    return found


class LastSheet:
    """A sorted sheet as the person has left it."""

    def __init__(self, path: str, sheet: ReturnedSheet) -> None:
        self.path, self.sheet = path, sheet
        roles = sheet_columns(sheet.columns)
        assert roles
        self._roles = roles
        places = [at for at in range(len(sheet.columns)) if at not in sheet.added]
        names = tuple(sheet.columns[at] for at in places)
        self.places = dict(zip(keyed(names), places, strict=True))  # of all but nbcli's columns
        remembered = next(filter(None, (self.cell(row, TEXT_COLUMNS) for row in sheet.rows)), "")
        self.text_columns = parted_names(unescaped(remembered))
        self._text_names = [name.lower() for name in self.text_columns or (TEXT,)]

    def cell(self, row: SheetRow, name: str) -> str:
        """Returns a row's cell in one of nbcli's columns."""
        return self._roles.cell(row.cells, name)

    def is_after_label(self, column: Column) -> bool:
        return self.places[column] > self._roles.places.get(LABEL, 0)

    def document_of(self, row: SheetRow) -> Document:
        """Returns what is left of a document that is no longer in the source."""
        text = self._text_of({column: row.cells[at] for column, at in self.places.items()})
        return Document(row.source, "" if is_garbled(text) else text)

    def _text_of(self, cells: _Cells) -> str:
        own = (cell for text in self._text_names for (n, _), cell in cells.items() if n == text)
        return "\n".join(own)

    def matched(
        self, documents: Sequence[Document], marks: Sequence[str]
    ) -> tuple[list[SheetRow | None], list[SheetRow]]:
        """Returns each document's old row, and the other old rows that hold a person's work."""
        in_source = source_columns(documents)
        shared = [c for c in in_source if c in self.places and c[0] not in self._text_names]
        if not any(document.row for document in documents):
            shared = []  # a mail's file may be renamed, and a line may move
        olds = sorted(self.sheet.rows, key=_place_in_source)
        known = {row.mark for row in olds}
        old_keys = [
            (row.mark, *(row.cells[self.places[c]].strip() for c in shared)) for row in olds
        ]
        new_keys = []
        for document, mark in zip(documents, marks, strict=True):
            cells = _cells_of(document)
            if mark not in known and cells:  # other columns may have been chosen for the text
                mark = text_mark(self._text_of(cells))
            new_keys.append((mark, *(cells.get(column, "").strip() for column in shared)))
        pairs: dict[int, int] = {}
        _pair(new_keys, old_keys, pairs, lambda key: key)
        id_place = _id_place(new_keys, old_keys)
        _pair(new_keys, old_keys, pairs, lambda key: (key[0], key[id_place]))
        own = [at for column, at in self.places.items() if column not in in_source]
        taken = set(pairs.values())
        left = [row for number, row in enumerate(olds) if number not in taken]
        found = [olds[pairs[n]] if n in pairs else None for n in range(len(documents))]
        return found, [
            row
            for row in left
            if row.answer or not row.mark or any(row.cells[at].strip() for at in own)
        ]


def _cells_of(document: Document) -> _Cells:
    if not document.row:
        return {}
    return dict(zip(keyed(columns_of(document)), document.row.cells, strict=False))


def _place_in_source(row: SheetRow) -> tuple[str, int]:
    path, _, line = row.source.rpartition(":")
    return (path, int(line)) if line.isdecimal() else (row.source, 0)


_Key = tuple[str, ...]  # a row's mark, and then its cells


def _pair(
    new: Sequence[_Key],
    old: Sequence[_Key],
    pairs: dict[int, int],
    part: Callable[[_Key], Hashable],
) -> None:
    """Pairs the rows that are still single and are equal in a part of their keys, in order."""
    taken = set(pairs.values())
    single: dict[Hashable, deque[int]] = defaultdict(deque)
    for number, key in enumerate(old):
        if number not in taken:
            single[part(key)].append(number)
    for number, key in enumerate(new):
        if number not in pairs and (equal := single.get(part(key))):
            pairs[number] = equal.popleft()


def _id_place(new: Sequence[_Key], old: Sequence[_Key]) -> int:
    """Returns where the keys have a lasting id, or 0 for none.

    An id differs from row to row and stays with its text, as the number of a line does not.
    """
    copies = Counter(key[0] for key in (*new, *old))
    olds = {key[0]: key for key in old if copies[key[0]] == 2}
    twins = [(key, olds[key[0]]) for key in new if key[0] in olds]
    for place in range(1, len(new[0]) if new else 0):
        if len({key[place] for key in new}) == len(new):
            moved = sum(ours[place] != theirs[place] for ours, theirs in twins)
            if moved <= min(_EQUAL_BY_CHANCE, len(old) // 10):
                return place
    return 0
