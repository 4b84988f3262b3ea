"""Answers that were typed on a terminal, and wait in a small file until their sheet has them."""

import json
import os
import threading
from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.files import copy_access, naming_write_errors, replacing
from nbcli.sheets.cells import is_garbled, is_garbled_copy, key_in_mark, words_key

_COMPARED = 150  # characters


class LabelRow(NamedTuple):
    """A question and its answer. The fields are in the order of a sheet of labels' columns."""

    label: str = ""
    text: str = ""
    best_guess: str = ""
    picked: str = ""  # how the row was chosen, or that it was skipped
    source: str = ""
    mark: str = ""  # by which the document is known again in its source
    text_columns: str = ""  # those of the source, if it is a table

    @property
    def key(self) -> bytes:
        """What rows of one text share. Texts that became question marks all look alike."""
        if "?" in self.text and (marked := key_in_mark(self.mark)):
            return marked
        return words_key(self.text + self.source if is_garbled(self.text) else self.text)

    def is_rewording_of(self, other: "LabelRow") -> bool:
        """Whether it is the other, after a typo was mended or a spreadsheet lost some letters."""
        if self.mark and self.mark == other.mark:
            return True
        if not self.source or self.source != other.source:
            return False
        likeness = SequenceMatcher(None, self.text[:_COMPARED], other.text[:_COMPARED]).ratio()
        return likeness > 0.6 or is_garbled_copy(self.text, other.text)


class Answer(NamedTuple):
    """A row that waits, with the labels that the person has given up for it."""

    row: LabelRow
    replaces: tuple[str, ...]

    def wins_over(self, label: str) -> bool:
        """Returns whether it is newer than the label that the sheet has now."""
        return not label or (bool(self.row.label) and label in (self.row.label, *self.replaces))


class WaitingAnswers:
    """The file SHEET.unsaved. One thread may `record` while another saves the sheet."""

    def __init__(self, sheet_path: str) -> None:
        self._sheet_path = sheet_path
        self.path = Path(os.path.realpath(sheet_path) + ".unsaved")
        self._answers = {answer.row.key: answer for answer in self._read()}
        self._stored = set(self._answers.values())
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._answers)

    def answers(self) -> list[Answer]:
        with self._lock:
            return list(self._answers.values())

    def rows(self) -> list[LabelRow]:
        return [answer.row for answer in self.answers()]

    def record(self, row: LabelRow, replaces: str = "") -> None:
        """Puts an answer on the disk. `replaces` is the label that the sheet has for its row."""
        with self._lock:
            earlier = self._answers.get(row.key)
            given_up = (*earlier.replaces, earlier.row.label) if earlier else ()
            self._answers[row.key] = Answer(row, tuple(filter(None, (*given_up, replaces))))
            self._write()

    def clear(self, saved: Iterable[Answer] | None = None) -> None:
        """Drops the answers that the sheet now has: those in `saved`, or else all."""
        with self._lock:
            done = set(self._answers.values() if saved is None else saved)
            self._answers = {key: each for key, each in self._answers.items() if each not in done}
            self._write()

    def whereabouts(self, command: str) -> str:
        """Says what has become of the answers that `command` could not put into the sheet."""
        kept = len(self._stored.intersection(self._answers.values()))
        lost = len(self._answers) - kept
        parts = []
        if kept:
            parts.append(f"{self.path} keeps {_counted(kept)} until you run nbcli {command} again")
        if lost:
            parts.append(f"{_counted(lost)} could not be saved anywhere")
        return ", and ".join(parts)

    def _read(self) -> list[Answer]:
        try:
            records = json.loads(self.path.read_bytes())
            replaced = [tuple(record.pop("replaces", ())) for record in records]
            rows = [LabelRow(**record) for record in records]
            if not all(isinstance(cell, str) for row in rows for cell in row):
                raise TypeError
        except FileNotFoundError:
            return []
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}; check its permissions") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self.path}: is not a list of unsaved answers; move it away"
            ) from error
        return list(map(Answer, rows, replaced))

    def _write(self) -> None:
        answers = self._answers.values()
        records = [{**row._asdict(), "replaces": replaces} for row, replaces in answers]
        with naming_write_errors(self._sheet_path):
            if records:
                with replacing(str(self.path), "tmp") as file:
                    copy_access(self._sheet_path, file.fileno())
                    file.write(json.dumps(records).encode())
            else:
                self.path.unlink(missing_ok=True)
        self._stored = set(answers)


def _counted(answers: int) -> str:
    return "1 answer" if answers == 1 else f"{answers:,} answers"
