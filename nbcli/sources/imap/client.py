"""The folders and mails of an account that is logged in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from imapclient import IMAPClient

from nbcli.sources import limits
from nbcli.sources.imap.folders import Folder, decoded_name
from nbcli.sources.imap.login import explained, session
from nbcli.sources.imap.url import Login

_UIDS_PER_COMMAND = 500  # servers bound a command's length, some at 8 KB
_BYTES_PER_FETCH = 4_000_000


class SelectedFolder(NamedTuple):
    validity: int
    next_uid: int | None
    size: int


class ImapConnection:
    """Commands on mails apply to the folder that was opened last."""

    def __init__(self, client: IMAPClient, login: Login) -> None:
        self.client, self.login = client, login
        client.folder_encode = False  # a name goes back exactly as it came
        client.normalise_times = False

    def offers(self, capability: str) -> bool:
        with explained(self.login):
            return bool(self.client.has_capability(capability))

    def folders(self) -> list[Folder]:
        with explained(self.login):
            listed = self.client.list_folders()
        folders = []
        for flags, separator, name in listed:
            stored = name if isinstance(name, str) else name.decode(errors="replace")
            uses = frozenset(flag.decode("latin-1").lstrip("\\").lower() for flag in flags)
            # No command could carry a name that the server failed to encode.
            if re.fullmatch("[ -~]+", stored) and not uses & {"noselect", "nonexistent"}:
                shown = decoded_name(stored).replace((separator or b"/").decode("latin-1"), "/")
                folders.append(Folder(shown, stored, uses))
        return folders

    def open(self, folder: Folder, to_change: bool = False) -> SelectedFolder:
        with explained(self.login.url_of(folder.name)):
            said = self.client.select_folder(folder.stored_as, readonly=not to_change)
        return SelectedFolder(
            said.get(b"UIDVALIDITY", 0), said.get(b"UIDNEXT"), said.get(b"EXISTS", 1)
        )

    def search(self, criteria: str) -> list[int]:
        with explained(self.login):
            return sorted(self.client.search(criteria))

    def facts(self, uids: Sequence[int], *items: str) -> Iterator[tuple[int, Mapping[bytes, Any]]]:
        """In the order given. A mail that has gone is left out."""
        for some in in_commands(uids):
            with explained(self.login):
                yield from self.client.fetch(some, items).items()

    def mails(self, uids: Sequence[int]) -> Iterator[tuple[int, bytes | None]]:
        """With None for one that the server cannot give. One past the size limit is cut."""
        for some in in_commands(uids):
            batch: list[int] = []
            total = 0
            for uid, facts in self.facts(some, "RFC822.SIZE"):
                size = facts.get(b"RFC822.SIZE", 0)
                if total + size > _BYTES_PER_FETCH:
                    yield from self._bodies(batch, total)
                    batch, total = [], 0
                batch.append(uid)
                total += size
            yield from self._bodies(batch, total)

    def _bodies(self, uids: list[int], size: int) -> list[tuple[int, bytes | None]]:
        cut = f"<0.{limits.MESSAGE_BYTES + 1}>" if size > limits.MESSAGE_BYTES else ""
        with explained(self.login):
            try:
                found = self.client.fetch(uids, [f"BODY.PEEK[]{cut}"])
            except IMAPClient.AbortError:
                raise
            except IMAPClient.Error:  # one mail fails the command for all
                if len(uids) == 1:
                    return [(uids[0], None)]
                return [mail for uid in uids for mail in self._bodies([uid], size)]
        item = b"BODY[]<0>" if cut else b"BODY[]"
        return [(uid, facts.get(item)) for uid, facts in found.items()]


@contextmanager
def connected(login: Login, password_command: str | None) -> Iterator[ImapConnection]:
    with session(login, password_command) as client:
        yield ImapConnection(client, login)


def in_commands(uids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (uids[at : at + _UIDS_PER_COMMAND] for at in range(0, len(uids), _UIDS_PER_COMMAND))
