"""The rows of a sorted sheet: today's source, with what the person wrote in the last sheet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nbcli.errors import InputError
from nbcli.labelling.finding import LIKELIEST
from nbcli.settings import UNSURE
from nbcli.sheets.cells import is_garbled, words_key
from nbcli.sheets.columns import GIVEN, LABEL, NO_TAG, RANDOM, SKIPPED, WROTE
from nbcli.sheets.origins import mark_of, sheet_text
from nbcli.sheets.returned import SheetRow
from nbcli.sheets.waiting import Answer
from nbcli.sorting.matching import LastSheet
from nbcli.sources.document import Document, label_key
from nbcli.sources.labels import Spellings, tags_of

_CLEARED = "cleared"  # the source has a label for it, which the person has deleted


@dataclass(eq=False, slots=True)
class SortedRow:
    """One row of the sheet that is to be written."""

    document: Document
    mark: str
    old: SheetRow | None = None  # the same row in the last sheet
    in_source: bool = True
    label: str = ""
    picked: str = ""  # how it came to be asked or answered
    turn: int = 0  # its place in the order of asking
    verdict: str = ""
    probability: float | None = None
    reasons: str = ""
    ask: int = 0  # its place among the rows to answer next

    @property
    def answer(self) -> str:
        """The label, unless it says that the person is unsure."""
        return "" if label_key(self.label) == UNSURE else self.label

    @property
    def is_set_aside(self) -> bool:
        """Whether the person has seen it, and chose to give no answer."""
        return not self.answer and (bool(self.label) or self.picked in (SKIPPED, _CLEARED))

    @property
    def has_text(self) -> bool:
        document = self.document
        return not document.error and (bool(document.text.strip()) or document.is_mail)

    @property
    def is_counted(self) -> bool:
        return self.in_source and self.has_text

    def labelled(self, tags: bool) -> Document:
        """Returns the document to learn from."""
        label = "; ".join(names_in(self.answer, tags))
        is_picked = self.picked not in (RANDOM, GIVEN)
        return self.document._replace(label=label, picked=is_picked, row=None)


def names_in(answer: str, tags: bool) -> tuple[str, ...]:
    """Returns an answer's class, or its tags."""
    if not tags:
        return (answer,)
    return () if label_key(answer) == NO_TAG else tags_of(answer)


def rows_of(documents: Sequence[Document], last: LastSheet | None) -> list[SortedRow]:
    """Returns a row for each document, and then those that have left the source but hold work."""
    rows = [SortedRow(document, mark_of(document)) for document in documents]
    if last:
        old_rows, left = last.matched(documents, [row.mark for row in rows])
        for row, old in zip(rows, old_rows, strict=True):
            row.old = old
        rows += (SortedRow(last.document_of(old), old.mark, old, in_source=False) for old in left)
        for row in rows:
            _take_over(row, last)
        _settle_turns(rows)
    for row in rows:
        if row.picked == GIVEN and row.in_source:  # the source may have changed its mind
            row.label, row.picked = "", ""
        if row.document.label and not row.label and row.picked != _CLEARED:
            row.label, row.picked, row.turn = row.document.label, GIVEN, 0
    return rows


def _take_over(row: SortedRow, last: LastSheet) -> None:
    """Gives a row its label from the last sheet, and says how that came about."""
    if not (old := row.old):
        return
    if is_garbled(old.answer):
        raise InputError(
            f"{last.path}: row {old.line} has {old.answer} for a label; type it again, and save "
            'the sheet as "CSV UTF-8" or .xlsx'
        )
    row.label, row.picked, row.turn = old.answer, old.picked, old.turn
    is_changed = label_key(old.answer) != label_key(last.cell(old, WROTE))
    if old.picked == GIVEN and is_changed:
        row.picked = "" if old.answer else _CLEARED
    elif old.picked == RANDOM and old.answer and not last.cell(old, LABEL):
        row.picked = ""  # only wrong verdicts get changed, so these are no fair sample
    elif old.picked in (SKIPPED, _CLEARED) and old.answer:
        row.picked = ""


def _settle_turns(rows: Sequence[SortedRow]) -> None:
    """Keeps the turns of the rows that were answered as they came, and frees the others.

    A search may stop only on answers that were the likeliest of all that are still unread. So an
    answer far down the sheet does not count, and none does once the source has new rows.
    """
    has_new_rows = any(row.has_text and not row.old for row in rows)
    queue = sorted((row for row in rows if row.turn and row.old), key=lambda row: row.turn)
    asked = {row for row in queue if row.old and row.old.ask}
    last_answered = max((row.turn for row in asked if row.label), default=0)
    is_in_order = not has_new_rows
    for row in queue:
        is_searched = row.picked.startswith(LIKELIEST)
        if row.label:
            if is_searched and not is_in_order:
                row.picked = ""
        elif row.picked not in (SKIPPED, _CLEARED):
            is_in_order = is_in_order and (row in asked or not is_searched)
            was_passed = row in asked and row.turn < last_answered
            row.picked, row.turn = SKIPPED if was_passed else "", 0


def enter_waiting(rows: list[SortedRow], answers: Sequence[Answer]) -> None:
    """Enters the answers that were typed on a terminal, unless the sheet has later ones."""
    if not answers:
        return
    by_text: dict[bytes, list[SortedRow]] = {}
    for row in rows:
        by_text.setdefault(words_key(sheet_text(row.document)), []).append(row)
    turn = max((row.turn for row in rows), default=0)
    for answer in answers:
        given = answer.row
        if given.key not in by_text:  # the source has changed since it was typed
            rows.append(SortedRow(Document(given.source, given.text), given.mark, in_source=False))
        same = by_text.get(given.key, rows[-1:])
        for row in [row for row in same if row.label] or same[:1]:
            if answer.wins_over(row.label):
                turn += 1
                row.turn = row.turn if row.label else turn
                row.label, row.picked = given.label, given.picked


def spell_alike(rows: Sequence[SortedRow], named: Iterable[str], tags: bool) -> None:
    """Gives each class or tag one spelling: that of `--classes`, or else the first."""
    spelt = Spellings(named, tags)
    first = {label_key(name): name for name in named}
    for row in rows:
        if row.answer:
            names = names_in(spelt(row.answer), tags)
            row.label = "; ".join(first.setdefault(label_key(n), n) for n in names) or NO_TAG
