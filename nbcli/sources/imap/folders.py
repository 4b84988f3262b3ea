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
    """Finds the folder that a person means by this name, by the first rule that only one fits."""
    folders, loose = list(folders), _loosely(name)
    for fitting in (
        [f for f in folders if f.name == name],
        [f for f in folders if f.stored_as == name],
        [f for f in folders if loose in (_loosely(f.name), _loosely(f.stored_as))],
        [f for f in folders if name.lower() in f.uses & _USES],  # Gmail's Spam, in any language
        [f for f in folders if _loosely(f.name) == f"inbox/{loose}"],  # as Cyrus has them
    ):
        if len(fitting) == 1:
            return fitting[0]
    names = some_of(sorted(folder.name for folder in folders), 30)
    raise InputError(f"{account}: has no folder {name}; its folders are {names}")


def _loosely(name: str) -> str:
    """Returns a spelling that is the same in any case, and with any separator of levels."""
    return unicodedata.normalize("NFC", name).casefold().replace(".", "/").strip("/")
