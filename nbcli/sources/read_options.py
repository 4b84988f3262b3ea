"""The options that say how sources are read, and the layout that a table turns out to have."""

from collections.abc import Callable
from typing import NamedTuple

from nbcli.settings import TOKENIZERS
from nbcli.sources.labels import Spellings


class TableLayout(NamedTuple):
    """The columns and header that were found in a table, for the summary and the model."""

    path: str
    text_columns: tuple[str, ...]
    label_column: str | None
    id_column: str | None
    header_line: int | None
    encoding: str | None


class ReadOptions(NamedTuple):
    # The user's overrides.
    input_format: str | None = None
    encoding: str | None = None
    lines: bool = False
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    id_column: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    password_command: str | None = None
    # What the command needs.
    need_labels: bool = False
    for_learning: bool = False  # documents get their identity and time, which scoring can skip
    by_columns: bool = False  # rows are classified by their cells, not by their text
    tags: bool = False  # a label is a set of tags, which `labels.tags_of` parts again
    keep_rows: bool = False
    keep_originals: bool = False  # documents get the bytes that they were read from
    split_mailboxes: bool = True
    keep_unseen: bool = False  # an mbox gives its deleted mail too
    tokenizer: int = TOKENIZERS[-1]  # an older model goes on reading as it did
    # What the model remembers of the table that it was trained on.
    known_columns: tuple[str, ...] = ()
    known_label_column: str | None = None
    known_id_column: str | None = None
    expected_labels: tuple[str, ...] = ()  # a guessed label column must have one of these
    spell_label: Spellings | None = None  # shared by tables, so that 1.0 joins 1
    # Listeners.
    warn: Callable[[str], None] = lambda message: None
    leave_out: Callable[[str], None] = lambda what: None  # counts a "deleted mail" or the like
    reached: Callable[[int, int], None] = lambda done, total: None  # in a source of known size
    found_table: Callable[[TableLayout], None] = lambda layout: None

    @property
    def keeps_types(self) -> bool:
        """Whether rows are to be written out again, and so need their values as they were typed."""
        return self.keep_rows or self.keep_originals

    def needs_table(self, label: str | None) -> bool:
        """Returns whether only a table can give the columns or labels that a source must have."""
        return self.by_columns or (self.need_labels and label is None)
