"""Tables with one self-describing record per line: JSON lines and fastText's format."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from nbcli.errors import InputError
from nbcli.sources.decoding import writable
from nbcli.sources.tables.delimited import text_lines
from nbcli.sources.tables.grid import Grid, Line, cell_text

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


def json_grid(blocks: Iterable[str], warn: Callable[[str], None]) -> Grid:
    numbered = enumerate(text_lines(blocks), 1)
    records = ((number, _json_object(line)) for number, line in numbered if line.strip())
    sample = list(islice(records, 2_000))
    if sample and sample[0][1] is None and sample[-1][1] is None:
        raise InputError("is not JSON lines; write one object per line, as jq -c '.[]' does")
    columns = list(dict.fromkeys(key for _, record in sample for key in record or ()))

    def lines() -> Iterator[Line]:
        known = set(columns)
        for number, record in chain(sample, records):
            if record is None:
                yield Line(number, [], "is not one JSON object; write one object per line")
                continue
            if not known.issuperset(record):
                late = ", ".join(sorted(record.keys() - known))
                warn(f"left out the keys that first appear on line {number}: {late}")
                known.update(record)
            yield Line(number, [cell_text(record.get(column)) for column in columns])

    return Grid(lines(), columns)


def _json_object(line: str) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
        if "\\ud" in line or "\\uD" in line:
            record = json.loads(writable(json.dumps(record, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def fasttext_grid(blocks: Iterable[str]) -> Grid:
    def cells(line: str) -> list[str]:
        labels = list(dict.fromkeys(_FASTTEXT_LABEL.findall(line)))
        return [cell_text(labels), _FASTTEXT_LABEL.sub("", line).strip()]

    lines = (Line(number, cells(line)) for number, line in enumerate(text_lines(blocks), 1))
    return Grid(lines, ["label", "text"])
