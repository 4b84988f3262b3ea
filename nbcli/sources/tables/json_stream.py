"""Reads JSON text as a stream of values: its lines, an array's elements, or indented objects."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.decoding import writable
from nbcli.sources.tables.cell_splitting import text_lines

_INDENTED = re.compile(r"\s*\{(?:[^\n]*[,\[{])?[ \t\r]*\n")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()
BROKEN = object()
JSON_DEPTH = 100  # a row's values are walked by recursion, which has a limit


class Value(NamedTuple):
    number: int
    value: Any  # or BROKEN
    written: str


def json_values(blocks: Iterable[str]) -> tuple[str, Iterator[Value]]:
    """Returns the layout ("json" for lines, "array" or "indented"), and the values."""
    blocks, start = iter(blocks), ""
    for block in blocks:
        start += block
        if len(start) > 1000 or "\n" in start.lstrip():
            break
    blocks = chain([start], blocks)
    if start.lstrip().startswith("["):
        return "array", _Scanner(blocks).elements()
    if _INDENTED.match(start):
        return "indented", _Scanner(blocks).objects()
    numbered = enumerate(text_lines(blocks), 1)
    return "json", (Value(n, _parsed(line), line) for n, line in numbered if line.strip())


def nests_too_deep(value: Any, written: str) -> bool:
    """Returns whether a value is past `JSON_DEPTH`. Its text, if given, may spare the walk."""
    if written and written.count("[") + written.count("{") <= JSON_DEPTH:
        return False
    level = [value]
    for _ in range(JSON_DEPTH + 1):
        if not (level := [each for each in level if isinstance(each, list | dict)]):
            return False
        level = [v for each in level for v in (each.values() if type(each) is dict else each)]
    return True


def _parsed(line: str) -> Any:
    try:
        return _whole_characters(json.loads(line), line)
    except (ValueError, RecursionError):
        return BROKEN


def _whole_characters(value: Any, written: str) -> Any:
    if "\\ud" in written or "\\uD" in written:
        return json.loads(writable(json.dumps(value, ensure_ascii=False)))
    return value


class _Scanner:
    """Parses values one by one, and holds little more than one value's text at a time."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self.blocks, self.text, self.at, self.count = blocks, "", 0, 0

    def objects(self) -> Iterator[Value]:
        while self._next_mark():
            yield self._value()

    def elements(self) -> Iterator[Value]:
        """Yields an array's elements. Arrays of objects may follow one another, as pages do."""
        last = None
        while self._next_mark():
            if last and not isinstance(last.value, dict):
                raise InputError("holds several JSON arrays; put one array around them")
            self._expect("[")
            while self._next_mark() != "]":
                yield (last := self._value())
                if self._next_mark() != "]":
                    self._expect(",")
            self._expect("]")

    def _expect(self, mark: str) -> None:
        if self._next_mark() != mark:
            raise self._invalid(f"Expecting '{mark}'")
        self.at += 1

    def _next_mark(self) -> str:
        """Skips white space, and returns the next character, or "" at the end."""
        while True:
            self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def _value(self) -> Value:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
                written = self.text[self.at : end]
                value = _whole_characters(value, written)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "a value is too deep or too long")
                if len(self.text) - self.at > limits.ROW_CHARACTERS:
                    cause += f", within the limit of {limits.ROW_CHARACTERS:,} characters"
                elif self._read_more():
                    continue
                raise self._invalid(cause) from error
            # A number may go on in the next block.
            if len(self.text) - end > 2 or not self._read_more():
                self.at, self.count = self.at + len(written), self.count + 1
                return Value(self.count, value, written)

    def _read_more(self) -> bool:
        """Doubles what is unread, so that parsing a long value again and again stays linear."""
        parts, added = [self.text[self.at :]], 0
        for block in self.blocks:
            parts.append(block)
            added += len(block)
            if added > len(parts[0]):
                break
        if added:
            self.text, self.at = "".join(parts), 0
        return added > 0

    def _invalid(self, cause: str) -> InputError:
        return InputError(
            f"is not valid JSON at record {self.count + 1:,} ({cause}); mend it, or export it again"
        )
