"""The sheet of likely wrong labels that `evaluate` writes, as it comes back.

Its own columns say where the label and the text are, whatever the model calls its. A row cannot
hold all of a mail, so it names the file, with a mark that only the same mail has.
"""

import os
from collections.abc import Sequence

from nbcli.errors import InputError
from nbcli.sources.document import Document
from nbcli.sources.file_walk import file_of
from nbcli.sources.read_options import ReadOptions

SOURCE, MARK = "nbcli_source", "nbcli_mark"
NO_IDS = (
    "rows with no id cannot be told from new rows, so learn cannot take them back; correct the "
    "labels in the table that they came from and train again, or train with --id-column"
)


def mark_of(mail: Document) -> str:
    return f"mail-{mail.identity:016x}"


def reading_of(columns: Sequence[str], reading: ReadOptions) -> ReadOptions:
    """For a table with these columns. The user's own choices stand."""
    if SOURCE not in columns or not reading.for_learning:
        return reading
    label = "nbcli_label" if "nbcli_label" in columns else "label"
    if not reading.by_columns:
        reading = reading._replace(text_columns=reading.text_columns or ("text",))
    elif not (reading.id_column or reading.known_id_column):
        raise InputError(NO_IDS)
    return reading._replace(label_column=reading.label_column or label)


def mail_named(source: str, mark: str, row: str, label: str | None) -> Document:
    """The mail that a row stands for."""
    from nbcli.sources.read import batches, documents_in

    if os.path.isfile(file_of(source)):
        for batch in batches([source], ReadOptions(for_learning=True)):
            for document in documents_in(batch or []):
                if mark_of(document) == mark:
                    return document._replace(label=label)
    problem = f"its mail is no longer at {source}; learn it from where it is, as LABEL=PATH"
    return Document(row, error=f"{row}: {problem}")
