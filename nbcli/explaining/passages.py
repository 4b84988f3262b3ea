"""The ranked table by passage: its words are added up sentence by sentence."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbcli.explaining.document_kinds import TECHNICAL_FIELD, TECHNICAL_TEXT, Part, TextKind
from nbcli.explaining.ranking import Finding, RankedTable
from nbcli.explaining.sentence_splitting import on_one_line, passage_starts, without_quoting
from nbcli.explaining.word_spans import WordSpans, Written

Place = tuple[int, int, int]  # which of a document's parts, and the start and the end in its text

_OPENERS = "\"'“‘「《<([（【"
_CLOSERS = re.compile(r"[.!?:…\"'”’)\]>。！？：）」》】]{0,4}")
_NO_WORDS = np.zeros(0, int)


class Passage(NamedTuple):
    """A sentence, a header, a finding or the technical headers, with all its evidence."""

    field: str
    text: str  # empty if it is nothing to show, such as a mail's subject of marks alone
    value: float
    place: Place | None = None
    shown: str = ""  # the text, without a reply's quoting marks
    words: WordSpans | None = None  # of its field
    members: np.ndarray = _NO_WORDS  # among those
    findings: tuple[Finding, ...] = ()


def ranked_passages(table: RankedTable, document: int) -> list[Passage]:
    """Returns a document's passages, the strongest first. What is written twice is one."""
    merged: dict[tuple[str, str], Passage] = {}
    for passage in _passages(table, document):
        name = passage.field, passage.text
        if earlier := merged.get(name):
            passage = earlier._replace(
                value=earlier.value + passage.value,
                members=np.append(earlier.members, passage.members),
                findings=earlier.findings + passage.findings,
            )
        merged[name] = passage
    with_evidence = (passage for passage in merged.values() if passage.value)
    return sorted(with_evidence, key=lambda passage: -abs(passage.value))


def whole_part(parts: list[Part], field: str) -> Place | None:
    """Returns the place of a cell or a header, if the document has one of that name."""
    places = ((n, 0, len(part.text)) for n, part in enumerate(parts) if part.field == field)
    return next(places, None)


def _passages(table: RankedTable, document: int) -> Iterator[Passage]:
    kind, parts = table.attribution.kinds[document], table.attribution.parts_of(document)
    for number, part in enumerate(parts):
        if part.words and not kind.is_technical(part.field):
            yield from _in_part(part, part.words, number, kind)
    rows = table.rows_of_document(document)
    for value in table.values[rows][table.is_technical[rows]].tolist():
        yield Passage(TECHNICAL_FIELD, TECHNICAL_TEXT, value)
    for finding in table.findings_of(document):
        place = whole_part(parts, finding.field)
        yield Passage(finding.field, finding.text, finding.value, place, findings=(finding,))


def _in_part(part: Part, words: WordSpans, number: int, kind: TextKind) -> Iterator[Passage]:
    written = part.written()
    if not len(written.words):
        return
    is_shown = kind.quotes_marks or not words.is_bare[written.words[0]]
    whole = [(0, len(written.text), written.words)]
    for start, end, members in whole if kind.is_one_passage(part.field) else _sentences(written):
        text = written.text[start:end] if is_shown else ""
        value = float(words.values[members].sum())
        line, place = on_one_line(text), (number, start, end)
        shown = on_one_line(without_quoting(text)) if ">" in text else line
        yield Passage(part.field, line, value, place, shown, words, members)


def _sentences(written: Written) -> Iterator[tuple[int, int, np.ndarray]]:
    """Yields the start, the end and the words of each, with its brackets and closing marks."""
    text, words = written.text, written.words
    first_words = np.searchsorted(written.starts, passage_starts(text))
    starts = [*written.starts.tolist(), len(text)]
    for first, after in pairwise(np.union1d(first_words, [len(words)]).tolist()):
        start, end = starts[first], int(written.ends[after - 1])
        if start > 0 and text[start - 1] in _OPENERS:
            start -= 1
        closers = _CLOSERS.match(text, end, starts[after])
        yield start, closers.end() if closers else end, words[first:after]
