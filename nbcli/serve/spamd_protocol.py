"""Reads requests and writes replies in spamd's protocol: one of each on a connection."""

import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from io import BufferedReader
from typing import IO, NamedTuple

MOST_BYTES = 256 << 20  # the most that spamc can be set to send
_MOST_FIELDS = 100
_LINE_BYTES = 8192
_BLOCK_BYTES = 1 << 16
_WITH_MAIL = ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS", "TELL")
_WITHOUT_MAIL = ("PING", "SKIP")


class Status(IntEnum):
    """The codes of sysexits.h with which a request is refused."""

    EX_DATAERR = 65
    EX_UNAVAILABLE = 69
    EX_TEMPFAIL = 75
    EX_PROTOCOL = 76


class RefusalError(Exception):
    def __init__(self, status: Status, why: str) -> None:
        super().__init__(why)
        self.status = status

    def reply(self) -> bytes:
        return f"SPAMD/1.0 {self.status.value} {self.status.name}: {self}\r\n".encode()


class SpamdRequest(NamedTuple):
    command: str
    version: tuple[int, int]
    fields: Mapping[str, str]  # names and values in lower case
    mail: IO[bytes]  # at its start
    size: int


PONG = b"SPAMD/1.5 0 PONG\r\n"


def accepted(fields: Mapping[str, object]) -> bytes:
    """Returns the head of a successful reply."""
    lines = ["SPAMD/1.1 0 EX_OK", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
    return "\r\n".join(lines).encode()


def read_request(
    stream: BufferedReader, spool: IO[bytes], reserve: Callable[[int], None] = lambda size: None
) -> SpamdRequest | None:
    """Reads a request, with its mail into `spool`. Returns None if the client sent nothing.

    `reserve` is told each size that the mail is about to reach, and may raise RefusalError.
    """
    if not (line := stream.readline(_LINE_BYTES)):
        return None
    first = re.fullmatch(rb"([A-Z_]+) SPAMC/(\d)\.(\d{1,3})\s*\n", line)
    if not first or (command := first[1].decode()) not in _WITH_MAIL + _WITHOUT_MAIL:
        raise RefusalError(Status.EX_PROTOCOL, "the first line is no spamd command")
    version = int(first[2]), int(first[3])
    if command in _WITHOUT_MAIL:
        if command == "PING" and version >= (1, 5):  # older clients send no empty line
            _fields(stream)
        return SpamdRequest(command, version, {}, spool, 0)
    fields = _fields(stream)
    blocks = _blocks(stream, _length(fields.get("content-length")))
    if "compress" in fields:
        if fields["compress"] != "zlib":
            raise RefusalError(Status.EX_PROTOCOL, "the only compression is zlib")
        blocks = _inflated(blocks)
    size = 0
    for block in blocks:
        size = _within_limit(size + len(block))
        reserve(size)
        try:
            spool.write(block)
            spool.flush()
        except OSError as error:
            why = f"a large mail cannot be kept in the temporary folder ({error.strerror})"
            raise RefusalError(Status.EX_TEMPFAIL, why) from error
    spool.seek(0)
    return SpamdRequest(command, version, fields, spool, size)


def _fields(stream: BufferedReader) -> dict[str, str]:
    fields: dict[str, str] = {}
    for _ in range(_MOST_FIELDS):
        line = stream.readline(_LINE_BYTES)
        if line in (b"\r\n", b"\n"):
            return fields
        name, colon, value = line.decode("latin-1").lower().partition(":")
        if not (colon and value.endswith("\n")):
            break
        fields[name.strip()] = value.strip()
    raise RefusalError(Status.EX_PROTOCOL, "the request's header is malformed or cut short")


def _length(value: str | None) -> int | None:
    if value is None:
        return None
    if not re.fullmatch("[0-9]{1,30}", value):
        raise RefusalError(Status.EX_PROTOCOL, "Content-length is not a number")
    return _within_limit(int(value))


def _within_limit(size: int) -> int:
    if size > MOST_BYTES:
        raise RefusalError(Status.EX_DATAERR, f"the mail is past the limit of {MOST_BYTES:,} bytes")
    return size


def _blocks(stream: BufferedReader, length: int | None) -> Iterator[bytes]:
    """Yields the mail. With no length, it ends where the client stops writing."""
    left = MOST_BYTES + 1 if length is None else length
    while left and (block := stream.read(min(left, _BLOCK_BYTES))):
        left -= len(block)
        yield block
    if left and length is not None:
        raise RefusalError(Status.EX_PROTOCOL, "the mail is shorter than its Content-length")


def _inflated(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Decompresses a block at a time, as a few bytes can stand for very many."""
    inflater = zlib.decompressobj()
    damaged = RefusalError(Status.EX_PROTOCOL, "the compressed mail is damaged or cut short")
    try:
        for block in blocks:
            while block:
                if inflater.eof:
                    raise damaged
                yield inflater.decompress(block, _BLOCK_BYTES)
                block = inflater.unconsumed_tail or inflater.unused_data
        yield inflater.flush()
    except zlib.error as error:
        raise damaged from error
    if not inflater.eof:
        raise damaged
