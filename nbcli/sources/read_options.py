"""The options that say how sources are read, and what a table's columns are taken for."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from nbcli.settings import TOKENIZERS
from nbcli.sources.labels import Spellings

_BETWEEN_NAMES = " | "


def joined_names(names: Iterable[str]) -> str:
    """Returns the names of several columns, for a place that holds one text."""
    return _BETWEEN_NAMES.join(names)


def parted_names(joined: str | None) -> tuple[str, ...]:
    return tuple(joined.split(_BETWEEN_NAMES)) if joined else ()


class TableLayout(NamedTuple):
    """The columns and header that were found in a table, for the summary and the model."""

    path: str
    text_columns: tuple[str, ...]
    label_column: str | None  # `joined_names`, if there are several
    id_column: str | None
    header_line: int | None
    encoding: str | None
    is_guess: bool = False  # other columns might have been meant for the text


class ColumnOptions(NamedTuple):
    """How a table's columns get their roles, once a reader has made rows of it."""

    # The user's choices.
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    id_column: str | None = None
    decimal: str | None = None
    # What the model remembers of the table that it was trained on.
    known_columns: tuple[str, ...] = ()
    known_label_column: str | None = None
    known_id_column: str | None = None
    # How labels are read.
    tags: bool = False  # a label is a set of tags, which `labels.tags_of` parts again
    own_labels: bool = False  # though none are needed, those of a column called so are read
    expected_labels: tuple[str, ...] = ()  # a guessed label column must have one of these
    spell_label: Spellings | None = None  # shared by tables, so that 1.0 joins 1
    found_table: Callable[[TableLayout], None] = lambda layout: None

    @property
    def asked(self) -> tuple[str, ...]:
        """The columns that the user named."""
        return (*self.text_columns, *self.label_columns, *filter(None, [self.id_column]))


class ReadOptions(NamedTuple):
    """How files become mails, texts and rows."""

    # The user's overrides.
    input_format: str | None = None
    encoding: str | None = None
    lines: bool = False
    sheet: str | None = None
    password_command: str | None = None
    columns: ColumnOptions = ColumnOptions()
    # What the command needs.
    need_labels: bool = False
    for_learning: bool = False  # documents get their identity and time, which scoring can skip
    by_columns: bool = False  # rows are classified by their cells, not by their text
    keep_rows: bool = False
    keep_originals: bool = False  # documents get the bytes that they were read from
    split_mailboxes: bool = True
    keep_unseen: bool = False  # an mbox gives its deleted mail too
    tokenizer: int = TOKENIZERS[-1]  # an older model goes on reading as it did
    # Listeners.
    warn: Callable[[str], None] = lambda message: None
    leave_out: Callable[[str], None] = lambda what: None  # counts a "deleted mail" or the like
    reached: Callable[[int, int], None] = lambda done, total: None  # in a source of known size

    @property
    def keeps_types(self) -> bool:
        """Whether rows are to be written out again, and so need their values as they were typed."""
        return self.keep_rows or self.keep_originals

    def needs_table(self, label: str | None) -> bool:
        """Returns whether only a table can give the columns or labels that a source must have."""
        return self.by_columns or (self.need_labels and label is None)

    def changed(self, **options: object) -> "ReadOptions":
        """Returns the options with these changes, each to a field of its own or of `columns`."""
        inner = {name: options.pop(name) for name in ColumnOptions._fields if name in options}
        columns = self.columns._replace(**inner)  # type: ignore[arg-type]
        return self._replace(columns=columns, **options)  # type: ignore[arg-type]
