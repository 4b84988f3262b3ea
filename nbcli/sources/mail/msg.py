"""Reads Outlook's .msg file, as [MS-OXMSG] lays it out, into the mail that it stands for."""

import base64
import codecs
import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from typing import Any
from urllib.parse import quote

from nbcli.errors import InputError, needs_extra
from nbcli.sources import limits, versions
from nbcli.sources.decoding import decode, writable
from nbcli.sources.document import Piece
from nbcli.sources.mail.headers import encoded_word
from nbcli.sources.mail.readers import mail_piece
from nbcli.sources.open_file import OpenFile
from nbcli.sources.plain_text import text_identity

_TABLE = "__properties_version1.0"
_INTEGER = 0x0003  # the type that fills only half of its place in the table
_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
_CODE_PAGES = {
    20127: "ascii",
    20866: "koi8-r",
    21866: "koi8-u",
    50220: "iso-2022-jp",
    51932: "euc-jp",
    51949: "euc-kr",
    54936: "gb18030",
    65001: "utf-8",
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 16)},
}


class OleFile:
    """A compound file with a cap on the bytes read, as sectors may be shared or form a ring."""

    def __init__(self, data: bytes) -> None:
        from olefile import OleFileIO

        self.bytes_left = 4 * len(data)
        self._spend(512 * sum(struct.unpack_from("<I16xI4xI", data, 44)))  # the tables of sectors
        self.file = OleFileIO(io.BytesIO(data))
        self._spend(self.file.root.size)

    def read(self, path: list[str], size: int) -> bytes:
        self._spend(size)
        data: bytes = self.file.openstream(path).read()
        return data

    def _spend(self, size: int) -> None:
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise ValueError("its parts are larger than the file")


