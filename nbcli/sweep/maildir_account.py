"""A Maildir and its folders, for a sweep. A key is a file's name without its flags."""

import os
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.imap.folders import Folder, Refusal, decoded_name
from nbcli.sweep.account import Listing

_PARTS = ("new", "cur", "tmp")


class Maildir:
    def __init__(self, path: str) -> None:
        self.name = os.path.realpath(path)
        self._paths: dict[Folder, dict[str, str]] = {}
        top = os.listdir(path) if os.path.isdir(path) else []
        if not {"new", "cur", "inbox"} & {name.lower() for name in top}:
            raise InputError(
                f"{path}: is no Maildir; give the folder that holds cur and new, or holds INBOX, "
                "or give a URL, as in: imaps://me@example.org@imap.example.org"
            )

    def folders(self) -> list[Folder]:
        """In Maildir++'s layout, as in .Lists.Work, or in nested folders, as mbsync has them."""
        found = {}
        for path, inside, _ in os.walk(self.name, followlinks=True):
            real = os.path.realpath(path)
            if real in found:  # a link to a folder that has a name already
                inside.clear()
                continue
            name = os.path.relpath(path, self.name)
            if name.startswith("."):
                name = name[1:].replace(".", "/") or "INBOX"
            found[real] = Folder(decoded_name(name), path) if {"new", "cur"} & {*inside} else None
            inside[:] = sorted(
                {*inside} - {*_PARTS}, key=lambda n: (os.path.islink(f"{path}/{n}"), n)
            )
        return [folder for folder in found.values() if folder]

    def listing(self, folder: Folder) -> Listing:
        paths = self._scan(folder)
        flags = {key: os.path.basename(path).partition(":2,")[2] for key, path in paths.items()}
        unread = {key for key in paths if "S" not in flags[key]}
        deleted = {key for key in paths if "T" in flags[key]}
        return Listing(os.stat(folder.stored_as).st_ino, sorted(paths), unread, deleted)

    def arrivals(self, folder: Folder, keys: Sequence[str]) -> Iterator[tuple[str, float]]:
        for key in keys:
            with suppress(FileNotFoundError):
                yield key, float(int(os.stat(self._paths[folder][key]).st_mtime))

    def mails(self, folder: Folder, keys: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
        for key in keys:
            try:
                with open(self._paths[folder][key], "rb") as file:
                    yield key, file.read(limits.MESSAGE_BYTES + 1)
            except FileNotFoundError:
                continue
            except OSError:
                yield key, None

    def id_of(self, folder: Folder, key: str) -> str:
        return self._paths[folder][key]

    def send(self, folder: Folder, keys: Sequence[str], target: Folder) -> None:
        for key in keys:
            path = self._paths[folder][key]
            part = os.path.join(target.stored_as, os.path.basename(os.path.dirname(path)))
            try:
                if not os.path.isdir(part):
                    os.mkdir(part, 0o700)
                with suppress(FileNotFoundError):
                    os.rename(path, os.path.join(part, _new_name(os.path.basename(path))))
            except OSError as error:
                raise InputError(
                    f"{path}: cannot be moved to {part} ({error.strerror}); check that both "
                    "folders are writable, and on one file system"
                ) from error

    def remove(self, folder: Folder, keys: Sequence[str]) -> None:
        """A rename leaves no original behind, so a second file is the owner's, and it stays."""

    def _scan(self, folder: Folder) -> dict[str, str]:
        paths = self._paths[folder] = {}
        for part in ("new", "cur"):  # the way that a file travels, so none slips past
            try:
                with os.scandir(os.path.join(folder.stored_as, part)) as entries:
                    files = (e for e in entries if e.is_file() and not e.name.startswith("."))
                    paths.update((file.name.partition(":")[0], file.path) for file in files)
            except FileNotFoundError:
                continue
            except OSError as error:
                raise Refusal(
                    f"{error.filename}: {error.strerror}; check its permissions"
                ) from error
        return paths


def _new_name(old: str) -> str:
    """Sizes and flags carry over. A synchroniser's UID and Dovecot's keyword letters do not, as
    they mean something else in another folder."""
    key, mark, flags = old.partition(":2,")
    sizes = "".join(re.findall(r",[SW]=\d+", key))
    flags = re.sub("[a-z]", "", flags)
    return f"{int(time.time())}.R{secrets.token_hex(12)}.nbcli{sizes}{mark}{flags}"
