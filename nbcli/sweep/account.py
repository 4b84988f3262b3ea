"""The interface through which a sweep reads and changes an IMAP account or a Maildir."""

import socket
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple, Protocol

from nbcli.errors import InputError
from nbcli.sources.imap.folders import Folder
from nbcli.sources.mail.headers import split_mail, without_preamble
from nbcli.sources.mail.message import arrival_time

JUNK_KEYWORDS = frozenset({"$junk", "junk"})
# Not NonJunk, which Thunderbird's own filter puts on all that it lets through.
NOT_JUNK_KEYWORDS = frozenset({"$notjunk", "notjunk"})
_HEADER_BYTES = 200_000


class Listing(NamedTuple):
    """A folder's mails and their flags. A key names one mail while the validity stays the same."""

    validity: int
    keys: list[str]
    unread: Set[str]
    deleted: Set[str]  # only marked so
    valued: Set[str] = frozenset()  # answered, starred, or marked as not junk
    marked_junk: Set[str] = frozenset()
    warning: str | None = None  # says that these may not be all


def with_keywords(listing: Listing, junk: Set[str], not_junk: Set[str]) -> Listing:
    """Adds the keys of the mails that have such keywords. With both, neither counts."""
    return listing._replace(valued=listing.valued | (not_junk - junk), marked_junk=junk - not_junk)


class Metadata(NamedTuple):
    """What an account tells of a mail without a download."""

    arrived: float  # when it was delivered, which moving it does not change
    file_time: float | None = None  # a Maildir's mail is followed by this in a format 1 state
    gmail_id: str = ""  # the same under every label


class Account(Protocol):
    """A mailbox. Each fetch skips a mail that has gone, and gives an error for one that fails."""

    name: str
    user: str  # the login, which may be the owner's address
    is_gmail: bool

    def folders(self) -> list[Folder]: ...

    def listing(self, folder: Folder) -> Listing: ...

    def metadata(
        self, folder: Folder, keys: Sequence[str]
    ) -> Iterator[tuple[str, Metadata | InputError]]: ...

    def headers(
        self, folder: Folder, keys: Sequence[str]
    ) -> Iterator[tuple[str, bytes | InputError]]:
        """Yields at least the fields that hold each mail's addresses, id and dates."""

    def mails(
        self, folder: Folder, keys: Sequence[str]
    ) -> Iterator[tuple[str, bytes | InputError]]: ...

    def id_of(self, folder: Folder, key: str) -> str:
        """Returns the name by which the other commands take this mail as a source."""

    def send(self, folder: Folder, keys: Sequence[str], target: Folder) -> dict[str, str]:
        """Moves mails, or only copies them if a move takes two steps. Returns why any failed."""

    def remove(self, folder: Folder, keys: Sequence[str]) -> None:
        """Takes away originals whose copies have been confirmed."""

    def arrival_mark(self, folder: Folder) -> object:
        """Returns something that changes whenever a mail comes into the folder."""

    def start_waiting(self) -> socket.socket | None:
        """Returns a socket that can be read once the folder that was marked last changes, if the
        account has one. Nothing else may then be asked until `stop_waiting`.
        """

    def stop_waiting(self) -> None: ...

    def disconnect(self) -> None: ...


def fields_of(mail: bytes) -> dict[str, bytes]:
    """Returns the first value of each header field, by lower-case name."""
    return split_mail(without_preamble(mail[:_HEADER_BYTES]))[0]


def arrival_before(latest: float, header: bytes | InputError) -> float:
    """Returns when the header says that the mail arrived, or `latest` if that is earlier."""
    written = None if isinstance(header, InputError) else arrival_time(header, fields_of(header))
    return latest if written is None else min(written, latest)
