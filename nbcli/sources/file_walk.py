"""Finds the files that a SOURCE argument names, and the label of each."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from nbcli.errors import InputError, some_of
from nbcli.sources.mail.hidden_mail import is_index
from nbcli.sources.mail.maildir import Scan, is_maildir
from nbcli.sources.read_options import ReadOptions

_JUNK = ("junk", "spam", "bulk mail", "junk e-mail", "junk email", "垃圾邮件")


class File(NamedTuple):
    path: str
    label: str | None
    scan: Scan | None = None  # of the Maildir that it is in
    error: str | None = None
    regular: bool = False  # known to be no pipe


def split_label(source: str) -> tuple[str | None, str]:
    """Splits LABEL=PATH into (label, path). An existing path wins, as Maildir names hold "="."""
    label, _, path = source.partition("=")
    if not path or not label.strip() or "/" in label or os.path.lexists(source):
        return None, source
    # Shells leave a tilde alone after "=".
    return label.strip(), os.path.expanduser(path)


def file_of(path: str) -> str:
    """Returns the file that an id such as inbox.mbox:3 points into, or else the path itself."""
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


def files_of(path: str, label: str | None, reading: ReadOptions) -> Iterator[File]:
    if path == "-" or not os.path.isdir(path):
        if reading.need_labels and os.path.isdir(path + ".sbd"):
            reading.warn(f"{path}: left out its subfolders; to read them, add {path}.sbd")
        if is_index(path) and not reading.input_format:
            reading.leave_out("index file")
        else:
            yield File(path, label)
    elif label is None and reading.need_labels:
        yield from _class_folders(path, reading)
    else:
        yield from _walk(path, label, reading, frozenset())


def _class_folders(folder: str, reading: ReadOptions) -> Iterator[File]:
    if is_maildir(folder):
        parent, name = os.path.split(os.path.normpath(folder))
        inbox = parent or "." if name.startswith(".") and name.strip(".") else folder
        raise InputError(
            f"{folder}: is a Maildir, which does not say what is spam; "
            f"label its folders, as in: spam={os.path.join(inbox, '.Junk')} ham={inbox}"
        )
    entries = [entry for entry in _entries(folder) if not entry.name.startswith(".")]
    names = {entry.name for entry in entries}
    if any(name.endswith(".sbd") or name + ".msf" in names for name in names):
        raise InputError(
            f"{folder}: holds Thunderbird's folders, which do not say what is spam; label them, "
            f"as in: spam={os.path.join(folder, 'Junk')} ham={os.path.join(folder, 'Inbox')}"
        )
    if not any(entry.is_dir() for entry in entries):
        if boxes := [entry.path for entry in entries if entry.name.endswith(".mbox")]:
            raise InputError(
                f"{folder}: has no subfolders to name the classes; label its mailboxes, as in: "
                f"spam={boxes[0]}, or name one from Google Takeout by itself"
            )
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
    folder: str, label: str | None, reading: ReadOptions, above: frozenset[str]
) -> Iterator[File]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a folder that is being read
        return
    try:
        entries = _entries(folder)
    except InputError as error:
        yield File(folder, label, error=str(error))
        return
    parent, name = os.path.split(real)
    if name in ("cur", "new") and is_maildir(parent):
        yield from _maildir([folder], label, reading, above | {real})
    elif is_maildir(folder):
        folders = [entry for entry in entries if entry.is_dir() and entry.name != "tmp"]
        if others := [entry.name for entry in folders if entry.name not in ("cur", "new")]:
            reading.warn(
                f"{folder}: left out the Maildir subfolders {', '.join(others)}; "
                "name them as sources to read them"
            )
        mail = [entry.path for entry in folders if entry.name in ("cur", "new")]
        yield from _maildir(mail, label, reading, above | {real})
    else:
        yield from _folder(entries, label, reading, above | {real})


def _maildir(
    folders: list[str], label: str | None, reading: ReadOptions, above: frozenset[str]
) -> Iterator[File]:
    scan = Scan(folders, reading)
    try:
        for entry in scan:
            if entry.is_file():
                yield File(entry.path, label, scan, None, True)
            else:
                yield from _no_file(entry, label, reading, above)
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}; check its permissions"
        yield File(error.filename, label, error=problem)


def _folder(
    entries: list[os.DirEntry[str]], label: str | None, reading: ReadOptions, above: frozenset[str]
) -> Iterator[File]:
    thunderbird = {entry.name[:-4] for entry in entries if entry.name.endswith(".msf")}
    for entry in entries:
        name = entry.name
        if name.startswith("."):
            continue
        if is_index(entry.path):
            reading.leave_out("index file")
            continue
        if name in thunderbird or name.endswith(".mbox"):
            if entry.is_file() and not os.path.getsize(entry):
                continue  # an empty mail folder
            if label and _is_junk(name) and not _is_junk(label) and reading.need_labels:
                reading.warn(f"{entry.path}: is read as {label}; if it is not, label each folder")
        if entry.is_file():
            yield File(entry.path, label, None, None, True)
        else:
            yield from _no_file(entry, label, reading, above)


def _no_file(
    entry: os.DirEntry[str], label: str | None, reading: ReadOptions, above: frozenset[str]
) -> Iterator[File]:
    if entry.is_dir():
        yield from _walk(entry.path, label, reading, above)
    else:
        problem = f"{entry.path}: is a broken link or a special file; name it to read it"
        yield File(entry.path, label, error=problem)


def _is_junk(name: str) -> bool:
    return name.casefold().removesuffix(".mbox") in _JUNK


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; check its permissions") from error
