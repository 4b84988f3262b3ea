"""Reads `MODEL.senders`, the owner's own list of addresses and sites to allow or to block."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.sources.decoding import decode_file
from nbcli.sweep.senders import canonical

_LINE = re.compile(
    r"(allow|block):?\s+(?:[^<>]*<)?(?:\*?[@.])?((?:[^\s@<>*,;]+@)?[\w-]+(?:\.[\w-]+)+)\.?>?",
    re.IGNORECASE,
)


class Entry(NamedTuple):
    allows: bool
    name: str  # an address or a site, as the owner wrote it


class SenderList:
    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self._entries = {_spelling(entry.name): entry for entry in entries}

    def entry_for(self, address: str) -> Entry | None:
        """Returns the closest entry: the address's own, or else that of its longest domain."""
        if not (self._entries and address):
            return None
        address = _spelling(address)
        labels = address.rpartition("@")[2].split(".")
        domains = [".".join(labels[start:]) for start in range(len(labels))]
        return next(filter(None, map(self._entries.get, [address, *domains])), None)


def read_sender_list(model_path: str, warn: Callable[[str], None]) -> SenderList:
    """Returns the list, which is empty if there is no file. Warns of each line that it skips."""
    path = f"{os.path.realpath(model_path)}.senders"
    try:
        with open(path, "rb") as file:
            text, _ = decode_file(file.read(), None, is_html=False)
    except FileNotFoundError:
        return SenderList()
    if text is None:  # going on without it could junk mail that the owner has allowed
        raise InputError(f"{path}: is not plain text; save it as that")
    entries = []
    for number, line in enumerate(text.splitlines(), 1):
        line = re.sub(r"(?:^|\s)#.*", "", line).strip()
        if found := _LINE.fullmatch(line):
            entries.append(Entry(found[1].lower() == "allow", found[2].lower()))
        elif line:
            warn(
                f"{path}: line {number} cannot be read, and is skipped: {line[:80]}; write allow "
                "or block and one address or site, as in: allow example.org"
            )
    return SenderList(entries)


def _spelling(name: str) -> str:
    """Returns an address or a site in the one spelling by which they are compared."""
    user, at, domain = name.rpartition("@")
    with suppress(UnicodeError):
        domain = domain.encode("idna").decode()
    return canonical(f"{user}@{domain}") if at else domain
