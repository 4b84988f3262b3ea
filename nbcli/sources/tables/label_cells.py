"""Reads the cells of a table's label columns, and refuses those that are no class or tags."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from nbcli.errors import InputError, some_of
from nbcli.sources.document import label_key
from nbcli.sources.labels import ListCell, Spellings, listed, split_tags, tags_of
from nbcli.sources.read_options import ColumnOptions
from nbcli.sources.tables.grid import items_in
from nbcli.sources.tables.numbers import SHEET_ERRORS

_FIX = "keep one, or make a model of tags with train --tags"
_YES = frozenset(("1", "1.0", "true", "yes", "y", "x", "✓", "✔", "是"))
_NO = frozenset(("0", "0.0", "false", "no", "n", "", "-", "否"))
_SCRAP_OF_JSON = re.compile(r"""[\[{]\s*["'\[{]|["'](?:[\]}]|: )""")
_VECTOR = re.compile(r"[\[(]?\s*[01](?:\.0?)?(?:[\s,;]+[01](?:\.0?)?)+\s*[\])]?")
# Marks that other programs put between labels. Spaces are in the names of classes too.
_OTHER_MARKS = "#+/^~\t\n"


class LabelReader:
    """Reads the labels in some columns, given a sample of each one's cells by its name."""

    def __init__(
        self, samples: Mapping[str, Sequence[str]], unit: str, options: ColumnOptions
    ) -> None:
        self._unit, self._tags = unit, options.tags
        self._spell = options.spell_label or Spellings(tags=options.tags)
        self._first_lines: dict[str, int] = {}  # of each label
        # Among several columns, one of yes and no stands for its own name.
        self._switches = {
            place: name
            for place, (name, values) in enumerate(samples.items())
            if len(samples) > 1 and _is_switch(values, samples.values())
        }

    @property
    def has_read(self) -> bool:
        """Whether any row has had a label."""
        return any(self._first_lines)

    def read(self, cells: Sequence[str], line: int) -> str | None:
        """Returns the label in a row's label cells, or None. No tags at all are the label ""."""
        if not SHEET_ERRORS.isdisjoint(cells):
            return None
        if self._switches:
            cells = [self._switched(place, cell, line) for place, cell in enumerate(cells)]
        if self._tags:
            self._refuse_vectors(cells, line)
            label = self._spell("; ".join(map(self._spell, cells)))
        elif len(cells) == 1 and not isinstance(cells[0], ListCell):
            label = self._spell(cells[0])
        else:
            names = filter(None, map(self._spell, items_in(cells)))
            labels = {label_key(name): name for name in names}
            if len(labels) > 1:
                raise InputError(f"{self._unit} {line} has several labels; {_FIX}")
            label = "".join(labels.values())
        self._first_lines.setdefault(label, line)
        return label if label or self._tags else None

    def _switched(self, place: int, cell: str, line: int) -> str:
        if place not in self._switches:
            return cell
        name, said = self._switches[place], cell.strip().lower()
        if said not in _YES and said not in _NO:
            raise InputError(
                f"{self._unit} {line} has {cell[:40]} under {name}, a column of 0 and 1; mend it"
            )
        return name if said in _YES else ""

    def _refuse_vectors(self, cells: Sequence[str], line: int) -> None:
        for cell in filter(_VECTOR.fullmatch, cells):
            digits = re.findall(r"(?<!\.)[01]", cell)
            if len(set(digits)) < len(digits):  # or else it may list the tags 0 and 1
                raise InputError(
                    f"{self._unit} {line} has a vector of 0 and 1 for its tags; write the tags' "
                    "names, or give each tag a column and repeat --label-column"
                )

    def check_parted(self, warn: Callable[[str], None]) -> None:
        """Refuses names that are several. Only the whole table shows that "a,b" is not one."""
        lines: dict[str, int] = {}
        for label, line in self._first_lines.items():
            for name in tags_of(label) if self._tags else [label]:
                lines.setdefault(name, line)
        classes = self._spell.classes.keys()
        alone = {*map(label_key, lines), *classes}
        new = {name: line for name, line in lines.items() if label_key(name) not in classes}
        if not self._tags:
            self._check_single(new, alone, warn)
        for name, line in new.items():
            if any(map(_SCRAP_OF_JSON.search, listed(name) or [name])):
                raise InputError(
                    f"{self._unit} {line} has a scrap of JSON for a label ({name[:60]}); "
                    "export the table as JSON, or write only the names"
                )
        # Tags that are nowhere parted by a semicolon or the like must be parted by something.
        is_unparted = self._tags and not any(tags_of(each)[1:] for each in self._first_lines)
        for mark in _OTHER_MARKS + " &" * is_unparted:
            if joined := _joined_by(mark, new, alone, is_unparted):
                fix = "put semicolons between tags" if self._tags else _FIX
                raise InputError(
                    f"{self._unit} {new[joined]} seems to have several labels, joined by "
                    f"{mark!r} ({joined[:60]}); {fix}, or rename it if it is one"
                )

    def _check_single(
        self, lines: Mapping[str, int], alone: set[str], warn: Callable[[str], None]
    ) -> None:
        suspects = []
        for label, line in lines.items():
            parts = set(map(label_key, split_tags(label)))
            if len(parts) < 2:
                continue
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


def _is_switch(values: Sequence[str], all_columns: Collection[Sequence[str]]) -> bool:
    """Returns whether a column says yes or no. An empty one is like the others."""
    cells = values or [cell for column in all_columns for cell in column]
    said = {cell.lower() for cell in cells if cell not in SHEET_ERRORS}
    return bool(said) and said <= _YES | _NO


def _joined_by(mark: str, names: Collection[str], alone: set[str], may_recur: bool) -> str | None:
    """Returns a name whose parts between the mark are labels of their own. With `may_recur`, it
    is enough that many names are made of a few parts."""

    def parts(name: str) -> set[str]:
        return set(filter(None, map(label_key, name.split(mark))))

    singles = {part for name in alone if len(own := parts(name)) == 1 for part in own}
    joined = {name: own for name in names if len(own := parts(name)) > 1}
    are_few = may_recur and len(set().union(*joined.values())) < len(joined) / 2
    return next((name for name, own in joined.items() if are_few or own <= singles), None)
