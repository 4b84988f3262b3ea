"""The table of formats: how each is recognised, and what reads it."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from nbcli.sources import format_detection as signs
from nbcli.sources.document import Piece
from nbcli.sources.file_walk import File
from nbcli.sources.format_detection import ENVELOPE, JSON_LINES, OLE, Clues, extension_of
from nbcli.sources.mail.headers import without_preamble
from nbcli.sources.open_file import OpenFile
from nbcli.sources.read_options import ReadOptions


class _LazyModule:
    """A module that is imported on first use, so a command pays only for the formats it meets."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        setattr(
            self, attribute, found := getattr(import_module(self._name, __package__), attribute)
        )
        return found


if TYPE_CHECKING:
    from nbcli.sources import plain_text
    from nbcli.sources.imap import source as imap
    from nbcli.sources.mail import msg
    from nbcli.sources.mail import readers as mail
    from nbcli.sources.tables import delimited, parquet, records, row_documents, xlsx
    from nbcli.sources.tables import detection as table_signs
    from nbcli.sources.tables.grid import Grid
else:
    table_signs = _LazyModule(".tables.detection")
    row_documents = _LazyModule(".tables.row_documents")
    mail, msg = _LazyModule(".mail.readers"), _LazyModule(".mail.msg")
    plain_text, imap = _LazyModule(".plain_text"), _LazyModule(".imap.source")
    delimited, records = _LazyModule(".tables.delimited"), _LazyModule(".tables.records")
    xlsx, parquet = _LazyModule(".tables.xlsx"), _LazyModule(".tables.parquet")

UrlReader = Callable[[str, str | None, ReadOptions], Iterator[Piece]]
# The stage after a table's reader, which gives the columns their roles.
RowStage = Callable[["Grid", OpenFile], Iterator[Piece]]
_pattern = cache(re.compile)  # asked for each file, and several times quicker than re's own cache


class Format(NamedTuple):
    """A format's reader and signs. Each kind of sign is tried for all formats before the next."""

    reader: Callable[[OpenFile], Any]  # yields pieces, or for a table returns its Grid
    magic: bytes = b""  # a pattern for the first bytes of a format that is not text
    mark: bytes = b""  # a pattern for the start of the text, which outweighs the file's name
    extensions: tuple[str, ...] = ()
    guess: Callable[[Clues], bool] | None = None  # the weakest sign
    rows: bool = False  # a table
    labels: bool = False  # no table, yet it may supply its own labels


# Labels come first or last. One that runs into a comma is a cell of a CSV.
_LABELS = rb"__label__[^\s,;]+(?:\s|\Z|, __label__)|[^\n]*[ \t]__label__[^\s,;.]+ *\n"
_WORKBOOK = rb"(?s)PK\x03\x04.*(?:xl/|opendocument\.spreadsheet)"
_OUTLOOK = rb"(?s)\xd0\xcf\x11\xe0.*_\0_\0(?:s\0u\0b\0s\0t\0g|n\0a\0m\0e\0i\0d|p\0r\0o\0p)\0"

FORMATS = {
    "text": Format(lambda f: plain_text.text_pieces(f)),
    "lines": Format(lambda f: plain_text.line_pieces(f)),
    "emlx": Format(lambda f: mail.emlx_pieces(f), guess=signs.like_emlx),
    "mail": Format(lambda f: mail.mail_pieces(f), guess=signs.like_mail),
    "mbox": Format(
        lambda f: mail.mbox_pieces(f), mark=ENVELOPE, extensions=(".mbox", ".mbx"), labels=True
    ),
    "msg": Format(lambda f: msg.msg_pieces(f), _OUTLOOK),
    "html": Format(lambda f: plain_text.html_pieces(f), guess=signs.like_html),
    "xlsx": Format(
        lambda f: xlsx.workbook_grid(f),
        _WORKBOOK,
        extensions=(".xlsx", ".xlsm", ".xls", ".ods"),
        rows=True,
    ),
    "parquet": Format(
        lambda f: parquet.parquet_grid(f), rb"PAR1\x15", extensions=(".parquet", ".pq"), rows=True
    ),
    "fasttext": Format(lambda f: records.fasttext_grid(f), mark=_LABELS, rows=True),
    "jsonl": Format(
        lambda f: records.json_grid(f),
        extensions=JSON_LINES,
        guess=lambda c: table_signs.like_json(c),
        rows=True,
    ),
    "json": Format(lambda f: records.json_grid(f), rows=True),
    "tsv": Format(
        lambda f: delimited.csv_grid(f, tabs=True), extensions=(".tsv", ".tab"), rows=True
    ),
    "csv": Format(
        lambda f: delimited.csv_grid(f),
        extensions=(".csv",),
        guess=lambda c: table_signs.like_csv(c),
        rows=True,
    ),
}
SCHEMES: dict[str, UrlReader] = dict.fromkeys(
    ("imap", "imaps"), lambda url, label, reading: imap.url_pieces(url, label, reading)
)


def plain_rows(grid: "Grid", opened: OpenFile) -> Iterator[Piece]:
    """The `RowStage` that takes a table as it stands."""
    return row_documents.row_pieces(grid, opened)


def url_reader(source: str) -> UrlReader | None:
    """Returns the reader for a source that is a URL, and None for any other."""
    scheme, separator, _ = source.partition("://")
    return SCHEMES.get(scheme.lower()) if separator else None


def format_of(head: bytes, file: File, reading: ReadOptions) -> str:
    """Returns a key of `FORMATS`. `head` is the start of the stream, in an ASCII-like encoding."""
    if reading.input_format:
        return reading.input_format
    must_be_table = reading.needs_table(file.label)
    if reading.lines and not must_be_table:
        return "lines"
    if name := _by_magic(head):
        return name
    if head.startswith(OLE) and extension_of(file.path) == ".msg":
        return "msg"  # its list of streams may lie beyond the head
    if must_be_table and head.startswith(b"PK\x03\x04"):
        return "xlsx"
    if file.scan:
        return "mail"
    head = without_preamble(head[:100_000])
    for name, format in FORMATS.items():
        if format.mark and _pattern(format.mark).match(head):
            return name
    extension = extension_of(file.path)
    clues = Clues(head, extension, must_be_table, reading)
    for name, format in FORMATS.items():
        if extension in format.extensions:
            return name
    for name, format in FORMATS.items():
        if format.guess and format.guess(clues):
            return name
    return "text"


def is_binary(head: bytes, reading: ReadOptions) -> bool:
    """Returns whether zero bytes are the format's own, and no sign of UTF-16."""
    name = reading.input_format or _by_magic(head)
    return bool(FORMATS[name].magic) if name else head.startswith(OLE)


def _by_magic(head: bytes) -> str | None:
    for name, format in FORMATS.items():
        if format.magic and _pattern(format.magic).match(head):
            return name
    return None
