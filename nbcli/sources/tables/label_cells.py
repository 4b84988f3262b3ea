"""One number is one class, though an export may spell it 1 or 1.0."""

import re
from collections.abc import Iterable

_WHOLE = re.compile(r"(-?[0-9]+)(?:\.0+)?")


class Spellings:
    """The spelling that came first stands for the others. A model's classes come first of all,
    and if it has both spellings, each stays a class of its own."""

    def __init__(self, classes: Iterable[str] = ()) -> None:
        self._spelt = {label: label for label in classes}
        self._first: dict[str, str] = {}
        for label in self._spelt:
            self._choose(label)

    def __call__(self, label: str) -> str:
        return self._spelt.get(label) or self._spelt.setdefault(label, self._choose(label))

    def _choose(self, label: str) -> str:
        number = _WHOLE.fullmatch(label)
        return self._first.setdefault(number[1], label) if number else label
