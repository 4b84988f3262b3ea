"""The result of a survey: where each mail that matters is, and with which flags."""

from collections.abc import Iterable
from typing import NamedTuple

from nbcli.sources.imap.folders import Folder
from nbcli.sweep.folder_roles import Role, place_of
from nbcli.sweep.state import Contents, Sighting

# Of several copies, the one that says most about a mail comes first.
_TELLING_ORDER = [Role.JUNK, Role.UNSURE, Role.INBOX, Role.ARCHIVE, Role.OTHER, Role.SENT]
_TELLING_ORDER += [Role.TRASH, Role.VIEW]


class Copy(NamedTuple):
    """A mail as one folder holds it."""

    folder: Folder
    key: str
    role: Role
    unread: bool
    deleted: bool
    valued: bool  # answered, starred, or marked as not junk
    marked_junk: bool
    fresh: bool  # its key is new since the last sweep
    late: bool  # an earlier sweep saw it there, but could not fetch it

    @property
    def place(self) -> str:
        return place_of(self.folder.name, self.role)


class Survey(NamedTuple):
    folders: dict[str, Contents]  # by name
    copies: dict[str, list[Copy]]  # by fingerprint
    sightings: dict[str, Sighting]  # by fingerprint, for the mails that have a new key

    def shown(self, fingerprint: str) -> list[Copy]:
        """Returns the copies that a mail client shows."""
        return [copy for copy in self.copies.get(fingerprint, ()) if not copy.deleted]

    def main_copy(self, fingerprint: str) -> Copy | None:
        """Returns the copy that stands for a mail: that in Junk, else that in the inbox, or any."""
        shown = self.shown(fingerprint)
        return min(shown, key=lambda copy: _TELLING_ORDER.index(copy.role), default=None)

    def let_go(self, copies: Iterable[Copy]) -> None:
        """Hides copies from later sweeps, so that one that merely stays behind when its mail goes
        to Junk does not pass for a rescue when Junk is emptied."""
        for copy in copies:
            self.folders[copy.folder.name].fingerprints[copy.key] = ""


def roles_of(copies: Iterable[Copy]) -> set[Role]:
    return {copy.role for copy in copies}


def places_of(copies: Iterable[Copy]) -> set[str]:
    return {copy.place for copy in copies}
