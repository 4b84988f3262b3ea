"""A mail's bytes to text, where labels are often missing or wrong."""

import codecs
import re
from contextlib import suppress

from nbcli.sources.decoding import decode, guess, is_plain

_SEVEN_BIT = ("utf-7", "hz", "iso2022", "iso-2022")
_WIDE = ("utf-16", "utf-32")
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DOUBLE_BYTE = ("gb", "big5", "euc", "shift", "cp9")
_TWO_WIDE_CHARACTERS = r"[^\0-\u07ff]{2}"
# The Windows code pages share these, so there is nothing to detect in them.
_PUNCTUATION = "…‘’“”•–—™\xa0©«®°·»".encode("cp1252")
_ACCENTS = bytes(byte > 0xA0 for byte in range(256))


def mail_text(data: bytes, codec: str | None) -> str:
    """`codec` is from a label. Every mail gets a verdict, so any bytes give some text."""
    if codec and codec.startswith(_WIDE):
        codec = "utf-16" if data.startswith(codecs.BOM_UTF16_BE) else codec
    elif is_plain(data) and not (codec and codec.startswith(_SEVEN_BIT)):
        return data.decode()
    elif codec or not (data.startswith(_MARKS) or data.count(0) * 3 > len(data)):
        data = data.replace(b"\0", b"")
        codec = _believed(data, codec)
    text = decode(data, codec)
    return data.decode("latin-1") if text is None else text


def _believed(data: bytes, codec: str | None) -> str | None:
    """Mailers write their default label on anything, above all ISO-8859-1."""
    if codec == "utf-8":
        return codec
    if data.isascii():
        return codec if codec and codec.startswith(_SEVEN_BIT) else None
    if not codec and data.translate(None, _PUNCTUATION).isascii() and b"\x1b$" not in data:
        return "cp1252"
    with suppress(UnicodeDecodeError):
        text = data.decode()
        # Other text is hardly ever valid UTF-8, but for a few double-byte characters.
        if not (codec and codec.startswith(_DOUBLE_BYTE)) or re.search(_TWO_WIDE_CHARACTERS, text):
            return "utf-8"
    if codec == "cp1252" and _is_dense(data):
        found, doubt = guess(data)
        return found if found and not doubt else codec
    return codec


def _is_dense(data: bytes) -> bool:
    """No Western word has six accents in a row, and a ruled line repeats one or two."""
    if b"\1" * 6 not in data.translate(_ACCENTS):
        return False
    return any(len(set(run)) > 3 for run in re.findall(rb"[\xa1-\xff]{6,}", data))
