"""Keeps the state of labelling on a terminal: the document shown, the answers, the way back."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from nbcli.errors import NbcliError
from nbcli.labelling.guesses import Guesses, LabellingProgress, classes_of
from nbcli.labelling.picking import Pick, pick, unasked
from nbcli.labelling.pool import DocumentPool
from nbcli.labelling.sheet import RANDOM, SKIPPED, LabelRow, LabelSheet
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import softmax
from nbcli.sources.document import Document, label_key

_AHEAD = 12  # picks that wait, for a person who answers faster than the model is fitted


class Question(NamedTuple):
    """A document to be labelled, with what the model thought when it was shown."""

    number: int  # in the pool
    document: Document
    row: LabelRow
    chances: dict[str, float]  # of all classes: any answer that was given, then the likeliest
    model: BayesModel | None


class LabellingSession:
    """Asks about one document after another.

    The slow steps are `save`, `refit` and `measure`. One other thread may run them, while this one
    goes on with the picks that are ready.
    """

    def __init__(self, pool: DocumentPool, sheet: LabelSheet, rows: Sequence[LabelRow]) -> None:
        self.pool, self.sheet, self._rows = pool, sheet, pool.numbered(rows)
        self.classes = classes_of(rows, list(pool.classes))
        self.progress: LabellingProgress | None = None  # until it is first measured
        self.problem = ""  # why answers cannot go into the sheet just now
        self._lock = threading.Lock()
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
        guesses = Guesses(self.pool, list(rows.values()))
        picks = pick(guesses, list(rows), _AHEAD)
        if guesses.model:
            _ = guesses.scores  # worked out here, so that no question waits for them
        self._guesses, self._picks = guesses, picks

    def measure(self) -> None:
        self.progress = self._guesses.progress()

    def _record(self, row: LabelRow) -> None:
        assert self.question
        with self._lock:
            self.sheet.record(row)
            self._recent[self.question.number] = row
            self._rows = self._rows | self._recent
            self._note_classes()

    def _note_classes(self) -> None:
        """A class that was made by mistake goes once no answer has it."""
        self.classes = classes_of(list(self._rows.values()), list(self.pool.classes))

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
        if guesses.model:
            shares = softmax(guesses.scores[[number]])[0].tolist()
            known = dict(zip(map(label_key, guesses.model.labels), shares, strict=True))
        chances = {name: known.get(label_key(name), 0.0) for name in self.classes}
        row = self._rows[number]
        given = label_key(row.label)
        order = sorted(chances, key=lambda name: (label_key(name) != given, -chances[name]))
        chances = {name: chances[name] for name in order}
        return Question(number, self.pool.documents[number], row, chances, guesses.model)

    def _next(self) -> int | None:
        """Returns a document whose row waits for a label, or else a new one."""
        rows, shown = self._rows, set(self._history)
        for number, row in rows.items():
            if not row.label and row.picked != SKIPPED and number not in shown:
                return number
        spare = [Pick(int(number), RANDOM) for number in unasked(self.pool, rows)[:1]]
        for number, how in (*self._picks, *spare):
            if number not in rows:
                row = self.pool.row_of(self.pool.documents[number], self._guesses.best(number), how)
                with self._lock:
                    self._rows = self._rows | {number: row}
                return number
        return None
