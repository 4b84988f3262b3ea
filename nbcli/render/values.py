"""A cell's value in a format that lacks its type."""

import json
import math
from datetime import date, time
from decimal import Decimal
from typing import Any

from nbcli.sources.tables.grid import bytes_text, cell_text


def json_value(value: Any) -> Any:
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
    """It can be encoded, though a file's name may have held bytes that are not text."""
    if isinstance(value, dict | list | tuple):
        value = json.dumps(json_value(value), ensure_ascii=False)
    text = bytes_text(value) if isinstance(value, bytes) else cell_text(value)
    return text.encode(errors="backslashreplace").decode()
