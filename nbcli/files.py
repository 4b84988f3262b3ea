"""Safe writes: replacing a file atomically, and locking it for one writer at a time."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from nbcli.errors import ModelError, NbcliError

if TYPE_CHECKING:
    from filelock import BaseFileLock


@contextmanager
def replacing(
    path: str, tag: str, before: Callable[[], None] | None = None, mode: int = 0o666
) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` when the block ends without an error.

    Writers that may run at once need different tags. One that holds a lock can always use the
    same, and so clears away what a killed writer left. `before` is called once the new file is
    whole, just before it takes that place. A file that replaces none gets `mode`.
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
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            copy_access(path, file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())
        if before:
            before()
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


@contextmanager
def naming_write_errors(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise NbcliError(
            f"{path}: cannot be written ({error.strerror}); check its folder and free space"
        ) from error


def is_special(path: str) -> bool:
    """Whether the path is a device or a pipe, which is written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def copy_access(source: str, descriptor: int, extra_mode: int = 0, mode: int | None = None) -> None:
    """Gives an open file the owner of `source`, and its mode unless `mode` is given, as far as the
    user and the file system may."""
    with suppress(FileNotFoundError):
        old = os.stat(source)
        for owner in (old.st_uid, -1):
            with suppress(OSError):
                os.fchown(descriptor, owner, old.st_gid)
        with suppress(OSError):
            os.fchmod(descriptor, mode or stat.S_IMODE(old.st_mode) | extra_mode)


def link_or_copy(source: str, path: str) -> None:
    """Gives a file a second name, or copies it where the file system has no hard links."""
    try:
        os.link(source, path)
    except OSError:
        with open(source, "rb") as original, replacing(path, "tmp") as copy:
            copy_access(source, copy.fileno())
            shutil.copyfileobj(original, copy)


def shared_lock(lock_path: str, guarded: str, timeout: float) -> "BaseFileLock":
    """Returns a lock that all may take who may write the `guarded` file, even if root made it."""
    from filelock import FileLock

    def share(descriptor: int) -> None:
        if os.fstat(descriptor).st_nlink == 1:  # else it is some other file too
            copy_access(guarded, descriptor, extra_mode=0o600)

    return FileLock(lock_path, timeout=timeout, on_acquired=share)


LOCK_SECONDS = 120.0


@contextmanager
def locked(path: str, timeout: float = LOCK_SECONDS) -> Iterator[None]:
    """Holds the lock file beside `path`, waiting up to `timeout` seconds for it."""
    from filelock import Timeout

    if is_special(path):
        yield
        return
    model = os.path.realpath(path)
    lock_path = model + ".lock"
    if not os.path.isdir(os.path.dirname(model)):
        raise ModelError(f"{path}: its folder does not exist; make it, or choose another path")
    lock = shared_lock(lock_path, model, timeout)
    try:
        lock.acquire()
    except Timeout as error:
        raise ModelError(
            f"{path}: another nbcli is still writing it after {timeout:g} seconds; "
            "try again, or raise --lock-timeout"
        ) from error
    except OSError as error:
        fix = (
            "give it the model's owner, or delete it while no nbcli is writing"
            if os.path.lexists(lock_path)
            else "check the folder's permissions and free space"
        )
        raise ModelError(f"{lock_path}: cannot be locked ({error.strerror}); {fix}") from error
    try:
        yield
    finally:
        lock.release()
