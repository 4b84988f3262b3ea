"""Bytes to text."""

import codecs
from collections.abc import Iterable, Iterator

from nbcli.errors import InputError

# Each further candidate costs accuracy on short texts.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
)
# Where mail parts from the web's table of labels. "ASCII" is what mailers write when they do
# not know, so it counts as no label.
_MAIL_LABELS = {"utf-7": "utf-7", "us-ascii": None, "ascii": None}
_SUPERSETS = {"gbk": "gb18030", "replacement": None, "x-user-defined": None}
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
        data, prefer_superset=True, max_bytes=4_000_000, include_encodings=_CANDIDATES
    )
    return found["encoding"]


def is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


def decode(data: bytes, codec: str | None = None) -> str | None:
    codec = codec or detect(data)
    return data.decode(codec, "replace").removeprefix("\ufeff") if codec else None


class TextStream:
    """Decodes a stream of blocks. Its first block that is not ASCII settles the encoding."""

    def __init__(self, blocks: Iterable[bytes], codec: str | None) -> None:
        self.blocks, self.codec = blocks, codec

    def __iter__(self) -> Iterator[str]:
        """Text, with "" wherever the source paused."""
        decoder = None
        for block in self.blocks:
            if decoder:
                text = decoder.decode(block)
            elif not block or (self.codec is None and is_plain(block)):
                text = block.decode()
            else:
                self.codec = self.codec or detect(block)
                if self.codec is None:
                    raise InputError(NOT_TEXT)
                decoder = codecs.getincrementaldecoder(self.codec)("replace")
                text = decoder.decode(block).removeprefix("\ufeff")
            if text or not block:
                yield text
        if decoder and (text := decoder.decode(b"", True)):
            yield text
