"""The table of formats: how each is recognised, and what reads it.

Functions are given as "module:name" and imported on first use, so that a command pays only for
the formats that it meets.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple


class Format(NamedTuple):
    """`recognise.format_of` asks all formats for one sign, in table order, before the next sign."""

    reader: str  # takes an OpenFile, and yields Pieces
    magic: bytes = b""  # a pattern for the first bytes of a format that is not text
    mark: bytes = b""  # a pattern for the start of the text, which outweighs the file's name
    extensions: tuple[str, ...] = ()
    guess: str = ""  # takes Clues, and says whether they suggest this format
    rows: bool = False  # a table
    labels: bool = False  # no table, yet it may supply its own labels


# Prose starts lines with "From " too, so an envelope needs a full date, a bare address or nothing
# at all, and a header field after it. The envelopes of earlier mailboxes may stand in between.
ENVELOPE = (
    rb"From (?:(?:[^\s@]{1,200}@\S{1,200}|MAILER-DAEMON|-)(?: [^\n]{0,60})?\r?| {0,9}\r?"
    rb"|[^\n]{0,300}?\b(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d+ +"
    rb"(?:\d{4} )?\d\d?:\d\d|(?<=\S )\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)[^\n]{0,80})"
    rb"\n(?:>+From [^\n]{0,400}\n){0,9}[!-9;-~]{1,200}:"
)
# Labels come first or last. One that runs into a comma is a cell of a CSV.
_LABELS = rb"__label__[^\s,;]+(?:\s|\Z)|[^\n]*[ \t]__label__[^\s,;.]+ *\n"
_WORKBOOK = rb"(?s)PK\x03\x04.*xl/"
_OUTLOOK = rb"(?s)\xd0\xcf\x11\xe0.*_\0_\0(?:s\0u\0b\0s\0t\0g|n\0a\0m\0e\0i\0d|p\0r\0o\0p)\0"

FORMATS = {
    "text": Format(".plain_text:text_pieces"),
    "lines": Format(".plain_text:line_pieces"),
    "emlx": Format(".mail.readers:emlx_pieces", guess=".format_detection:like_emlx"),
    "mail": Format(".mail.readers:mail_pieces", guess=".format_detection:like_mail"),
    "mbox": Format(
        ".mail.readers:mbox_pieces", mark=ENVELOPE, extensions=(".mbox", ".mbx"), labels=True
    ),
    "msg": Format(".mail.msg:msg_pieces", _OUTLOOK),
    "html": Format(".plain_text:html_pieces", guess=".format_detection:like_html"),
    "xlsx": Format(
        ".tables.readers:xlsx_pieces", _WORKBOOK, extensions=(".xlsx", ".xlsm", ".xls"), rows=True
    ),
    "parquet": Format(
        ".tables.readers:parquet_pieces", rb"PAR1\x15", extensions=(".parquet", ".pq"), rows=True
    ),
    "fasttext": Format(".tables.readers:fasttext_pieces", mark=_LABELS, rows=True),
    "jsonl": Format(
        ".tables.readers:json_pieces",
        extensions=(".jsonl", ".ndjson"),
        guess=".tables.detection:like_json",
        rows=True,
    ),
    "json": Format(".tables.readers:json_pieces", rows=True),
    "tsv": Format(".tables.readers:tsv_pieces", extensions=(".tsv", ".tab"), rows=True),
    "csv": Format(
        ".tables.readers:csv_pieces",
        extensions=(".csv",),
        guess=".tables.detection:like_csv",
        rows=True,
    ),
}
# Sources that are URLs, by scheme. A reader takes the URL, its label and the ReadOptions.
SCHEMES = dict.fromkeys(("imap", "imaps"), ".imap.source:url_pieces")


@cache
def function(name: str) -> Callable[..., Any]:
    module, _, attribute = name.partition(":")
    found: Callable[..., Any] = getattr(import_module(module, __package__), attribute)
    return found


def url_reader(source: str) -> str | None:
    scheme, separator, _ = source.partition("://")
    return SCHEMES.get(scheme.lower()) if separator else None
