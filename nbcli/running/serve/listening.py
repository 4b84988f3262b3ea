"""The one socket that the server listens on."""

import fcntl
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from nbcli.errors import NbcliError

_FOR_OWNER_AND_GROUP = 0o117  # a umask


@contextmanager
def on_path(path: str) -> Iterator[socket.socket]:
    """Takes the place of a dead server's socket file, and removes its own at the end."""
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            with _folder_locked(path):
                _clear(path)
                umask = os.umask(_FOR_OWNER_AND_GROUP)
                try:
                    listener.bind(path)
                finally:
                    os.umask(umask)
                listener.listen(socket.SOMAXCONN)
                ours = os.lstat(path)
        except OSError as error:
            raise NbcliError(
                f"{path}: cannot be listened on ({error.strerror or error}); "
                "choose a short path, in a folder that exists and that you can write to"
            ) from error
        try:
            yield listener
        finally:
            with suppress(OSError):
                if os.path.samestat(os.lstat(path), ours):
                    os.unlink(path)


@contextmanager
def on_port(host: str, port: int) -> Iterator[socket.socket]:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=socket.SOMAXCONN)
    except (OSError, UnicodeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise NbcliError(
            f"{host}:{port}: cannot be listened on ({cause}); give an address of this machine and "
            "a free port, which takes root if it is below 1024"
        ) from error
    with listener:
        yield listener


@contextmanager
def _folder_locked(path: str) -> Iterator[None]:
    """Two servers that start together must not take each other's socket for a dead one."""
    folder = os.open(os.path.dirname(path) or ".", os.O_RDONLY | os.O_DIRECTORY)
    try:
        with suppress(OSError):  # not every file system has locks
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _clear(path: str) -> None:
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise NbcliError(f"{path}: exists and is not a socket; remove it, or choose another path")
    with socket.socket(socket.AF_UNIX) as probe, suppress(BlockingIOError):  # alive, but busy
        probe.setblocking(False)
        try:
            probe.connect(path)
        except ConnectionRefusedError:
            os.unlink(path)
            return
    raise NbcliError(f"{path}: another server is listening there; stop it, or choose another path")
