"""Lists and fetches an account's mail, waiting out a busy server and going round a bad mail."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple, TypeVar

from imapclient import IMAPClient

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.imap.folders import Folder, Refusal, decoded_name
from nbcli.sources.imap.login import ConnectionLost, explained, logged_in
from nbcli.sources.imap.url import Login

_UIDS_PER_COMMAND = 500  # servers bound a command's length, some at 8 KB
_BYTES_PER_FETCH = 4_000_000
_THROTTLED = re.compile(r"(?i)throttl|bandwidth limit")
_MAYBE_TEMPORARY = re.compile(r"(?i)\[(?:UNAVAILABLE|INUSE|LIMIT)\]|try again|the connection")
_PAUSES = (1.0, 4.0, 15.0)  # seconds, for a server that throttles and names no time
_LONGEST_PAUSE = 60.0
_FAILURES_IN_A_ROW = 5  # then it is the server that fails, and not a mail
_YAHOO_WINDOW = 10_000
_LISTED = re.compile(rb'(?s)\(([^)]*)\) +(?:NIL|"\\?(.)") +(.*)')

Result = TypeVar("Result")


class ServerBusy(InputError):
    """The server refuses requests for now, so asking for more would only prolong that."""


class SelectedFolder(NamedTuple):
    validity: int
    size: int
    keywords: list[str]  # the flags that its mails may have
    next_uid: int


class ImapConnection:
    """A connection that is logged in. Commands on mails apply to the folder opened last."""

    def __init__(self, login: Login, password_command: str | None) -> None:
        self.login, self._password_command = login, password_command
        self.client = logged_in(login, password_command)
        self._opened: tuple[Folder, bool] | None = None
        self._validities: dict[Folder, int] = {}
        self._failures = 0  # of single mails, in a row

    def close(self) -> None:
        with suppress(OSError):  # never CLOSE, which expunges
            self.client.shutdown()

    def offers(self, capability: str) -> bool:
        """Returns whether the server has this capability, with or without a value."""
        offered = self.ask(IMAPClient.capabilities)
        return any(capability.encode() in (name, name.partition(b"=")[0]) for name in offered)

    def ask(self, command: Callable[[IMAPClient], Result], about: object = None) -> Result:
        """Runs a command, and again after a pause while the server says that it is throttled."""
        pauses = iter(_PAUSES)
        while True:
            try:
                with explained(about or self.login):
                    return command(self.client)
            except (Refusal, ConnectionLost) as error:
                if not _THROTTLED.search(error.said):
                    raise
                pause = next(pauses, None)
                if pause and (named := re.search(r"(\d{1,9}) milliseconds", error.said)):
                    pause = int(named[1]) / 1000
                if pause is None or pause > _LONGEST_PAUSE or isinstance(error, ConnectionLost):
                    raise self._busy(error) from error
                time.sleep(pause)

    def folders(self) -> list[Folder]:
        folders = []
        # Not by the library's parser, which fails on all folders if one name lacks its quotes.
        for line in self.ask(lambda client: _lines(client._imap.list('""', '"*"'))):
            line, literal = line if isinstance(line, tuple) else (line, None)
            if not (found := _LISTED.fullmatch(line)):
                continue
            flags, separator, stored = (part.decode("latin-1") for part in found.groups(b"/"))
            if literal is not None:
                stored = literal.decode("latin-1")
            elif quoted := re.match(r'"((?:[^"\\]|\\.)*)"', stored):
                stored = re.sub(r"\\(.)", r"\1", quoted[1])
            uses = frozenset(flags.replace("\\", "").lower().split())
            # No command could carry a name that the server failed to encode.
            if re.fullmatch("[\t -~]+", stored) and not uses & {"noselect", "nonexistent"}:
                folders.append(Folder(decoded_name(stored).replace(separator, "/"), stored, uses))
        return folders

    def open(self, folder: Folder, to_change: bool = False) -> SelectedFolder:
        url = self.login.url_of(folder.name)
        said = self.ask(lambda client: client.select_folder(folder.stored_as, not to_change), url)
        self._opened, validity = (folder, to_change), said.get(b"UIDVALIDITY", 0)
        if self._validities.setdefault(folder, validity) != validity:
            raise InputError(f"{url}: was renumbered by the server during this run; run it again")
        keywords = [flag.decode("latin-1") for flag in said.get(b"FLAGS", ())]
        return SelectedFolder(validity, said.get(b"EXISTS", 1), keywords, said.get(b"UIDNEXT", 0))

    def id_of(self, folder: Folder, uid: int) -> str:
        return self.login.id_of(folder.name, self._validities[folder], uid)

    def search(self, criteria: str) -> list[int]:
        """Returns the matching UIDs, from however many lines and pages the server answers in."""
        uids: set[int] = set()
        page, below = "", 1 << 32
        while True:
            lines = self._search_page(page + criteria)
            uids.update(int(word) for line in lines for word in line.split() if word.isdigit())
            # RFC 9738: the server went from the latest mail down, and stopped at this UID.
            limit = self.client._imap.untagged_responses.pop("MESSAGELIMIT", [b""])[-1].split()
            if len(limit) < 2 or not 1 < int(limit[1]) < below:
                return sorted(uids)
            below = int(limit[1])
            page = f"UID 1:{below - 1} "

    def _search_page(self, criteria: str) -> list[bytes]:
        return self.ask(lambda client: _lines(client._imap.uid("SEARCH", criteria)))

    def why_partial(self, folder: Folder, size: int, found: int) -> str | None:
        """Returns a warning if the `found` mails may be fewer than the open folder holds."""
        url = self.login.url_of(folder.name)
        if found < size and found < self.open(folder).size:  # else some were just deleted
            return f"{url}: the server lists only {found:,} of its {size:,} mails"
        if found == _YAHOO_WINDOW and self.offers("MESSAGELIMIT"):
            return f"{url}: the server shows only the latest {found:,} mails; there may be more"
        return None

    def fetch(
        self, uids: Sequence[int], *items: str
    ) -> Iterator[tuple[int, Mapping[bytes, Any] | InputError]]:
        """Yields each mail's items in order, or why they were refused. It skips one that has gone.

        One mail can fail a command for all, so those that are missing are asked for one by one.
        """
        for some in in_commands(uids):
            found: Mapping[int, Any] = {}
            with suppress(Refusal):
                found = self._fetch(some, items)
                self._failures = 0
            for uid in some:
                if (result := found.get(uid) or self._fetch_one(uid, items)) is not None:
                    yield uid, result

    def _fetch_one(self, uid: int, items: Sequence[str]) -> Mapping[bytes, Any] | InputError | None:
        """Returns None if the mail has gone."""
        said = "it sent nothing"
        try:
            found: Mapping[bytes, Any] | None = self._fetch([uid], items).get(uid)
            self._failures = 0
            if found:
                return found
        except Refusal as error:
            said = error.said
            if _MAYBE_TEMPORARY.search(said):
                self._failures += 1
                if self._failures > _FAILURES_IN_A_ROW:
                    self._failures = 0
                    raise self._busy(error) from error
                time.sleep(_PAUSES[0] * self._failures / _FAILURES_IN_A_ROW)
        # Until its next command, a session may still list a mail that another has deleted.
        self.ask(IMAPClient.noop)
        is_there = uid in self.search(f"UID {uid}")
        return InputError(f"the server cannot give this mail ({said})") if is_there else None

    def _fetch(self, uids: Sequence[int], items: Sequence[str]) -> Mapping[int, Any]:
        """Takes a dropped connection for a refusal, once it has connected again."""
        try:
            return self.ask(lambda client: dict(client.fetch(uids, items)))
        except ConnectionLost as error:
            self.close()
            self.client = logged_in(self.login, self._password_command)
            if self._opened:
                self.open(*self._opened)
            raise Refusal(str(error), f"it closed the connection: {error.said}") from error
        finally:
            self.client._imap.untagged_responses.pop("FETCH", None)  # left by a failed command

    def mails(self, uids: Sequence[int]) -> Iterator[tuple[int, bytes | InputError]]:
        """Yields each mail in order, or why it was refused. One past the size limit is cut."""
        for some in in_commands(uids):
            batch: list[int] = []
            total = 0
            for uid, items in list(self.fetch(some, "RFC822.SIZE")):
                size = None if isinstance(items, InputError) else items.get(b"RFC822.SIZE")
                size = size if isinstance(size, int) else limits.MESSAGE_BYTES + 1
                if total + size > _BYTES_PER_FETCH:
                    yield from self._bodies(batch, total)
                    batch, total = [], 0
                batch.append(uid)
                total += size
            yield from self._bodies(batch, total)

    def _bodies(self, uids: list[int], size: int) -> Iterator[tuple[int, bytes | InputError]]:
        cut = f"<0.{limits.MESSAGE_BYTES + 1}>" if size > limits.MESSAGE_BYTES else ""
        return self.sections(uids, f"BODY.PEEK[]{cut}")

    def sections(self, uids: Sequence[int], item: str) -> Iterator[tuple[int, bytes | InputError]]:
        """Yields the bytes that a BODY.PEEK item names, however the server spells it back."""
        for uid, items in self.fetch(uids, item):
            if isinstance(items, InputError):
                yield uid, items
                continue
            data = next((items[name] for name in items if name.startswith(b"BODY[")), None)
            yield uid, InputError("the server cannot give this mail") if data is None else data

    def _busy(self, error: Refusal | ConnectionLost) -> ServerBusy:
        return ServerBusy(f"{self.login}: the server is busy ({error.said}); try again later")


def _lines(reply: tuple[str, list[Any]]) -> list[Any]:
    """Returns the lines of one of imaplib's replies, or raises the server's refusal."""
    status, lines = reply
    if status != "OK":
        raise IMAPClient.Error(lines[-1].decode(errors="replace"))
    return [line for line in lines if line]


@contextmanager
def connected(login: Login, password_command: str | None) -> Iterator[ImapConnection]:
    with closing(ImapConnection(login, password_command)) as server:
        yield server
        with suppress(OSError, IMAPClient.Error):
            server.client.logout()


def in_commands(uids: Sequence[int]) -> Iterator[Sequence[int]]:
    """Splits UIDs into lists that fit in one command each."""
    return (uids[at : at + _UIDS_PER_COMMAND] for at in range(0, len(uids), _UIDS_PER_COMMAND))
