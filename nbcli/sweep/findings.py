"""What a look at an account finds."""

from collections.abc import Iterable
from typing import NamedTuple

from nbcli.sweep.folder_roles import Role
from nbcli.sweep.state import Contents


class Copy(NamedTuple):
    """One place where a mail is."""

    folder: str
    key: str
    role: Role
    unread: bool
    deleted: bool
    fresh: bool  # its key is new since the last sweep


class Sighting(NamedTuple):
    arrived: float
    filtered: bool  # it carries a filter's verdict of spam


class Survey(NamedTuple):
    folders: dict[str, Contents]  # by name
    copies: dict[str, list[Copy]]  # by fingerprint
    sightings: dict[str, Sighting]  # of the mails that were downloaded

    def shown(self, fingerprint: str) -> list[Copy]:
        """Those that a mail client shows."""
        return [copy for copy in self.copies.get(fingerprint, ()) if not copy.deleted]

    def let_go(self, copies: Iterable[Copy]) -> None:
        """Later sweeps will not see them, so one that merely stays behind when its mail goes to
        Junk does not pass for a rescue when Junk is emptied."""
        for copy in copies:
            self.folders[copy.folder].fingerprints[copy.key] = ""


def roles_of(copies: Iterable[Copy]) -> set[Role]:
    return {copy.role for copy in copies}
