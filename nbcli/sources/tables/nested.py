"""Records that hold other records, as columns with dotted names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from nbcli.sources.document import Typed
from nbcli.sources.tables.grid import Line, bytes_text, cell_text

# Deeper or wider than this, an object's keys are data rather than names, and it stays one cell.
_DEEPEST, _MOST_KEYS = 8, 200
Record = dict[str, Any]
_Shape = dict[str, "_Shape"]  # empty for a cell


class Flattener:
    """Takes its columns from a sample of the records."""

    def __init__(
        self,
        sample: Sequence[Record],
        keep_types: bool,
        warn: Callable[[str], None],
        unit: str,
        schema: bytes = b"",
    ) -> None:
        self._shape = _shape_of(sample, 1)
        self._names = tuple(self._shape)
        self._keep_types, self._warn, self._unit, self._schema = keep_types, warn, unit, schema
        self._reported: set[str] = set()
        self.columns = list(_dotted(self._shape, ""))

    def line(self, number: int, record: Record, written: str = "") -> Line:
        late: set[str] = set()
        values = list(_values(record, self._shape, "", late))
        if (late := late - self._reported) and len(self._reported) < _MOST_KEYS:
            keys = ", ".join(sorted(late))
            self._warn(f"left out the keys that first appear on {self._unit} {number}: {keys}")
            self._reported |= late
        typed = None
        if self._keep_types:
            typed = Typed(values, self._names, list(map(record.get, self._names)), self._schema)
        cells = [bytes_text(v) if type(v) is bytes else cell_text(v) for v in values]
        return Line(number, cells, None, written, typed)


def _shape_of(records: Iterable[Record], depth: int) -> _Shape:
    by_key: dict[str, list[Any]] = {}
    for record in records:
        for key, value in record.items():
            by_key.setdefault(key, []).append(value)
    shape: _Shape = {}
    for key, values in by_key.items():
        inner = [_as_record(value) for value in values]
        objects = [record for record in inner if record is not None]
        is_nested = len(objects) == len(inner) and len(set().union(*objects)) <= _MOST_KEYS
        shape[key] = _shape_of(objects, depth + 1) if is_nested and depth < _DEEPEST else {}
    return shape


def _as_record(value: Any) -> Record | None:
    """A list of objects is an object of lists."""
    if value is None or isinstance(value, dict):
        return value or {}
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return None
    lists: Record = {}
    for item in value:
        for key, inner in item.items():
            lists.setdefault(key, []).append(inner)
    return lists


def _dotted(shape: _Shape, prefix: str) -> Iterator[str]:
    for key, inner in shape.items():
        yield from _dotted(inner, f"{prefix}{key}.") if inner else [prefix + key]


def _values(record: Record, shape: _Shape, prefix: str, late: set[str]) -> Iterator[Any]:
    if not record.keys() <= shape.keys():
        late.update(prefix + key for key in record.keys() - shape.keys())
    for key, inner in shape.items():
        if not inner:
            yield record.get(key)
            continue
        if (nested := _as_record(record.get(key))) is None:
            late.add(prefix + key)
        yield from _values(nested or {}, inner, f"{prefix}{key}.", late)
