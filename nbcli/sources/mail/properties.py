"""The numbered properties in an Outlook .msg file, as [MS-OXMSG] lays them out."""

import codecs
import io
import struct
from contextlib import suppress
from typing import Any

from nbcli.sources.decoding import decode

_TABLE = "__properties_version1.0"
_INTEGER = 0x0003  # the type that fills only half of its place in the table
_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
_CODE_PAGES = {
    20127: "ascii",
    20866: "koi8-r",
    21866: "koi8-u",
    50220: "iso-2022-jp",
    51932: "euc-jp",
    51949: "euc-kr",
    54936: "gb18030",
    65001: "utf-8",
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 16)},
}


class OleFile:
    """Sectors may be shared or chained in a ring, so olefile is asked for no more than can be."""

    def __init__(self, data: bytes) -> None:
        from olefile import OleFileIO

        self.bytes_left = 4 * len(data)
        self._spend(512 * sum(struct.unpack_from("<I16xI4xI", data, 44)))  # the tables of sectors
        self.file = OleFileIO(io.BytesIO(data))
        self._spend(self.file.root.size)

    def read(self, path: list[str], size: int) -> bytes:
        self._spend(size)
        data: bytes = self.file.openstream(path).read()
        return data

    def _spend(self, size: int) -> None:
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise ValueError("its parts are larger than the file")


class Properties:
    """Those of a message, a recipient or an attachment. One that is absent is empty."""

    def __init__(self, ole: OleFile, entry: Any, path: list[str], codec: str | None = None) -> None:
        self.ole, self.path = ole, path
        self.entries: dict[str, Any] = {kid.name.lower(): kid for kid in entry.kids}
        # Values of fixed size follow a header, whose length depends on whose they are.
        start = 32 if not path else 24 if path[-1].startswith("__substg") else 8
        table = self._stream(_TABLE)[start:]
        self.numbers: dict[int, int] = {
            key: value & 0xFFFFFFFF if kind == _INTEGER else value
            for kind, key, value in struct.iter_unpack("<HH4xQ", table[: len(table) // 16 * 16])
        }
        self.codec = self._codec(_CODE_PAGE) or codec

    @property
    def exist(self) -> bool:
        return _TABLE in self.entries

    def text(self, key: int) -> str:
        wide = self._stream(_name(key, "001f")).decode("utf-16-le", "replace")
        return (
            wide.strip("\0")
            or _decoded(self._stream(_name(key, "001e")), self.codec)
            or _decoded(self.data(key), self._codec(_INTERNET_CODE_PAGE))
        )

    def data(self, key: int) -> bytes:
        return self._stream(_name(key, "0102"))

    def message(self, key: int) -> "Properties | None":
        """Such a property may also hold a pasted object, such as a chart."""
        return next((inner for inner in self.within(_name(key, "000d")) if inner.exist), None)

    def within(self, prefix: str) -> list["Properties"]:
        names = sorted(name for name in self.entries if name.startswith(prefix))
        return [
            Properties(self.ole, self.entries[name], [*self.path, name], self.codec)
            for name in names
        ]

    def _stream(self, name: str) -> bytes:
        entry = self.entries.get(name)
        return self.ole.read([*self.path, name], entry.size) if entry else b""

    def _codec(self, key: int) -> str | None:
        with suppress(LookupError):
            page = self.numbers[key]
            return codecs.lookup(_CODE_PAGES.get(page, f"cp{page}")).name
        return None


def _name(key: int, kind: str) -> str:
    return f"__substg1.0_{key:04x}{kind}"


def _decoded(data: bytes, codec: str | None) -> str:
    data = data.rstrip(b"\0")
    return decode(data, codec) or data.decode("latin-1")
