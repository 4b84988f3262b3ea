"""Saves dataclasses as JSON, and checks every value against its type when they are read back."""

import json
import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from nbcli.errors import NbcliError
from nbcli.files import copy_access, replacing

Saved = TypeVar("Saved")
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
_types_of = cache(get_type_hints)


class DamagedFile(NbcliError):
    """A file does not hold what nbcli writes there."""


def read_json(
    path: str,
    kind: type[Saved],
    newest_format: int,
    fix: str,
    migrate: Callable[[int, dict[str, Any]], None] = lambda format, saved: None,
) -> Saved | None:
    """Returns the file's dataclass, or None if there is no such file."""
    try:
        with open(path, "rb") as file:
            saved = json.load(file)
        if (format := saved.pop("format")) > newest_format:
            raise NbcliError(f"{path}: was written by a newer nbcli; upgrade this one")
        migrate(format, saved)
        loaded: Saved = typed(saved, kind)
    except FileNotFoundError:
        return None
    except _DAMAGE as error:
        raise DamagedFile(f"{path}: is damaged; {fix}") from error
    return loaded


def typed(value: Any, kind: Any) -> Any:
    """Returns a JSON value as this type, or raises one of the errors that `read_json` catches."""
    if type(value) is kind and kind is not float:
        return value
    origin, inner = get_origin(kind), get_args(kind)
    if origin is UnionType and inner[1:] == (NoneType,):
        return None if value is None else typed(value, inner[0])
    if origin is dict:
        return {key: typed(each, inner[1]) for key, each in value.items()}
    if origin in (list, set) and isinstance(value, list):
        return origin(typed(each, inner[0]) for each in value)
    if kind is float and math.isfinite(value):
        return value
    if kind is datetime:
        return datetime.fromisoformat(value).astimezone()
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(value)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: typed(each, _types_of(kind)[name]) for name, each in value.items()})
    raise TypeError(value)


def write_json(path: str, saved: object, format: int, model_path: str, private: bool) -> None:
    text = json.dumps({"format": format, **vars(saved)}, default=_plain)
    write_beside_model(path, text.encode(), model_path, private)


def write_beside_model(path: str, data: bytes, model_path: str, private: bool) -> None:
    """Replaces the file. It gets the model's owner and, unless it is private, the model's mode."""
    try:
        with replacing(path, "tmp") as file:
            copy_access(model_path, file.fileno(), extra_mode=0o600)
            if private:
                with suppress(OSError):  # not every file system has modes
                    os.fchmod(file.fileno(), 0o600)
            file.write(data)
    except OSError as error:
        raise NbcliError(
            f"{path}: cannot be written ({error.strerror}); check its folder and free space"
        ) from error


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return sorted(value) if isinstance(value, set) else vars(value)
