"""An IMAP account, for a sweep. Keys are UIDs."""

import socket
import time
from collections.abc import Iterator, Sequence, Set

from imapclient import IMAPClient

from nbcli.errors import InputError
from nbcli.sources.imap.client import ImapConnection, in_commands
from nbcli.sources.imap.folders import Folder, Refusal
from nbcli.sweep.account import (
    JUNK_KEYWORDS,
    NOT_JUNK_KEYWORDS,
    Listing,
    Metadata,
    arrival_before,
    with_keywords,
)

_FIELDS = (
    "BODY.PEEK[HEADER.FIELDS (FROM SENDER RESENT-FROM TO CC BCC SUBJECT MESSAGE-ID DATE RECEIVED "
    "AUTHENTICATION-RESULTS CONTENT-TYPE AUTO-SUBMITTED PRECEDENCE X-AUTOREPLY X-AUTORESPOND "
    "X-APPLE-UNSUBSCRIBE)]"
)


class ImapAccount:
    def __init__(self, server: ImapConnection) -> None:
        self.name, self.user = str(server.login), server.login.user
        self._server, self.is_gmail = server, server.offers("X-GM-EXT-1")

    def folders(self) -> list[Folder]:
        """Returns the owner's own folders: what happens in a shared one is not the owner's word."""
        foreign: tuple[str, ...] = ()
        if self._server.offers("NAMESPACE"):
            _, others, shared = self._server.ask(IMAPClient.namespace)
            spaces = (*(others or ()), *(shared or ()))
            foreign = tuple(prefix.decode("latin-1") for prefix, _ in spaces if prefix)
        return [f for f in self._server.folders() if not f.stored_as.startswith(foreign)]

    def listing(self, folder: Folder) -> Listing:
        validity, size, in_use, _ = self._server.open(folder)

        def search(*criteria: str) -> set[str]:
            return {str(uid) for each in criteria if size for uid in self._server.search(each)}

        def having(keywords: Set[str]) -> set[str]:
            return search(*(f"KEYWORD {each}" for each in in_use if each.lower() in keywords))

        # The flags come second, so that a mail that arrives in between is not taken as read.
        keys = sorted(search("ALL"), key=int)
        listing = Listing(
            validity,
            keys,
            unread=search("UNSEEN"),
            deleted=search("DELETED"),
            valued=search("ANSWERED", "FLAGGED"),
            warning=self._server.why_partial(folder, size, len(keys)),
        )
        return with_keywords(listing, having(JUNK_KEYWORDS), having(NOT_JUNK_KEYWORDS))

    def metadata(
        self, folder: Folder, keys: Sequence[str]
    ) -> Iterator[tuple[str, Metadata | InputError]]:
        gmail = ["X-GM-MSGID"] if self.is_gmail else []
        undated = []
        for uid, items in self._server.fetch(self._uids(folder, keys), "INTERNALDATE", *gmail):
            if isinstance(items, InputError):
                yield str(uid), items
            elif date := items.get(b"INTERNALDATE"):
                yield (
                    str(uid),
                    Metadata(date.timestamp(), None, str(items.get(b"X-GM-MSGID") or "")),
                )
            else:
                undated.append(str(uid))
        for key, header in self.headers(folder, undated):
            yield key, Metadata(arrival_before(time.time(), header))

    def headers(
        self, folder: Folder, keys: Sequence[str]
    ) -> Iterator[tuple[str, bytes | InputError]]:
        found = self._server.sections(self._uids(folder, keys), _FIELDS)
        return ((str(uid), header) for uid, header in found)

    def mails(
        self, folder: Folder, keys: Sequence[str]
    ) -> Iterator[tuple[str, bytes | InputError]]:
        return ((str(uid), data) for uid, data in self._server.mails(self._uids(folder, keys)))

    def id_of(self, folder: Folder, key: str) -> str:
        return self._server.id_of(folder, int(key))

    def send(self, folder: Folder, keys: Sequence[str], target: Folder) -> dict[str, str]:
        failures: dict[str, str] = {}
        for some in in_commands(self._uids(folder, keys, to_change=True)):
            failures |= self._send(some, target)
        return failures

    def _send(self, uids: Sequence[int], target: Folder) -> dict[str, str]:
        send = IMAPClient.move if self._server.offers("MOVE") else IMAPClient.copy
        try:
            self._server.ask(lambda client: send(client, uids, target.stored_as))
        except Refusal as error:  # one mail, too large for the quota, fails the command for all
            if len(uids) == 1:
                return {str(uids[0]): f"the server refused: {error.said}"}
            return {key: why for uid in uids for key, why in self._send([uid], target).items()}
        return {}

    def remove(self, folder: Folder, keys: Sequence[str]) -> None:
        for some in in_commands(self._uids(folder, keys, to_change=True)):
            self._remove(some, self._server.login.url_of(folder.name))

    def _remove(self, uids: Sequence[int], url: str) -> None:
        self._server.ask(lambda client: client.delete_messages(uids, silent=True), url)
        # Without UIDPLUS they are only marked: EXPUNGE would take the owner's marked mail too.
        if self._server.offers("UIDPLUS"):
            self._server.ask(lambda client: client.uid_expunge(uids), url)

    def arrival_mark(self, folder: Folder) -> object:
        selected = self._server.open(folder)
        return selected.next_uid or selected.size

    def start_waiting(self) -> socket.socket | None:
        if not self._server.offers("IDLE"):
            return None
        self._server.ask(IMAPClient.idle)
        idle_socket: socket.socket = self._server.client.socket()
        return idle_socket

    def stop_waiting(self) -> None:
        self._server.ask(IMAPClient.idle_done)

    def disconnect(self) -> None:
        self._server.close()

    def _uids(self, folder: Folder, keys: Sequence[str], to_change: bool = False) -> list[int]:
        """Opens the folder, unless there is nothing to do in it, and returns the keys as UIDs."""
        if keys:
            self._server.open(folder, to_change)
        return [*map(int, keys)]
