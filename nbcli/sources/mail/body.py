"""Reads the text of a mail's parts, and notes those that were left unread."""

import re
from itertools import islice
from typing import NamedTuple

from nbcli.sources import limits, versions
from nbcli.sources.decoding import declared_in_html, decode, is_plain, is_utf8, mail_text
from nbcli.sources.html.reader import HtmlReader
from nbcli.sources.mail.headers import header_text, split_header, split_mail, without_preamble
from nbcli.sources.mail.invitation import invitation_text, unfolded
from nbcli.sources.mail.mime import Mime, cut, mime_of
from nbcli.sources.mail.spam_filter_marks import untagged
from nbcli.sources.mail.transfer_encoding import untransfer

_MAIL, _HTML, _CALENDAR = "message/rfc822", "text/html", "text/calendar"
# The attachments that are read, by their type or else by the end of their name.
_READ_TYPES = {
    **dict.fromkeys((_MAIL, "message/global"), _MAIL),
    **dict.fromkeys((_HTML, "application/xhtml+xml"), _HTML),
    **dict.fromkeys((_CALENDAR, "application/ics", "text/x-vcalendar"), _CALENDAR),
}
_READ_NAMES = {
    **dict.fromkeys(("eml", "mht", "mhtml"), _MAIL),
    **dict.fromkeys(("html", "htm", "shtml", "xhtml"), _HTML),
    **dict.fromkeys(("ics", "vcs"), _CALENDAR),
}
_OTHER_HTML = ("text/x-amp-html", "text/watch-html")
_AMP_BOILERPLATE = r"(?i)<style amp4email-boilerplate[^<]*+"  # hides the page until it has loaded
_PGP_START = "-----BEGIN PGP MESSAGE-----"
_PGP_BLOCK = (
    rf"(?m)^{_PGP_START}\n(?>\w+: .*\n)*+\n(?>[A-Za-z0-9+/=]++\n)++-----END PGP MESSAGE-----"
)
_LETTER = re.compile(r"[^\W_\u115f\u1160\u3164\uffa0]")  # Hangul's fillers are blank
_FLOWED_BREAK = r"(?m)(?<!^--) \r?\n>* ?"


class _Part(NamedTuple):
    fields: dict[str, bytes]
    body: bytes
    depth: int = 0
    within: str = ""  # the type of the multipart that it is a part of
    # For a side of an alternative: `Body.texts_with_words` when the alternative began.
    words_before: int | None = None
    unseen: bool = False  # it is within a side that is not shown


