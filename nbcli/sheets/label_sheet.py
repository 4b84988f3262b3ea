"""The sheet of labels, which is the person's work and may be edited elsewhere at any time.

Each save reads the file afresh, changes only its own cells, and replaces it atomically. An answer
first goes to a small file beside the sheet, and stays there until the sheet has it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from nbcli.sheets.cells import harmless, unescaped
from nbcli.sheets.columns import (
    BEST_GUESS,
    LABEL,
    MARK,
    SHOWN_PICKED,
    SOURCE,
    TEXT,
    TEXT_COLUMNS,
)
from nbcli.sheets.editing import CsvFile, EditedFile, WorkbookFile
from nbcli.sheets.saving import ChangedMeanwhile, SheetFile
from nbcli.sheets.waiting import Answer, LabelRow, WaitingAnswers

_COLUMNS = (LABEL, TEXT, BEST_GUESS, SHOWN_PICKED, SOURCE, MARK, TEXT_COLUMNS)
_ADDED_WHEN_NEEDED = (MARK, TEXT_COLUMNS)


class LabelSheet:
    """Reads and saves one sheet. `record` may be called while another thread is in `save`."""

    def __init__(self, path: str) -> None:
        self.path, self.file = path, SheetFile(path)
        self.waiting = WaitingAnswers(path)
        self.overruled: list[LabelRow] = []  # answers that waited while the sheet got another
        self._labels: dict[bytes, str] = {}  # as the sheet last had them
        self._saved: dict[bytes, LabelRow] = {}  # this run's answers, likewise

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other runs out, and takes up the answers that an earlier one could not save."""
        with self.file.claimed():
            self.waiting = WaitingAnswers(self.path)
            yield

    @property
    def unsaved_count(self) -> int:
        return len(self.waiting)

    def rows(self) -> list[LabelRow]:
        """Returns the rows that have a text, with the answers that are not yet saved."""
        table = self._table(self.file.read(), self.waiting.answers())
        self._labels = {row.key: row.label for row in table.rows.values()}
        return list(table.rows.values())

    def record(self, row: LabelRow) -> None:
        """Puts an answer safely on the disk. `save` moves it into the sheet."""
        self.waiting.record(row, replaces=self._labels.get(row.key, ""))

    def save(self, classes: Sequence[str], questions: Sequence[LabelRow] = ()) -> list[LabelRow]:
        """Writes the recorded answers, appends the `questions`, and returns all rows."""
        self.file.check_closed()
        answers = self.waiting.answers()
        while True:
            with suppress(ChangedMeanwhile):
                table = self._write(answers, questions, classes)
                break
        rows = {row.key: row for row in table.rows.values()}
        ours = {*self._saved, *(answer.row.key for answer in answers)}
        self._saved = {key: row for key, row in rows.items() if key in ours}
        self._labels = {key: row.label for key, row in rows.items()}
        self.overruled += table.overruled
        self.waiting.clear(answers)
        return list(table.rows.values())

    def _table(
        self, data: bytes, answers: Sequence[Answer], questions: Sequence[LabelRow] = ()
    ) -> "_Table":
        with self.file.naming_errors():
            table = _Table(WorkbookFile(data) if self.file.is_workbook else CsvFile(data))
            table.restore(self._saved)
            table.enter(answers)
            table.append(questions)
        return table

    def _write(
        self, answers: Sequence[Answer], questions: Sequence[LabelRow], classes: Sequence[str]
    ) -> "_Table":
        data = self.file.read()
        table = self._table(data, answers, questions)
        if table.is_changed:
            with self.file.naming_errors():
                content = table.file.saved(table.columns, list(map(harmless, classes)))
            with self.file.replacing(data) as file:
                file.write(content)
        return table


class _Table:
    """The rows of one reading of the file, by their numbers in it."""

    def __init__(self, file: EditedFile) -> None:
        self.file, self.is_changed = file, False
        names = [cell.strip().lower() for cell in file.cells[file.header]]
        self.columns = {name: names.index(name) for name in _COLUMNS if name in names}
        self.rows: dict[int, LabelRow] = {}
        self.overruled: list[LabelRow] = []
        self._width, self._end = 0, file.header + 1
        for number, cells in enumerate(file.cells):
            filled = [column for column, cell in enumerate(cells) if cell.strip()]
            if not filled:
                continue
            self._width, self._end = max(self._width, filled[-1] + 1), number + 1
            row = self._row(cells)
            if number > file.header and row.text.strip():
                self.rows[number] = row

    def _row(self, cells: Sequence[str]) -> LabelRow:
        own = {name: cells[at] for name, at in self.columns.items() if at < len(cells)}
        row = LabelRow(*(unescaped(own.get(name, "")) for name in _COLUMNS))
        return row._replace(
            label=row.label.strip(), text=own.get(TEXT, ""), picked=row.picked.strip().lower()
        )

    def restore(self, earlier: Mapping[bytes, LabelRow]) -> None:
        """Brings back the answers that an editor has saved over with a stale copy."""
        labels = {row.key: row.label for row in self.rows.values()}
        lost = []
        for key, answer in earlier.items():
            if key in labels:
                is_lost = bool(answer.label) and not labels[key]
            else:
                is_lost = not any(row.is_rewording_of(answer) for row in self.rows.values())
            if is_lost:
                lost.append(Answer(answer, ()))
        self.enter(lost)

    def enter(self, answers: Sequence[Answer]) -> None:
        """Fills in or appends the answers. A label that was given since stays as it is."""
        numbers = {row.key: number for number, row in self.rows.items()}
        for answer in answers:
            row = answer.row
            number = numbers.get(row.key)
            if number is None:
                self.append([row])
            elif answer.wins_over(self.rows[number].label):
                self._put(number, self.rows[number]._replace(label=row.label, picked=row.picked))
            elif row.label:
                self.overruled.append(row)

    def append(self, rows: Sequence[LabelRow]) -> None:
        for row in rows:
            self._put(self._end, row)
            self._end += 1

    def _put(self, number: int, row: LabelRow) -> None:
        old = self.rows.get(number, LabelRow())
        for name, value, was in zip(_COLUMNS, row, old, strict=True):
            if name not in self.columns and (value or name not in _ADDED_WHEN_NEEDED):
                self.columns[name], self._width = self._width, self._width + 1
                self.file.put(self.file.header, self.columns[name], name)
            if value != was:
                self.file.put(number, self.columns[name], harmless(value))
                self.is_changed = True
        self.rows[number] = row
