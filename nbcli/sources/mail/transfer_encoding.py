"""Undoes a part's transfer encoding, however badly it was done."""

import binascii
import re
from contextlib import suppress

_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_NOT_LETTERS = bytes(set(range(256)) - set(_LETTERS))
_CLEAN_LINES = rb"(?>\s*+[A-Za-z0-9+/=]++[ \t]*+(?:\n|\Z))*+"
# Lines with strays in them: one word with some letters, or any with a long run of letters.
# A rule or a link is the start of a footer.
_SOILED_LINES = (
    rb"(?>(?!--|.*://)(?:(?=\S*?[A-Za-z0-9+/]{4})[!-~]++[ \t]*+(?:\n|\Z)"
    rb"|(?>.*?[A-Za-z0-9+/]{24}).*+\n?|[A-Za-z0-9+/=]++[ \t]*+(?:\n|\Z)))*+"
)


def untransfer(body: bytes, transfer: bytes) -> bytes:
    """Decodes a body, given the value of its Content-Transfer-Encoding."""
    transfer = transfer.lower()
    if b"quoted-printable" in transfer:
        return binascii.a2b_qp(re.sub(rb"=[ \t]+\n", b"=\n", body))
    return _base64_body(body) if b"base64" in transfer else body


def _base64_body(body: bytes) -> bytes:
    """Decodes what is base64. Spam labels plain text so, and mailing lists add plain footers."""
    body = body.lstrip(b"\n")
    end = _end_of(_CLEAN_LINES, body, 0)
    if not body[:end].rstrip().endswith(b"="):
        end = _end_of(_SOILED_LINES, body, end)
    encoded, rest = body[:end], body[end:].strip()
    may_go_on = rest and b"=" not in encoded and not rest.startswith((b"--", b"__"))
    if may_go_on and _is_text(whole := lenient_base64(body)):
        return whole
    decoded = lenient_base64(encoded)
    first, *_ = encoded.split(None, 1) or [b""]
    letters = len(first.translate(None, _NOT_LETTERS))
    is_whole = len(first) % 4 == 0 and letters == len(first.rstrip(b"="))
    if (
        letters >= 40
        or (first and is_whole and (not rest or first.endswith(b"=")))
        or _is_wrapped(encoded)
        or _is_text(decoded)
    ):
        return decoded + b"\n" + rest if rest else decoded
    return body


def _end_of(lines: bytes, body: bytes, start: int) -> int:
    found = re.compile(lines).match(body, start)
    return found.end() if found else start


def _is_text(data: bytes) -> bool:
    """Returns whether this is printable UTF-8, which words decoded as base64 are not."""
    try:
        return len(data) >= 6 and "".join(data.decode().split()).isprintable()
    except UnicodeDecodeError:
        return False


def _is_wrapped(encoded: bytes) -> bool:
    """Returns whether it starts with lines of one length, which a program made."""
    lines = encoded.split(None, 3)[:3]
    return len(encoded) >= 40 and len(lines) == 3 and len(set(map(len, lines))) == 1


def lenient_base64(data: bytes) -> bytes:
    """Decodes despite missing padding, a cut-off end, or several encoded runs in a row."""
    decoded = []
    for run in re.findall(rb"[^=]+", data):
        letters = run.translate(None, _NOT_LETTERS)
        with suppress(binascii.Error):
            decoded.append(
                binascii.a2b_base64(letters[: -1 if len(letters) % 4 == 1 else None] + b"==")
            )
    return b"".join(decoded)
