"""Turns bytes into text: by a label through a table, or else by one call to a detector."""

import codecs
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.sources.streams import take

# Each further candidate costs accuracy on short texts: with cp1257, Albanian is misread.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8-r"),
    *("cp1250", "iso8859-2"),
)
# Without cp1250, Polish is misread with no sign of doubt. With it and no prior, "£100" is "Ł100".
_PRIORS = {"cp1252": 1.5}
_DOUBTFUL = 0.02
# Where mail parts from the web's table of labels. "ASCII" is what mailers write when they do
# not know, so it counts as no label.
_LABELS = {
    **dict.fromkeys(("us-ascii", "ascii", "ansi_x3.4-1968", "replacement", "x-user-defined")),
    **dict.fromkeys(("utf-7", "unicode-1-1-utf-7", "csunicode11utf7"), "utf-7"),
    **dict.fromkeys(("gbk", "cp936", "euc-cn"), "gb18030"),
    **{f"{ibm}{n}": f"cp{n}" for ibm in ("cp", "ibm") for n in (437, 850, 852, 855, 857, 858)},
    **{name: name for name in ("cp932", "cp949", "cp950", "cp874", "iso-2022-kr")},
    **{name: name for name in ("utf-16", "utf-32")},  # by their mark, if they have one
    "hz-gb-2312": "hz",
    "iso-2022-jp": "iso2022_jp_ext",
    "iso-2022-jp-2": "iso2022_jp_ext",  # its own codec raises RuntimeError on some bytes
}
_NOT_AS_ASCII = ("utf-16", "utf-32", "utf-7", "hz", "iso2022", "iso-2022")
_ASCII = bytes(range(128))
_IS_ACCENT = bytes(byte >= ord("À") for byte in range(256))
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SAMPLE_BYTES = 1 << 20
NOT_TEXT = "is not text in a known encoding; if it is text, name one with --encoding"


class Guess(NamedTuple):
    codec: str | None  # None if the bytes are not text
    doubt: str | None = None  # what to tell the user


@lru_cache(256)
def codec_for(label: str) -> str | None:
    """Returns the codec for a charset label, or None if the label says nothing."""
    label = label.strip().lower()
    if label in _LABELS:
        return _LABELS[label]
    import webencodings

    known = webencodings.lookup(label) if label.isascii() else None
    return _LABELS.get(known.name, known.codec_info.name) if known else None


def declared_in_html(data: bytes) -> str | None:
    """Returns the codec that a meta tag names. A tag that reads as ASCII is not in UTF-16."""
    found = re.search(rb"(?i)<meta[^<>]{1,200}charset\s*=[\s\"']*([\w-]{1,40})", data[:4096])
    codec = codec_for(found[1].decode()) if found else None
    return None if codec and codec.startswith(("utf-16", "utf-32")) else codec


def guess(data: bytes) -> Guess:
    """Guesses the encoding of bytes that declare none."""
    if is_plain(data):
        return Guess("utf-8")
    if data.isascii() and 0 not in data:  # its escapes name it, and odd ones crash chardet
        return Guess("iso2022_kr" if b"\x1b$)C" in data else "iso2022_jp_ext")
    import chardet

    ranked = chardet.detect_all(
        _non_ascii_lines(data),
        ignore_threshold=True,
        prefer_superset=True,
        compat_names=False,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=_CANDIDATES,
    )
    found = max(ranked, key=lambda each: each["confidence"] * _PRIORS.get(str(each["encoding"]), 1))
    codec = found["encoding"]
    if codec and found["confidence"] < _DOUBTFUL:
        return Guess(codec, f"assumed the encoding {codec}; if that is wrong, give --encoding")
    return Guess(codec)


