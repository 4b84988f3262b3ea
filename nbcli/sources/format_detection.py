"""The signs by which a stream's format is known, and those of formats that cannot be read."""

import re
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.sources import compression
from nbcli.sources.mail.headers import starts_like_mail
from nbcli.sources.read_options import ReadOptions

_HTML_START = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)[\s>]", re.IGNORECASE)
_PLAINLY_MAIL = re.compile(
    rb"(?:[!-9;-~]{1,200}+:.*+\n(?>[ \t].*+\n)*+){0,100}?"
    rb"(?i:return-path|delivered-to|message-id|mime-version):"
)
OLE = b"\xd0\xcf\x11\xe0"  # starts the older files of Microsoft Office
JSON_LINES = (".jsonl", ".ndjson")
# Prose starts lines with "From " too, so an envelope needs a full date, a bare address or nothing
# at all, and a header field after it. The envelopes of earlier mailboxes may stand in between.
ENVELOPE = (
    rb"From (?:(?:[^\s@]{1,200}@\S{1,200}|MAILER-DAEMON|-)(?: [^\n]{0,60})?\r?| {0,9}\r?"
    rb"|[^\n]{0,300}?\b(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d+ +"
    rb"(?:\d{4} )?\d\d?:\d\d|(?<=\S )\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)[^\n]{0,80})"
    rb"\n(?:>+From [^\n]{0,400}\n){0,9}[!-9;-~]{1,200}:"
)
# Apple Mail pads the length to ten places. A note may start with a bare number too.
_EMLX_START = re.compile(rb"(?=[\d ]{10}\n)\d+ +\n[!-9;-~]+:|\d+ *\n[!-9;-~]+:(?s:.*)\n<plist ")


class Clues(NamedTuple):
    """The facts about a stream from which a format's `guess` recognises it."""

    head: bytes  # with LF line ends, and without a byte order mark or empty lines on top
    extension: str
    must_be_table: bool  # nothing else could give the labels or the columns that are needed
    reading: ReadOptions


def extension_of(path: str) -> str:
    """Returns a path's extension in lower case, skipping one that compression added."""
    stem, dot, last = path.rpartition("/")[2].lower().rpartition(".")
    if stem and dot + last in compression.EXTENSIONS:
        stem, dot, last = stem.rpartition(".")
    return dot + last if stem else ""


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
_EXPORT = "export it as CSV or .xlsx"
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
    rb"%PDF-\d": "is a PDF file; take out its text first, as in: pdftotext FILE",
    rb"PK\x03\x04.*?(?:word/document\.xml|word/_rels/|opendocument\.text)": (
        "is a word processor's document; save it as plain text"
    ),
    rb"PK\x03\x04.*?Index/[\w/-]+\.iwa": "is a file of Apple's Numbers; " + _EXPORT,
    rb"PK\x03\x04.*?xl/workbook\.bin": "is a binary workbook (.xlsb); " + _EXPORT,
    rb"\$FL[23]@\(#\)|<stata_dta>": "is a file of SPSS or Stata; " + _EXPORT,
    rb"SQLite format 3\0": "is an SQLite database; " + _EXPORT,
    rb"(?:\xef\xbb\xbf)?\s{0,9}(?:TY  - [A-Z]+\s|PMID- \d+\s|(?i:@(?:article|inproceedings)\{))": (
        "is a list of references (RIS, PubMed or BibTeX); have a reference manager " + _EXPORT
    ),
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
