"""A Maildir and its folders, for a sweep. A key is a file's name without its flags."""

import os
import re
import secrets
import time
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from string import ascii_lowercase

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.imap.folders import Folder, Refusal, decoded_name
from nbcli.sources.mail.maildir import mail_files, split_file_name
from nbcli.sources.open_file import failure_text
from nbcli.sources.read import stored_mail
from nbcli.sweep.account import (
    JUNK_KEYWORDS,
    NOT_JUNK_KEYWORDS,
    Listing,
    Metadata,
    arrival_before,
    with_keywords,
)

_PARTS = ("new", "cur", "tmp")
_DATED_WITHIN_BYTES = 16_384


class Maildir:
    def __init__(self, path: str) -> None:
        self.name, self.user, self.is_gmail = os.path.realpath(path), "", False
        self._paths: dict[Folder, dict[str, str]] = {}
        top = os.listdir(path) if os.path.isdir(path) else []
        if not {"new", "cur", "inbox"} & {name.lower() for name in top}:
            raise InputError(
                f"{path}: is no Maildir; give the folder that holds cur and new, or holds INBOX, "
                "or give a URL, as in: imaps://me@example.org@imap.example.org"
            )

    def folders(self) -> list[Folder]:
        """Finds Maildir++'s folders, such as .Lists.Work, and nested ones, as mbsync has them."""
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
        paths, flags = {}, {}
        for part in ("new", "cur"):  # the way that a file travels, so none slips past
            try:
                for key, letters, entry in mail_files(os.path.join(folder.stored_as, part)):
                    if entry.is_file():
                        paths[key], flags[key] = entry.path, letters
            except FileNotFoundError:
                continue
            except OSError as error:
                raise Refusal(
                    f"{error.filename}: {error.strerror}; check its permissions"
                ) from error
        self._paths[folder] = paths

        def having(*letters: str) -> set[str]:
            return {key for key in flags if any(letter in flags[key] for letter in letters)}

        listing = Listing(
            os.stat(folder.stored_as).st_ino,
            sorted(paths),
            unread=paths.keys() - having("S"),
            deleted=having("T"),
            valued=having("R", "F"),
        )
        junk = having(*_keyword_letters(folder, JUNK_KEYWORDS))
        return with_keywords(listing, junk, having(*_keyword_letters(folder, NOT_JUNK_KEYWORDS)))

    def metadata(
        self, folder: Folder, keys: Sequence[str]
    ) -> Iterator[tuple[str, Metadata | InputError]]:
        """Dates each mail by its header, as a first download or a restore makes all files new."""
        for key, header in self._read(folder, keys, _DATED_WITHIN_BYTES):
            with suppress(FileNotFoundError):
                file_time = float(int(os.stat(self._paths[folder][key]).st_mtime))
                yield key, Metadata(arrival_before(file_time, header), file_time)

    def headers(
        self, folder: Folder, keys: Sequence[str]
    ) -> Iterator[tuple[str, bytes | InputError]]:
        return self._read(folder, keys, limits.HEADER_BYTES)

    def mails(
        self, folder: Folder, keys: Sequence[str]
    ) -> Iterator[tuple[str, bytes | InputError]]:
        return self._read(folder, keys, limits.MESSAGE_BYTES + 1)

    def _read(
        self, folder: Folder, keys: Sequence[str], most: int
    ) -> Iterator[tuple[str, bytes | InputError]]:
        for key in keys:
            try:
                yield key, stored_mail(self._paths[folder][key], most)
            except FileNotFoundError:
                continue
            except (OSError, InputError) as error:
                yield key, InputError(failure_text(error))

    def id_of(self, folder: Folder, key: str) -> str:
        return self._paths[folder][key]

    def send(self, folder: Folder, keys: Sequence[str], target: Folder) -> dict[str, str]:
        failures = {}
        for key in keys:
            path = self._paths[folder][key]
            part = os.path.join(target.stored_as, os.path.basename(os.path.dirname(path)))
            try:
                if not os.path.isdir(part):
                    os.mkdir(part, 0o700)
                with suppress(FileNotFoundError):
                    os.rename(path, os.path.join(part, _new_name(os.path.basename(path))))
            except OSError as error:
                failures[key] = (
                    f"{error.strerror}; both folders must be writable, and on one file system"
                )
        return failures

    def remove(self, folder: Folder, keys: Sequence[str]) -> None:
        """Does nothing: a rename leaves no original behind, so a second file is the owner's."""

    def arrival_mark(self, folder: Folder) -> object:
        parts = [os.path.join(folder.stored_as, part) for part in ("new", "cur")]
        return [os.stat(part).st_mtime_ns for part in parts if os.path.isdir(part)]

    def start_waiting(self) -> None:
        """A Maildir is polled."""

    def stop_waiting(self) -> None:
        pass

    def disconnect(self) -> None:
        pass


def _keyword_letters(folder: Folder, keywords: Set[str]) -> list[str]:
    """Returns the letters by which Dovecot writes these keywords in this folder's file names."""
    try:
        with open(os.path.join(folder.stored_as, "dovecot-keywords"), encoding="latin-1") as file:
            table = re.findall(r"(?m)^(1?\d|2[0-5]) (\S+)", file.read())
    except OSError:
        return []
    return [ascii_lowercase[int(number)] for number, name in table if name.lower() in keywords]


def _new_name(old: str) -> str:
    """Returns a name for another folder, with the same sizes and flags. A synchroniser's UID and
    Dovecot's keyword letters would mean something else there."""
    key, mark, flags = split_file_name(old)
    sizes = "".join(re.findall(r",[SW]=\d+", key))
    flags = re.sub("[a-z]", "", flags)
    return f"{int(time.time())}.R{secrets.token_hex(12)}.nbcli{sizes}{mark}{flags}"
