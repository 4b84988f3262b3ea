"""SOURCE arguments to files and their labels."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from nbcli.errors import InputError, some_of
from nbcli.sources.reading import Reading


class File(NamedTuple):
    path: str
    label: str | None
    in_maildir: bool = False
    error: str | None = None


def split_label(source: str) -> tuple[str | None, str]:
    """LABEL=PATH as (label, path). An existing path wins, as Maildir names contain "="."""
    label, _, path = source.partition("=")
    if not path or not label.strip() or "/" in label or os.path.lexists(source):
        return None, source
    # Shells leave a tilde alone after "=".
    return label.strip(), os.path.expanduser(path)


def file_of(path: str) -> str:
    """The file that an id such as inbox.mbox:3 points into. Any other path stays as it is."""
    file, _, number = path.rpartition(":")
    is_id = number.isdecimal() and os.path.isfile(file) and not os.path.lexists(path)
    return file if is_id else path


def not_found(source: str) -> str:
    label, path = split_label(source)
    swapped, _, last = source.rpartition("=")
    fix = "check the path"
    if swapped and os.path.exists(swapped):
        fix = f"the label comes first, as in: {last}={swapped}"
    elif label is None and " " in path and "/" not in path and not os.path.splitext(path)[1]:
        fix = "check the path, or give a text with --text"
    return f"{path}: no such file or folder; {fix}"


def files_of(path: str, label: str | None, reading: Reading) -> Iterator[File]:
    if path == "-" or not os.path.isdir(path):
        yield File(path, label)
    elif label is None and reading.need_labels:
        yield from _class_folders(path, reading)
    else:
        yield from _walk(path, label, reading, frozenset())


def _class_folders(folder: str, reading: Reading) -> Iterator[File]:
    if _is_maildir(folder):
        parent, name = os.path.split(os.path.normpath(folder))
        inbox = parent or "." if name.startswith(".") and name.strip(".") else folder
        raise InputError(
            f"{folder}: is a Maildir, which does not say what is spam; "
            f"label its folders, as in: spam={os.path.join(inbox, '.Junk')} ham={inbox}"
        )
    entries = [entry for entry in _entries(folder) if not entry.name.startswith(".")]
    if not any(entry.is_dir() for entry in entries):
        raise InputError(
            f"{folder}: has no subfolders to name the classes; make one per class, "
            f"or label the whole folder, as in: spam={folder}"
        )
    if loose := [entry.name for entry in entries if not entry.is_dir()]:
        reading.warn(f"{folder}: left out files that are in no class folder: {some_of(loose)}")
    for entry in entries:
        if entry.is_dir():
            files = _walk(entry.path, entry.name, reading, frozenset())
            if first := next(files, None):
                yield from chain([first], files)
            else:
                reading.warn(f"{entry.path}: holds no files, so it is not a class")


def _walk(
    folder: str, label: str | None, reading: Reading, above: frozenset[str]
) -> Iterator[File]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a folder that is being read
        return
    try:
        entries = _entries(folder)
    except InputError as error:
        yield File(folder, label, error=str(error))
        return
    if _is_maildir(folder):
        folders = [entry for entry in entries if entry.is_dir() and entry.name != "tmp"]
        entries = [entry for entry in folders if entry.name in ("cur", "new")]
        if others := [entry.name for entry in folders if entry not in entries]:
            reading.warn(
                f"{folder}: left out the Maildir subfolders {', '.join(others)}; "
                "name them as sources to read them"
            )
    parent, name = os.path.split(real)
    in_maildir = name in ("cur", "new") and _is_maildir(parent)
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_file():
            yield File(entry.path, label, in_maildir)
        elif entry.is_dir():
            yield from _walk(entry.path, label, reading, above | {real})
        else:
            problem = f"{entry.path}: is a broken link or a special file; name it to read it"
            yield File(entry.path, label, error=problem)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; check its permissions") from error


def _is_maildir(folder: str) -> bool:
    """Archives drop empty folders, so `cur` alone will do. A class may be called "new"."""
    cur, new, tmp = (os.path.isdir(os.path.join(folder, name)) for name in ("cur", "new", "tmp"))
    return cur or (new and tmp)
