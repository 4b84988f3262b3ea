"""Replacing a file so that a reader sees the old one or the new one, never half of either."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


@contextmanager
def replacing(path: str, tag: str) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an error.

    Writers that may run at once need different tags. One that holds a lock can always use the
    same, and so clears away what a killed writer left.
    """
    if is_special(path):
        with open(path, "wb") as stream:
            yield stream
        return
    path = os.path.realpath(path)
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name}.{tag}")
    with suppress(FileNotFoundError):
        os.unlink(temporary)
    try:
        with open(temporary, "xb") as file:
            copy_access(path, file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    with suppress(OSError):  # not every file system can sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def is_special(path: str) -> bool:
    """A device or a pipe is written to, and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def copy_access(source: str, descriptor: int, extra_mode: int = 0) -> None:
    """Gives an open file the mode and owner of `source`, as far as user and file system may."""
    with suppress(FileNotFoundError):
        old = os.stat(source)
        for owner in (old.st_uid, -1):
            with suppress(OSError):
                os.fchown(descriptor, owner, old.st_gid)
        with suppress(OSError):
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode) | extra_mode)
