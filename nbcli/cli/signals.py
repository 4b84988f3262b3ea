"""Handles the signals that stop the program, at once or when it is safe."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from nbcli.cli.exit_codes import Exit

_GRACE_SECONDS = 5
_at_once = True
_waiting: int | None = None  # a signal that was put off


class Stopped(KeyboardInterrupt):
    """Unwinds as Ctrl-C does, so that temporary files go and the cursor comes back."""

    def __init__(self, number: int) -> None:
        self.code = Exit(128 + number)


def exit_code(stop: KeyboardInterrupt) -> Exit:
    return stop.code if isinstance(stop, Stopped) else Exit.INTERRUPTED


def answer(stops: set[signal.Signals], at_once: bool) -> None:
    """Takes over signals that have been blocked so far. Unless `at_once`, they wait for a
    `stoppable` block, and end the program only if its pipes stay stuck."""
    global _at_once
    _at_once = at_once
    for stop in stops:
        if signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, _stop if at_once else _stop_when_safe)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)


@contextmanager
def stoppable() -> Iterator[None]:
    """Lets a signal that was put off, or one that comes now, stop the block."""
    global _at_once
    before, _at_once = _at_once, True
    try:
        if _waiting:
            raise Stopped(_waiting)
        yield
    finally:
        _at_once = before


def _stop(number: int, _: object) -> None:
    # A closing terminal hangs up twice, and the second would cut the clean-up short.
    signal.signal(signal.SIGHUP, lambda *_: None)
    raise Stopped(number)


def _stop_when_safe(number: int, _: object) -> None:
    global _at_once, _waiting
    if not _waiting:
        _waiting = number
        signal.signal(signal.SIGALRM, lambda *_: os._exit(Exit.TRY_LATER))
        signal.alarm(_GRACE_SECONDS)
    if _at_once:
        _at_once = False
        raise Stopped(number)
