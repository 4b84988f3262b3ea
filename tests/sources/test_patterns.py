"""Keeps the package's regular expressions to those that every supported Python matches alike.

Before 3.11.5, a possessive group such as `(?:ab)*+` keeps what its last, failed try had consumed.
An atomic group gives that back, so `(?>ab)*+` means the same and is right everywhere.
"""

import ast
import re
import warnings
from pathlib import Path
from re import _parser

import pytest

import nbcli

ONE_STEP = {"LITERAL", "NOT_LITERAL", "IN", "ANY", "ATOMIC_GROUP"}


def strings_in(node):
    """Yields each string of some code, with a stand-in for what is formatted into it."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(
            part.value if isinstance(part, ast.Constant) else "xy" for part in node.values
        )
    elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
        text = node.value if isinstance(node.value, str) else node.value.decode("latin-1")
        yield text.replace("%d", "9")
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings_in(child)


def has_possessive_group(parsed):
    if not isinstance(parsed, _parser.SubPattern | list | tuple):
        return False
    if isinstance(parsed, tuple) and parsed[0] is _parser.POSSESSIVE_REPEAT:
        _, (_, _, repeated) = parsed
        if len(repeated) > 1 or repeated[0][0].name not in ONE_STEP:
            return True
    return any(map(has_possessive_group, parsed))


def mismatched_by_old_pythons(code):
    for text in strings_in(ast.parse(code)):
        if re.search(r"\)[*+?]\+|\)\{[\d,]+\}\+", text):
            with warnings.catch_warnings(action="ignore"):
                if has_possessive_group(_parser.parse(text)):
                    yield text


@pytest.mark.parametrize(
    ("code", "is_found"),
    [
        ('"(?:ab)*+"', True),
        ('rb"a|((b+c){0,%d}+)"', True),
        ('f"(?=(?:{name}|b)?+)"', True),
        ('"(?>(?:ab)++c)*+"', True),
        ('"(?>ab)*+[)]*+(?:ab)*"', False),
    ],
)
def test_possessive_groups_are_found(code, is_found):
    assert any(mismatched_by_old_pythons(code)) == is_found


def test_every_possessive_group_is_atomic():
    found = [
        (path.name, pattern)
        for path in Path(nbcli.__file__).parent.rglob("*.py")
        for pattern in mismatched_by_old_pythons(path.read_text("utf-8"))
    ]
    assert found == []
