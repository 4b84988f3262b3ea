"""Escapes users' text for terminals, headers and JSON, and puts numbers into words."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

# Controls, line separators, direction overrides, and bytes that were not text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep: str = "") -> str:
    """Spells unsafe characters as escapes, except those in `keep`."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def header_word(text: str) -> str:
    """Returns a text that is safe in a mail header: as it is, or encoded by RFC 2047."""
    if text.isascii() and text.isprintable() and "," not in text:
        return text
    from nbcli.sources.mail.headers import encoded_word

    return encoded_word(text.encode(errors="replace")).decode()


def json_line(data: Any) -> str:
    line = json.dumps(data, ensure_ascii=False)
    if not line.isprintable():
        line = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
    return line + "\n"


def flattened(data: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Yields nested data as (dotted key, value) rows."""
    if isinstance(data, Mapping | list | tuple):
        for key, value in data.items() if isinstance(data, Mapping) else enumerate(data, 1):
            yield from flattened(value, f"{path}.{key}" if path else str(key))
    else:
        yield path, "" if data is None else str(data)


def percent(share: float) -> str:
    """Formats a probability, which is never rounded to certainty."""
    if share > 0.9999:
        return ">99.99%"
    return "<0.01%" if share < 0.0001 else f"{share:.2%}"


def share_of(part: int, whole: int) -> str:
    """Returns "3 of 40 (7.5%)", and leaves out a share that would round to none or to all."""
    share = part / max(whole, 1)
    return f"{part:,} of {whole:,}" + (f" ({share:.1%})" if 0.0005 < share < 0.9995 else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
