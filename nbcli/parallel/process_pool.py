"""Runs batches in local worker processes.

Each worker has a pipe of its own, so its death ends that pipe. `ProcessPoolExecutor` shares one,
and hangs for good when a worker is killed halfway through sending a result.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from threading import Thread
from traceback import format_exc
from typing import TYPE_CHECKING, Any, NamedTuple

from nbcli.errors import NbcliError
from nbcli.parallel.batches import Submit

if TYPE_CHECKING:
    from concurrent.futures import Future
    from socket import socket

_STOP_SIGNALS = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}


class Pool:
    """Forks workers for each map, so that they inherit the model instead of being sent it."""

    def __init__(self, jobs: int, eager: bool, advice: str) -> None:
        """Starts no worker yet. `advice` ends a message about workers that had no room."""
        self.advice = advice
        self.jobs, self.in_flight = jobs, 2 * jobs + 1
        self.worth_starting_at = 2 if eager else 4
        self._maps = ExitStack()

    def close(self) -> None:
        """Stops the workers of any map that an error left unfinished."""
        self._maps.close()

    @contextmanager
    def running(self, function: Callable[[Any], Any]) -> Iterator[Submit]:
        from concurrent.futures import ThreadPoolExecutor

        idle: SimpleQueue[socket] = SimpleQueue()

        def exchange(request: bytes) -> bytes:
            pipe = idle.get()
            try:
                _send(pipe, request)
                return _receive(pipe)
            except (EOFError, OSError) as error:
                raise NbcliError(
                    f"a worker process died, perhaps for lack of memory; {self.advice}"
                ) from error
            finally:
                idle.put(pipe)

        def submit(item: Any) -> _Reply:
            request = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
            with _signals_blocked():  # a new thread must leave signals to this one
                return _Reply(threads.submit(exchange, request))

        with self._maps.enter_context(ExitStack()) as stack:
            pipes = stack.enter_context(ExitStack())  # closed once no thread waits on them
            threads = stack.enter_context(ThreadPoolExecutor(self.jobs))
            for _ in range(self.jobs):
                with _signals_blocked():
                    idle.put(pipes.enter_context(_start_worker(function, stack, self.advice)))
            yield submit


class _Reply(NamedTuple):
    future: Future[bytes]

    def result(self) -> Any:
        value, error = pickle.loads(self.future.result())
        if error:
            raise error
        return value


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """Blocks the signals that stop the program, which then arrive afterwards."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _start_worker(function: Callable[[Any], Any], stack: ExitStack, advice: str) -> socket:
    """Starts a worker that lives until the stack closes, and returns the pipe to it."""
    from multiprocessing import get_context
    from socket import socketpair

    context: Any = get_context("fork" if sys.platform == "linux" else "spawn")
    try:
        ours, theirs = socketpair()
        with theirs:
            worker = context.Process(target=_serve, args=(function, theirs), daemon=True)
            worker.start()
    except OSError as error:
        raise NbcliError(
            f"a worker process cannot be started ({error.strerror}); {advice}"
        ) from error
    stack.callback(worker.join)
    stack.callback(worker.kill)
    return ours


def _serve(function: Callable[[Any], Any], pipe: socket) -> None:
    for stop in (signal.SIGHUP, signal.SIGINT):  # the terminal's are the parent's to answer
        signal.signal(stop, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    Thread(target=_die_with_parent, daemon=True).start()
    try:
        while True:
            item = pickle.loads(_receive(pipe))
            try:
                reply = pickle.dumps((function(item), None), pickle.HIGHEST_PROTOCOL)
            except Exception as error:
                error.add_note(f"In a worker:\n{format_exc()}")
                reply = pickle.dumps((None, error))
            _send(pipe, reply)
    except (EOFError, OSError):  # the parent is gone
        os._exit(1)


def _send(pipe: socket, message: bytes) -> None:
    pipe.sendall(len(message).to_bytes(8))
    pipe.sendall(message)


def _receive(pipe: socket) -> bytes:
    return _exactly(pipe, int.from_bytes(_exactly(pipe, 8)))


def _exactly(pipe: socket, size: int) -> bytes:
    """Receives `size` bytes, in one call if it can: each further one waits on the GIL."""
    from socket import MSG_WAITALL

    data = b""
    while len(data) < size:
        if not (more := pipe.recv(size - len(data), MSG_WAITALL)):
            raise EOFError
        data += more
    return data


def _die_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
    os._exit(1)
