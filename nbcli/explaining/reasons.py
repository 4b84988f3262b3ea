"""A verdict's log odds as reasons that quote the document: its words, or its passages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbcli.explaining import technical_headers
from nbcli.explaining.passages import on_one_line, passage_starts, without_quoting
from nbcli.explaining.steps import Breakdown
from nbcli.explaining.training_counts import Provenance
from nbcli.explaining.word_spans import WordSpans
from nbcli.features.sites import host_named_in, site_of

BY = ("word", "passage")
_LONG_TEXT = 40  # words
_WORDS_OF_A_PASSAGE = 5
_LONGEST_CLOSE = 4
_CLOSE = re.compile(r"[.!?:…\"'”’)\]>。！？：）」》】]*")
_ELSEWHERE = "not the sender's domain"
_BRACKETS = "\"'“‘「《<([（【"


class Word(NamedTuple):
    text: str
    value: float
    seen: dict[str, int] | None = None  # how many documents of each of the two classes had it
    source: str | None = None  # where its evidence comes from, if not from its having been seen
    is_new: bool = False  # training never saw it


class Reason(NamedTuple):
    field: str  # body, subject, a header's name, link, a column, or format
    text: str
    value: float
    words: list[Word]  # the strongest
    place: tuple[int, int, int] | None = None  # which of the texts has it, its start and its end
    shown: str = ""  # a passage's text, without a reply's quoting marks


class Reasons(NamedTuple):
    """`baseline`, `reasons` and `rest` add up to the log odds."""

    by: str
    reasons: list[Reason]  # strongest first
    baseline: dict[str, float]
    rest: dict[str, float]  # for and against
    left_out: dict[str, int]  # how many reasons each of those holds

    @property
    def total(self) -> int:
        return len(self.reasons) + sum(self.left_out.values())


class _Found(NamedTuple):
    """A reason whose words are not yet looked up, as most are never shown."""

    reason: Reason
    words: WordSpans | None = None
    members: tuple[tuple[int, float], ...] = ()  # among the words, with their values


def reasons_of(breakdown: Breakdown, top: int, by: str | None = None) -> Reasons:
    """With the `top` strongest, or all for 0. Without `by`, the document's length decides."""
    if by is None:
        is_long = sum(len(words.first) for words in breakdown.words.values()) > _LONG_TEXT
        by = "passage" if breakdown.document.is_mail or is_long else "word"
    found = [*(_passages if by == "passage" else _words)(breakdown), *_technical(breakdown)]
    found = _merged([*found, *_quotes(breakdown)])
    ranked = sorted((f for f in found if f.reason.value), key=lambda f: -abs(f.reason.value))
    shown = [each for each in ranked if each.reason.text][: top or None]
    kept = set(map(id, shown))
    hidden = [each.reason.value for each in ranked if id(each) not in kept]
    sides = {"for": [v for v in hidden if v > 0], "against": [v for v in hidden if v < 0]}
    provenance = Provenance(breakdown)
    return Reasons(
        by,
        [_with_words(each, provenance) for each in shown],
        breakdown.baseline,
        {side: float(sum(values)) for side, values in sides.items()},
        {side: len(values) for side, values in sides.items()},
    )


def _words(breakdown: Breakdown) -> Iterator[_Found]:
    for number, (field, _, words, origin, is_technical) in enumerate(breakdown.parts):
        if not words or is_technical:
            continue
        text, own, starts, ends = words.written(origin)
        firsts, totals = words.distinct(words.origins)
        for word, value in zip(firsts.tolist(), totals.tolist(), strict=True):
            if words.origins[word] == origin:
                start, end = int(starts[word - own[0]]), int(ends[word - own[0]])
                quote = _quote(breakdown, words, word, text[start:end])
                reason = Reason(field, quote, value, [], (number, start, end))
                yield _Found(reason, words, ((word, value),))