class Properties:
    """The properties of a message, a recipient or an attachment. An absent one is empty."""

    def __init__(self, ole: OleFile, entry: Any, path: list[str], codec: str | None = None) -> None:
        self.ole, self.path = ole, path
        self.entries: dict[str, Any] = {kid.name.lower(): kid for kid in entry.kids}
        # Values of fixed size follow a header, whose length depends on whose they are.
        start = 32 if not path else 24 if path[-1].startswith("__substg") else 8
        table = self._stream(_TABLE)[start:]
        self.numbers: dict[int, int] = {
            key: value & 0xFFFFFFFF if kind == _INTEGER else value
            for kind, key, value in struct.iter_unpack("<HH4xQ", table[: len(table) // 16 * 16])
        }
        self.codec = self._codec(_CODE_PAGE) or codec

    @property
    def exist(self) -> bool:
        return _TABLE in self.entries

    def text(self, key: int) -> str:
        wide = self._stream(_name(key, "001f")).decode("utf-16-le", "replace")
        return (
            wide.strip("\0")
            or _decoded(self._stream(_name(key, "001e")), self.codec)
            or _decoded(self.data(key), self._codec(_INTERNET_CODE_PAGE))
        )

    def data(self, key: int) -> bytes:
        return self._stream(_name(key, "0102"))

    def message(self, key: int) -> "Properties | None":
        """Returns an attached message, or None for a pasted object such as a chart."""
        return next((inner for inner in self.within(_name(key, "000d")) if inner.exist), None)

    def within(self, prefix: str) -> list["Properties"]:
        names = sorted(name for name in self.entries if name.startswith(prefix))
        return [
            Properties(self.ole, self.entries[name], [*self.path, name], self.codec)
            for name in names
        ]

    def _stream(self, name: str) -> bytes:
        entry = self.entries.get(name)
        return self.ole.read([*self.path, name], entry.size) if entry else b""

    def _codec(self, key: int) -> str | None:
        with suppress(LookupError):
            page = self.numbers[key]
            return codecs.lookup(_CODE_PAGES.get(page, f"cp{page}")).name
        return None


def _name(key: int, kind: str) -> str:
    return f"__substg1.0_{key:04x}{kind}"


def _decoded(data: bytes, codec: str | None) -> str:
    data = data.rstrip(b"\0")
    return decode(data, codec) or data.decode("latin-1")


_HEADER, _SUBJECT, _MESSAGE_ID, _SENT, _DELIVERED = 0x007D, 0x0037, 0x1035, 0x0039, 0x0E06
_SENDER_NAME, _SENDER_ADDRESSES = 0x0C1A, (0x5D01, 0x0C1F)
_RECIPIENT_KIND, _RECIPIENT_NAME, _RECIPIENT_ADDRESSES = 0x0C15, 0x3001, (0x39FE, 0x3003)
_TEXT, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_CONTENT, _FILE_NAMES, _MIME_TYPE = 0x3701, (0x3707, 0x3704, 0x3001), 0x370E
_ITS_OWN_BODY = re.compile(r"^content-[\w-]+:.*\n(?:[ \t].*\n)*", re.IGNORECASE | re.MULTILINE)


def msg_pieces(opened: OpenFile) -> Iterator[Piece]:
    try:
        import compressed_rtf  # type: ignore[import-untyped]  # noqa: F401
        import olefile  # noqa: F401
        import striprtf  # noqa: F401
    except ImportError as error:
        raise InputError(f"is an Outlook .msg file, which {needs_extra('outlook')}") from error
    data = opened.whole()
    if len(data) > limits.MESSAGE_BYTES:
        raise InputError(
            f"is past the limit of {limits.MESSAGE_BYTES:,} bytes for a .msg file; save it as .eml"
        )
    try:
        ole = OleFile(data)
        message = Properties(ole, ole.file.root, [])
        if not message.exist:
            raise InputError("is no Outlook message; check its name and --input-format")
        mail = _mail(message, opened.reading.tokenizer)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # olefile lets all kinds through
        raise InputError(f"is a damaged .msg file ({error}); save it again") from error
    # It is known by the file, since a mended reader writes another mail.
    identity = text_identity(data) if opened.reading.for_learning else 0
    yield mail_piece(opened._replace(codec=None), mail, data, identity=identity)


def _mail(item: Properties, tokenizer: int) -> bytes:
    """Writes a message as MIME."""
    if len(item.path) > 2 * limits.MIME_DEPTH:
        return b"\n"  # the mail's reader stops above this, and says so
    # A boundary is evidence, so the mail keeps its own.
    own = re.search(r'\bboundary="?([^"\s;]{1,70})', item.text(_HEADER))
    boundary = own[1] if own else f"=_{len(item.path)}"
    attachments = [_attachment(each, tokenizer) for each in item.within("__attach")]
    body = _body(item, f"=_{len(item.path)}_sides" if attachments else boundary, tokenizer)
    return _header(item).encode() + _multipart("mixed", boundary, [body, *attachments])


def _header(item: Properties) -> str:
    """Returns the header that the mail came with, filled in from its properties."""
    came_with = item.text(_HEADER).replace("\r\n", "\n").strip()
    came_with = re.sub(r"\AMicrosoft Mail Internet Headers.*\n", "", came_with)
    header = _ITS_OWN_BODY.sub("", came_with.partition("\n\n")[0] + "\n").lstrip()
    people = item.within("__recip")
    to, cc = (
        ", ".join(
            _address(person, _RECIPIENT_NAME, _RECIPIENT_ADDRESSES)
            for person in people
            if person.numbers.get(_RECIPIENT_KIND, 1) & 3 == kind
        )
        for kind in (1, 2)
    )
    fields = {
        "From": _address(item, _SENDER_NAME, _SENDER_ADDRESSES),
        "To": "" if header else to,
        "Cc": "" if header else cc,
        "Subject": item.text(_SUBJECT),
        "Date": _date(item),
        "Message-ID": item.text(_MESSAGE_ID),
    }
    for name, value in fields.items():
        if value and not re.search(f"(?im)^{name}:", header):
            header += f"{name}: {_encoded(value)}\n"
    return header


def _address(item: Properties, name: int, addresses: tuple[int, ...]) -> str:
    address = next((found for found in map(item.text, addresses) if "@" in found), "")
    shown = item.text(name).strip("'")
    return f"{shown} <{address}>" if address and shown not in ("", address) else address or shown


def _date(item: Properties) -> str:
    with suppress(OverflowError):
        if ticks := item.numbers.get(_DELIVERED) or item.numbers.get(_SENT):
            since = timedelta(microseconds=ticks // 10)
            return format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + since)
    return ""


def _body(item: Properties, boundary: str, tokenizer: int) -> bytes:
    text, html = item.text(_TEXT), item.text(_HTML)
    reads_embedded = tokenizer >= versions.EMBEDDED_HTML
    if not html and (reads_embedded or not text) and (packed := item.data(_RTF)):
        try:
            rtf = _unpacked_rtf(packed)
            html = _rtf_html(rtf) if reads_embedded else ""
            text = text or ("" if html else rtf_text(rtf))
        except Exception:  # the libraries raise no kind of their own
            if not text:  # which otherwise says the same
                raise
    parts = [
        _part(f"text/{kind}; charset=utf-8", side.replace("\r\n", "\n").encode())
        for kind, side in (("plain", text), ("html", html))
        if side
    ]
    return _multipart("alternative", boundary, parts or [b"\n"])


def _attachment(item: Properties, tokenizer: int) -> bytes:
    if inner := item.message(_CONTENT):
        return b"Content-Type: message/rfc822\n\n" + _mail(inner, tokenizer)
    kind = re.match(r"[\w.+-]+/[\w.+-]+", item.text(_MIME_TYPE), re.ASCII)
    name = quote(next(filter(None, map(item.text, _FILE_NAMES)), ""))
    disposition = f"Content-Disposition: attachment; filename*=utf-8''{name}\n"
    content = item.data(_CONTENT)
    if kind and kind[0].lower() == "multipart/signed":  # a whole MIME body, with its fields
        return content.replace(b"\r\n", b"\n")
    return disposition.encode() + _part(kind[0] if kind else "application/octet-stream", content)


def _multipart(kind: str, boundary: str, parts: list[bytes]) -> bytes:
    if len(parts) == 1:
        return parts[0]
    line = f"\n--{boundary}".encode()
    field = f'Content-Type: multipart/{kind}; boundary="{boundary}"\n'.encode()
    return field + b"".join(line + b"\n" + part for part in parts) + line + b"--\n"


def _encoded(value: str) -> str:
    value = " ".join(value.split())
    return value if value.isascii() else encoded_word(value.encode()).decode()


def _part(kind: str, content: bytes) -> bytes:
    fields = f"Content-Type: {kind}\nContent-Transfer-Encoding: base64\n\n"
    return fields.encode() + base64.encodebytes(content)


_RTF_FONT = r"\\f(\d{1,9}+)[^;{}]{0,100}?\\fcharset(\d{1,3})"
_RTF_LINK = (
    r'\{\\field\{\s*+\\\*\\fldinst\{[^{}"]*?HYPERLINK\s("[^"{}]*+")\}\}\s*+'
    r"\{(?>[^{}]|\{[^{}]*+\})*+\}"
)
# As [MS-OXRTFEX] has it: tags are in groups of their own, and what only RTF shows is fenced off.
_TAG_OR_FENCED = r"(?s)\\[\\{}]|(\\\*\\htmltag\d*+ ?)|\\htmlrtf1?(?!\d)(.*?)(?:\\htmlrtf0 ?|\Z)"


def _unpacked_rtf(packed: bytes) -> str:
    from compressed_rtf import decompress

    if len(packed) > limits.RTF_BYTES:
        raise InputError(f"is past the limit of {limits.RTF_BYTES:,} bytes of RTF; save it as .eml")
    return str(decompress(packed).decode("latin-1"))


def rtf_text(rtf: str) -> str:
    """Returns the text, with each link's address after it."""
    from striprtf.striprtf import rtf_to_text

    # striprtf's own patterns for links and fonts take cubic time. So it is shown no link, and a
    # tidy font table ahead of the real one.
    rtf = re.sub(r"(?i)\\field\{", r"\\field {", re.sub(_RTF_LINK, r"\g<0>(\1)", rtf))
    fonts = "".join(rf"\f{n}\fcharset{charset} x;" for n, charset in re.findall(_RTF_FONT, rtf))
    rtf = rtf.replace("{", r"{{\fonttbl" + fonts + "}", 1)
    return writable(rtf_to_text(rtf, errors="replace")).strip("\0")


def _rtf_html(rtf: str) -> str:
    """Returns the HTML that the RTF was made from, or "" if it was not."""
    return rtf_text(re.sub(_TAG_OR_FENCED, _unfenced, rtf)) if r"\fromhtml" in rtf[:200] else ""


def _unfenced(match: re.Match[str]) -> str:
    if match[2] is None:
        return "" if match[1] else match[0]
    # Groups and fonts reach beyond the fence. The empty group ends a control word.
    kept = re.findall(r"\\[\\{}]|([{}]|\\f\d+)", match[2])
    return "".join(kept) + "{}"
