"""Listens on one socket, and gives each connection a thread so that a slow client waits alone."""

import fcntl
import os
import resource
import socket
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from threading import Condition, Thread

from nbcli.errors import NbcliError
from nbcli.serve.spamd_protocol import RefusalError, SpamdRequest, Status, read_request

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
    """Locks the folder, lest two servers that start together take each other for dead."""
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


SILENT_SECONDS = 30
_STOP_SECONDS = 5
_MOST_WAITED_FOR = 256
_IN_MEMORY_BYTES = 1 << 19  # a larger mail waits in a temporary file
DISK_BYTES = 1 << 30  # for all of those together


class Server:
    """Takes connections, and has `answer` reply to the request on each."""

    def __init__(
        self, answer: Callable[[SpamdRequest], Iterable[bytes]], warn: Callable[[str], None]
    ) -> None:
        self._answer, self._warn = answer, warn
        self._changed = Condition()
        self._open: set[socket.socket] = set()
        self._waited_for: dict[socket.socket, None] = {}  # where it is the client's turn, in order
        self._on_disk: dict[socket.socket, int] = {}  # the bytes of each large mail
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._most = _MOST_WAITED_FOR if files < 0 else min(_MOST_WAITED_FOR, files // 4)

    def run(self, listener: socket.socket) -> None:
        """Serves until a signal's handler raises, and then takes those already connected."""
        listener.settimeout(1)  # a signal that reaches another thread does not wake this one
        try:
            while True:
                self._accept(listener)
        finally:
            listener.setblocking(False)
            for _ in range(self._most):
                if not self._accept(listener):
                    break

    def finish(self) -> None:
        """Gives the requests in hand a little time."""
        with self._changed:
            self._changed.wait_for(lambda: not self._open, _STOP_SECONDS)

    def _accept(self, listener: socket.socket) -> bool:
        client = None
        try:
            client, _ = listener.accept()
            with self._changed:
                self._open.add(client)
                self._wait_for(client)
            Thread(target=self._serve, args=(client,), daemon=True).start()
            return True
        except (TimeoutError, BlockingIOError, ConnectionError):
            return False
        except (OSError, RuntimeError) as error:  # out of files or threads, for now
            self._warn(f"a client cannot be taken ({error})")
            if client:
                self._close(client)
            time.sleep(0.5)
            return False

    def _wait_for(self, client: socket.socket) -> None:
        """Notes that it is the client's turn. If too many are waited for, drops the slowest."""
        with self._changed:
            if len(self._waited_for) >= self._most:
                slowest = next(iter(self._waited_for))
                del self._waited_for[slowest]
                with suppress(OSError):
                    slowest.shutdown(socket.SHUT_RDWR)
            self._waited_for[client] = None

    def _serve(self, client: socket.socket) -> None:
        try:
            client.settimeout(SILENT_SECONDS)
            with suppress(OSError):  # the client has gone, and still has its mail
                self._converse(client)
        finally:
            self._close(client)

    def _converse(self, client: socket.socket) -> None:
        with client.makefile("rb") as stream, SpooledTemporaryFile(_IN_MEMORY_BYTES) as spool:
            try:
                if not (request := read_request(stream, spool, partial(self._reserve, client))):
                    return
                with self._changed:
                    self._waited_for.pop(client, None)
                reply = self._answer(request)
            except TimeoutError:
                why = f"the client was silent for {SILENT_SECONDS} seconds"
                reply = self._refused(RefusalError(Status.EX_TEMPFAIL, why))
            except RefusalError as refusal:
                reply = self._refused(refusal)
                spool.close()  # at once, as the room may be what others are waiting for
                with self._changed:
                    self._on_disk.pop(client, None)
            if client not in self._waited_for:
                self._wait_for(client)
            for block in reply:
                client.sendall(block)
            # Closing with bytes unread resets the connection, which can cost the client the reply.
            client.shutdown(socket.SHUT_WR)
            client.settimeout(1)
            for _ in range(100):
                if not client.recv(1 << 16):
                    break

    def _reserve(self, client: socket.socket, size: int) -> None:
        """Takes room on disk for a mail of this size, or refuses it for now."""
        if size > _IN_MEMORY_BYTES:
            with self._changed:
                if sum(self._on_disk.values()) - self._on_disk.get(client, 0) + size > DISK_BYTES:
                    why = f"the large mails in hand are at the limit of {DISK_BYTES:,} bytes"
                    raise RefusalError(Status.EX_TEMPFAIL, why)
                self._on_disk[client] = size

    def _refused(self, refusal: RefusalError) -> list[bytes]:
        self._warn(f"refused a request: {refusal}")
        return [refusal.reply()]

    def _close(self, client: socket.socket) -> None:
        with self._changed:
            self._waited_for.pop(client, None)
            self._on_disk.pop(client, None)
            self._open.discard(client)
            client.close()
            self._changed.notify_all()
