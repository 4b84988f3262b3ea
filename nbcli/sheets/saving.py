"""Replaces a sheet's file without losing what a person has saved in it.

A hidden file beside the sheet has a hash of what nbcli last wrote. Any other content is a
person's, and is kept in the folder SHEET.history before it is replaced.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nbcli.errors import InputError, NbcliError, SettingsError
from nbcli.files import (
    copy_access,
    is_special,
    link_or_copy,
    naming_write_errors,
    replacing,
    shared_lock,
)


class ChangedMeanwhile(NbcliError):
    """Another program saved the sheet between nbcli's reading and writing it."""


class SheetFile:
    """The file of a sheet, which a person may open, change and save at any time."""

    def __init__(self, path: str, any_format: bool = False) -> None:
        extension = Path(path).suffix.lower()
        if not any_format and (extension not in (".csv", ".xlsx") or is_special(path)):
            raise SettingsError(f"--output {path}: name a file that ends in .csv or .xlsx")
        self.path, self.is_workbook = path, extension == ".xlsx"
        self.kept: str | None = None  # the last version of a person's that was put aside
        self.real_path = os.path.realpath(path)
        self._file = Path(self.real_path)
        self._hash_file = self._file.with_name(f".{self._file.name}.nbcli")
        self._had_content = False

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other runs of nbcli out."""
        from filelock import Timeout

        lock_path = self._file.with_name(f".{self._file.name}.lock")
        lock = shared_lock(str(lock_path), self.real_path, timeout=0)
        with self.naming_errors():
            try:
                lock.acquire()
            except Timeout as error:
                raise InputError("another nbcli is working on it; end that one first") from error
        try:
            yield
        finally:
            lock.release()

    def check_closed(self) -> None:
        """Refuses a sheet that Excel or LibreOffice has open, as they would save over it."""
        name = self._file.name
        for lock in (f"~${name}", f".~lock.{name}#"):
            if os.path.lexists(self._file.with_name(lock)):
                raise NbcliError(
                    f"{self.path}: is open in a spreadsheet; save and close it, "
                    f"or delete {lock} if it is not"
                )

    def read(self) -> bytes:
        """Returns the content, which is empty only if the sheet is new."""
        with self.naming_errors():
            try:
                data = self._file.read_bytes()
            except FileNotFoundError:
                return b""
            if not data and (self._had_content or self.is_known):
                raise InputError(
                    "is empty, as it is while another program writes it; try again, "
                    "or delete it to start anew"
                )
        self._had_content = bool(data)
        return data

    @property
    def is_known(self) -> bool:
        """Whether nbcli has written a sheet of this name."""
        return self._hash_file.exists()

    def is_untouched(self) -> bool:
        """Returns whether the file is still as nbcli wrote it."""
        try:
            return self._hash_file.read_bytes() == _hash_of(self._file)
        except OSError:
            return False

    @contextmanager
    def replacing(self, expected: bytes | None = None) -> Iterator[BinaryIO]:
        """Yields a file that takes the sheet's place, if that is closed and is as `expected`."""
        written = b""

        def last_checks() -> None:
            nonlocal written
            written = _hash_of(Path(file.name))
            self.check_closed()
            if expected is not None and self.read() != expected:
                raise ChangedMeanwhile(f"{self.path}: was saved while nbcli worked; run it again")
            if self._file.exists() and self._file.stat().st_size and not self.is_untouched():
                self._keep_version()

        if self._file.exists() and not os.access(self._file, os.W_OK):
            raise InputError(f"{self.path}: is read-only; allow writing to it")
        tag = f"{os.getpid()}.tmp"
        with naming_write_errors(self.path), replacing(self.path, tag, last_checks) as file:
            yield file
        self._had_content = True
        # Without the hash, the worst that follows is a needless version.
        with suppress(OSError), replacing(str(self._hash_file), tag) as note:
            copy_access(self.real_path, note.fileno())
            note.write(written)

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Puts the sheet's name before the errors of reading it."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error
        except OSError as error:
            raise NbcliError(f"{self.path}: {error.strerror}; check its permissions") from error

    def _keep_version(self) -> None:
        folder = self._file.with_name(self._file.name + ".history")
        with suppress(FileExistsError):
            folder.mkdir(0o700)
            descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
            copy_access(str(self._file.parent), descriptor)  # each version has the sheet's own
            os.close(descriptor)
        numbers = [name.partition("-")[0] for name in os.listdir(folder)]
        number = max(map(int, filter(str.isdecimal, numbers)), default=0) + 1
        kept = folder / f"{number}-{self._file.name}"
        link_or_copy(self.real_path, str(kept))
        is_near = kept.is_relative_to(Path.cwd()) and not os.path.isabs(self.path)
        self.kept = os.path.relpath(kept) if is_near else str(kept)


def _hash_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
