"""A Parquet file's rows, a few at a time."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO, Any

from nbcli.errors import InputError, NbcliError, needs_extra
from nbcli.sources import limits
from nbcli.sources.tables.grid import SAMPLE_ROWS, Grid
from nbcli.sources.tables.records import Flattener, Record

_BATCH_ROWS = 100


def arrow(error: type[NbcliError] = NbcliError) -> Any:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise error(f"Parquet {needs_extra('parquet')}") from None
    return pyarrow


def parquet_grid(file: IO[bytes], keep_types: bool, warn: Callable[[str], None]) -> Grid:
    batches = _batches(file)
    sample: list[Record] = []
    schema, size = b"", 0
    for batch in islice(batches, SAMPLE_ROWS // _BATCH_ROWS):
        schema = schema or batch.schema.remove_metadata().serialize().to_pybytes()
        sample += (records := _records(batch))
        # Arrow counts a categorical column's text once, and Python has it in every row.
        size += batch.nbytes + sum(len(v) for r in records for v in r.values() if type(v) is str)
        if size > limits.ROW_CHARACTERS:
            break
    flattener = Flattener(sample, keep_types, warn, "row", schema)
    rows = chain(sample, chain.from_iterable(map(_records, batches)))
    lines = (flattener.line(number, record) for number, record in enumerate(rows, 1))
    return Grid(lines, flattener.columns, unit="row")


def _batches(file: IO[bytes]) -> Iterator[Any]:
    pyarrow = arrow(InputError)
    try:
        table = pyarrow.parquet.ParquetFile(file)
        if len(set(names := table.schema_arrow.names)) < len(names):
            raise InputError("has two columns of one name; rename one")
        yield from table.iter_batches(_BATCH_ROWS, use_threads=False)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise _unreadable(error) from error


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
