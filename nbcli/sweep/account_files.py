"""Locks, reads and saves an account's state and journal, and records a sweep's trouble there."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime

from nbcli.errors import NbcliError
from nbcli.files import locked
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.journal import Journal, journal_path, read_journal, write_journal
from nbcli.sweep.json_files import DamagedFile
from nbcli.sweep.state import State, read_state, state_path, write_state

_MOST_NAMED = 20  # failures in one run


@dataclass
class AccountFiles:
    """The state and the journal of an account that is being swept."""

    state: State
    journal: Journal
    write: Callable[["AccountFiles"], None]
    tell: Callable[[str], None]
    now: float
    failures: int = 0
    has_begun: bool = False

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.now).astimezone()

    def begin(self, user: str) -> None:
        """Notes that the account was reached. One that never was, as by a typo, leaves no files."""
        self.has_begun = True
        if "@" in user:
            self.state.people.add_own(user.lower())
        if self.state.is_upgraded:
            self.state.is_upgraded = False
            for contents in self.state.folders.values():
                if contents.role == Role.SENT:
                    contents.fingerprints.clear()

    def save(self) -> None:
        self.write(self)

    def warn(self, message: str) -> None:
        self.journal.add_warning(message, self.time)
        self.tell(message)

    def fail(self, message: str) -> None:
        """Warns of trouble that leaves some work undone."""
        self.failures += 1
        if self.failures <= _MOST_NAMED:
            self.warn(message)


@contextmanager
def locked_files(
    model_path: str, account: str, lock_timeout: float, dry_run: bool, tell: Callable[[str], None]
) -> Iterator[AccountFiles]:
    """Locks and reads an account's files, and saves them however the sweep ends."""
    path = state_path(model_path, account)

    def write(files: AccountFiles) -> None:
        if dry_run:
            return
        # The journal comes first, so that a kill in between leaves no move without its entry.
        if files.has_begun or files.journal.last_run:
            write_journal(journal_path(path), files.journal, model_path)
        if files.has_begun:
            write_state(path, files.state, model_path)

    with nullcontext() if dry_run else locked(path, lock_timeout):
        files = AccountFiles(State(), Journal(account), write, tell, time.time())
        try:
            files.journal = read_journal(journal_path(path)) or files.journal
        except DamagedFile:
            files.warn(f"{journal_path(path)}: was damaged, so a new journal is begun")
        try:
            files.state = read_state(path)
            files.state.account = files.journal.account = account
            yield files
        except BaseException as error:
            message = str(error) if isinstance(error, NbcliError | OSError) else repr(error)
            stopped = (
                "the sweep was interrupted" if isinstance(error, KeyboardInterrupt) else message
            )
            files.journal.add_trouble(stopped, files.time)
            with suppress(NbcliError):  # the first error says more
                files.save()
            raise
        if files.failures > _MOST_NAMED:
            files.warn(f"{account}: {files.failures - _MOST_NAMED:,} more mails had trouble")
        files.journal.finish(files.time)
        files.save()
