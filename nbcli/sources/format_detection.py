"""Tells a stream's format from its name and first bytes, and refuses what cannot be read."""

import re
from functools import cache
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.sources import compression
from nbcli.sources.file_walk import File
from nbcli.sources.formats import FORMATS
from nbcli.sources.mail.headers import starts_like_mail, without_preamble
from nbcli.sources.read_options import ReadOptions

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
    """The facts about a stream from which a format's `guess` recognises it."""

    head: bytes  # with LF line ends, and without a byte order mark or empty lines on top
    extension: str
    must_be_table: bool  # nothing else could give the labels or the columns that are needed
    reading: ReadOptions


def format_of(head: bytes, file: File, reading: ReadOptions) -> str:
    """Returns a key of `FORMATS`. `head` is the start of the stream, in an ASCII-like encoding."""
    if reading.input_format:
        return reading.input_format
    must_be_table = reading.needs_table(file.label)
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
        if format.guess and format.guess(clues):
            return name
    return "text"


def extension_of(path: str) -> str:
    """Returns a path's extension in lower case, skipping one that compression added."""
    stem, dot, last = path.rpartition("/")[2].lower().rpartition(".")
    if stem and dot + last in compression.EXTENSIONS:
        stem, dot, last = stem.rpartition(".")
    return dot + last if stem else ""


def is_binary(head: bytes, reading: ReadOptions) -> bool:
    """Returns whether zero bytes are the format's own, and no sign of UTF-16."""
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


_DECRYPT = "decrypt it into a pipe, as in: "
_UNPACK = "unpack it, and name what is inside"
_FROM_SERVER = "read the mailbox from the server, by its imaps:// URL"
# A key packet's tag, length and version, in the old spelling and the new; or the text form.
_OPENPGP = (
    rb"\x84.\x03|\x85..\x03|\x8c.[\x04\x05][\x01-\x0d]|\xc1..?[\x03\x06]|\xc3.[\x04-\x06]"
    rb"|-----BEGIN PGP MESSAGE-----\r?\n"
)
_REFUSALS = {
    _OPENPGP: f"is encrypted with OpenPGP; {_DECRYPT}gpg -d FILE | nbcli ...",
    rb"age-encryption\.org/v1\n|-----BEGIN AGE ENCRYPTED FILE-----": (
        f"is encrypted with age; {_DECRYPT}age -d -i KEY FILE | nbcli ..."
    ),
    rb"Salted__": "is encrypted with OpenSSL; decrypt it with openssl enc -d",
    rb"CRYPTED\x03\x07": "is encrypted by Dovecot's mail_crypt; " + _FROM_SERVER,
    rb"!BDN....S[MO]": (
        "is an Outlook data file (.pst or .ost); turn it into mboxes, as in: readpst -o FOLDER FILE"
    ),
    rb"2 M[0-9a-f]{1,4} C[0-9a-f]{1,16}\n\x01\x02": "is in Dovecot's dbox format; " + _FROM_SERVER,
    rb"PK\x03\x04.{26}nbcli_format\.npy": "is a model, not a source; give it with -m",
    rb"PK\x03\x04..[\x01\x03\x09].": "is an encrypted zip archive; " + _UNPACK,
    rb"PK\x03\x04.{26}[^\0]{1,200}?\.(?:mbox|eml|msg|csv|txt)|PK\x03\x04.{26}Takeout/": (
        "is a zip archive; " + _UNPACK
    ),
    rb".{257}ustar(?:\x0000|  \0)": "is a tar archive; " + _UNPACK,
}
_ANY = re.compile(b"|".join(b"(%s)" % pattern for pattern in _REFUSALS), re.DOTALL)


def refuse_unreadable(head: bytes) -> None:
    if found := _ANY.match(head):
        raise InputError(list(_REFUSALS.values())[(found.lastindex or 0) - 1])
