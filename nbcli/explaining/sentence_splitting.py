"""Cuts a text into passages: its sentences, and the lines that stand alone."""

import re
from collections.abc import Iterator
from itertools import pairwise

_LONGEST = 160  # columns
_WRAPPED = 45  # a line of this many columns may have been broken by the mail program
_WIDE = re.compile("[\u2e80-\ud7a3\uf900-\ufaff\uff01-\uff60]")
# The stop of "e.g." or "Dr." ends no sentence.
_NO_SHORT_FORM = r"(?<!\b[A-Za-z])(?<!\b(?:Mr|Ms|Dr|St|No|vs))(?<!\bMrs)"
_SENTENCE_END = re.compile(
    rf"(?:[!?।؟]|{_NO_SHORT_FORM}(?<!^\d)\.)[\"'”’)\]]?(?=\s)(?! [a-z])"  # before a space
    r"|[。！？][”’」）]?"
    rf"|(?:[!?…]|\.\.)(?={_WIDE.pattern})"  # a Western stop in Chinese
    r"|(?<=[a-z])[.!?](?=[A-Z])",  # with its space left out
    re.MULTILINE,
)
_CLAUSE_END = re.compile(r":(?=\s)|[，；：、]|[,;](?=\D)")
_QUOTING = re.compile(r"[\s>|:]*")
_FIELD = re.compile(r"\w{1,12}: ")
_RULE_OR_ADDRESS = re.compile("[!-~]{20,}")
# The start of a line that begins something new: a number, a rule, a title or a bullet.
_ITEM = re.compile(r"\d{1,2}[.)、]|__|(?:\w +)?[\w-]{1,20}[:：]|[^\w\"'“(（$£€&]")


def passage_starts(text: str) -> list[int]:
    """Returns where each passage starts, in order and from 0."""
    sentence_ends = (found.end() for found in _SENTENCE_END.finditer(text))
    cuts = sorted({0, len(text), *_line_starts(text), *sentence_ends})
    starts = [cut for start, end in pairwise(cuts) for cut in _clause_starts(text, start, end)]
    return starts or [0]


def on_one_line(text: str) -> str:
    """Joins the lines of a text with spaces, or with nothing between Chinese characters."""
    lines = [" ".join(line.split()) for line in text.split("\n") if line.strip()]
    pieces = lines[:1]
    for above, line in pairwise(lines):
        is_chinese = _WIDE.match(above[-1]) and _WIDE.match(line)
        pieces.append(line if is_chinese else f" {line}")
    return "".join(pieces)


def without_quoting(text: str) -> str:
    """Removes the marks that a reply puts before each line that it quotes."""
    return re.sub(r"\n(?:[ \t]*>)+", "\n", text)


def _line_starts(text: str) -> Iterator[int]:
    """Yields the start of each line that does not carry on from the one above."""
    position, above, depth_above = 0, "", 0
    for line in text.split("\n"):
        quoting = _QUOTING.match(line)
        assert quoting
        own, depth = line[quoting.end() :].rstrip(), quoting[0].count(">")
        if depth != depth_above or not _carries_on(above, own):
            yield position
        position, above, depth_above = position + len(line) + 1, own, depth


def _carries_on(above: str, line: str) -> bool:
    if not above or not line or _RULE_OR_ADDRESS.fullmatch(above) or _ITEM.match(line):
        return False
    was_wrapped = columns_of(above) >= _WRAPPED and not _FIELD.match(above)
    return was_wrapped or line[0].islower()


def _clause_starts(text: str, start: int, end: int) -> Iterator[int]:
    """Cuts a sentence too long to quote between its clauses, and one twice as long anywhere."""
    yield start
    while length := _first_clause(text[start : min(end, start + 2 * _LONGEST + 1)]):
        start += length
        yield start


def _first_clause(text: str) -> int:
    """Returns how many characters to cut off the start of a sentence, or 0 to leave it whole."""
    width = columns_of(text)
    if width <= _LONGEST:
        return 0
    room = len(text) * _LONGEST // width  # in characters
    shortest, longest, shortest_rest = room // 4, room * 3 // 4, room // 8
    ends = [found.end() for found in _CLAUSE_END.finditer(text, shortest)]
    if ends and ends[0] < len(text) - shortest_rest:
        return max((end for end in ends if end <= longest), default=ends[0])
    if width <= 2 * _LONGEST:
        return 0
    last_space = text.rfind(" ", shortest, room)
    return room if last_space < 0 else last_space + 1


def columns_of(text: str) -> int:
    """Returns a text's width, in which a Chinese character counts twice.

    No library's table of widths is used, as the cuts would then vary with its version.
    """
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))
