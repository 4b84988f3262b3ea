"""Objects that wait in memory or, once they are many, in an unnamed temporary file."""

import pickle
import tempfile
import weakref
from typing import Generic, TypeVar

from nbcli.errors import InputError

_MEMORY_BYTES = 200_000_000
Item = TypeVar("Item")


class Spool(Generic[Item]):
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []

    def append(self, item: Item) -> None:
        self._starts.append(self._file.seek(0, 2))
        try:
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise InputError(
                f"no temporary file can hold the documents ({error.strerror}); "
                "point TMPDIR at a folder with room"
            ) from error

    def __getitem__(self, index: int) -> Item:
        self._file.seek(self._starts[index])
        item: Item = pickle.load(self._file)
        return item
