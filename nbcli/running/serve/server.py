"""Connections. Each has a thread, so a client that is slow keeps only itself waiting."""

import resource
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from threading import Condition, Thread

from nbcli.running.serve.protocol import RefusalError, Request, Status, read_request

SILENT_SECONDS = 30
_STOP_SECONDS = 5
_MOST_WAITED_FOR = 256
_IN_MEMORY_BYTES = 1 << 19  # a larger mail waits in a temporary file


class Server:
    def __init__(
        self, answer: Callable[[Request], Iterable[bytes]], warn: Callable[[str], None]
    ) -> None:
        self._answer, self._warn = answer, warn
        self._changed = Condition()
        self._open: set[socket.socket] = set()
        self._waited_for: dict[socket.socket, None] = {}  # where it is the client's turn, in order
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._most = _MOST_WAITED_FOR if files < 0 else min(_MOST_WAITED_FOR, files // 4)

    def run(self, listener: socket.socket) -> None:
        """Until a signal's handler raises. Clients that have connected by then are still taken."""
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
        """The client that has been waited for longest makes room."""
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
                if not (request := read_request(stream, spool)):
                    return
                with self._changed:
                    self._waited_for.pop(client, None)
                reply = self._answer(request)
            except TimeoutError:
                why = f"the client was silent for {SILENT_SECONDS} seconds"
                reply = self._refused(RefusalError(Status.EX_TEMPFAIL, why))
            except RefusalError as refusal:
                reply = self._refused(refusal)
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

    def _refused(self, refusal: RefusalError) -> list[bytes]:
        self._warn(f"refused a request: {refusal}")
        return [refusal.reply()]

    def _close(self, client: socket.socket) -> None:
        with self._changed:
            self._waited_for.pop(client, None)
            self._open.discard(client)
            client.close()
            self._changed.notify_all()
