"""One way to tell a stream's format, for every command."""

import os
import re
from typing import NamedTuple

from nbcli.sources.formats import FORMATS, function
from nbcli.sources.mail.headers import starts_like_mail
from nbcli.sources.mail.message import without_preamble
from nbcli.sources.reading import Reading
from nbcli.sources.walk import File

_HTML_START = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)[\s>]", re.IGNORECASE)


class Clues(NamedTuple):
    """What a format's `guess` goes by."""

    head: bytes  # with LF line ends, and without a byte order mark or empty lines on top
    extension: str
    must_be_table: bool  # nothing else could give the labels or the columns that are needed
    reading: Reading


def format_of(head: bytes, file: File, reading: Reading) -> str:
    """A key of `FORMATS`. `head` is the start of the stream, in an ASCII-like encoding."""
    if reading.input_format:
        return reading.input_format
    must_be_table = reading.by_columns or (reading.need_labels and file.label is None)
    if reading.lines and not must_be_table:
        return "lines"
    if name := _by_magic(head):
        return name
    if must_be_table and head.startswith(b"PK\x03\x04"):
        return "xlsx"
    if file.in_maildir:
        return "mail"
    extension = os.path.splitext(file.path.lower().removesuffix(".gz"))[1]
    clues = Clues(without_preamble(head[:100_000]), extension, must_be_table, reading)
    for name, format in FORMATS.items():
        if format.mark and re.match(format.mark, clues.head):
            return name
    for name, format in FORMATS.items():
        if extension in format.extensions:
            return name
    for name, format in FORMATS.items():
        if format.guess and function(format.guess)(clues):
            return name
    return "text"


def is_binary(head: bytes, reading: Reading) -> bool:
    """Whether zero bytes are the format's own, and no sign of UTF-16."""
    name = reading.input_format or _by_magic(head)
    return bool(name and FORMATS[name].magic)


def _by_magic(head: bytes) -> str | None:
    for name, format in FORMATS.items():
        if format.magic and re.match(format.magic, head):
            return name
    return None


def like_mail(clues: Clues) -> bool:
    return starts_like_mail(clues.head, named_so=clues.extension == ".eml")


def like_html(clues: Clues) -> bool:
    return clues.extension in (".html", ".htm") or bool(_HTML_START.match(clues.head))
