"""The open file that a format's reader is given, and the pieces that it makes of it."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from nbcli.errors import InputError, NbcliError
from nbcli.sources import limits
from nbcli.sources.decoding import TextStream
from nbcli.sources.document import Document, Original, Piece, size_of
from nbcli.sources.read_options import ReadOptions
from nbcli.sources.streams import take

Read = Callable[[], list[Document]]


class OpenFile(NamedTuple):
    """One file or pipe, unpacked if it was compressed. An InputError need not name it."""

    path: str
    label: str | None
    head: bytes  # its start, which `blocks` gives too
    blocks: Iterator[bytes]
    codec: str | None  # if the user named one, or if wide characters were recoded to UTF-8
    reading: ReadOptions
    piped: bool = False
    is_short: bool = False  # the head is all of it

    def warn(self, message: str) -> None:
        self.reading.warn(f"{self.path}: {message}")

    def text(self) -> TextStream:
        return TextStream(self.blocks, self.codec, self.warn)

    def whole(self) -> bytes:
        """Returns the bytes of a file that is one document, up to a little past the limit."""
        if self.is_short:
            return self.head
        if self.piped and self.reading.keep_originals:
            return b"".join(self.blocks)
        return take(self.blocks, limits.MESSAGE_BYTES + 1)

    def piece(
        self,
        size: int,
        read: Read,
        data: bytes,
        kind: Literal["mbox", "whole"] = "whole",
    ) -> Piece:
        """Returns the piece for one document, which gets `data` or its path as its original.

        If `read` fails, the document is an error.
        """
        read = partial(_or_error, read, self.path)
        if not self.reading.keep_originals:
            return Piece(size, read)
        original = Original(kind, data)
        if kind == "whole" and not self.piped:
            original = Original("file", os.fsencode(self.path))
        return Piece(size, partial(_with_original, read, original))

    def no_label(self, kind: str) -> InputError:
        return InputError(f"is {kind} with no label; give it one, as in: spam={self.path}")


def _or_error(read: Read, name: str) -> list[Document]:
    try:
        return read()
    except Exception as error:  # even a bug must cost only this document
        return [Document(name, error=f"{name}: {failure_text(error)}")]


def failure_text(error: Exception) -> str:
    """Returns what to tell the user of any exception that one document caused."""
    if isinstance(error, NbcliError):
        return str(error)
    if isinstance(error, UnicodeError):
        return f"does not fit its encoding ({error}); check --encoding"
    if isinstance(error, OSError):
        return f"{error.strerror}; check the path and its permissions"
    if isinstance(error, MemoryError):
        return "needs more memory than there is"
    return f"met a bug in nbcli ({type(error).__name__}: {str(error)[:200]}); please report it"


def _with_original(read: Read, original: Original) -> list[Document]:
    return [found if found.error else found._replace(original=original) for found in read()]


def ready(documents: list[Document]) -> Piece:
    """Returns a piece of documents that are already decoded."""
    return Piece(sum(map(size_of, documents)), partial(list, documents))
