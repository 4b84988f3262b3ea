"""Objects that wait in memory or, once they are many, in an unnamed temporary file."""

import pickle
import tempfile
import weakref
from typing import IO, Generic, TypeVar

from nbcli.errors import InputError
from nbcli.lazy import lazy

_MEMORY_BYTES = 200_000_000
Item = TypeVar("Item")


class Spool(Generic[Item]):
    def __init__(self) -> None:
        self._items: list[bytes | int] = []  # each pickled, or where it is in the file
        self._room = _MEMORY_BYTES

    @lazy
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def append(self, item: Item) -> None:
        data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        self._room -= len(data)
        try:
            self._items.append(data if self._room >= 0 else self._file.seek(0, 2))
            if self._room < 0:
                self._file.write(data)
                self._file.flush()
        except OSError as error:
            raise InputError(
                f"no temporary file can hold the documents ({error.strerror}); "
                "point TMPDIR at a folder with room"
            ) from error

    def __getitem__(self, index: int) -> Item:
        if isinstance(stored := self._items[index], int):
            self._file.seek(stored)
        item: Item = pickle.load(self._file) if isinstance(stored, int) else pickle.loads(stored)
        return item
