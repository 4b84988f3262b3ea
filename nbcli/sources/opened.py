"""What a format's reader is given."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from nbcli.sources.decoding import TextStream
from nbcli.sources.document import Document, Piece, size_of
from nbcli.sources.reading import Reading


class Opened(NamedTuple):
    """One file or pipe, unpacked if it was compressed. An InputError need not name it."""

    path: str
    label: str | None
    head: bytes  # its start, which `blocks` gives too
    blocks: Iterator[bytes]
    codec: str | None  # if the user named one, or if wide characters were recoded to UTF-8
    reading: Reading

    def warn(self, message: str) -> None:
        self.reading.warn(f"{self.path}: {message}")

    def text(self) -> TextStream:
        return TextStream(self.blocks, self.codec, self.warn)


def ready(documents: list[Document]) -> Piece:
    """A piece that leaves a worker nothing to decode."""
    return Piece(sum(map(size_of, documents)), partial(list, documents))
