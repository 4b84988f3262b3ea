"""Turns labels as people and tools write them into the names of classes, or into sets of tags."""

import json
import re
import unicodedata
from ast import literal_eval
from collections.abc import Iterable
from difflib import SequenceMatcher

from nbcli.settings import name_of
from nbcli.sources.document import label_key

_WHOLE = re.compile(r"(-?[0-9]+)\.0+")
_FULL_STOP = re.compile(r"(?<=[^\W\d])[.。]$")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_NO_BREAK = str.maketrans("\xa0\u2007\u202f", "   ")
# A comma does not part what stands in brackets, as in "Money (invoices, refunds)".
_SEPARATOR = re.compile(r"[;|；｜]|[,，、](?![^(\[（;|]{0,200}[)\]）])|(?<!\S)__label__")
# JSON's and Python's lists, tuples and sets, and what Label Studio puts around a list.
_LIST = re.compile(r"""(?:\{"choices": ?)?(?:\[|[({](?=['"]))([^;|]*|['"].*)[\])}]""", re.DOTALL)
_QUOTED = re.compile(r"""'(?>[^'\\]|\\.)*+'?|"(?>[^"\\]|\\.)*+"?""")
_LONGEST_LIST = 10_000  # characters


class ListCell(str):
    """A cell that holds a list. As text it is the `items` joined by spaces."""

    items: list[str]


class Spellings:
    """Gives each label the one spelling of its class, and with `tags` each of its tags.

    No-break spaces become plain ones, and accents are composed. Of 1 and 1.0, and of labels that
    differ by full-width letters or a full stop, the first that came stands for all. A model's
    `classes` stay as it spells them, even two that differ only so.
    """

    def __init__(self, classes: Iterable[str] = (), tags: bool = False) -> None:
        self.classes = {label_key(label): label for label in classes}
        self._tags, self._spelt = tags, dict[str, str]()
        self._first = {_loose_key(label): label for label in reversed(self.classes.values())}

    def __call__(self, label: str) -> str:
        if not self._tags:
            return self.name(label)
        items = listed(label)
        parts = (part for item in items or [label] for part in item.split(";"))
        if items is None:  # a tag that is already known may have a comma in its name
            parts = (tag for p in parts for tag in ([p] if self._is_known(p) else split_tags(p)))
        tags = {label_key(tag): tag for tag in map(self.name, parts if items != [] else ()) if tag}
        return "; ".join(tags[key] for key in sorted(tags))

    def name(self, written: str) -> str:
        """Returns the spelling of one class or tag."""
        if (label := written.strip()) not in self._spelt:
            mended, key = _mended(label), _loose_key(label)
            first = self._first.setdefault(key, mended)
            # Letter case is left alone, as a corpus goes by the commonest.
            chosen = mended if label_key(first) == label_key(mended) else first
            self._spelt[label] = label if label_key(label) in self.classes else chosen
        return self._spelt[label]

    def _is_known(self, tag: str) -> bool:
        return _loose_key(tag.strip()) in self._first


def _mended(label: str) -> str:
    return unicodedata.normalize("NFC", label.translate(_NO_BREAK))


def _loose_key(label: str) -> str:
    number = _WHOLE.fullmatch(label)
    if number:
        return number[1]
    return _FULL_STOP.sub("", label_key(_mended(label).translate(_FULL_WIDTH)))


def tags_of(label: str | None) -> tuple[str, ...]:
    """Returns the tags in the label of a document that was read with tags."""
    return tuple(label.split("; ")) if label else ()


def tags_label(given: object, spellings: Spellings | None = None) -> str:
    """Returns the label for a collection of tags, or for a string written as a cell would be."""
    if isinstance(given, str):
        cell = given
    else:
        cell = ListCell()
        cell.items = list(map(name_of, given if isinstance(given, Iterable) else [given]))
    return (spellings or Spellings(tags=True))(cell)


def split_tags(cell: str) -> list[str]:
    """Returns the items of a cell that is a list, or else its parts between separators."""
    items = listed(cell)
    parts = _SEPARATOR.split(cell) if items is None else items
    return [part.strip() for part in parts if part.strip()]


def listed(cell: str) -> list[str] | None:
    """Returns the items of a cell that is a list or is written as one, and None for any other."""
    if isinstance(cell, ListCell):
        return cell.items
    if len(cell) > _LONGEST_LIST or not (found := _LIST.fullmatch(cell.strip())):
        return None
    inside = found[1].removesuffix("]")
    is_quoted = inside.lstrip().startswith(("'", '"'))
    if is_quoted and ":" in _QUOTED.sub("", inside):  # an object, whose keys are no tags
        return None
    return list(map(_unquoted, _QUOTED.findall(inside))) if is_quoted else inside.split(",")


def _unquoted(literal: str) -> str:
    try:
        return str(json.loads(literal) if literal[0] == '"' else literal_eval(literal))
    except (ValueError, SyntaxError):
        return literal[1:-1]


def nearest_class(label: str, classes: Iterable[str]) -> str | None:
    """Returns a class of which the label may be a mistyping. Another number is no mistyping."""

    def letters(name: str) -> str:
        return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", name).casefold()) or name

    ours, alike = letters(label), {}
    for name in classes:
        theirs = letters(name)
        same = sum(
            block.size for block in SequenceMatcher(None, ours, theirs).get_matching_blocks()
        )
        wrong = max(len(ours), len(theirs)) - same
        if wrong <= min(2, same // 3) and re.findall(r"\d+", label) == re.findall(r"\d+", name):
            alike[name] = wrong
    return min(alike, key=alike.__getitem__, default=None)
