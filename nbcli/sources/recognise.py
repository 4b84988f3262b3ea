"""One way to tell a stream's format, for every command."""

import csv
import io
import os
import re
from itertools import islice

from nbcli.sources.mail.headers import starts_like_mail
from nbcli.sources.mail.mbox import starts_with_envelope
from nbcli.sources.mail.message import without_preamble
from nbcli.sources.reading import Reading
from nbcli.sources.tables.names import TEXT_NAMES, name_key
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
_JSON_ARRAY = re.compile(rb'\s*\[\s*\{\s*"')
# Labels come first or last. One that runs into a comma is a cell of a CSV.
_FASTTEXT_START = re.compile(rb"__label__[^\s,;]+(?:\s|\Z)|[^\n]*[ \t]__label__[^\s,;.]+ *\n")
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
    if _FASTTEXT_START.match(head):
        return "fasttext"
    if extension in _TABLE_EXTENSIONS:
        return _TABLE_EXTENSIONS[extension]
    if starts_like_mail(head, named_so=extension == ".eml"):
        return "mail"
    if extension in (".html", ".htm") or _HTML_START.match(head):
        return "html"
    table = "jsonl" if _JSON_START.match(head) or _JSON_ARRAY.match(head) else "csv"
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
        text = head[:20_000].decode(codec, "replace")
        if table == "jsonl":
            return any(name_key(key) in names for key in re.findall(r'"([^"]*)"\s*:', text))
        if any(_is_table(text, separator, names) for separator in ",\t;|"):
            return True
    return False


def _is_table(text: str, separator: str, names: set[str]) -> bool:
    """Whether one of the first lines names a text column, and the rows below are as wide."""
    for line in islice(re.finditer(r"[^\n]*\n\s*", text[:2000]), 5):
        cells = line[0].split(separator)
        if (
            len(cells) > 1
            and any(name_key(cell.strip().strip('"')) in names for cell in cells)
            and all(len(cell.split()) <= 3 for cell in cells)
        ):
            below = io.StringIO(text[line.end() :], newline="")
            rows = csv.reader(below, delimiter=separator, skipinitialspace=True)
            widths = [len(row) for row in islice(filter(None, rows), 20)]
            width = sum(bool(cell.strip()) for cell in cells)
            return sum(found >= max(width, 2) for found in widths) > len(widths) / 2
    return False