def _passages(breakdown: Breakdown) -> Iterator[_Found]:
    for number, (field, _, words, origin, is_technical) in enumerate(breakdown.parts):
        if not words or is_technical:
            continue
        text, own, starts, ends = words.written(origin)
        is_whole = breakdown.document.is_mail and field != "body"
        cuts = [0] if is_whole else passage_starts(text)
        edges = np.unique(np.searchsorted(starts, [*cuts, len(text) + 1])).tolist()
        limits = [*starts.tolist(), len(text)]
        for first, after in pairwise(edges):
            start, end = _widened(text, limits[first], int(ends[after - 1]), limits[after])
            start, end = (0, len(text)) if is_whole else (start, end)
            some = own[first:after]
            members = tuple(zip(some.tolist(), words.values[some].tolist(), strict=True))
            quote = _quote(breakdown, words, some[0], text[start:end])
            shown = on_one_line(without_quoting(text[start:end]))
            reason = Reason(
                field, quote, sum(v for _, v in members), [], (number, start, end), shown
            )
            yield _Found(reason, words, members)


def _widened(text: str, start: int, end: int, limit: int) -> tuple[int, int]:
    """With the bracket that opens a passage and the marks that close it."""
    close = _CLOSE.match(text, end, min(limit, end + _LONGEST_CLOSE))
    return start - (start > 0 and text[start - 1] in _BRACKETS), close.end() if close else end


def _quote(breakdown: Breakdown, words: WordSpans, word: int, written: str) -> str:
    """Empty for a mail's field of marks alone, which is then left to the rest."""
    return "" if words.bare[word] and breakdown.document.is_mail else on_one_line(written)


def _technical(breakdown: Breakdown) -> Iterator[_Found]:
    totals: dict[str, float] = defaultdict(float)
    aspects = technical_headers.aspects(breakdown.document)
    for _, _, words, origin, is_technical in breakdown.parts:
        if words and is_technical:
            totals[aspects[origin]] += float(words.values[words.origins == origin].sum())
    parts = [Word(aspect, value) for aspect, value in totals.items()]
    yield _Found(
        Reason(technical_headers.FORMAT, technical_headers.SUMMARY, sum(totals.values()), parts)
    )


def _quotes(breakdown: Breakdown) -> Iterator[_Found]:
    """Cells, links and checks. A Reply-To is quoted if it leads away from the sender."""
    places = {part.field: number for number, part in enumerate(breakdown.parts)}
    is_cell = breakdown.model.variant.reads_columns
    for (field, key, cell), value in breakdown.quoted.items():
        text = " ".join((cell or "").split())
        place = (
            (places[field], 0, len(breakdown.parts[places[field]].text))
            if field in places
            else None
        )
        name = _ELSEWHERE if field == "reply-to" and not is_cell else text
        source = _kind_of_link(text) if field == "link" and not is_cell else None
        word = Word(name, float(value), breakdown.seen([key])[0], source)
        yield _Found(Reason(field, text, float(value), [word], place))


def _kind_of_link(quote: str) -> str:
    shown, _, host = quote.rpartition(" → ")
    is_true = site_of(host_named_in(shown) or "") == site_of(host)
    return "a link that leads where it says" if is_true else "a link that shows another site"


def _merged(found: list[_Found]) -> list[_Found]:
    """What is written twice is one reason."""
    groups: dict[tuple[str, str], list[_Found]] = defaultdict(list)
    for each in found:
        groups[each.reason.field, each.reason.text].append(each)
    return [
        _Found(
            group[0].reason._replace(
                value=sum(each.reason.value for each in group),
                words=[word for each in group for word in each.reason.words],
            ),
            group[0].words,
            tuple(member for each in group for member in each.members),
        )
        if len(group) > 1
        else group[0]
        for group in groups.values()
    ]


def _with_words(found: _Found, provenance: Provenance) -> Reason:
    named = list(found.reason.words)
    if words := found.words:
        same: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for word, value in found.members:
            same[words.keys[word]].append((word, value))
        totals = [(group[0][0], sum(v for _, v in group)) for group in same.values()]
        for word, value in sorted(totals, key=lambda t: -abs(t[1]))[:_WORDS_OF_A_PASSAGE]:
            named.append(Word(words.quote(word), value, *provenance.of(words, word)))
    strongest = sorted((word for word in named if word.value), key=lambda word: -abs(word.value))
    return found.reason._replace(words=strongest[:_WORDS_OF_A_PASSAGE])
