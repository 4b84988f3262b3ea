"""Unpacks compressed streams. It goes by their first bytes, as Dovecot adds no extension."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from nbcli.errors import InputError, needs_extra
from nbcli.sources.streams import BLOCK_BYTES, take

EXTENSIONS = (".gz", ".bz2", ".xz", ".zst", ".lz4")
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh\d(?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<lz4>\x04\x22\x4d\x18|Dovecot-LZ4\r\x2a\x9b\xc5)"
)
_MODULES = {
    "gzip": "gzip",
    "bzip2": "bz2",
    "xz": "lzma",
    "zstd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
    "lz4": "lz4.frame",
}
_DOVECOT_CHUNK_BYTES = 1 << 20


def compression_of(head: bytes) -> str | None:
    found = _MAGIC.match(head)
    return found.lastgroup if found else None


def unpacked(kind: str, head: bytes, blocks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        module = import_module(_MODULES[kind])
    except ImportError as error:
        raise InputError(
            f"is compressed with {kind}, which {needs_extra('compression')}"
        ) from error
    file = io.BufferedReader(_BlockFile(blocks))
    try:
        if head.startswith(b"Dovecot"):
            yield from _dovecot_lz4(file.read)
            return
        with module.open(file) as opened:
            while block := opened.read1(BLOCK_BYTES):
                yield block
    except (MemoryError, InputError):
        raise
    except Exception as error:  # each library has its own
        raise InputError(f"is a damaged {kind} file ({error}); fetch or pack it again") from error


def _dovecot_lz4(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """Unpacks Dovecot's own framing: a header, and then each chunk behind its length."""
    from lz4.block import decompress

    largest = min(int.from_bytes(read(19)[15:]), _DOVECOT_CHUNK_BYTES)
    while length := read(4):
        yield decompress(read(min(int.from_bytes(length), 2 * largest)), largest)


class _BlockFile(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.blocks, self.unread = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self.unread:
            self.unread = memoryview(take(self.blocks, 1))
        given, self.unread = self.unread[: len(buffer)], self.unread[len(buffer) :]
        buffer[: len(given)] = given
        return len(given)
