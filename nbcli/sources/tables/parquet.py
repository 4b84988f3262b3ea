"""Reads a Parquet file's rows, a few at a time."""

from collections.abc import Iterator
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from nbcli.errors import InputError, NbcliError, needs_extra
from nbcli.sources import limits
from nbcli.sources.open_file import OpenFile
from nbcli.sources.tables.grid import SAMPLE_ROWS, Grid, Line
from nbcli.sources.tables.records import Flattener, Record

_BATCH_ROWS, _BATCH_BYTES = 100, 200_000_000
_MEMORY_BYTES = 100_000_000


def arrow(error: type[NbcliError] = NbcliError) -> Any:
    """Imports and returns pyarrow, or raises `error` with how to install it."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise error(f"Parquet {needs_extra('parquet')}") from None
    return pyarrow


def parquet_grid(opened: OpenFile) -> Grid:
    batches = _spooled_batches(opened.blocks)
    sample: list[Record] = []
    schema, size = b"", 0
    for batch in batches:
        schema = schema or batch.schema.remove_metadata().serialize().to_pybytes()
        sample += (records := _records(batch))
        # Arrow counts a categorical column's text once, and Python has it in every row.
        size += batch.nbytes + sum(len(v) for r in records for v in r.values() if type(v) is str)
        if size > limits.ROW_CHARACTERS or len(sample) >= SAMPLE_ROWS:
            break
    flattener = Flattener(sample, opened, "row", schema)
    rows = chain(sample, chain.from_iterable(map(_records, batches)))
    lines = (flattener.line(number, record) for number, record in enumerate(rows, 1))
    return Grid(map(_within_limit, lines), flattener.columns, unit="row")


def _within_limit(line: Line) -> Line:
    if max(map(len, line.cells), default=0) > limits.ROW_CHARACTERS:
        raise InputError(
            f"row {line.number} has a cell past the limit of {limits.ROW_CHARACTERS:,} "
            "characters; shorten it"
        )
    return line


def _spooled_batches(blocks: Iterator[bytes]) -> Iterator[Any]:
    # Parquet is read from its end, and the source may be a pipe.
    with SpooledTemporaryFile(_MEMORY_BYTES) as file:
        try:
            for block in blocks:
                file.write(block)
        except OSError as error:
            raise InputError(
                f"cannot be copied to a temporary file ({error.strerror}); "
                "point TMPDIR at a folder with room"
            ) from error
        yield from _batches(file)


def _batches(file: IO[bytes]) -> Iterator[Any]:
    pyarrow = arrow(InputError)
    try:
        table = pyarrow.parquet.ParquetFile(file)
        if len(set(names := table.schema_arrow.names)) < len(names):
            raise InputError("has two columns of one name; rename one")
        for group in range(table.num_row_groups):
            rows = _batch_rows(file, table.metadata, group)
            yield from table.iter_batches(rows, [group], use_threads=False)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise _unreadable(error) from error


def _batch_rows(file: IO[bytes], metadata: Any, group: int) -> int:
    """Returns how many rows fit in memory, if each repeats the longest entry of a dictionary."""
    chunks = map(metadata.row_group(group).column, range(metadata.num_columns))
    large = [
        chunk.path_in_schema
        for chunk in chunks
        if chunk.has_dictionary_page and chunk.total_uncompressed_size > _BATCH_BYTES // _BATCH_ROWS
    ]
    if not large:
        return _BATCH_ROWS
    table = arrow().parquet.ParquetFile(file, metadata=metadata, read_dictionary=large)
    # Read in this way, one row brings the whole dictionaries with it.
    first = next(table.iter_batches(1, [group], large, use_threads=False))
    return min(max(_BATCH_BYTES // max(int(first.nbytes), 1), 1), _BATCH_ROWS)


def _records(batch: Any) -> list[Record]:
    rows = zip(*map(_python_values, batch.columns), strict=True)
    names = batch.schema.names
    return [dict(zip(names, row, strict=True)) for row in rows]


def _python_values(column: Any) -> list[Any]:
    try:
        try:
            return column.to_pylist()
        except (ValueError, OverflowError):  # nanoseconds, or a year that Python has no date for
            return column.cast("string").to_pylist()
    except (arrow().ArrowException, ValueError) as error:
        raise _unreadable(error) from error


def _unreadable(error: Exception) -> InputError:
    return InputError(f"cannot be read as Parquet ({str(error).strip()}); export it again")
