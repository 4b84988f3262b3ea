"""The earlier versions of a model's file, which `undo` brings back.

A write never changes a model in place, so a hard link keeps the old one without copying it. Each
version's name says which change replaced it, so there is no index that could go out of step.
"""

import os
import re
import shutil
import stat
import time
from contextlib import suppress
from typing import NamedTuple

from nbcli.files import copy_access, link_or_copy, replacing

MOST_VERSIONS = 6
_VERSION = re.compile(r"(\d+)-(\d{1,11})-([\w.]+)(-unattended)?\.npz")
_UNDONE = "undone.npz"


class Version(NamedTuple):
    """A model as it was before a change."""

    number: int
    time: int  # of the change, in seconds since 1970
    command: str
    unattended: bool
    path: str


class History:
    """The folder beside a model that holds its versions. Callers hold the model's lock."""

    def __init__(self, model_path: str) -> None:
        self._model = os.path.realpath(model_path)
        self.folder = self._model + ".history"
        self.undone = os.path.join(self.folder, _UNDONE)  # what the last `undo` replaced

    def versions(self) -> list[Version]:
        """Returns the versions, oldest first."""
        try:
            matches = filter(None, map(_VERSION.fullmatch, os.listdir(self.folder)))
        except FileNotFoundError:
            return []
        found = sorted(
            Version(int(m[1]), int(m[2]), m[3], bool(m[4]), os.path.join(self.folder, m[0]))
            for m in matches
        )
        # A writer that was killed may have kept the model, and then not replaced it.
        if found and os.path.exists(self._model) and os.path.samefile(found[-1].path, self._model):
            os.unlink(found.pop().path)
        return found

    def keep(self, command: str, unattended: bool) -> None:
        """Keeps the model, which `command` is about to replace, and drops the surplus."""
        self._make_folder()
        old = self.versions()
        command = re.sub(r"[^\w.]", "_", command[:40])
        name = f"{old[-1].number + 1 if old else 1}-{int(time.time())}-{command}"
        name += "-unattended.npz" if unattended else ".npz"
        link_or_copy(self._model, os.path.join(self.folder, name))
        # Unattended changes in a row take two places, the first and the latest, however many come.
        if unattended and len(old) > 1 and old[-1].unattended and old[-2].unattended:
            os.unlink(old.pop().path)
        for version in old[: 1 - MOST_VERSIONS]:
            os.unlink(version.path)
        with suppress(FileNotFoundError):
            os.unlink(self.undone)

    def restore(self, version: Version) -> None:
        """Puts a version in the model's place, and keeps the model as `undone`."""
        if os.path.exists(self._model):
            with suppress(FileNotFoundError):
                os.unlink(self.undone)
            link_or_copy(self._model, self.undone)
        # A copy gets the model's present owner and mode, and a time that tells of the change.
        with open(version.path, "rb") as old, replacing(self._model, "tmp") as new:
            if not os.path.exists(self._model):
                copy_access(version.path, new.fileno())
            shutil.copyfileobj(old, new)
        os.unlink(version.path)

    def clear(self) -> None:
        for path in [*(version.path for version in self.versions()), self.undone]:
            with suppress(FileNotFoundError):
                os.unlink(path)

    def _make_folder(self) -> None:
        """Makes a folder that only those who may write the model can enter."""
        with suppress(FileExistsError):
            os.mkdir(self.folder, 0o700)
        descriptor = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            is_shared = os.stat(self._model).st_mode & stat.S_IWGRP
            copy_access(self._model, descriptor, mode=0o770 if is_shared else 0o700)
        finally:
            os.close(descriptor)
