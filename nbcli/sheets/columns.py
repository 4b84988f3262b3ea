"""The columns that nbcli gives a sheet, and what they tell of a row that comes back."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from nbcli.sources.document import label_key

LABEL, TEXT, VERDICT, PROBABILITY = "label", "text", "verdict", "probability"
REASONS, ASK, BEST_GUESS = "reasons", "ask", "best_guess"
SHOWN_PICKED = "picked"  # a sheet of labels shows what a sorted one hides as PICKED

# These are for nbcli to read, so a workbook hides them.
WROTE = "nbcli_wrote"  # the verdict as it was written, which shows whether a person changed it
PICKED = "nbcli_picked"  # how the row came to be answered; empty if the person chose it
TURN = "nbcli_turn"  # the order in which rows were asked
TEXT_COLUMNS = "nbcli_columns"  # the source's columns that hold the text
SOURCE = "nbcli_source"  # where the document is
MARK = "nbcli_mark"  # what only that document has
_HIDDEN = (WROTE, PICKED, TURN, TEXT_COLUMNS, SOURCE, MARK)

RANDOM, TYPICAL, DOUBTFUL, SKIPPED = "random", "typical", "doubtful", "skipped"
GIVEN = "given"  # the label came with the source
NO_TAG = "none"  # an answer, where an empty cell is no answer
CLASS_LIST = "nbcli_classes"  # a workbook's hidden sheet, which its drop-down list draws on

_PREFIX = "nbcli_"
_ABOUT_VERDICT = (VERDICT, PROBABILITY, REASONS, "runner_up", "familiarity", BEST_GUESS, ASK)

# By the command that writes it: label, sort, predict --keep-columns and evaluate --mistakes.
Kind = Literal["labels", "sorted", "scored", "mistakes"]


def _stem(name: str) -> str:
    while name.startswith(_PREFIX):
        name = name.removeprefix(_PREFIX)
    return name


def is_hidden(name: str) -> bool:
    return name.startswith(_PREFIX) and _PREFIX + _stem(name) in _HIDDEN


def unused_names(added: Iterable[str], taken: Iterable[str]) -> tuple[str, ...]:
    """Returns the names for added columns, all with a prefix if the table has one of them."""
    added, lower = list(added), {name.lower() for name in taken}
    prefix = ""
    # A table with a best_guess of its own must not change the names that scripts look for.
    while any(prefix + name in lower for name in added if name != BEST_GUESS):
        prefix += _PREFIX
    names = []
    for name in added:
        name = prefix + name
        while name in lower:
            name = _PREFIX + name
        names.append(name)
    return tuple(names)


class SheetColumns(NamedTuple):
    """Where a sheet has nbcli's columns."""

    kind: Kind
    places: dict[str, int]  # by the names above, whatever prefix the sheet gives them

    def cell(self, cells: Sequence[str], name: str) -> str:
        """Returns a row's cell in one of nbcli's columns, or "" if there is none."""
        place = self.places.get(name, len(cells))
        return cells[place].strip() if place < len(cells) else ""

    def is_corrected(self, cells: Sequence[str]) -> bool:
        """Returns whether a row's verdict is no longer the one that nbcli wrote."""
        if WROTE not in self.places or VERDICT not in self.places:
            return False
        return label_key(self.cell(cells, VERDICT)) != label_key(self.cell(cells, WROTE))

    def answer(self, cells: Sequence[str]) -> str:
        """Returns what a person said of a row, or "" if it has only nbcli's guess."""
        label = self.cell(cells, LABEL)
        # An answer is written as its row's verdict, so a label that differs from that is new.
        if label and label_key(label) != label_key(self.cell(cells, WROTE)):
            return label
        if self.is_corrected(cells):
            return self.cell(cells, VERDICT) or label
        return label

    def is_picked(self, cells: Sequence[str]) -> bool:
        """Returns whether nbcli or the person chose the row, so that it is no fair sample."""
        if self.kind == "sorted":
            return self.cell(cells, PICKED).lower() not in (RANDOM, GIVEN)
        if self.kind == "labels":
            return self.cell(cells, SHOWN_PICKED).lower() not in (RANDOM, "")
        return self.is_corrected(cells)


def sheet_columns(header: Sequence[str]) -> SheetColumns | None:
    """Returns nbcli's columns in a header, or None if no command of nbcli wrote it."""
    names = [name.strip().lower() for name in header]
    places = _places(names, (LABEL, TEXT, SHOWN_PICKED, *_ABOUT_VERDICT, *_HIDDEN))
    kind = _kind(names, places)
    if kind is None:
        return None
    if kind == "labels":
        own = {LABEL, BEST_GUESS, SHOWN_PICKED}
    elif kind == "mistakes":
        own = {LABEL, VERDICT, PROBABILITY, REASONS}
    elif kind == "sorted":
        own = {LABEL, VERDICT, PROBABILITY, REASONS, ASK}
    else:  # what stands before the verdict came with the source, whatever its name
        own = {name for name in _ABOUT_VERDICT if places.get(name, -1) >= places.get(VERDICT, 0)}
    return SheetColumns(kind, {n: at for n, at in places.items() if n in own or n in _HIDDEN})


def _places(names: Sequence[str], wanted: Iterable[str]) -> dict[str, int]:
    """Finds columns by name. Of two, nbcli's own is the one with the longer prefix."""
    places = {}
    for name in wanted:
        found = [at for at, own in enumerate(names) if own.endswith(name)]
        if found := [at for at in found if _stem(names[at]) == _stem(name)]:
            places[name] = max(found, key=lambda at: len(names[at]))
    if SHOWN_PICKED in names:  # not to be taken for PICKED
        places[SHOWN_PICKED] = names.index(SHOWN_PICKED)
    else:
        places.pop(SHOWN_PICKED, None)
    return places


def _kind(names: Sequence[str], places: dict[str, int]) -> Kind | None:
    if WROTE in places:
        prefix = names[places[WROTE]].removesuffix(WROTE)
        return "sorted" if prefix + PICKED in names else "scored"
    has_verdicts = VERDICT in places and places.get(PROBABILITY) == places[VERDICT] + 1
    if SHOWN_PICKED in places and BEST_GUESS in places and not has_verdicts:
        return "labels"
    if SOURCE in places and LABEL in places:
        return "mistakes" if VERDICT in places else "labels"
    return "scored" if has_verdicts else None  # as release 1.2 and earlier wrote it
