"""Cuts a text into passages: its sentences, and the lines that stand alone."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbcli.explaining.word_spans import WordSpans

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
_LONGEST_CLOSE = 4
_CLOSE = re.compile(r"[.!?:…\"'”’)\]>。！？：）」》】]*")
_BRACKETS = "\"'“‘「《<([（【"
_LONGEST_QUOTE = 64  # columns, of a shortened passage


class PassageSpan(NamedTuple):
    """A run of words, and where it stands in the text as it was written."""

    start: int
    end: int
    words: np.ndarray  # indices into the field's `WordSpans`


def passages_in(words: WordSpans, origin: int, is_one: bool) -> Iterator[PassageSpan]:
    """Yields the passages of one text of a field, or the whole text if it `is_one`."""
    text, own, starts, ends = words.written(origin)
    cuts = [0] if is_one else passage_starts(text)
    edges = np.unique(np.searchsorted(starts, [*cuts, len(text) + 1])).tolist()
    limits = [*starts.tolist(), len(text)]
    for first, after in pairwise(edges):
        start, end = _widened(text, limits[first], int(ends[after - 1]), limits[after])
        yield (
            PassageSpan(0, len(text), own) if is_one else PassageSpan(start, end, own[first:after])
        )


def _widened(text: str, start: int, end: int, limit: int) -> tuple[int, int]:
    """Takes in the bracket that opens a passage and the marks that close it."""
    close = _CLOSE.match(text, end, min(limit, end + _LONGEST_CLOSE))
    return start - (start > 0 and text[start - 1] in _BRACKETS), close.end() if close else end


def shortened_passage(words: WordSpans, origin: int, passage: PassageSpan) -> str:
    """Returns a passage on one line. Of a long one, it is the stretch with the most evidence."""
    text, own, starts, ends = words.written(origin)
    whole = on_one_line(without_quoting(text[passage.start : passage.end]))
    if _length(whole) <= _LONGEST_QUOTE:
        return whole
    starts, ends = starts[passage.words - own[0]], ends[passage.words - own[0]]
    room = _LONGEST_QUOTE * len(whole) // _length(whole)
    firsts = np.arange(len(starts))
    afters = np.maximum(np.searchsorted(ends, starts + room, "right"), firsts + 1)
    sums = np.append(0, np.cumsum(np.maximum(words.values[passage.words], 0)))
    first = int((sums[afters] - sums[firsts]).argmax())
    start = starts[first] if first else passage.start
    end = min(passage.end if afters[first] == len(ends) else ends[afters[first] - 1], start + room)
    stretch = on_one_line(without_quoting(text[start:end]))
    return f"{'…' if first else ''}{stretch}{'…' if end < ends[-1] else ''}"


def passage_starts(text: str) -> list[int]:
    """Returns where each passage starts, in order and from 0."""
    cuts = {0, len(text), *_line_starts(text), *(end.end() for end in _SENTENCE_END.finditer(text))}
    return [cut for ends in pairwise(sorted(cuts)) for cut in _clause_starts(text, *ends)] or [0]


def on_one_line(text: str) -> str:
    """Joins the lines of a text with spaces, or with nothing between Chinese characters."""
    lines = [" ".join(line.split()) for line in text.split("\n") if line.strip()]
    joints = ("" if _WIDE.match(a[-1]) and _WIDE.match(b) else " " for a, b in pairwise(lines))
    return "".join(line + next(joints, "") for line in lines)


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
        is_open = own[:1].islower() or (_length(above) >= _WRAPPED and not _FIELD.match(above))
        is_open = is_open and bool(above) and not _RULE_OR_ADDRESS.fullmatch(above)
        if not (own and is_open and depth == depth_above) or _ITEM.match(own):
            yield position
        position, above, depth_above = position + len(line) + 1, own, depth


def _clause_starts(text: str, start: int, end: int) -> Iterator[int]:
    """Cuts a sentence too long to quote between its clauses, and one twice as long anywhere."""
    yield start
    while (size := _length(window := text[start : min(end, start + 2 * _LONGEST + 1)])) > _LONGEST:
        room = len(window) * _LONGEST // size
        ends = [found.end() for found in _CLAUSE_END.finditer(window, room // 4)]
        if ends and ends[0] < len(window) - room // 8:
            start += max((each for each in ends if each <= room * 3 // 4), default=ends[0])
        elif size > 2 * _LONGEST:
            start += window.rfind(" ", room // 4, room) + 1 or room
        else:
            return
        yield start


def _length(text: str) -> int:
    """Counts a Chinese character twice. Cuts must not vary with a library's table of widths."""
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))
