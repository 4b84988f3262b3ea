"""The table of formats: how each is recognised, and what reads it."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from nbcli.sources.document import Piece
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
    from nbcli.sources import format_detection as signs
    from nbcli.sources import plain_text
    from nbcli.sources.imap import source as imap
    from nbcli.sources.mail import msg
    from nbcli.sources.mail import readers as mail
    from nbcli.sources.tables import delimited, parquet, records, xlsx
    from nbcli.sources.tables import detection as table_signs
else:
    signs, table_signs = _LazyModule(".format_detection"), _LazyModule(".tables.detection")
    mail, msg = _LazyModule(".mail.readers"), _LazyModule(".mail.msg")
    plain_text, imap = _LazyModule(".plain_text"), _LazyModule(".imap.source")
    delimited, records = _LazyModule(".tables.delimited"), _LazyModule(".tables.records")
    xlsx, parquet = _LazyModule(".tables.xlsx"), _LazyModule(".tables.parquet")

UrlReader = Callable[[str, str | None, ReadOptions], Iterator[Piece]]


class Format(NamedTuple):
    """A format's reader and signs. Each kind of sign is tried for all formats before the next."""

    reader: Callable[[OpenFile], Iterator[Piece | None]]
    magic: bytes = b""  # a pattern for the first bytes of a format that is not text
    mark: bytes = b""  # a pattern for the start of the text, which outweighs the file's name
    extensions: tuple[str, ...] = ()
    guess: Callable[["signs.Clues"], bool] | None = None  # the weakest sign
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
    "text": Format(lambda f: plain_text.text_pieces(f)),
    "lines": Format(lambda f: plain_text.line_pieces(f)),
    "emlx": Format(lambda f: mail.emlx_pieces(f), guess=lambda c: signs.like_emlx(c)),
    "mail": Format(lambda f: mail.mail_pieces(f), guess=lambda c: signs.like_mail(c)),
    "mbox": Format(
        lambda f: mail.mbox_pieces(f), mark=ENVELOPE, extensions=(".mbox", ".mbx"), labels=True
    ),
    "msg": Format(lambda f: msg.msg_pieces(f), _OUTLOOK),
    "html": Format(lambda f: plain_text.html_pieces(f), guess=lambda c: signs.like_html(c)),
    "xlsx": Format(
        lambda f: xlsx.xlsx_pieces(f), _WORKBOOK, extensions=(".xlsx", ".xlsm", ".xls"), rows=True
    ),
    "parquet": Format(
        lambda f: parquet.parquet_pieces(f), rb"PAR1\x15", extensions=(".parquet", ".pq"), rows=True
    ),
    "fasttext": Format(lambda f: records.fasttext_pieces(f), mark=_LABELS, rows=True),
    "jsonl": Format(
        lambda f: records.json_pieces(f),
        extensions=(".jsonl", ".ndjson"),
        guess=lambda c: table_signs.like_json(c),
        rows=True,
    ),
    "json": Format(lambda f: records.json_pieces(f), rows=True),
    "tsv": Format(
        lambda f: delimited.csv_pieces(f, tabs=True), extensions=(".tsv", ".tab"), rows=True
    ),
    "csv": Format(
        lambda f: delimited.csv_pieces(f),
        extensions=(".csv",),
        guess=lambda c: table_signs.like_csv(c),
        rows=True,
    ),
}
SCHEMES: dict[str, UrlReader] = dict.fromkeys(
    ("imap", "imaps"), lambda url, label, reading: imap.url_pieces(url, label, reading)
)


def url_reader(source: str) -> UrlReader | None:
    """Returns the reader for a source that is a URL, and None for any other."""
    scheme, separator, _ = source.partition("://")
    return SCHEMES.get(scheme.lower()) if separator else None
