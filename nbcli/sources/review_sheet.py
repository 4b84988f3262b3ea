"""Reads back the sheets that `evaluate`, `label` and `predict` write for a person to correct.

A row cannot hold all of a mail, so it names the file, with a mark that only the same mail has.
"""

import os
from collections.abc import Sequence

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


def mail_named(source: str, mark: str, row: str, label: str | None, tokenizer: int) -> Document:
    """Reads the mail that a row stands for."""
    from nbcli.sources.read import batches, documents_in

    if os.path.isfile(file_of(source)):
        for batch in batches([source], ReadOptions(for_learning=True, tokenizer=tokenizer)):
            for document in documents_in(batch or []):
                if mark_of(document) == mark:
                    return document._replace(label=label)
    problem = f"its mail is no longer at {source}; learn it from where it is, as LABEL=PATH"
    return Document(row, error=f"{row}: {problem}")
