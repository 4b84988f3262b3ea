"""Reads tables whose records describe themselves: JSON, nested or flat, and fastText's format."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from operator import getitem
from typing import Any

from nbcli.errors import InputError, some_of
from nbcli.sources.document import Typed
from nbcli.sources.format_detection import JSON_LINES, extension_of
from nbcli.sources.open_file import OpenFile
from nbcli.sources.tables.cell_splitting import text_lines
from nbcli.sources.tables.column_names import name_key
from nbcli.sources.tables.grid import SAMPLE_ROWS, Grid, Line, bytes_text, cell_text
from nbcli.sources.tables.header import header_names
from nbcli.sources.tables.json_stream import BROKEN, JSON_DEPTH, Value, json_values, nests_too_deep

# Deeper or wider than this, an object's keys are data rather than names, and it stays one cell.
_DEEPEST, _MOST_KEYS = 8, 200
# Each row has a cell for every column, so keys of a record's own would take quadratic time.
_MOST_SPARSE_COLUMNS = 500
_TOO_DEEP = f"is nested past the limit of {JSON_DEPTH} levels; flatten it"
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
Record = dict[str, Any]
_Shape = dict[str, "_Shape"]  # empty for a cell


class Flattener:
    """Turns nested records into rows, with dotted columns for the keys that a sample has."""

    def __init__(
        self, sample: Sequence[Record], opened: OpenFile, unit: str, schema: bytes = b""
    ) -> None:
        self._keep_types, self._warn = opened.reading.keeps_types, opened.warn
        self._unit, self._schema = unit, schema
        self._shape = _shape_of(sample, 1)
        self._reported: set[str] = set()
        if not schema and (rare := _drop_rare_keys(self._shape, sample)):
            self._warn(
                f"has too many different keys, past the limit of {_MOST_SPARSE_COLUMNS} that few "
                f"records have; left out the rarest: {some_of(rare, 3)}"
            )
            self._reported.update(rare)
        self._names = tuple(self._shape)
        self.columns = list(_dotted(self._shape, ""))

    def line(self, number: int, record: Record, written: str = "") -> Line:
        late: set[str] = set()
        values = list(_values(record, self._shape, "", late))
        if (late := late - self._reported) and len(self._reported) < _MOST_KEYS:
            keys = some_of(sorted(late), 20)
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


def _drop_rare_keys(shape: _Shape, sample: Sequence[Record]) -> list[str]:
    """Cuts the shape down to ten times an average record and a limit. Returns what was cut."""
    if sum(1 for _ in _dotted(shape, "")) <= _MOST_SPARSE_COLUMNS:
        return []
    uses = Counter(path for record in sample for path in _paths(record, shape))
    rare = uses.most_common()[_MOST_SPARSE_COLUMNS + 10 * uses.total() // len(sample) :]
    for path, _ in rare:
        parents = list(accumulate(path[:-1], getitem, initial=shape))
        for parent, key in zip(parents[::-1], path[::-1], strict=True):
            del parent[key]
            if parent:
                break
    return [".".join(path) for path, _ in rare]


def _paths(record: Record, shape: _Shape) -> Iterator[tuple[str, ...]]:
    for key, value in record.items():
        inner = _paths(_as_record(value) or {}, shape[key]) if shape[key] else [()]
        yield from ((key, *path) for path in inner)


def _as_record(value: Any) -> Record | None:
    """Returns an object as it is, a list of objects as an object of lists, and else None."""
    if value is None or isinstance(value, dict):
        return value or {}
    if not isinstance(value, list):
        return None
    # A list inside each object of a list has become a list of lists.
    value = [item for each in value for item in (each if isinstance(each, list) else [each])]
    if not all(isinstance(item, dict) for item in value):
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


def json_grid(opened: OpenFile) -> Grid:
    text = opened.text()
    return _json_grid(text, opened)._replace(text=text)


def _json_grid(blocks: Iterable[str], opened: OpenFile) -> Grid:
    syntax, values = json_values(blocks)
    sample = list(islice(values, SAMPLE_ROWS))
    # In a file that is named as JSON lines, a lone object is a row and no wrapper of rows.
    by_line = extension_of(opened.path) in JSON_LINES
    is_lone = len(sample) == 1 and syntax != "array" and not by_line
    names = header_names(opened.reading.columns)
    if is_lone and (inner := _rows_inside(sample[0].value, names, opened.warn)):
        syntax = "array"
        values = (Value(n, row, _written(row)) for n, row in enumerate(inner, 1))
        sample = list(islice(values, SAMPLE_ROWS))
    values = chain(sample, values)
    unit = "line" if syntax == "json" else "record"
    kinds = {type(each.value) for each in sample} - {type(None)}
    if syntax == "array" and kinds == {list}:
        return Grid(map(_listed, values), syntax=syntax, unit=unit)
    if syntax == "array" and dict not in kinds:
        values = (each._replace(value={"text": each.value}) for each in values)
        flattener = Flattener([{"text": ""}], opened, unit)
    elif records := [each.value for each in sample if isinstance(each.value, dict)]:
        flattener = Flattener(records, opened, unit)
    elif sample:
        raise InputError("is not JSON; give an array or objects, with no comments around them")
    else:
        return Grid(iter(()))

    def lines() -> Iterator[Line]:
        for number, value, written in values:
            if nests_too_deep(value, written):
                yield flattener.line(number, {})._replace(error=_TOO_DEEP)
            elif isinstance(value, dict):
                yield flattener.line(number, value, written)
            else:
                advice = "write one object per line" if value is BROKEN else "make it one"
                problem = f"is not one JSON object; {advice}"
                yield flattener.line(number, {})._replace(error=problem)

    return Grid(lines(), flattener.columns, syntax=syntax, unit=unit)


def _written(row: Any) -> str:
    return "" if nests_too_deep(row, "") else json.dumps(row, ensure_ascii=False)


def _listed(each: Value) -> Line:
    if nests_too_deep(each.value, each.written):
        return Line(each.number, [], _TOO_DEEP)
    if not isinstance(each.value, list):
        return Line(each.number, [], "is not an array, as the others are; make it one")
    return Line(
        each.number, list(map(cell_text, each.value)), None, each.written, Typed(each.value)
    )


def _rows_inside(
    value: Any, names: frozenset[str], warn: Callable[[str], None]
) -> list[Any] | None:
    """Returns the rows of a file that is one object around a table, or None if it is a row.

    It is a row if it has a text under one of the `names`.
    """
    if not isinstance(value, dict) or not value:
        return None
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [value["columns"], *value["data"]]  # pandas' "split"
    tables = [key for key, m in value.items() if m and isinstance(m, list) and type(m[0]) is dict]
    tables.sort(key=lambda key: -len(value[key]))
    is_row = any(type(member) is str and name_key(key) in names for key, member in value.items())
    if tables and (is_row or len(tables) > 1):
        read = "the outer object" if is_row else f"the array {tables[0]}"
        others = tables if is_row else tables[1:]
        warn(f"read {read}, and not the records in {some_of(others)}; to read those, take them out")
    if is_row:
        return None
    return value[tables[0]] if tables else _transposed(value, names)


def _transposed(table: Record, names: frozenset[str]) -> list[Record] | None:
    """Returns the rows of an object with a member per column or per row, as pandas writes it."""
    members = list(table.values())
    if all(isinstance(m, list) and len(m) == len(members[0]) for m in members):
        return [dict(zip(table, row, strict=True)) for row in zip(*members, strict=True)]
    if not all(isinstance(m, dict) and m.keys() == members[0].keys() for m in members):
        return None
    if names.isdisjoint(map(name_key, members[0])):
        return [{name: column[key] for name, column in table.items()} for key in members[0]]
    return members if len(members) > 1 else None


def fasttext_grid(opened: OpenFile) -> Grid:
    def cells(line: str) -> list[str]:
        labels = list(dict.fromkeys(name.rstrip(",;") for name in _FASTTEXT_LABEL.findall(line)))
        return [cell_text(labels), _FASTTEXT_LABEL.sub("", line).strip()]

    text = opened.text()
    lines = (Line(n, cells(line), None, line) for n, line in enumerate(text_lines(text), 1))
    return Grid(lines, ["label", "text"], syntax="fasttext", text=text)
