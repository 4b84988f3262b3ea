"""Orders the classes that are offered for a document, gives them keys, and finds them by name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.model.counting import check_labels
from nbcli.sheets.cells import CELL_CHARACTERS, harmless
from nbcli.sources.labels import nearest_class

_KEYS = "123456789"


class Choice(NamedTuple):
    """One line of the menu: a class, or the new one that the typed name would make."""

    name: str
    chance: float = 0.0
    description: str = ""
    key: str = ""  # the digit that picks it
    is_new: bool = False


def choices(
    classes: Sequence[str], chances: Mapping[str, float], described: Mapping[str, str], typed: str
) -> list[Choice]:
    """Returns the classes in the order of `chances`, or else those that the `typed` words find,
    and last the new class that they would make."""
    offered = [Choice(name, chance, described.get(name, "")) for name, chance in chances.items()]
    if not (name := " ".join(typed.split())):
        keys = {} if typed else _keys(classes, list(chances))
        return [choice._replace(key=keys.get(choice.name, "")) for choice in offered]
    ranks = {choice: _rank(choice, _plain(name)) for choice in offered}
    found = sorted((choice for choice in offered if ranks[choice]), key=ranks.__getitem__)
    if 1 in ranks.values():
        return found
    if not found and (meant := nearest_class(name, chances)):  # the name may be mistyped
        found = [choice for choice in offered if choice.name == meant]
    return [*found, Choice(name, is_new=True)]


def with_group_names(
    offered: list[Choice], own: str, others: Sequence[str], typed: str
) -> list[Choice]:
    """Adds the names of groups as new classes. The document's `own` leads until a name is typed."""
    if typed:
        wanted, taken = _plain(typed), {choice.name for choice in offered}
        found = [name for name in (own, *others) if wanted in name and name not in taken]
        return [*offered, *(Choice(name, is_new=True) for name in found if name)]
    first = [Choice(own, is_new=True)] if own else []
    return [*first, *offered, *(Choice(name, is_new=True) for name in others)]


def _keys(classes: Sequence[str], likeliest: Sequence[str]) -> dict[str, str]:
    """Returns each class's digit. A few classes each keep theirs, so that the fingers learn it.

    Of many, the likeliest get one. Where a class is itself a number, no digit stands for another.
    """
    if numbers := [name for name in classes if name.isdecimal()]:
        return {name: name for name in numbers} if max(map(len, numbers)) == 1 else {}
    return dict(zip(classes if len(classes) <= len(_KEYS) else likeliest, _KEYS, strict=False))


def _rank(choice: Choice, wanted: str) -> int:
    """Returns 1 for the very name, more for a looser match, and 0 for none."""
    name, words = _plain(choice.name), wanted.split()
    matches = (
        name == wanted,
        all(f" {word}" in f" {name}" for word in words),
        all(word in name for word in words),
        all(word in f"{name} {_plain(choice.description)}" for word in words),
    )
    return matches.index(True) + 1 if any(matches) else 0


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub(r"_|(?<=\w)-", " ", folded).split()) or folded


def check_class_name(name: str, path: str) -> None:
    """Refuses a name that training would not take, or that a sheet could not hold as it is."""
    check_labels([name])
    if harmless(name) != name or len(name) > CELL_CHARACTERS:
        raise InputError(f"{path}: a class cannot have that name; type it in plain letters")
