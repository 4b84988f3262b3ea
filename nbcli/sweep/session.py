"""One sweep's hold on an account's files: the lock, the state, the journal, and any trouble."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime

from nbcli.errors import NbcliError
from nbcli.files import locked
from nbcli.sweep.journal import Journal, journal_path, read_journal, write_journal
from nbcli.sweep.json_files import DamagedFile
from nbcli.sweep.state import State, read_state, state_path, write_state

_MOST_NAMED = 20  # failures in one run


@dataclass
class Session:
    """The state and the journal of an account that is being swept."""

    state: State
    journal: Journal
    write: Callable[["Session"], None]
    tell: Callable[[str], None]
    now: float = field(default_factory=time.time)
    failures: int = 0
    has_begun: bool = False

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.now).astimezone()

    def begin(self, user: str) -> None:
        """Notes that the account was reached. One that never was, as by a typo, leaves no files."""
        self.has_begun = True
        if "@" in user:
            self.state.people.add_own(user)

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
def session(
    model_path: str, account: str, lock_timeout: float, dry_run: bool, tell: Callable[[str], None]
) -> Iterator[Session]:
    """Locks and reads an account's files, and saves them however the sweep ends."""
    path = state_path(model_path, account)

    def write(run: Session) -> None:
        if dry_run:
            return
        # The journal comes first, so that a kill in between leaves no move without its entry.
        if run.has_begun or run.journal.last_run:
            write_journal(journal_path(path), run.journal, model_path)
        if run.has_begun:
            write_state(path, run.state, model_path)

    with nullcontext() if dry_run else locked(path, lock_timeout):
        run = Session(State(), Journal(account), write, tell)
        try:
            run.journal = read_journal(journal_path(path)) or run.journal
        except DamagedFile:
            run.warn(f"{journal_path(path)}: was damaged, so a new journal is begun")
        try:
            run.state = read_state(path)
            run.state.account = run.journal.account = account
            yield run
        except BaseException as error:
            message = str(error) if isinstance(error, NbcliError | OSError) else repr(error)
            stopped = (
                "the sweep was interrupted" if isinstance(error, KeyboardInterrupt) else message
            )
            run.journal.add_trouble(stopped, run.time)
            with suppress(NbcliError):  # the first error says more
                run.save()
            raise
        if run.failures > _MOST_NAMED:
            run.warn(f"{account}: {run.failures - _MOST_NAMED:,} more mails had trouble")
        run.journal.finish(run.time)
        run.save()
