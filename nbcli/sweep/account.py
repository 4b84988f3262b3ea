"""What a sweep needs of an IMAP account or a Maildir."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from nbcli.sources.imap.folders import Folder


class Listing(NamedTuple):
    """A key names one mail in one folder, for as long as the folder's validity stays the same."""

    validity: int
    keys: list[str]
    unread: set[str]
    deleted: set[str]  # only marked so
    next_uid: int | None = None


class Account(Protocol):
    """A mail that has gone since its folder was listed is passed over."""

    name: str

    def folders(self) -> list[Folder]: ...

    def listing(self, folder: Folder) -> Listing: ...

    def arrivals(self, folder: Folder, keys: Sequence[str]) -> Iterator[tuple[str, float]]:
        """When each was delivered, which moving it does not change."""

    def mails(self, folder: Folder, keys: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
        """With None for one that cannot be read."""

    def id_of(self, folder: Folder, key: str) -> str:
        """As a source for the other commands."""

    def send(self, folder: Folder, keys: Sequence[str], target: Folder) -> None:
        """Moves them, or only copies them if that cannot be done in one step."""

    def remove(self, folder: Folder, keys: Sequence[str]) -> None:
        """Takes away originals whose copies have been confirmed."""
