"""Writes rows as a Parquet file."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from itertools import zip_longest
from tempfile import TemporaryFile
from typing import IO, Any

from nbcli.render.cell_values import text_value
from nbcli.sources.tables.parquet import arrow

_GROUP_BYTES = 64_000_000


@contextmanager
def parquet_writer(file: IO[bytes]) -> Iterator["ParquetWriter"]:
    """Gives a writer whose rows reach `file` if the block ends without an error."""
    with TemporaryFile() as spool:
        columns = ParquetWriter(spool)
        yield columns
        columns.write(file)


class ParquetWriter:
    """Keeps rows in a temporary file, since only the last row settles a column's one type."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.arrow, self.spool, self.parts = arrow(), spool, 0
        self.names: Sequence[str] = ()
        self.types: list[Any] = []
        self.given: list[Any] = []

    def start(self, names: Sequence[str], schema: bytes = b"") -> None:
        """The first columns have the types of `schema`, as long as their values fit them."""
        if schema:
            self.given = self.arrow.ipc.read_schema(self.arrow.py_buffer(schema)).types
        self.names = names
        self.types = self.given + [self.arrow.null()] * (len(names) - len(self.given))

    def add(self, rows: Sequence[Sequence[Any]]) -> None:
        if not rows:
            return
        # An unreadable row may be short, or have surplus cells, for which there is no place.
        columns = list(zip_longest(*rows, self.names))[: len(self.names)]
        columns = [column[:-1] for column in columns]
        for index, values in enumerate(columns):
            if index >= len(self.given) or self._array(values, self.types[index]) is None:
                self.types[index] = self._widened(self.types[index], values)
        pickle.dump(columns, self.spool, pickle.HIGHEST_PROTOCOL)
        self.parts += 1

    def write(self, file: IO[bytes]) -> None:
        # Widening can lose what fitted before, as when a huge integer is followed by a float.
        for columns in self._spooled():
            for index, values in enumerate(columns):
                if self._array(values, self.types[index]) is None:
                    self.types[index] = self.arrow.string()
        schema = self.arrow.schema(zip(map(text_value, self.names), self.types, strict=True))
        with self.arrow.parquet.ParquetWriter(file, schema) as writer:
            group, size = [], 0
            for number, columns in enumerate(self._spooled(), 1):
                arrays = list(map(self._array, columns, self.types))
                group.append(self.arrow.table(arrays, schema=schema))
                if (size := size + group[-1].nbytes) > _GROUP_BYTES or number == self.parts:
                    writer.write_table(self.arrow.concat_tables(group))
                    group, size = [], 0

    def _spooled(self) -> Iterator[list[Sequence[Any]]]:
        self.spool.seek(0)
        return (pickle.load(self.spool) for _ in range(self.parts))

    def _widened(self, known: Any, values: Sequence[Any]) -> Any:
        """Returns a type for both the values so far and these, or else text."""
        pa, kinds = self.arrow, set(map(type, values)) - {type(None)}
        if len(kinds) > 1 and kinds not in ({int, float}, {date, datetime}):
            return pa.string()
        try:
            found = pa.timestamp("us") if kinds == {date, datetime} else pa.array(values).type
            if {known, found} == {pa.date32(), pa.timestamp("us")}:
                return pa.timestamp("us")
            both = [pa.schema([("", known)]), pa.schema([("", found)])]
            widened = pa.unify_schemas(both, promote_options="permissive").types[0]
        except (pa.ArrowException, ValueError, TypeError, OverflowError):
            return pa.string()
        return pa.string() if "struct<>" in str(widened) else widened  # which Parquet lacks

    def _array(self, values: Sequence[Any], wanted: Any) -> Any:
        """Returns the values as an array of the wanted type, or None if they do not fit it."""
        pa = self.arrow
        if wanted == pa.string():
            values = [None if value is None else text_value(value) for value in values]
        elif pa.types.is_timestamp(wanted):
            values = [datetime(*v.timetuple()[:3]) if type(v) is date else v for v in values]
        try:
            try:
                return pa.array(values, wanted)
            except (TypeError, pa.ArrowException):
                if not pa.types.is_temporal(wanted):
                    raise
                return pa.array(values, pa.string()).cast(wanted)  # nanoseconds are read as text
        except (pa.ArrowException, ValueError, TypeError, OverflowError):
            return None
