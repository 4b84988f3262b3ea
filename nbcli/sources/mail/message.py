"""One mail to one document.

Parts are cut at their boundaries here, because `email.parser` works a line at a time and
recurses without bound. The `email` package still parses the MIME fields.
"""

import binascii
import codecs
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from nbcli.sources import limits
from nbcli.sources.decoding import codec_for
from nbcli.sources.document import Document, within_limit
from nbcli.sources.html import HtmlReader
from nbcli.sources.mail.arrival import arrival_time
from nbcli.sources.mail.headers import (
    header_text,
    lenient_base64,
    mail_text,
    split_header,
    split_mail,
)
from nbcli.sources.mail.identity import identity_of

# Routing fields and dates tell where and when mail was collected, not what it is, and status
# and verdict fields change after delivery. So only these are read.
_FIELDS = (
    *("from", "to", "cc", "reply-to", "message-id", "organization", "keywords", "summary"),
    *("mime-version", "content-type", "content-transfer-encoding"),
    *("x-mailer", "user-agent", "x-priority"),
)
_MIME_FIELD_BYTES = 4_000
_VERDICT_TAG = re.compile(r"^(?:(?:\*{3,5} ?SPAM ?\*{3,5}|\[SPAM\]) ?)+")
_QUOTED_FROM = re.compile(rb"^>+(?=From )", re.MULTILINE)
_BASE64_LINES = re.compile(rb"(?:\s*+[A-Za-z0-9+/=]++[ \t]*+(?:\n|\Z))*+")
_SHAPE_MARKS = str.maketrans("<>.$-_@", "lrosbut")


def read_mail(
    data: bytes, name: str, label: str | None, codec: str | None, for_learning: bool = False
) -> list[Document]:
    mail = _Mail(codec)
    if len(data) > limits.MESSAGE_BYTES:
        data, mail.note = data[: limits.MESSAGE_BYTES], limits.passed(limits.MESSAGE_BYTES, "bytes")
    identity = identity_of(data) if for_learning else 0
    data = without_preamble(data)
    # Undone in all mail, so that a copy that went through an mbox is the same document.
    if b">From " in data:
        data = _QUOTED_FROM.sub(b"", data)
    fields, body = split_mail(data)
    if data.count(b"\n", 0, len(data) - len(body)) >= limits.HEADER_FIELDS:
        mail.note = limits.passed(limits.HEADER_FIELDS, "header fields")
    mail.read_body(fields, body)
    headers = [(field, mail.field(fields[field])) for field in _FIELDS if field in fields]
    if "message-id" in fields:
        headers.append(("message-id-shape", _shape(mail.field(fields["message-id"]))))
    subject = _VERDICT_TAG.sub("", mail.field(fields.get("subject", b"")))
    text, note = "\n".join(mail.texts), mail.note or mail.html.note
    document = Document(name, text, label, subject, (*headers, *mail.parts), note=note)
    if for_learning:
        document = document._replace(identity=identity, time=arrival_time(data, fields))
    return [within_limit(document)]


