"""Cutting a text into passages: its sentences, and the lines that stand alone."""

import re
from collections.abc import Iterator
from itertools import pairwise

_LONGEST = 160  # columns
_WRAPPED = 45  # a line of this many columns may have been broken by the mail program
_WIDE = re.compile("[\u2e80-\ud7a3\uf900-\ufaff\uff01-\uff60]")
_NO_SHORT_FORM = r"(?<!\b[A-Za-z])(?<!\b(?:Mr|Ms|Dr|St|No|vs))(?<!\bMrs)"
_SENTENCE_END = re.compile(
    rf"(?:[!?।؟]|{_NO_SHORT_FORM}(?<!^\d)\.)[\"'”’)\]]?(?=\s)(?! [a-z])"
    rf"|[。！？][”’」）]?|(?:[!?…]|\.\.)(?={_WIDE.pattern})|(?<=[a-z])[.!?](?=[A-Z])",
    re.MULTILINE,
)
_CLAUSE_END = re.compile(r":(?=\s)|[，；：、]|[,;](?=\D)")
_QUOTING = re.compile(r"[\s>|:]*")
_FIELD = re.compile(r"\w{1,12}: ")
_RULE_OR_ADDRESS = re.compile("[!-~]{20,}")
_ITEM = re.compile(r"\d{1,2}[.)、]|__|(?:\w +)?[\w-]{1,20}[:：]|[^\w\"'“(（$£€&]")


def passage_starts(text: str) -> list[int]:
    """Ascending, from 0."""
    cuts = {0, len(text), *_line_starts(text), *(end.end() for end in _SENTENCE_END.finditer(text))}
    return [cut for ends in pairwise(sorted(cuts)) for cut in _clause_starts(text, *ends)] or [0]


def on_one_line(text: str) -> str:
    """Chinese is wrapped with no space to stand for the line break."""
    lines = [" ".join(line.split()) for line in text.split("\n") if line.strip()]
    joints = (" " * (not _WIDE.match(a[-1]) or not _WIDE.match(b)) for a, b in pairwise(lines))
    return "".join(line + next(joints, "") for line in lines)


def without_quoting(text: str) -> str:
    """Without the marks that a reply puts before each line that it quotes."""
    return re.sub(r"\n(?:[ \t]*>)+", "\n", text)


def _line_starts(text: str) -> Iterator[int]:
    """Of the lines that do not carry on from the one above."""
    position, above, depth_above = 0, "", 0
    for line in text.split("\n"):
        quoting = _QUOTING.match(line)
        assert quoting
        own, depth = line[quoting.end() :].rstrip(), quoting[0].count(">")
        is_open = own[:1].islower() or (_columns(above) >= _WRAPPED and not _FIELD.match(above))
        is_open = is_open and bool(above) and not _RULE_OR_ADDRESS.fullmatch(above)
        if not (own and is_open and depth == depth_above) or _ITEM.match(own):
            yield position
        position, above, depth_above = position + len(line) + 1, own, depth


def _clause_starts(text: str, start: int, end: int) -> Iterator[int]:
    """A sentence too long to quote is cut between its clauses, and one twice as long anywhere."""
    yield start
    while (size := _columns(window := text[start : min(end, start + 2 * _LONGEST + 1)])) > _LONGEST:
        room = len(window) * _LONGEST // size
        ends = [found.end() for found in _CLAUSE_END.finditer(window, room // 4)]
        if ends and ends[0] < len(window) - room // 8:
            start += max((each for each in ends if each <= room * 3 // 4), default=ends[0])
        elif size > 2 * _LONGEST:
            start += window.rfind(" ", room // 4, room) + 1 or room
        else:
            return
        yield start


def _columns(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))
