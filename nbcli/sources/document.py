"""What every reader produces."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from nbcli.sources import limits


class Row(NamedTuple):
    """A table row as it was written."""

    columns: tuple[str, ...]
    cells: Sequence[str]
    label_column: str | None = None
    key: str | None = None  # its cell in the id column
    decimal: str = ""  # the file's decimal mark, if the file settles it
    path: str = ""
    line: int = 0

    def values(self) -> Mapping[str, str]:
        """The cells by lower-case column name."""
        return dict(zip(map(str.lower, self.columns), self.cells, strict=False))


class Document(NamedTuple):
    """One mail, file, line or row. One that could not be read has only an id and an error."""

    id: str
    text: str = ""
    label: str | None = None
    subject: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    row: Row | None = None
    note: str | None = None  # says that a limit cut the document short
    error: str | None = None


class Piece(NamedTuple):
    """Input that is split and recognised but not yet decoded, so that a worker can do that."""

    size: int
    read: Callable[[], list[Document]]


def within_limit(document: Document) -> Document:
    if len(document.text) <= limits.TEXT_CHARACTERS:
        return document
    return document._replace(
        text=document.text[: limits.TEXT_CHARACTERS],
        note=limits.passed(limits.TEXT_CHARACTERS, "characters"),
    )


def label_key(label: str) -> str:
    """Labels with the same key are one class."""
    return label.strip().casefold()
