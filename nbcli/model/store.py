"""A model's file: open it, replace it, change it under its lock, and notice a newer one."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader

from nbcli.errors import ModelError
from nbcli.files import LOCK_SECONDS, locked, replacing
from nbcli.model import file_format
from nbcli.model.history import History
from nbcli.model.model import BayesModel
from nbcli.settings import Settings

_FIRST_NAME_BYTES = 100  # a zip file names its first member within these


class Store:
    """A model's file. Writing it keeps the old one in its `History`, for `undo`.

    All writes through one store are one change there, which is named after `command`. Set
    `unattended` if no person asked for them. A model lists the words of its documents, so a new
    file is for its owner alone unless it is `to_share`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        lock_timeout: float = LOCK_SECONDS,
        *,
        command: str = "save",
        unattended: bool = False,
        to_share: bool = False,
        warn: Callable[[str], None] = warnings.warn,
    ) -> None:
        self.path, self.lock_timeout = os.fspath(path), lock_timeout
        self._command, self._unattended, self._warn = command, unattended, warn
        self._new_mode = 0o666 if to_share else 0o600
        self._last_read: tuple[int, ...] | None = None
        self._last_written: tuple[int, ...] | None = None

    def model(self) -> BayesModel:
        with self.opened() as opened:
            return opened.model()

    def scorer(self) -> BayesModel:
        """Returns a model that opens sooner and scores the same, but cannot be changed or saved."""
        with self.opened() as opened:
            return opened.scorer()

    def settings(self) -> Settings:
        with self.opened() as opened:
            return opened.settings()

    def labels(self) -> tuple[str, ...]:
        with self.opened() as opened:
            return opened.labels()

    def documents(self) -> int:
        """Returns how many documents the model holds, or 0 if there is no readable model."""
        with suppress(ModelError):
            if os.path.isfile(self.path):
                with self.opened() as opened:
                    return int(sum(opened.header["documents"]))
        return 0

    def has_changed(self) -> bool:
        """Whether the path names another file than the one that was last opened."""
        return self._current_version() not in (None, self._last_read)

    def save(self, model: BayesModel) -> None:
        """Replaces the file whole, or leaves it as it was."""
        self.check_replaceable()
        with self.locked():
            self.write(model)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the lock, so that reading, changing and writing are one step."""
        with locked(self.path, self.lock_timeout):
            yield

    def write(self, model: BayesModel) -> None:
        """Replaces the file. The caller holds the lock."""
        try:
            with replacing(self.path, "tmp", self._keep_old, self._new_mode) as stream:
                file_format.write(stream, model)
        except OSError as error:
            raise ModelError(
                f"{self.path}: cannot be written ({error.strerror or error}), so any old model "
                "is unchanged; check the folder, its permissions and its free space"
            ) from error
        self._last_written = self._current_version()

    def _keep_old(self) -> None:
        history, version = History(self.path), self._current_version()
        try:
            if version is None or not os.path.getsize(self.path):
                history.clear()  # any that is left belongs to a model that was deleted
            elif version != self._last_written:
                history.keep(self._command, self._unattended)
        except OSError as error:
            self._warn(
                f"{history.folder}: {error.strerror or error}, so undo cannot take back this "
                "change alone; check its permissions and free space"
            )

    def _current_version(self) -> tuple[int, ...] | None:
        try:
            return _version(os.stat(self.path))
        except OSError:
            return None

    def check_replaceable(self) -> None:
        """Refuses to replace what is no model, as a slip after -m must not cost anyone data."""
        path = self.path
        if os.path.isdir(path):
            raise ModelError(f"{path}: is a folder; give -m the name of a file, such as model.npz")
        if os.path.isfile(path) and os.path.getsize(path) and not self._is_model():
            raise ModelError(
                f"{path}: exists and is not a model; remove it, or choose another name"
            )

    def _is_model(self) -> bool:
        """Whether nbcli wrote the file, even if it has been damaged since or is too new to read."""
        with self._open() as stream:
            if b"nbcli_format.npy" in stream.read(_FIRST_NAME_BYTES):
                return True
        with suppress(ModelError), self.opened():  # another program may have packed it again
            return True
        return False

    @contextmanager
    def named(self) -> Iterator[None]:
        """Puts the path before the message of any `ModelError` that the block raises."""
        try:
            yield
        except ModelError as error:
            raise ModelError(f"{self.path}: {error}") from error

    @contextmanager
    def opened(self) -> Iterator[file_format.ModelFile]:
        stream = self._open()
        self._last_read = _version(os.fstat(stream.fileno()))
        with stream, self.named(), file_format.opened(stream) as opened:
            yield opened

    def _open(self) -> BufferedReader:
        try:
            return open(self.path, "rb")
        except PermissionError as error:
            raise ModelError(
                f"{self.path}: {error.strerror}; a new model is for its owner alone, so share it "
                "with chown or chmod"
            ) from error
        except OSError as error:
            raise ModelError(
                f"{self.path}: {error.strerror}; check the path, or make a model with `nbcli train`"
            ) from error


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_ctime_ns
