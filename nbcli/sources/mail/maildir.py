"""Lists a Maildir's files, each once, even while a server or a mail program is moving them."""

import os
import re
from collections.abc import Iterator

from nbcli.sources.read_options import ReadOptions

_MOST_LISTINGS = 20


def is_maildir(folder: str) -> bool:
    # Archives drop empty folders, so `cur` alone will do. A class may be called "new".
    cur, new, tmp = (os.path.isdir(os.path.join(folder, name)) for name in ("cur", "new", "tmp"))
    return cur or (new and tmp)


def split_file_name(name: str) -> tuple[str, str, str]:
    """Returns the part of a file's name that lasts, the mark before its flags, and the flags."""
    # Where a name cannot hold a colon, programs write one of the others.
    found = re.fullmatch(r"(?s)(.*?)([:;!]2,)([^.]*).*", name)
    return (found[1], found[2], found[3]) if found else (name, "", "")


def mail_files(folder: str) -> Iterator[tuple[str, str, os.DirEntry[str]]]:
    """Yields the lasting name, the flags and the entry of each file in a `cur` or a `new`."""
    with os.scandir(folder) as entries:
        found = sorted(entries, key=lambda entry: entry.name)
    for entry in found:
        if not entry.name.startswith("."):
            name, _, flags = split_file_name(entry.name)
            yield name, flags, entry


def present_path(path: str) -> str:
    """Returns where a Maildir's file is now, as reading or flagging a mail renames it."""
    folder, name = os.path.split(path)
    maildir, part = os.path.split(folder)
    if part not in ("cur", "new") or os.path.lexists(path):
        return path
    lasting, cur = split_file_name(name)[0], os.path.join(maildir, "cur")
    files = mail_files(cur) if os.path.isdir(cur) else ()
    return next((entry.path for name, _, entry in files if name == lasting), path)


class Scan:
    """Lists the folders again until they show nothing new, as a renamed file escapes a listing.

    Whoever opens the paths calls `missed` if the latest one is no longer there.
    """

    def __init__(self, folders: list[str], reading: ReadOptions) -> None:
        self.folders, self.reading = folders, reading
        self.found = True

    def missed(self) -> None:
        self.found = False

    def __iter__(self) -> Iterator[os.DirEntry[str]]:
        listed: set[str] = set()
        done: set[str] = set()
        for _ in range(_MOST_LISTINGS):
            waiting = [m for folder in self.folders for m in mail_files(folder) if m[0] not in done]
            if not waiting:
                break
            files = set()  # two files of one name are two mails, but two names of one file are not
            for name, flags, entry in waiting:
                listed.add(name)
                if (name, entry.inode()) in files:
                    continue
                self.found = True
                if "T" in flags:
                    self.reading.leave_out("deleted mail")
                else:
                    yield entry
                if self.found:
                    done.add(name)
                    files.add((name, entry.inode()))
        for _ in range(len(listed) - len(done)):
            self.reading.leave_out("vanished mail")
