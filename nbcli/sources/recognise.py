"""One way to tell a stream's format, for every command."""

import os
import re

from nbcli.sources.headers import starts_like_mail
from nbcli.sources.mail import without_preamble
from nbcli.sources.mbox import starts_with_envelope
from nbcli.sources.names import TEXT_NAMES, name_key
from nbcli.sources.reading import Reading
from nbcli.sources.walk import File

_TABLE_EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xlsx",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_HTML_START = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)[\s>]", re.IGNORECASE)
_JSON_START = re.compile(rb'\s*\{\s*"[^\n]*\}[ \t\r]*(?:\n|\Z)')


def extension_of(path: str) -> str:
    return os.path.splitext(path.lower().removesuffix(".gz"))[1]


def format_of(head: bytes, file: File, reading: Reading) -> str:
    """One of `reading.FORMATS`. `head` is the start of the stream, in an ASCII-like encoding."""
    if reading.input_format:
        return reading.input_format
    must_be_table = reading.by_columns or (reading.need_labels and file.label is None)
    if reading.lines and not must_be_table:
        return "lines"
    extension = extension_of(file.path)
    if head.startswith(b"PK\x03\x04") and (must_be_table or b"xl/" in head):
        return "xlsx"
    head = without_preamble(head[:100_000])
    if file.in_maildir:
        return "mail"
    if starts_with_envelope(head):
        return "mbox"
    if head.startswith(b"__label__"):
        return "fasttext"
    if extension in _TABLE_EXTENSIONS:
        return _TABLE_EXTENSIONS[extension]
    if starts_like_mail(head.partition(b"\n")[2] if head.startswith(b"From ") else head):
        return "mail"
    if extension in (".html", ".htm") or _HTML_START.match(head):
        return "html"
    table = "jsonl" if _JSON_START.match(head) else "csv"
    if must_be_table or _has_table_header(head, table, reading):
        return table
    return "text"


def _has_table_header(head: bytes, table: str, reading: Reading) -> bool:
    """Prose can look like a table, so it takes a header that names a text column."""
    if reading.text_columns or reading.id_column:
        return True
    names = {*TEXT_NAMES, *(name_key(name) for name in reading.known_columns if not name.isdigit())}
    # Column names are short, so trying the likely encodings is enough to spot one.
    for codec in ("utf-8",) if head[:2000].isascii() else ("utf-8", "gb18030", "big5hkscs"):
        lines = [line for line in head[:2000].decode(codec, "replace").split("\n") if line.strip()]
        if table == "jsonl":
            return any(name_key(key) in names for key in re.findall(r'"([^"]*)"\s*:', lines[0]))
        for number, line in enumerate(lines[:4]):
            for separator in ",\t;|":
                cells = line.split(separator)
                if len(cells) < 2:
                    continue
                below = lines[number + 1 : number + 2]
                if (
                    any(name_key(cell.strip(' "')) in names for cell in cells)
                    and all(len(cell.split()) <= 3 for cell in cells)
                    and any(separator in row for row in below)
                ):
                    return True
    return False
