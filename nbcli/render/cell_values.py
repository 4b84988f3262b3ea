"""Turns a typed cell into what a format can hold: JSON's nearest value, or text."""

import json
import math
from datetime import date, time
from decimal import Decimal
from typing import Any

from nbcli.sources.tables.grid import bytes_text, cell_text


def json_value(value: Any) -> Any:
    """Returns a typed cell as the nearest value that JSON has."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {str(key): json_value(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(json_value, value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    return bytes_text(value) if isinstance(value, bytes) else str(value)


def text_value(value: Any) -> str:
    """Returns a typed cell as text that UTF-8 can encode, even from a file's odd name."""
    if isinstance(value, dict | list | tuple):
        value = json.dumps(json_value(value), ensure_ascii=False)
    text = bytes_text(value) if isinstance(value, bytes) else cell_text(value)
    return text.encode(errors="backslashreplace").decode()
