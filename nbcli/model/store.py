"""A model's file: open it, replace it, change it under its lock, and notice a newer one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from nbcli.errors import ModelError
from nbcli.files import LOCK_SECONDS, locked, replacing
from nbcli.model import file_format
from nbcli.model.model import BayesModel
from nbcli.settings import Settings


class Store:
    def __init__(self, path: str | os.PathLike[str], lock_timeout: float = LOCK_SECONDS) -> None:
        self.path, self.lock_timeout = os.fspath(path), lock_timeout
        self._last_read: tuple[int, ...] | None = None

    def model(self) -> BayesModel:
        with self.opened() as opened:
            return opened.model()

    def scorer(self) -> BayesModel:
        """A model that opens sooner and scores the same, but cannot be corrected or saved."""
        with self.opened() as opened:
            return opened.scorer()

    def settings(self) -> Settings:
        with self.opened() as opened:
            return opened.settings()

    def labels(self) -> tuple[str, ...]:
        with self.opened() as opened:
            return tuple(opened.header["labels"])

    def has_changed(self) -> bool:
        """Whether the path names another file than the one that was last opened."""
        try:
            return _version(os.stat(self.path)) != self._last_read
        except OSError:
            return False

    def save(self, model: BayesModel) -> None:
        """Replaces the file whole, or leaves it as it was."""
        self.check_replaceable()
        with self.locked():
            self.write(model)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For reading, changing and writing as one step."""
        with locked(self.path, self.lock_timeout):
            yield

    def write(self, model: BayesModel) -> None:
        """The caller holds the lock."""
        try:
            with replacing(self.path, "tmp") as stream:
                file_format.write(stream, model)
        except OSError as error:
            raise ModelError(
                f"{self.path}: cannot be written ({error.strerror or error}), so any old model "
                "is unchanged; check the folder, its permissions and its free space"
            ) from error

    def check_replaceable(self) -> None:
        """A slip of the hand after -m must not cost somebody their data."""
        path = self.path
        if os.path.isdir(path):
            raise ModelError(f"{path}: is a folder; give -m the name of a file, such as model.npz")
        if os.path.isfile(path) and os.path.getsize(path) and not path.lower().endswith(".npz"):
            try:
                self.settings()
            except ModelError as error:
                raise ModelError(
                    f"{path}: exists and is not a model; remove it, or choose another name"
                ) from error

    @contextmanager
    def named(self) -> Iterator[None]:
        """Puts the path before the message of a model, which does not know it."""
        try:
            yield
        except ModelError as error:
            raise ModelError(f"{self.path}: {error}") from error

    @contextmanager
    def opened(self) -> Iterator[file_format.ModelFile]:
        try:
            stream = open(self.path, "rb")  # noqa: SIM115
        except OSError as error:
            raise ModelError(
                f"{self.path}: {error.strerror}; check the path, or make a model with `nbcli train`"
            ) from error
        self._last_read = _version(os.fstat(stream.fileno()))
        with stream, self.named(), file_format.opened(stream) as opened:
            yield opened


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_ctime_ns
