"""Reads files and pipes as streams of blocks. An empty block says that a pipe has paused."""

import os
import select
import stat
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import AnyStr

BLOCK_BYTES = 1 << 18
_PAUSE_SECONDS = 0.1


def is_pipe(descriptor: int) -> bool:
    return not stat.S_ISREG(os.fstat(descriptor).st_mode)


def read_blocks(descriptor: int, may_pause: bool) -> Iterator[bytes]:
    deadline = None
    while True:
        if deadline is not None:
            patience = deadline - time.monotonic()
            if not select.select([descriptor], [], [], max(patience, 0))[0]:
                deadline = None
                yield b""
        block = os.read(descriptor, BLOCK_BYTES)
        if not block:
            return
        yield block
        if may_pause and deadline is None:
            deadline = time.monotonic() + _PAUSE_SECONDS


def take(blocks: Iterator[bytes], size: int) -> bytes:
    """Returns at least `size` bytes, unless the stream ends first."""
    taken, total = [], 0
    for block in blocks:
        taken.append(block)
        total += len(block)
        if total >= size:
            break
    return b"".join(taken)


def peek(blocks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """Returns the start of a stream, and the whole stream."""
    head = take(blocks, size)
    return head, chain([head], blocks)


def whole_lines(blocks: Iterable[AnyStr], newline: AnyStr, longest: int) -> Iterator[AnyStr]:
    """Yields blocks that end where a line does. A line is cut a little past `longest`."""
    empty = newline[:0]
    unfinished: list[AnyStr] = []
    length = 0
    for block in blocks:
        cut = block.rfind(newline) + 1
        if cut:
            unfinished.append(block[:cut])
            yield empty.join(unfinished)
            unfinished, length = [], 0
        elif not block:
            yield empty
        if length <= longest:
            unfinished.append(block[cut:])
            length += len(block) - cut
    if length:
        yield empty.join(unfinished)
