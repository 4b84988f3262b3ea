"""An account's folders, and their names."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from imapclient import imap_utf7

from nbcli.errors import InputError, some_of

_USES = {"junk", "trash", "archive", "sent", "drafts"}


class Refusal(InputError):
    """The account would not do one thing, such as open a folder, and may still do others."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said  # the server's own words


class Folder(NamedTuple):
    name: str  # as its owner reads it, with "/" between the levels
    stored_as: str  # the server's own spelling, or a Maildir's path
    uses: frozenset[str] = frozenset()  # the special uses, as in "junk"


def decoded_name(stored: str) -> str:
    """Decodes a name from IMAP's UTF-7. Any other name stays as it is."""
    try:
        name: str = imap_utf7.decode(stored.encode("ascii"))
        return name if imap_utf7.encode(name).decode() == stored else stored
    except UnicodeError:
        return stored


def find_folder(folders: Iterable[Folder], name: str, account: object) -> Folder:
    """Finds a folder by its exact name; else, if only one fits, in any case and with any separator
    of levels; else by its special use, so that Junk finds Gmail's Spam in any language."""
    folders = list(folders)
    for spelling in (str, _loosely):
        fitting = [f for f in folders if spelling(f.name) == spelling(name)]
        fitting = fitting or [f for f in folders if spelling(f.stored_as) == spelling(name)]
        if len(fitting) == 1:
            return fitting[0]
    if len(fitting := [f for f in folders if name.lower() in f.uses & _USES]) == 1:
        return fitting[0]
    names = some_of(sorted(folder.name for folder in folders), 30)
    raise InputError(f"{account}: has no folder {name}; its folders are {names}")


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace(".", "/").strip("/")
