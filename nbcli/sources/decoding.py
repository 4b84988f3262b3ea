"""Bytes to text."""

import codecs
from collections.abc import Callable, Iterator

from nbcli.errors import InputError
from nbcli.sources.streams import take

# Each further candidate costs accuracy on short texts: with cp1250, "£" is read as "Ł".
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
)
# Where mail parts from the web's table of labels. "ASCII" is what mailers write when they do
# not know, so it counts as no label.
_MAIL_LABELS = {"utf-7": "utf-7", "us-ascii": None, "ascii": None}
_SUPERSETS = {"gbk": "gb18030", "replacement": None, "x-user-defined": None}
_ASCII = bytes(range(128))
_SAMPLE_BYTES = 1 << 20
NOT_TEXT = "is not text in a known encoding; if it is text, name one with --encoding"


def codec_for(label: str) -> str | None:
    """The codec for a charset label in a mail, or None if the label says nothing."""
    label = label.strip().lower()
    if label in _MAIL_LABELS:
        return _MAIL_LABELS[label]
    import webencodings

    known = webencodings.lookup(label) if label.isascii() else None
    return _SUPERSETS.get(known.name, known.codec_info.name) if known else None


def detect(data: bytes) -> str | None:
    """The codec of undeclared bytes, or None if they are not text."""
    if is_plain(data):
        return "utf-8"
    import chardet

    found = chardet.detect(
        _telling_lines(data),
        prefer_superset=True,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=_CANDIDATES,
    )
    return found["encoding"]


def _telling_lines(data: bytes) -> bytes:
    """chardet judges by the start of its input, where ASCII lines would drown out the others.

    The line feed in front keeps "BMW" from being taken for the signature of a bitmap.
    """
    if b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data
    start = max(len(data) - len(data.lstrip(_ASCII)) - 200, 0)
    lines = data[start : start + _SAMPLE_BYTES].splitlines(keepends=True)
    return b"\n" + b"".join(line for line in lines if not line.isascii())


def is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


def decode(data: bytes, codec: str | None = None) -> str | None:
    codec = codec or detect(data)
    if not codec:
        return None
    text = data.decode(codec, "replace").removeprefix("\ufeff")
    return writable(text) if codec == "utf-7" else text


def writable(text: str) -> str:
    """Without the half characters that UTF-7 and JSON can spell, and UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class TextStream:
    """Decodes a stream of blocks. The first stretch that is not ASCII settles the encoding."""

    def __init__(
        self, blocks: Iterator[bytes], codec: str | None, warn: Callable[[str], None]
    ) -> None:
        self.blocks, self.codec, self.warn = blocks, codec, warn

    def __iter__(self) -> Iterator[str]:
        """Text, with "" wherever the source paused."""
        decoder = None
        for block in self.blocks:
            if decoder:
                text = self._decoded(decoder, block)
            elif not block or (self.codec is None and is_plain(block)):
                text = block.decode()
            else:
                if self.codec is None:
                    block += take(self.blocks, _SAMPLE_BYTES)
                    self.codec = detect(block)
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
