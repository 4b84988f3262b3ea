"""Reads back the sheets that `evaluate`, `label` and `predict` write for a person to correct.

A row cannot hold all of a mail, so it names the file, with a mark that only the same mail has.
"""

import os
from collections.abc import Iterable, Sequence

from nbcli.errors import InputError
from nbcli.sources.document import Document
from nbcli.sources.file_walk import file_of
from nbcli.sources.read_options import ReadOptions

SOURCE, MARK = "nbcli_source", "nbcli_mark"
_PREDICTED = ("verdict", "probability", "reasons", "runner_up", "familiarity", "best_guess")
NO_IDS = (
    "rows with no id cannot be told from new rows, so learn cannot take them back; correct the "
    "labels in the table that they came from and train again, or train with --id-column"
)


def mark_of(mail: Document) -> str:
    return f"mail-{mail.identity:016x}"


def predicted_columns(columns: Sequence[str]) -> list[int]:
    """Returns the columns that `predict --keep-columns` added, the verdict's first, if any."""
    names = [name.replace("nbcli_", "") for name in columns]
    starts = [i for i in range(len(names)) if tuple(names[i : i + 2]) == _PREDICTED[:2]]
    return [i for i in range(starts[-1], len(names)) if names[i] in _PREDICTED] if starts else []


def picked_column(columns: Sequence[str]) -> int | None:
    """Returns the column in which `label` says how it picked each row, if this is its sheet."""
    return columns.index("picked") if {"picked", "best_guess"} <= {*columns} else None


def reading_of(columns: Sequence[str], reading: ReadOptions) -> ReadOptions:
    """Returns the options for a table, with a sheet's own columns where the user named none."""
    if not reading.for_learning or (SOURCE not in columns and picked_column(columns) is None):
        return reading
    label = "nbcli_label" if "nbcli_label" in columns else "label"
    if not reading.by_columns:
        reading = reading._replace(text_columns=reading.text_columns or ("text",))
    elif not (reading.id_column or reading.known_id_column):
        raise InputError(NO_IDS)
    return reading._replace(label_column=reading.label_column or label)


class MailFinder:
    """Finds the mails that rows stand for. One pass over a file finds all with these `marks`."""

    def __init__(self, marks: Iterable[str], tokenizer: int) -> None:
        self._reading = ReadOptions(for_learning=True, keep_unseen=True, tokenizer=tokenizer)
        self._marks, self._found = set(marks), dict[str, Document]()
        self._searched: set[str] = set()

    def mail(self, source: str, mark: str, row: str) -> Document:
        """Returns the mail, or an error in the name of its `row`."""
        from nbcli.sources.read import batches, documents_in

        path = file_of(source)
        if os.path.isfile(path) and (path not in self._searched or mark not in self._marks):
            self._marks.add(mark)
            self._searched.add(path)
            for batch in filter(None, batches([path], self._reading)):
                mails = ((mark_of(mail), mail) for mail in documents_in(batch))
                self._found.update(pair for pair in mails if pair[0] in self._marks)
        problem = f"its mail is no longer at {source}; learn it from where it is, as LABEL=PATH"
        return self._found.get(mark) or Document(row, error=f"{row}: {problem}")