def _non_ascii_lines(data: bytes) -> bytes:
    """Returns a sample for chardet, in which ASCII lines would drown out the others.

    The line feed in front keeps "BMW" from being taken for the signature of a bitmap.
    """
    if _is_wide(data):
        return data
    start = max(len(data) - len(data.lstrip(_ASCII)) - 200, 0)
    lines = data[start : start + _SAMPLE_BYTES].translate(None, b"\0\x1b").splitlines(keepends=True)
    return b"\n" + b"".join(line for line in lines if not line.isascii())


def _is_wide(data: bytes) -> bool:
    """Returns whether this is UTF-16, UTF-32 or binary, and not text with a stray NUL."""
    return data.startswith(_MARKS) or (
        b"\0" in data and (data.count(0) * 10 > len(data) or not re.match(rb"[\t-~]{8}", data))
    )


def is_plain(data: bytes) -> bool:
    """Returns whether this is ASCII, without the escapes of ISO-2022."""
    return data.isascii() and 0 not in data and not (27 in data and b"\x1b$" in data)


def is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def decode(data: bytes, codec: str | None = None) -> str | None:
    """Returns the text in this codec or a guessed one, or None if the bytes are not text."""
    codec = codec or guess(data).codec
    if not codec:
        return None
    text = data.decode(codec, "replace").removeprefix("\ufeff")
    return writable(text) if codec == "utf-7" else text


def mail_text(data: bytes, codec: str | None) -> str:
    """Decodes by a label's codec. Every mail gets a verdict, so any bytes give some text."""
    if not (codec or "").startswith(_NOT_AS_ASCII):
        if is_plain(data):
            return data.decode()
        if not data.startswith(_MARKS):
            data = data.replace(b"\0", b"")
        # Mailers write ISO-8859-1 on anything. No Western word has four accents in a row.
        if codec == "cp1252" and (is_utf8(data) or b"\1" * 4 in data.translate(_IS_ACCENT)):
            codec = None
    return decode(data, codec) or data.decode("latin-1")


def decode_file(data: bytes, codec: str | None, is_html: bool) -> tuple[str | None, str | None]:
    """Returns a file's text, or None if it is not text, and any doubt about its encoding."""
    doubt = None
    # A page that an editor has saved as UTF-8 may still name its old charset.
    if not codec and is_html and not is_utf8(data):
        codec = declared_in_html(data)
    if not codec:
        codec, doubt = guess(data)
    return codec and decode(data, codec), doubt


def writable(text: str) -> str:
    """Replaces the lone surrogates that UTF-7 and JSON can spell, and UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class TextStream:
    """Decodes a stream of blocks. The first stretch that is not ASCII settles the encoding."""

    def __init__(
        self, blocks: Iterator[bytes], codec: str | None, warn: Callable[[str], None]
    ) -> None:
        self.blocks, self.codec, self.warn = blocks, codec, warn

    def __iter__(self) -> Iterator[str]:
        """Yields text, and "" wherever the source paused."""
        decoder = None
        for block in self.blocks:
            if decoder:
                text = self._decoded(decoder, block)
            elif not block or (self.codec is None and is_plain(block)):
                text = block.decode()
            else:
                if self.codec is None:
                    block += take(self.blocks, _SAMPLE_BYTES)
                    self.codec, doubt = guess(block)
                    if doubt:
                        self.warn(doubt)
                if self.codec is None:
                    raise InputError(NOT_TEXT)
                decoder = codecs.getincrementaldecoder(self.codec)()
                text = self._decoded(decoder, block).removeprefix("\ufeff")
            if text or not block:
                yield text
        if decoder and (text := self._decoded(decoder, b"", final=True)):
            yield text

    def _decoded(self, decoder: codecs.IncrementalDecoder, data: bytes, final: bool = False) -> str:
        state = decoder.getstate()
        try:
            return decoder.decode(data, final)
        except UnicodeDecodeError:
            self.warn(
                f"replaced bytes that are not {self.codec} with \ufffd; "
                "name the right encoding with --encoding, or save it as UTF-8"
            )
            decoder.setstate(state)
            decoder.errors = "replace"
            return decoder.decode(data, final)
