"""Stays running, and sweeps each account when new mail comes. It holds no lock while it waits."""

import gc
import selectors
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from nbcli.errors import SettingsError
from nbcli.sources.imap.folders import Folder
from nbcli.sources.imap.login import forget_printed_secrets
from nbcli.sources.open_file import failure_text
from nbcli.sweep.account import Account
from nbcli.sweep.folder_roles import FolderChoices, Role
from nbcli.sweep.run import Outcome, Request, opened, sweep_account

# In seconds.
_POLL = 5.0
_IDLE = 30.0  # IDLE covers only the inbox, and does not show that a connection has died
_BETWEEN_SWEEPS = 300.0  # at most, as the owner's other moves wake nothing
_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 600.0  # after trouble


class _Watcher:
    """One account, whose connection is kept between sweeps."""

    def __init__(self, name: str, request: Request, report: Callable[[Outcome], None]) -> None:
        self._name, self._report, self._tell = name, report, request.tell
        self._request = request._replace(tell=self._tell_once)
        self._connection = ExitStack()
        self._account: Account | None = None
        self._folders: list[Folder] = []  # where new mail comes
        self._marks: list[object] = []  # of those, as the last sweep began
        self._swept_at, self._pause = 0.0, _FIRST_PAUSE
        self._told: set[str] = set()  # by this sweep
        self._told_before: set[str] = set()
        self.due = time.monotonic()
        self.idle_socket: socket.socket | None = None

    def take_turn(self) -> None:
        """Sweeps if anything is new, and sets `due` and `idle_socket` to what it then waits for."""
        try:
            if self._has_news():
                self._sweep()
                self.due = time.monotonic()  # mail may have come meanwhile
            elif self._account:
                self.idle_socket = self._account.start_waiting()
                self.due = time.monotonic() + (_IDLE if self.idle_socket else _POLL)
                self._pause = _FIRST_PAUSE
        except SettingsError:
            raise
        except Exception as error:  # even a bug must cost only one account
            problem = failure_text(error).removeprefix(f"{self._name}: ")
            self._tell(f"{self._name}: {problem} (next try in {self._pause:.0f} seconds)")
            self.close()
            forget_printed_secrets()
            self.due = time.monotonic() + self._pause
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def close(self) -> None:
        """Drops the connection without a word to the server, which may be gone or idling."""
        if self._account:
            self._account.disconnect()
        self._connection.close()
        self._account = self.idle_socket = None

    def _has_news(self) -> bool:
        if not self._account:
            return True
        if self.idle_socket:
            self.idle_socket = None
            self._account.stop_waiting()
        is_overdue = time.monotonic() >= self._swept_at + _BETWEEN_SWEEPS
        return is_overdue or self._marks_now(self._account) != self._marks

    def _sweep(self) -> None:
        self._told_before, self._told = self._told, set()
        outcome = sweep_account(self._name, self._opening(), self._request)
        targets = outcome.sweep.layout.targets
        self._folders = [targets[Role.JUNK], targets[Role.INBOX]]  # IDLE is on the last
        self._swept_at = time.monotonic()
        # The folders are remembered now, and their owner may change that line.
        self._request = self._request._replace(folders=FolderChoices())
        self._report(outcome)

    @contextmanager
    def _opening(self) -> Iterator[Account]:
        if not self._account:
            account = opened(self._name, self._request.password_command)
            self._account, self._folders = self._connection.enter_context(account), []
        self._marks = self._marks_now(self._account)
        yield self._account

    def _marks_now(self, account: Account) -> list[object]:
        return [account.arrival_mark(folder) for folder in self._folders]

    def _tell_once(self, message: str) -> None:
        """Shows a warning, unless the last sweep gave it too."""
        if message not in self._told_before:
            self._tell(message)
        self._told.add(message)


def watch(
    accounts: Callable[[], list[str]], request: Request, report: Callable[[Outcome], None]
) -> NoReturn:
    """Runs until it is interrupted. It asks for the names of the `accounts` again as it goes."""
    watchers: dict[str, _Watcher] = {}
    try:
        while True:
            names = accounts()
            for name in watchers.keys() - set(names):
                watchers.pop(name).close()
            for name in names:
                if name not in watchers:
                    watchers[name] = _Watcher(name, request, report)
            for watcher in _wait([*watchers.values()]):
                watcher.take_turn()
            gc.collect()
    finally:
        for watcher in watchers.values():
            watcher.close()


def _wait(watchers: list[_Watcher]) -> list[_Watcher]:
    """Returns the watchers whose server has spoken, or whose time has come."""
    first_due = min((each.due for each in watchers), default=time.monotonic() + _IDLE)
    with selectors.DefaultSelector() as selector:
        for watcher in watchers:
            if watcher.idle_socket:
                selector.register(watcher.idle_socket, selectors.EVENT_READ, watcher)
        woken = [key.data for key, _ in selector.select(max(first_due - time.monotonic(), 0))]
    return [each for each in watchers if each in woken or each.due <= time.monotonic()]
