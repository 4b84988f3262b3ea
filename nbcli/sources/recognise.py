"""One way to tell a stream's format, for every command."""

import re
from functools import cache
from typing import NamedTuple

from nbcli.sources import compression
from nbcli.sources.formats import FORMATS, function
from nbcli.sources.mail.headers import starts_like_mail, without_preamble
from nbcli.sources.reading import Reading
from nbcli.sources.walk import File

_HTML_START = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)[\s>]", re.IGNORECASE)
_PLAINLY_MAIL = re.compile(
    rb"(?:[!-9;-~]{1,200}+:.*+\n(?:[ \t].*+\n)*+){0,100}?"
    rb"(?i:return-path|delivered-to|message-id|mime-version):"
)
_OLE = b"\xd0\xcf\x11\xe0"
# Apple Mail pads the length to ten places. A note may start with a bare number too.
_EMLX_START = re.compile(rb"(?=[\d ]{10}\n)\d+ +\n[!-9;-~]+:|\d+ *\n[!-9;-~]+:(?s:.*)\n<plist ")
_pattern = cache(re.compile)  # asked for each file, and several times quicker than re's own cache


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
    if head.startswith(_OLE) and extension_of(file.path) == ".msg":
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
        if format.guess and function(format.guess)(clues):
            return name
    return "text"


def extension_of(path: str) -> str:
    """In lower case, and from before any that compression added."""
    stem, dot, last = path.rpartition("/")[2].lower().rpartition(".")
    if stem and dot + last in compression.EXTENSIONS:
        stem, dot, last = stem.rpartition(".")
    return dot + last if stem else ""


def is_binary(head: bytes, reading: Reading) -> bool:
    """Whether zero bytes are the format's own, and no sign of UTF-16."""
    name = reading.input_format or _by_magic(head)
    return bool(FORMATS[name].magic) if name else head.startswith(_OLE)


def _by_magic(head: bytes) -> str | None:
    for name, format in FORMATS.items():
        if format.magic and _pattern(format.magic).match(head):
            return name
    return None


def like_emlx(clues: Clues) -> bool:
    if clues.extension == ".emlx":
        return clues.head[:1].isdigit()
    return bool(_EMLX_START.match(clues.head))


def like_mail(clues: Clues) -> bool:
    if _PLAINLY_MAIL.match(clues.head):  # spares most mail a second parse of its header
        return True
    return starts_like_mail(clues.head, named_so=clues.extension == ".eml")


def like_html(clues: Clues) -> bool:
    return clues.extension in (".html", ".htm") or bool(_HTML_START.match(clues.head))
