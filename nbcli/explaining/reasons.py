"""One document's reasons, by word or by passage, with what training saw of their words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.passages import Passage, Place, ranked_passages, whole_part
from nbcli.explaining.ranking import Entry, Finding
from nbcli.explaining.technical_headers import describe_header
from nbcli.explaining.word_spans import WordSpans

BY = ("word", "passage")
_LONG_TEXT = 40  # words
_WORDS_OF_A_REASON = 5


class Word(NamedTuple):
    """One word of a reason, and what training saw of it."""

    text: str
    value: float  # of all its `times` in the field, and so the same wherever it is shown
    seen: dict[str, int] | None = None  # how many documents of each of the two classes had it
    source: str | None = None  # where its evidence comes from, if not from its having been seen
    is_new: bool = False  # training never saw it
    times: int = 1


class Reason(NamedTuple):
    """A word, passage or cell of a document, and what it adds to the log odds."""

    field: str  # body, subject, a header's name, link, a column, or format
    text: str
    value: float
    words: list[Word]  # the strongest
    place: Place | None = None
    shown: str = ""  # a passage's text, without a reply's quoting marks


class Reasons(NamedTuple):
    """All the reasons for a verdict. `baseline`, `reasons` and `rest` add up to the log odds."""

    by: str
    reasons: list[Reason]  # strongest first
    baseline: dict[str, float]
    rest: dict[str, float]  # for and against
    left_out: dict[str, int]  # how many reasons each of those holds

    @property
    def total(self) -> int:
        return len(self.reasons) + sum(self.left_out.values())


def reasons_of(breakdown: Breakdown, top: int, by: str | None = None) -> Reasons:
    """Returns the `top` strongest reasons, or all for 0. Without `by`, the length decides."""
    if by is None:
        is_long = sum(map(len, breakdown.attribution.words.values())) > _LONG_TEXT
        by = "passage" if breakdown.kind.prefers_passages or is_long else "word"
    reasons, others = (_by_word if by == "word" else _by_passage)(breakdown, top)
    sides = {"for": others[others > 0], "against": others[others < 0]}
    rest = {side: float(values.sum()) for side, values in sides.items()}
    left_out = {side: len(values) for side, values in sides.items()}
    return Reasons(by, reasons, breakdown.baseline, rest, left_out)


def _by_word(breakdown: Breakdown, top: int) -> tuple[list[Reason], np.ndarray]:
    """Returns the reasons to show, and the values of the others."""
    shown, others = breakdown.strongest(top)
    places = _WordPlaces(breakdown)
    reasons = []
    for row, entry in shown:
        words = _other_words(breakdown, entry.field, breakdown.table.findings_in(row))
        if entry.words:
            words.append(_word(breakdown, entry.words, entry.word))
        place = places.of(entry)
        reasons.append(Reason(entry.field, entry.text, entry.value, _strongest(words), place))
    return reasons, others


class _WordPlaces:
    """Finds the rows of the table in a document's parts."""

    def __init__(self, breakdown: Breakdown) -> None:
        self._parts = breakdown.parts
        self._numbers = {(part.words, part.origin): n for n, part in enumerate(self._parts)}
        self._written = [part.written() for part in self._parts]

    def of(self, entry: Entry) -> Place | None:
        if not entry.words:
            return whole_part(self._parts, entry.field)
        number = self._numbers[entry.words, int(entry.words.origins[entry.word])]
        _, words, starts, ends = self._written[number]
        within = entry.word - words[0]
        return number, int(starts[within]), int(ends[within])


def _by_passage(breakdown: Breakdown, top: int) -> tuple[list[Reason], np.ndarray]:
    """Returns the reasons to show, and the values of the others."""
    reasons: list[Reason] = []
    others = []
    for passage in ranked_passages(breakdown.table, 0):
        if passage.text and (not top or len(reasons) < top):
            field, text, value, place, shown = passage[:5]
            words = _other_words(breakdown, field, passage.findings)
            words += _passage_words(breakdown, passage)
            reasons.append(Reason(field, text, value, _strongest(words), place, shown))
        else:
            others.append(passage.value)
    return reasons, np.array(others)


def _passage_words(breakdown: Breakdown, passage: Passage) -> list[Word]:
    """Returns the words that give a passage most of its evidence."""
    if not (words := passage.words):
        return []
    rows = breakdown.table.rows_of(words)[passage.members]
    _, firsts, which = np.unique(rows, return_index=True, return_inverse=True)
    shares = np.bincount(which, words.values[passage.members])
    largest = np.argsort(-np.abs(shares), kind="stable")[:_WORDS_OF_A_REASON]
    return [_word(breakdown, words, word) for word in passage.members[firsts[largest]].tolist()]


def _word(breakdown: Breakdown, words: WordSpans, word: int) -> Word:
    table = breakdown.table
    row = table.rows_of(words)[word]
    value = float(table.values[row])
    times = int(table.times[row]) - len(table.findings_in(row))
    return Word(words.quote(word), value, *breakdown.training.origin(words, word, value), times)


def _other_words(breakdown: Breakdown, field: str, findings: Sequence[Finding]) -> list[Word]:
    """Returns what stands for the words of a reason that quotes none."""
    if breakdown.kind.is_summary(field):
        return _technical_aspects(breakdown)
    if not findings:
        return []
    name, sort = breakdown.kind.describe_finding(field, findings[0].text)
    value = sum(finding.value for finding in findings)
    return [Word(name, value, breakdown.training.seen(findings[0].key), sort)]


def _technical_aspects(breakdown: Breakdown) -> list[Word]:
    totals: dict[str, float] = defaultdict(float)
    for part in breakdown.parts:
        if (words := part.words) and breakdown.kind.is_technical(part.field):
            values = breakdown.attribution.token_values[words.tokens]
            aspect = describe_header(breakdown.document, part, values)
            totals[aspect] += float(words.values[words.of_text(part.origin)].sum())
    return [Word(aspect, value) for aspect, value in totals.items()]


def _strongest(words: Iterable[Word]) -> list[Word]:
    with_evidence = (word for word in words if word.value)
    return sorted(with_evidence, key=lambda word: -abs(word.value))[:_WORDS_OF_A_REASON]
