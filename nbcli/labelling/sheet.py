"""The sheet of labels, which is the person's work and may be edited elsewhere at any time.

Each save reads the file afresh, changes only its own cells, and replaces it atomically. An answer
first goes to a small file beside the sheet, and stays there until the sheet has it.
"""

import json
import os
import threading
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from difflib import SequenceMatcher
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from nbcli.errors import InputError, NbcliError, SettingsError
from nbcli.files import copy_access, is_special, replacing
from nbcli.labelling.csv_and_xlsx_editing import CsvFile, SheetFile, WorkbookFile
from nbcli.sources.mistakes_sheet import MARK, SOURCE

RANDOM, TYPICAL, DOUBTFUL, SKIPPED = "random", "typical", "doubtful", "skipped"
_COLUMNS = ("label", "text", "best_guess", "picked", SOURCE, MARK)
_COMPARED = 150  # characters
_FORMATS: dict[str, type[CsvFile | WorkbookFile]] = {".csv": CsvFile, ".xlsx": WorkbookFile}


class LabelRow(NamedTuple):
    """One row of the sheet. Its fields are in the order of the columns."""

    label: str = ""
    text: str = ""
    best_guess: str = ""
    picked: str = ""  # how the row was chosen, or that it was skipped
    source: str = ""
    mark: str = ""  # of a mail that can be read again from its source

    @property
    def key(self) -> bytes:
        """A hash of the text, without the spacing and invisible marks that saving may change."""
        words = unicodedata.normalize("NFC", self.text).replace("\u2060", "").split()
        return blake2b(" ".join(words).encode(errors="replace"), digest_size=8).digest()

    def is_rewording_of(self, other: "LabelRow") -> bool:
        """Whether it has the other's origin and much of its text, as after mending a typo."""
        if not self.source or self.source != other.source:
            return False
        return SequenceMatcher(None, self.text[:_COMPARED], other.text[:_COMPARED]).ratio() > 0.6


class _ChangedMeanwhile(Exception):
    """Another program saved the sheet between our reading and our writing it."""


class LabelSheet:
    """Reads and saves one sheet. `record` may be called while another thread is in `save`."""

    def __init__(self, path: str) -> None:
        self.path, self._file = path, Path(os.path.realpath(path))
        if not (kind := _FORMATS.get(Path(path).suffix.lower())) or is_special(path):
            raise SettingsError(f"--output {path}: name a file that ends in .csv or .xlsx")
        self._format = kind
        self.unsaved_path = self._file.with_name(self._file.name + ".unsaved")
        self._unsaved: dict[bytes, LabelRow] = {}
        self._saved: dict[bytes, LabelRow] = {}  # this run's, as the sheet last had them
        self._recording = threading.Lock()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other runs out, and takes up the answers that an earlier one could not save."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._file.with_name(f".{self._file.name}.lock"), timeout=0)
        try:
            lock.acquire()
        except Timeout as error:
            raise NbcliError(
                f"{self.path}: another nbcli label is working on it; end that one first"
            ) from error
        try:
            with suppress(FileNotFoundError):
                self._unsaved = {row.key: row for row in self._read_unsaved()}
            yield
        finally:
            lock.release()

    @property
    def unsaved_count(self) -> int:
        return len(self._unsaved)

    def rows(self) -> list[LabelRow]:
        """Returns the rows that have a text, with the answers that are not yet saved."""
        with self._recording:
            answers = list(self._unsaved.values())
        with self._naming_errors():
            table = _Table(self._format(self._read()))
        table.enter(answers, self._saved)
        return list(table.rows.values())

    def record(self, row: LabelRow) -> None:
        """Puts an answer safely on the disk. `save` moves it into the sheet."""
        with self._recording:
            self._unsaved[row.key] = row
            self._write_unsaved()

    def save(self, classes: Sequence[str], questions: Sequence[LabelRow] = ()) -> list[LabelRow]:
        """Writes the recorded answers, appends the `questions`, and returns all rows."""
        self.check_closed()
        with self._recording:
            answers = dict(self._unsaved)
        while True:
            with self._naming_errors(), suppress(_ChangedMeanwhile):
                rows = self._write(list(answers.values()), questions, classes)
                break
        self._saved = {row.key: row for row in rows if row.key in answers or row.key in self._saved}
        with self._recording:
            self._unsaved = {k: row for k, row in self._unsaved.items() if answers.get(k) != row}
            self._write_unsaved()
        return rows

    def check_closed(self) -> None:
        """Refuses a sheet that Excel or LibreOffice has open, as they would save over it."""
        name = self._file.name
        for lock in (f"~${name}", f".~lock.{name}#"):
            if self._file.with_name(lock).exists():
                raise NbcliError(
                    f"{self.path}: is open in a spreadsheet; save and close it, "
                    f"or delete {lock} if it is not"
                )

    def _write(
        self, answers: Sequence[LabelRow], questions: Sequence[LabelRow], classes: Sequence[str]
    ) -> list[LabelRow]:
        def check_unchanged() -> None:
            if self._read() != data:
                raise _ChangedMeanwhile

        table = _Table(self._format(data := self._read()))
        table.enter(answers, self._saved)
        table.append(questions)
        if table.is_changed:
            if data and not os.access(self._file, os.W_OK):
                raise InputError("is read-only; allow writing to it")
            with replacing(self.path, "tmp", before=check_unchanged) as file:
                file.write(table.file.saved(table.columns, classes))
        return list(table.rows.values())

    def _read(self) -> bytes:
        return self._file.read_bytes() if self._file.exists() else b""

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error
        except OSError as error:
            raise NbcliError(
                f"{self.path}: {error.strerror}; check its permissions and free space"
            ) from error

    def _read_unsaved(self) -> list[LabelRow]:
        try:
            return [LabelRow(**row) for row in json.loads(self.unsaved_path.read_bytes())]
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{self.unsaved_path}: is not a list of unsaved answers; move it away"
            ) from error

    def _write_unsaved(self) -> None:
        with self._naming_errors():
            if not self._unsaved:
                self.unsaved_path.unlink(missing_ok=True)
                return
            with replacing(str(self.unsaved_path), "tmp") as file:
                copy_access(self.path, file.fileno())
                file.write(json.dumps([row._asdict() for row in self._unsaved.values()]).encode())


