"""Splitting an mbox as it streams."""

import codecs
import re
from collections.abc import Iterable, Iterator

from nbcli.sources import limits
from nbcli.sources.formats import ENVELOPE
from nbcli.sources.streams import whole_lines

_NEXT = re.compile(rb"\n(?=" + ENVELOPE + rb")")


def split_mbox(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Each message with its envelope line. One past the size limit is cut a little beyond it."""
    message: list[bytes] = []
    size = 0
    last_line = b""
    for lines in whole_lines(blocks, b"\n", limits.MESSAGE_BYTES):
        # An envelope is known by the line after it, so the last line waits for the next block.
        block, start = last_line + lines, 0
        if not last_line:
            block = block.removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")
        for boundary in _NEXT.finditer(block):
            yield b"".join([*message, block[start : boundary.end()]])
            message, size, start = [], 0, boundary.end()
        cut = max(block.rfind(b"\n", start, len(block) - 1), start)
        if size <= limits.MESSAGE_BYTES:
            message.append(block[start:cut])
            size += cut - start
        last_line = block[cut:]
    if rest := b"".join([*message, last_line]):
        yield rest