def without_preamble(data: bytes) -> bytes:
    """With LF line ends, and without the mark or the empty lines that an editor leaves on top."""
    return _with_line_feeds(data.removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n"))


def _with_line_feeds(data: bytes) -> bytes:
    if b"\r" not in data:
        return data
    return data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")


def _shape(message_id: str) -> str:
    """The pattern of a Message-ID, which marks the program that made it, as one word."""
    local = message_id.partition("@")[0]
    runs = re.sub(r"[A-Za-z0-9]+", lambda run: "d" if run[0].isdigit() else "a", local)
    return re.sub(r"[^a-z]", "x", runs.translate(_SHAPE_MARKS))[:40]


class _Mime(NamedTuple):
    type: str
    codec: str | None
    boundary: bytes | None
    filename: bytes
    attached: bool


@lru_cache(256)
def _mime(content_type: bytes, disposition: bytes) -> _Mime:
    from email.message import Message

    message = Message()
    message["content-type"] = content_type.decode("latin-1").replace("\n", "")
    message["content-disposition"] = disposition.decode("latin-1").replace("\n", "")

    def parameter(name: str, field: str = "content-type") -> bytes:
        try:
            value = message.get_param(name, "", field)
        except (TypeError, ValueError):  # RFC 2231 pieces whose numbers make no sense
            return b""
        if isinstance(value, str):
            return value.encode("latin-1", "replace")
        quoted = binascii.b2a_base64(value[2].encode("latin-1", "replace"), newline=False)
        return b"=?%s?b?%s?=" % ((value[0] or "ascii").encode("latin-1", "replace"), quoted)

    return _Mime(
        message.get_content_type().split()[0],
        codec_for(header_text(parameter("charset"), "latin-1")),
        header_text(parameter("boundary"), "latin-1").encode("latin-1", "replace") or None,
        parameter("filename", "content-disposition") or parameter("name"),
        message.get_content_disposition() == "attachment",
    )


class _Part(NamedTuple):
    fields: dict[str, bytes]
    body: bytes
    depth: int = 0
    default_type: bytes = b"text/plain"


class _Mail:
    """Gathers the text and the part descriptions of one mail."""

    def __init__(self, forced_codec: str | None) -> None:
        self.forced_codec = forced_codec
        self.header_codec = forced_codec  # raw 8-bit headers are in the body's charset
        self.texts: list[str] = []
        self.parts: list[tuple[str, str]] = []
        self.parts_left = limits.MIME_PARTS
        self.html = HtmlReader()
        self.note: str | None = None

    def field(self, value: bytes) -> str:
        if len(value) > limits.HEADER_BYTES:
            self.note = limits.passed(limits.HEADER_BYTES, "bytes in a header")
        return header_text(
            value[: limits.HEADER_BYTES], None if value.isascii() else self.header_codec
        )

    def read_body(self, fields: dict[str, bytes], body: bytes) -> None:
        # A stack rather than recursion, which would hold a copy of the mail for each level.
        waiting = [_Part(fields, body)]
        while waiting:
            waiting += reversed(self._read_part(waiting.pop()))

    def _read_part(self, part: _Part) -> list[_Part]:
        """Reads a part's own text, and returns the parts within it."""
        fields, body, depth, default_type = part
        if depth > limits.MIME_DEPTH:
            self.note = limits.passed(limits.MIME_DEPTH, "nested MIME parts")
            return []
        mime = _mime(
            fields.get("content-type", default_type)[:_MIME_FIELD_BYTES],
            fields.get("content-disposition", b"")[:_MIME_FIELD_BYTES],
        )
        if depth:
            self.parts.append(("part", mime.type))
        if mime.filename:
            self.parts.append(("attachment", self.field(mime.filename)))
        transfer = fields.get("content-transfer-encoding", b"").strip().lower()
        if mime.type in ("message/rfc822", "message/global"):
            inner, body = split_mail(_with_line_feeds(_untransfer(body, transfer)))
            self.texts.append(self.field(inner.get("subject", b"")))
            return [_Part(inner, body, depth + 1)]
        if mime.type.startswith("multipart/"):
            if pieces := list(islice(_cut(body, mime.boundary), self.parts_left + 1)):
                return self._parts_of(pieces, mime, depth + 1)
            self._read_text(mime, _untransfer(body, transfer))
        elif mime.type.startswith(("text/", "message/")) and not mime.attached:
            self._read_text(mime, _untransfer(body, transfer))
        return []

    def _parts_of(self, pieces: list[bytes], mime: _Mime, depth: int) -> list[_Part]:
        if len(pieces) > self.parts_left:
            self.note = limits.passed(limits.MIME_PARTS, "MIME parts")
            pieces = pieces[:-1]
        self.parts_left -= len(pieces)
        default_type = b"message/rfc822" if mime.type == "multipart/digest" else b"text/plain"
        parts = []
        for piece in pieces:
            fields, body = split_header(piece)
            if not any(name.startswith("content-") for name in fields):
                body = piece.removeprefix(b"\n")
            parts.append(_Part(fields, body, depth, default_type))
        return parts

    def _read_text(self, mime: _Mime, body: bytes) -> None:
        if not (mime.codec or "").startswith("utf-16"):
            self.header_codec = self.header_codec or mime.codec
        text = mail_text(body, self.forced_codec or mime.codec)
        is_html = mime.type == "text/html" or (
            mime.type.startswith("multipart/") and "<html" in text[:2000].lower()
        )
        self.texts.append(self.html.read(text) if is_html else text)


def _cut(body: bytes, boundary: bytes | None) -> Iterator[bytes]:
    """The parts of a multipart. The last one may lack its closing boundary."""
    if not boundary:
        return
    body, marker = b"\n" + body, b"\n--" + boundary
    start, position = None, 0
    while (position := body.find(marker, position)) >= 0:
        line_end = body.find(b"\n", position + 1)
        line_end = len(body) if line_end < 0 else line_end
        rest = body[position + len(marker) : line_end].strip()
        if rest in (b"", b"--"):
            if start is not None:
                yield body[start:position]
            if rest:
                return
            start = line_end + 1
        position = line_end
    if start is not None:
        yield body[start:]


def _untransfer(body: bytes, transfer: bytes) -> bytes:
    if transfer.startswith(b"quoted-printable"):
        return binascii.a2b_qp(re.sub(rb"=[ \t]+\n", b"=\n", body))
    if not transfer.startswith(b"base64"):
        return body
    # Spam labels plain text as base64, and mailing lists append plain footers to real base64.
    lines = _BASE64_LINES.match(body)
    encoded = lines[0] if lines else b""
    first, *_ = encoded.split(None, 1) or [b""]
    rest = body[len(encoded) :]
    if len(first) < 40 and (len(first) % 4 or (rest.strip() and not first.endswith(b"="))):
        return body
    if not encoded.rstrip().endswith(b"=") and re.match(rb"\s*\S{60}", rest) and rest.isascii():
        return lenient_base64(body)  # a stray character within the encoded lines
    return lenient_base64(encoded) + b"\n" * bool(rest.strip()) + rest.strip()
