"""An IMAP account, for a sweep. Keys are UIDs."""

from collections.abc import Iterator, Sequence

from nbcli.errors import InputError
from nbcli.sources.imap.client import ImapConnection, SelectedFolder, in_commands
from nbcli.sources.imap.folders import Folder
from nbcli.sources.imap.login import explained
from nbcli.sweep.account import Listing


class ImapAccount:
    def __init__(self, server: ImapConnection) -> None:
        self.name = str(server.login)
        self._server = server
        self._validities: dict[Folder, int] = {}

    def folders(self) -> list[Folder]:
        """Not those of other users, nor shared ones: what happens there is not the owner's word."""
        foreign: tuple[str, ...] = ()
        if self._server.offers("NAMESPACE"):
            with explained(self.name):
                _, others, shared = self._server.client.namespace()
            spaces = (*(others or ()), *(shared or ()))
            foreign = tuple(prefix.decode("latin-1") for prefix, _ in spaces if prefix)
        return [f for f in self._server.folders() if not f.stored_as.startswith(foreign)]

    def listing(self, folder: Folder) -> Listing:
        opening = self._open(folder)
        # The flags come second, so that a mail that arrives in between is not taken as read.
        uids, unread, deleted = (
            self._server.search(criteria) if opening.size else []
            for criteria in ("ALL", "UNSEEN", "DELETED")
        )
        next_uid = opening.next_uid and max(opening.next_uid, max(uids, default=0) + 1)
        keys = [*map(str, uids)]
        return Listing(opening.validity, keys, {*map(str, unread)}, {*map(str, deleted)}, next_uid)

    def arrivals(self, folder: Folder, keys: Sequence[str]) -> Iterator[tuple[str, float]]:
        for uid, facts in self._server.facts(self._uids(folder, keys), "INTERNALDATE"):
            arrived = facts.get(b"INTERNALDATE")
            yield str(uid), arrived.timestamp() if arrived else 0.0

    def mails(self, folder: Folder, keys: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
        return ((str(uid), data) for uid, data in self._server.mails(self._uids(folder, keys)))

    def id_of(self, folder: Folder, key: str) -> str:
        return self._server.login.id_of(folder.name, self._validities[folder], int(key))

    def send(self, folder: Folder, keys: Sequence[str], target: Folder) -> None:
        client = self._server.client
        send = client.move if self._server.offers("MOVE") else client.copy
        for some in in_commands(self._uids(folder, keys, to_change=True)):
            with explained(self._server.login.url_of(target.name)):
                send(some, target.stored_as)

    def remove(self, folder: Folder, keys: Sequence[str]) -> None:
        """Without UIDPLUS they are only marked: EXPUNGE would take the owner's marked mail too."""
        for some in in_commands(self._uids(folder, keys, to_change=True)):
            with explained(self._server.login.url_of(folder.name)):
                self._server.client.delete_messages(some, silent=True)
                if self._server.offers("UIDPLUS"):
                    self._server.client.uid_expunge(some)

    def _uids(self, folder: Folder, keys: Sequence[str], to_change: bool = False) -> list[int]:
        if keys:
            self._open(folder, to_change)
        return [*map(int, keys)]

    def _open(self, folder: Folder, to_change: bool = False) -> SelectedFolder:
        opening = self._server.open(folder, to_change)
        if self._validities.setdefault(folder, opening.validity) != opening.validity:
            raise InputError(
                f"{self._server.login.url_of(folder.name)}: was renumbered by the server during "
                "the sweep; the next one carries on"
            )
        return opening
