"""A Maildir's mail, once each, while a server or a mail program is moving it."""

import os
from collections.abc import Iterator

from nbcli.sources.read_options import ReadOptions

_MOST_LISTINGS = 20


def is_maildir(folder: str) -> bool:
    """Archives drop empty folders, so `cur` alone will do. A class may be called "new"."""
    cur, new, tmp = (os.path.isdir(os.path.join(folder, name)) for name in ("cur", "new", "tmp"))
    return cur or (new and tmp)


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
            waiting = [mail for mail in self._listing() if mail[0] not in done]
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

    def _listing(self) -> Iterator[tuple[str, str, os.DirEntry[str]]]:
        """Each file's lasting name, its flags and its entry."""
        for folder in self.folders:
            with os.scandir(folder) as entries:
                found = sorted(entries, key=lambda entry: entry.name)
            for entry in found:
                if not entry.name.startswith("."):
                    # Where a name cannot hold a colon, programs write one of the others.
                    spelt = entry.name.replace(";2,", ":2,").replace("!2,", ":2,")
                    name, _, flags = spelt.partition(":2,")
                    yield name, flags.partition(".")[0], entry
