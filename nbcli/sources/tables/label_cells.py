"""Reads the cells of a table's label column, and refuses those that are no single class."""

from collections.abc import Callable, Sequence

from nbcli.errors import InputError, some_of
from nbcli.sources.document import label_key
from nbcli.sources.labels import ListCell, Spellings, listed, split_tags, tags_of
from nbcli.sources.read_options import ReadOptions
from nbcli.sources.tables.grid import items_in
from nbcli.sources.tables.numbers import SHEET_ERRORS

_FIX = "keep one, or make a model of tags with train --tags"


class LabelReader:
    """Reads the labels in the columns `indices`, which are several where a name is repeated."""

    def __init__(self, indices: Sequence[int], unit: str, reading: ReadOptions) -> None:
        self._indices, self._unit, self._tags = indices, unit, reading.tags
        self._spell = reading.spell_label or Spellings(tags=reading.tags)
        self._first_lines: dict[str, int] = {}  # of each label

    def read(self, cells: Sequence[str], line: int) -> str | None:
        """Returns a row's label, or None if it has none. No tags at all are the label ""."""
        own = [cells[index] for index in self._indices]
        if not SHEET_ERRORS.isdisjoint(own):
            return None
        if self._tags:
            label = self._spell("; ".join(map(self._spell, own)))
        elif len(own) == 1 and not isinstance(own[0], ListCell):
            label = self._spell(own[0])
        else:
            items = items_in(own)
            labels = {label_key(name): name for name in map(self._spell, items) if name}
            if len(labels) > 1:
                raise InputError(f"{self._unit} {line} has several labels; {_FIX}")
            label = "".join(labels.values())
        self._first_lines.setdefault(label, line)
        return label if label or self._tags else None

    def check_single(self, warn: Callable[[str], None]) -> None:
        """Refuses lists of labels. Only the whole table shows that "a,b" is not the name of one."""
        classes = self._spell.classes.keys()
        alone = {*map(label_key, self._first_lines), *classes}
        suspects = []
        for label, line in () if self._tags else self._first_lines.items():
            parts = set(map(label_key, split_tags(label)))
            if len(parts) > 1 and label_key(label) not in classes:
                if parts <= alone or listed(label):
                    raise InputError(f"{self._unit} {line} has several labels; {_FIX}")
                if parts & alone or ";" in label:
                    suspects.append(f"{self._unit} {line} may have several labels ({label[:60]})")
        if suspects:
            warn(f"{suspects[0]}, which were read as one class; if so, {_FIX}")

    def check_shared(self, column: str, classes: Sequence[str]) -> None:
        """Refuses a column that has labels, but none of the model's classes."""
        found = list(filter(None, self._first_lines))
        names = [tag for label in found for tag in tags_of(label)] if self._tags else found
        if found and set(map(label_key, names)).isdisjoint(map(label_key, classes)):
            raise InputError(
                f"the column {column} was guessed to hold the labels, but its values "
                f"({some_of(found, 3)}) are not among the model's ({some_of(list(classes), 3)}); "
                "name the right --label-column, or this one if they are new classes"
            )