class _Table:
    """The rows of one reading of the file, by their numbers in it."""

    def __init__(self, file: SheetFile) -> None:
        self.file, self.is_changed = file, False
        names = [cell.strip().lower() for cell in file.cells[file.header]]
        self.columns = {name: names.index(name) for name in _COLUMNS if name in names}
        self.rows: dict[int, LabelRow] = {}
        self._width, self._end = 0, file.header + 1
        for number, cells in enumerate(file.cells):
            if not (filled := [column for column, cell in enumerate(cells) if cell.strip()]):
                continue
            self._width, self._end = max(self._width, filled[-1] + 1), number + 1
            own = {name: cells[at] for name, at in self.columns.items() if at < len(cells)}
            if number > file.header and own.get("text", "").strip():
                row = LabelRow(*(own.get(name, "") for name in _COLUMNS))
                self.rows[number] = row._replace(
                    label=row.label.strip(), picked=row.picked.strip().lower()
                )

    def enter(self, answers: Sequence[LabelRow], earlier: Mapping[bytes, LabelRow]) -> None:
        """Fills in or appends the `answers`, and those `earlier` ones that an editor has saved
        over. A label that the person has changed since then stays as it is."""
        numbers = {row.key: number for number, row in self.rows.items()}
        lost = [row for key, row in earlier.items() if self._lacks(row, numbers.get(key))]
        for row in (*lost, *answers):
            if (number := numbers.get(row.key)) is None:
                numbers[row.key] = self._end
                self.append([row])
            elif row.label or not self.rows[number].label:
                self._put(number, self.rows[number]._replace(label=row.label, picked=row.picked))

    def _lacks(self, answer: LabelRow, number: int | None) -> bool:
        if number is not None:
            return bool(answer.label and not self.rows[number].label)
        return not any(row.is_rewording_of(answer) for row in self.rows.values())

    def append(self, rows: Sequence[LabelRow]) -> None:
        for row in rows:
            self._put(self._end, row)
            self._end += 1

    def _put(self, number: int, row: LabelRow) -> None:
        old = self.rows.get(number, LabelRow())
        for name, value, was in zip(_COLUMNS, row, old, strict=True):
            if name not in self.columns and (value or name != MARK):
                self.columns[name], self._width = self._width, self._width + 1
                self.file.put(self.file.header, self.columns[name], name)
            if value != was:
                self.file.put(number, self.columns[name], value)
                self.is_changed = True
        self.rows[number] = row