class Body:
    """Gathers the text and the part descriptions of one mail."""

    def __init__(self, forced_codec: str | None, tokenizer: int) -> None:
        self.forced_codec, self.tokenizer = forced_codec, tokenizer
        self.header_codec: str | None = None  # the body's, for raw headers that are not UTF-8
        self.texts: list[str] = []
        self.texts_with_words = 0
        self.parts: list[tuple[str, str]] = []
        self.unread: list[str] = []
        self.parts_left = limits.MIME_PARTS
        self.html = HtmlReader(tokenizer)
        self.note: str | None = None

    def field(self, value: bytes) -> str:
        """Returns the text of a header field."""
        if len(value) > limits.HEADER_BYTES:
            self.note = limits.passed(limits.HEADER_BYTES, "bytes in a header")
            value = value[: limits.HEADER_BYTES]
        if value.isascii():
            return header_text(value, None)
        codec = "utf-8" if is_utf8(value) else self.header_codec
        return header_text(value, self.forced_codec or codec)

    def fields(self, values: list[bytes]) -> list[str]:
        """Returns the text of each field, in one step for the plain ones that most mail has."""
        joined = b"\n\n".join(values)
        if len(joined) > limits.HEADER_BYTES or b"=?" in joined or not is_plain(joined):
            return [self.field(value) for value in values]
        one_line = " ".join(joined.decode().replace("\n\n", "\0").split())
        return list(map(str.strip, one_line.split("\0")))

    def read(self, fields: dict[str, bytes], body: bytes) -> None:
        # A stack rather than recursion, which would hold a copy of the mail for each level.
        waiting = [_Part(fields, body)]
        while waiting:
            waiting += reversed(self._read_part(waiting.pop()))

    def _read_part(self, part: _Part) -> list[_Part]:
        """Reads a part's own text, and returns the parts within it."""
        fields, body, depth, within, words_before, unseen = part
        unseen = unseen or words_before not in (None, self.texts_with_words)
        if depth > limits.MIME_DEPTH:
            self.note = limits.passed(limits.MIME_DEPTH, "nested MIME parts")
            return []
        default_type = b"message/rfc822" if within == "multipart/digest" else b"text/plain"
        mime = mime_of(fields, default_type)
        name = self.field(mime.filename) if mime.filename else ""
        if depth:
            self.parts.append(("part", mime.type))
        if mime.filename:
            self.parts.append(("attachment", name))
        if mime.type.startswith("multipart/") and (
            raw_parts := list(islice(cut(body, mime.boundary), self.parts_left + 1))
        ):
            return self._parts_of(raw_parts, mime, depth + 1, unseen)
        kind = _read_as(mime, name)
        if not kind:
            self._leave(mime, name, encrypted=within == "multipart/encrypted")
            return []
        if kind != _MAIL and not (mime.codec or "").startswith(("utf-16", "utf-32")):
            self.header_codec = self.header_codec or mime.codec
        if unseen and not mime.attached:
            return []
        body = untransfer(body, fields.get("content-transfer-encoding", b""))
        if kind == _MAIL:
            inner, body = split_mail(without_preamble(body))
            self.texts.append(untagged(self.field(inner.get("subject", b""))))
            return [_Part(inner, body, depth + 1)]
        self._read_text(kind, mime, body)
        return []

    def _parts_of(
        self, raw_parts: list[bytes], mime: Mime, depth: int, unseen: bool
    ) -> list[_Part]:
        if len(raw_parts) > self.parts_left:
            self.note = limits.passed(limits.MIME_PARTS, "MIME parts")
            raw_parts = raw_parts[:-1]
        self.parts_left -= len(raw_parts)
        parts = []
        for raw in raw_parts:
            fields, body = split_header(raw)
            if not any(name.startswith("content-") for name in fields):
                body = raw.removeprefix(b"\n")
            parts.append(_Part(fields, body, depth, mime.type, None, unseen))
        if mime.type != "multipart/alternative" or self.tokenizer < versions.SHOWN_ALTERNATIVE:
            return parts
        # Each side is read only if those before it in this order gave no words.
        sides = sorted(filter(_rank, reversed(parts)), key=_rank, reverse=True)
        sides = [side._replace(words_before=self.texts_with_words) for side in sides]
        return sides + [part for part in parts if not _rank(part)]

    def _leave(self, mime: Mime, name: str, encrypted: bool) -> None:
        if mime.type == "application/pgp-encrypted" and encrypted:
            return  # it holds only a version number
        if encrypted:
            self.unread.append("the encrypted body (PGP)")
        elif mime.type.endswith("pkcs7-mime") and not mime.says(b"smime-type", b"signed-data"):
            self.unread.append("the encrypted body (S/MIME)")
        else:
            self.unread.append(f"{name[:200] or 'a part'} ({mime.type[:100]})")

    def _read_text(self, kind: str, mime: Mime, body: bytes) -> None:
        codec = mime.codec
        if kind == _HTML and not codec and not body.isascii():
            codec = declared_in_html(body)
        elif kind == _CALENDAR:
            body = unfolded(body)
        text = (self.forced_codec and decode(body, self.forced_codec)) or mail_text(body, codec)
        reads_embedded = self.tokenizer >= versions.EMBEDDED_HTML
        if kind == _HTML or (kind.startswith("multipart/") and "<html" in text[:2000].lower()):
            text = self.html.read(text)
        elif kind == _CALENDAR:
            text = invitation_text(text, self.html, self.tokenizer)
        elif kind in _OTHER_HTML and reads_embedded:
            text = self.html.read(re.sub(_AMP_BOILERPLATE, "<style>", text))
        elif mime.says(b"delsp", b"yes") and mime.says(b"format", b"flowed"):
            text = re.sub(_FLOWED_BREAK, "", text)
        elif _PGP_START in text:
            text, blocks = re.subn(_PGP_BLOCK, "", text)
            if blocks:
                self.unread.append("encrypted text (PGP)")
        self.texts.append(text)
        if _LETTER.search(text.lstrip()):
            self.texts_with_words += 1


def _rank(side: _Part) -> int:
    """Returns how much mail programs prefer a side of an alternative, or 0 for one that they show
    beside the others, such as an invitation."""
    mime = mime_of(side.fields)
    if mime.attached or mime.type == _CALENDAR or not mime.type.startswith(("text/", "multipart/")):
        return 0
    if mime.type == _HTML or mime.type.startswith("multipart/"):
        return 3
    return 2 if mime.type == "text/plain" else 1


def _read_as(mime: Mime, name: str) -> str | None:
    """Returns the type that a part is read as, or None if it is not read."""
    if mime.type in _READ_TYPES:
        return _READ_TYPES[mime.type]
    if mime.type.startswith("multipart/") or (
        mime.type.startswith(("text/", "message/")) and not mime.attached
    ):
        return mime.type
    if "." in name and mime.type.startswith(("application/", "text/")):
        return _READ_NAMES.get(name.rpartition(".")[2].lower())
    return None
