"""Splits an mbox into its messages as it streams."""

import codecs
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nbcli.sources import limits
from nbcli.sources.format_detection import ENVELOPE
from nbcli.sources.streams import whole_lines

_NEXT = re.compile(rb"\n(?=" + ENVELOPE + rb")")
_HEADER_END = re.compile(rb"\n\r?\n")
_STORE_FIELD = re.compile(
    rb"\n(content-length|x-(?:mozilla-status2?|status|evolution|imap|gmail-labels|gm-thrid))"
    rb":[ \t]*(.*+(?>\n[ \t].*+)*+)",
    re.IGNORECASE,
)


class Stored(NamedTuple):
    """A message as an mbox holds it."""

    data: bytes  # with its envelope line, and the empty line after it
    fields: dict[bytes, bytes]  # those that mail programs keep their notes in, by lower-case name


def only_message(data: bytes) -> Stored | None:
    """Returns a whole file as one message, if it plainly is one, as in many folders."""
    is_one = data.startswith(b"From ") and b"\nFrom " not in data
    return Stored(data, _header_of(data)[0]) if is_one else None


def split_mbox(blocks: Iterable[bytes], longest: int = limits.MESSAGE_BYTES) -> Iterator[Stored]:
    """Yields the messages. One that is longer than `longest` is cut a little beyond that.

    A Content-Length is believed only if it ends just where an envelope starts, or the file ends:
    then the envelopes before that are lines of the body, which mboxcl2 does not quote.
    """
    stretches = _between_envelopes(blocks, longest)
    ahead: deque[bytes] = deque()
    ends: set[int] = set()  # the offsets at which the stretches ahead end
    position = 0  # where the first of them starts
    seen = 0  # and where the last one ends
    while data := ahead.popleft() if ahead else next(stretches, b""):
        fields, body = _header_of(data)
        length = fields.get(b"content-length", b"")
        end = position + body + (int(length) if length.isdigit() and len(length) < 10 else 0)
        position += len(data)
        seen = max(seen, position)
        ends.discard(position)
        if position < end <= position + limits.MESSAGE_BYTES:
            while seen < end and (stretch := next(stretches, b"")):
                ahead.append(stretch)
                seen += len(stretch)
                ends.add(seen)
            if not ends.isdisjoint(range(end, end + len(b"\r\n") + 1)):
                parts = [data]
                while position < end:
                    parts.append(ahead.popleft())
                    position += len(parts[-1])
                    ends.discard(position)
                data = b"".join(parts)
        yield Stored(data, fields)


def _header_of(data: bytes) -> tuple[dict[bytes, bytes], int]:
    """Returns the first value of each store field, and where the body starts."""
    header = _HEADER_END.search(data)
    body = header.end() if header else len(data)
    found = _STORE_FIELD.findall(data, 0, body)
    return {name.lower(): value.strip() for name, value in reversed(found)} if found else {}, body


def _between_envelopes(blocks: Iterable[bytes], longest: int) -> Iterator[bytes]:
    message: list[bytes] = []
    size = 0
    last_line = b""
    for lines in whole_lines(blocks, b"\n", longest):
        # An envelope is known by the line after it, so the last line waits for the next block.
        block, start = last_line + lines, 0
        if not last_line:
            block = block.removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")
        for boundary in _NEXT.finditer(block):
            yield b"".join([*message, block[start : boundary.end()]])
            message, size, start = [], 0, boundary.end()
        cut = max(block.rfind(b"\n", start, len(block) - 1), start)
        for _ in range(9):  # and so does an envelope that has only quoted ones below it so far
            if block.startswith(b"\n>", cut):
                cut = max(block.rfind(b"\n", start, cut), start)
        if size <= longest:
            message.append(block[start:cut])
            size += cut - start
        last_line = block[cut:]
    if rest := b"".join([*message, last_line]):
        yield rest
