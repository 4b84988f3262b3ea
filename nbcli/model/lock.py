"""One writer at a time. The kernel holds the lock, so a killed writer leaves none behind."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from nbcli.errors import ModelError
from nbcli.files import copy_access, is_special

LOCK_SECONDS = 120.0


@contextmanager
def locked(path: str, timeout: float = LOCK_SECONDS) -> Iterator[None]:
    from filelock import FileLock, Timeout

    if is_special(path):
        yield
        return
    model = os.path.realpath(path)
    lock_path = model + ".lock"

    def share(descriptor: int) -> None:
        """A lock that root made must not shut out the model's owner."""
        if os.fstat(descriptor).st_nlink == 1:  # else it is some other file too
            copy_access(model, descriptor, extra_mode=0o600)

    if not os.path.isdir(os.path.dirname(model)):
        raise ModelError(f"{path}: its folder does not exist; make it, or choose another path")
    lock = FileLock(lock_path, timeout=timeout, on_acquired=share)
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
