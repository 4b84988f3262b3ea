"""The document that every reader produces, and its parts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from nbcli.sources import limits

BATCH_CHARACTERS = 1_000_000


class Typed(NamedTuple):
    """A row's values, from a format that gives them types."""

    values: Sequence[object]  # one for each cell; None for an empty one
    # Where records can nest, the outermost names and their values, whole.
    names: tuple[str, ...] = ()
    members: Sequence[object] = ()
    schema: bytes = b""  # Arrow's, for those names, if the source was Parquet


class Row(NamedTuple):
    """A table row as it was written."""

    columns: tuple[str, ...]
    cells: Sequence[str]
    label_column: str | None = None
    id_column: str | None = None  # set if the row has an id there
    decimal: str = ""  # the file's decimal mark, if the file settles it
    path: str = ""
    line: int = 0
    typed: Typed | None = None  # set only for rows that are to be written out again

    def cell(self, name: str) -> str:
        """Returns a cell by its column's lower-case name, or "" if the table lacks that."""
        index = _places(self.columns).get(name, len(self.cells))
        return self.cells[index] if index < len(self.cells) else ""


@lru_cache(16)
def _places(columns: tuple[str, ...]) -> dict[str, int]:
    return {name.lower(): index for index, name in enumerate(columns)}


class Link(NamedTuple):
    text: str  # what the reader sees
    target: str  # the address that it leads to


class Original(NamedTuple):
    """A document as its source had it. A file is given by its path, and a pipe's as a whole."""

    kind: Literal["line", "row", "mbox", "file", "whole"]
    data: bytes  # with the line end, or the envelope and the empty line, that it had
    header: bytes = b""  # what stands once above a table's rows
    syntax: str = ""  # of a row: csv, tsv, fasttext, or JSON as json, indented or array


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
    identity: int = 0  # 64 bits of its own bytes, which no reader alters; 0 for a line or a row
    links: tuple[Link, ...] = ()
    checks: tuple[tuple[str, str], ...] = ()  # the receiving server's, as in ("spf", "pass")
    unread: tuple[str, ...] = ()  # the parts that were not read, as in "photo.jpg (image/jpeg)"
    time: float | None = None  # when a mail arrived, in seconds since 1970
    original: Original | None = None  # set under `ReadOptions.keep_originals`
    picked: bool = False  # `label` chose it for what it teaches, so it is no fair sample
    false_reply: str = ""  # the start of the subject, if it says "Re:" with no thread behind it

    @property
    def is_mail(self) -> bool:
        return bool(self.subject or self.headers)

    @property
    def counted_subject(self) -> str:
        """The subject with a false "Re:" blanked out, so that it does not count as a true one."""
        return self.subject.removeprefix(self.false_reply).rjust(len(self.subject))


class Piece(NamedTuple):
    """Input that is split and recognised but not yet decoded, so that a worker can do that."""

    size: int
    read: Callable[[], list[Document]]


def within_limit(document: Document) -> Document:
    """Cuts a text that is past the limit, and notes that."""
    if len(document.text) <= limits.TEXT_CHARACTERS:
        return document
    return document._replace(
        text=document.text[: limits.TEXT_CHARACTERS],
        note=limits.passed(limits.TEXT_CHARACTERS, "characters"),
    )


def label_key(label: str) -> str:
    """Returns the spelling by which labels are compared. Those that share it are one class."""
    return label.strip().casefold()


def size_of(document: Document) -> int:
    """Returns about how many characters a document adds to a batch."""
    cells = document.row.cells if document.row else ()
    return len(document.text) + len(document.subject) + sum(map(len, cells)) + 16 * (len(cells) + 1)


def in_batches(
    documents: Iterable[Document], characters: int = BATCH_CHARACTERS
) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += size_of(document)
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
