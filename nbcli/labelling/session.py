"""Keeps the state of labelling on a terminal: the document shown, the answers, the way back."""

import threading
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from nbcli.errors import NbcliError
from nbcli.labelling.finding import Search, search_of
from nbcli.labelling.groups import OTHER, Groups
from nbcli.labelling.guesses import LabellingProgress, classes_of, guess, progress_of
from nbcli.labelling.picking import Pick, pick, unasked
from nbcli.labelling.pool import DocumentPool
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import softmax
from nbcli.sheets.columns import RANDOM, SKIPPED
from nbcli.sheets.waiting import LabelRow
from nbcli.sources.document import Document, label_key

_AHEAD = 12  # picks that wait, for a person who answers faster than the model is fitted


class AnswerStore(Protocol):
    """Where the answers go: a sheet of labels, or the file that waits beside a sorted sheet."""

    path: str

    def record(self, row: LabelRow) -> None:
        """Puts an answer safely on the disk, at once."""

    def save(self, classes: Sequence[str]) -> list[LabelRow]:
        """Does any slower writing, and returns the rows that may have been edited elsewhere."""


class Question(NamedTuple):
    """A document to be labelled, with what the model thought when it was shown."""

    number: int  # in the pool
    document: Document
    row: LabelRow
    chances: dict[str, float]  # of all classes: any answer that was given, then the likeliest
    model: BayesModel | None
    own_group: str = ""  # its group's name, while no text of that group has an answer
    other_groups: Sequence[str] = ()  # the names of the other such groups


class LabellingSession:
    """Asks about one document after another: those that teach most, or the likeliest to `find`.

    The slow steps are `save`, `refit` and `measure`. Other threads may run them, while this one
    goes on with the picks that are ready.
    """

    def __init__(
        self, pool: DocumentPool, sheet: AnswerStore, rows: Sequence[LabelRow], find: str = ""
    ) -> None:
        self.pool, self.sheet, self.find, self._rows = pool, sheet, find, pool.numbered(rows)
        self.classes = classes_of((row.label for row in rows), pool.classes)
        self.progress: LabellingProgress | Search | None = None  # until it is first measured
        self.problem = ""  # why answers cannot go into the sheet just now
        self.changes = 0  # how many answers and skips this session has recorded
        self._lock = threading.Lock()
        self._groups = Groups(pool) if len(self.classes) < 2 and not find else None
        self._recent: dict[int, LabelRow] = {}  # the answers since the last save began
        self._picked: dict[int, str] = {}  # how those that are now skipped were chosen
        self._history = [n for n, row in self._rows.items() if row.label or row.picked == SKIPPED]
        self._position = len(self._history)
        self.refit()
        self.question = self._ask()  # None once every text has been asked

    @property
    def labelled(self) -> int:
        return sum(bool(row.label) for row in self._rows.values())

    @property
    def offered(self) -> list[str]:
        """The classes to choose from, among which that of a search always is."""
        return classes_of([*self.classes, self.find], ())

    @property
    def steps_back(self) -> int:
        """How far the question is behind the newest one."""
        return max(len(self._history) - 1 - self._position, 0)

    def answer(self, label: str) -> None:
        assert self.question
        row = self.question.row
        picked = self._picked.get(self.question.number, "") if row.picked == SKIPPED else row.picked
        self._record(row._replace(label=label, picked=picked))
        self._move(1)

    def skip(self) -> None:
        """Goes on. A document with no answer is marked, so that it is not asked again."""
        assert self.question
        row = self.question.row
        if not row.label and row.picked != SKIPPED:
            self._picked[self.question.number] = row.picked
            self._record(row._replace(picked=SKIPPED))
        self._move(1)

    def back(self) -> None:
        if self._position:
            self._move(-1)

    def save(self) -> None:
        """Moves the answers into the sheet, and takes in what was edited there."""
        with self._lock:
            self._recent = {}
        try:
            rows = self.sheet.save(self.classes)
        except NbcliError as error:
            self.problem = str(error)
            return
        with self._lock:
            self._rows = self._rows | self.pool.numbered(rows) | self._recent
            self._note_classes()
        self.problem = ""

    def refit(self) -> None:
        """Fits the model to the answers so far, and picks the next documents with it."""
        rows = self._rows
        guesses = guess(self.pool, list(rows.values()), self.find)
        typical = self._groups.typical if self._groups else ()
        picks = pick(self.pool, guesses, list(rows), _AHEAD, typical, self.find)
        self._guesses, self._picks = guesses, picks

    def measure(self) -> None:
        rows, guesses = self._rows, self._guesses
        if self.find:
            self.progress = search_of(self.find, self.pool, rows)
        else:
            self.progress = progress_of(self.pool, list(rows.values()), guesses)

    def _record(self, row: LabelRow) -> None:
        assert self.question
        with self._lock:
            self.sheet.record(row)
            self.changes += 1
            self._recent[self.question.number] = row
            self._rows = self._rows | self._recent
            self._note_classes()

    def _note_classes(self) -> None:
        """A class that was made by mistake goes once no answer has it."""
        self.classes = classes_of((row.label for row in self._rows.values()), self.pool.classes)

    def _move(self, step: int) -> None:
        self._position += step
        self.question = self._ask()

    def _ask(self) -> Question | None:
        if self._position == len(self._history):
            if (number := self._next()) is None:
                return None
            self._history.append(number)
        number, guesses = self._history[self._position], self._guesses
        known = {}
        if guesses:
            shares = softmax(guesses.scores[[number]])[0].tolist()
            known = dict(zip(map(label_key, guesses.model.labels), shares, strict=True))
        chances = {name: known.get(label_key(name), 0.0) for name in self.offered}
        row = self._rows[number]
        given = label_key(row.label)
        order = sorted(chances, key=lambda name: (label_key(name) != given, -chances[name]))
        chances = {name: chances[name] for name in order}
        document, model = self.pool.documents[number], guesses.model if guesses else None
        return Question(number, document, row, chances, model, *self._group_names(number))

    def _group_names(self, number: int) -> tuple[str, list[str]]:
        """Returns the names of a document's group and of the others, of those with no answer."""
        if not (groups := self._groups):
            return "", []
        names = dict(enumerate(groups.names[group] for group in groups.members))
        answered = {names.get(n) for n, row in self._rows.items() if row.label}
        taken = {*answered, *map(label_key, self.classes), OTHER}
        free = [name for name in groups.names if name not in taken]
        own = names[number] if names.get(number) in free else ""
        return own, [name for name in free if name != own]

    def _next(self) -> int | None:
        """Returns a document whose row waits for a label, or else a new one."""
        rows, shown = self._rows, set(self._history)
        for number, row in rows.items():
            if not row.label and row.picked != SKIPPED and number not in shown:
                return number
        # A search has no use for a random text, so it waits for the model.
        if self.find and all(number in rows for number, _ in self._picks):
            self.refit()
        spare = [Pick(int(number), RANDOM) for number in unasked(self.pool.size, rows)[:1]]
        for number, how in (*self._picks, *spare):
            if number not in rows:
                best = self._guesses.best([number])[0] if self._guesses else ""
                row = self.pool.row_of(self.pool.documents[number], best, how)
                with self._lock:
                    self._rows = self._rows | {number: row}
                return number
        return None
