"""Gathers the evidence for a verdict into reasons that quote the document's words or passages."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nbcli.explaining.attribution import Attribution
from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.document_kinds import TECHNICAL_FIELD, TECHNICAL_TEXT, describe_header
from nbcli.explaining.sentence_splitting import on_one_line, passages_in, without_quoting
from nbcli.explaining.training_counts import Provenance
from nbcli.explaining.word_spans import WordSpans
from nbcli.features.occurrences import Quotes

BY = ("word", "passage")
_LONG_TEXT = 40  # words
_WORDS_OF_A_PASSAGE = 5


class Word(NamedTuple):
    """One word of a reason, and what training saw of it."""

    text: str
    value: float
    seen: dict[str, int] | None = None  # how many documents of each of the two classes had it
    source: str | None = None  # where its evidence comes from, if not from its having been seen
    is_new: bool = False  # training never saw it


class Reason(NamedTuple):
    """A word, passage or cell of a document, and what it adds to the log odds."""

    field: str  # body, subject, a header's name, link, a column, or format
    text: str
    value: float
    words: list[Word]  # the strongest
    place: tuple[int, int, int] | None = None  # which of the texts has it, its start and its end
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


class _Draft(NamedTuple):
    """A reason whose words are not yet looked up, as most are never shown."""

    reason: Reason
    words: WordSpans | None = None
    members: tuple[tuple[int, float], ...] = ()  # among the words, with their values


class WordCandidates:
    """The distinct words of each text of one field, over a batch of documents."""

    def __init__(self, attribution: Attribution, words: WordSpans) -> None:
        self.words, self.fields = words, attribution.names_of(words.tokens)
        kinds = attribution.kinds
        rows = np.zeros(len(self.fields), int)
        rows[words.origins] = words.rows
        texts = zip(rows.tolist(), self.fields, strict=True)
        is_technical = np.array([kinds[row].is_technical(field) for row, field in texts])
        firsts, totals = words.distinct(words.origins)
        hidden = is_technical[words.origins[firsts]]
        self.technical = np.bincount(words.rows[firsts[hidden]], totals[hidden])  # by document
        self.firsts, self.values = firsts[~hidden], totals[~hidden]
        self.rows = words.rows[self.firsts]
        quotes_marks = np.array([kind.quotes_marks for kind in kinds])
        self.is_shown = ~words.bare[self.firsts] | quotes_marks[self.rows]

    def name(self, number: int) -> tuple[str, str]:
        word = self.firsts[number]
        return self.fields[self.words.origins[word]], self.words.quote(word)

    def drafts(self, breakdown: Breakdown, by: str) -> Iterator[_Draft]:
        words, origins = self.words, self.words.origins[self.firsts]
        for number, part in enumerate(breakdown.parts):
            own = np.flatnonzero(origins == part.origin)
            if part.words is not words or not len(own):
                continue
            text, every, starts, ends = words.written(part.origin)
            text = part.with_blanks_restored(text)
            if by == "word":
                totals = zip(self.firsts[own].tolist(), self.values[own].tolist(), strict=True)
                runs = [
                    (int(starts[word - every[0]]), int(ends[word - every[0]]), [(word, value)])
                    for word, value in totals
                ]
            else:
                is_one = breakdown.kind.is_one_passage(part.field)
                runs = [
                    (start, end, list(zip(some.tolist(), words.values[some].tolist(), strict=True)))
                    for start, end, some in passages_in(words, part.origin, is_one)
                ]
            for start, end, members in runs:
                quote = on_one_line(text[start:end]) if self.is_shown[own[0]] else ""
                shown = "" if by == "word" else on_one_line(without_quoting(text[start:end]))
                value = sum(value for _, value in members)
                reason = Reason(part.field, quote, value, [], (number, start, end), shown)
                yield _Draft(reason, words, tuple(members))


class TechnicalCandidates:
    """For each mail of a batch, its technical headers as one reason."""

    def __init__(self, values: np.ndarray) -> None:
        self.rows, self.values, self.is_shown = np.arange(len(values)), values, True

    def name(self, number: int) -> tuple[str, str]:
        return TECHNICAL_FIELD, TECHNICAL_TEXT

    def drafts(self, breakdown: Breakdown, by: str) -> Iterator[_Draft]:
        totals: dict[str, float] = defaultdict(float)
        for part in breakdown.parts:
            if (words := part.words) and breakdown.kind.is_technical(part.field):
                values = breakdown.token_values[words.tokens]
                aspect = describe_header(breakdown.document, part, values)
                totals[aspect] += float(words.values[words.origins == part.origin].sum())
        aspects = [Word(aspect, value) for aspect, value in totals.items()]
        yield _Draft(Reason(*self.name(0), float(self.values[0]), aspects))


class QuoteCandidates:
    """The evidence of a batch that lies on no word: cells, links and checks of the sender."""

    def __init__(self, attribution: Attribution) -> None:
        totals: dict[tuple[int, str, str], float] = defaultdict(float)
        for _, places, values in attribution.contributions:
            if isinstance(places, Quotes):
                own = zip(places.documents.tolist(), places.texts, values.tolist(), strict=True)
                for row, text, value in own:
                    totals[row, places.field, text] += value
        self._names = list(totals)
        self.rows = np.array([row for row, _, _ in totals], int)
        self.values, self.is_shown = np.array(list(totals.values())), True

    def name(self, number: int) -> tuple[str, str]:
        return self._names[number][1:]

    def drafts(self, breakdown: Breakdown, by: str) -> Iterator[_Draft]:
        places = {p.field: (number, 0, len(p.text)) for number, p in enumerate(breakdown.parts)}
        for (field, key, cell), value in breakdown.quoted.items():
            text = " ".join((cell or "").split())
            name, sort = breakdown.kind.describe_quote(field, text)
            word = Word(name, float(value), breakdown.seen([key])[0], sort)
            yield _Draft(Reason(field, text, float(value), [word], places.get(field)))


def candidates_of(
    attribution: Attribution,
) -> Iterator[WordCandidates | TechnicalCandidates | QuoteCandidates]:
    """Yields all that can be a reason, in groups. Together they are all the documents' evidence.

    A group has the document (`rows`) and the evidence (`values`) of each candidate in arrays, so
    that a large batch can be ranked before any text is built. `name` gives one candidate's field
    and text, and `drafts` gives the whole reasons of a batch of one document.
    """
    for words in attribution.words.values():
        yield (group := WordCandidates(attribution, words))
        if len(group.technical):
            yield TechnicalCandidates(group.technical)
    yield QuoteCandidates(attribution)


def reasons_of(breakdown: Breakdown, top: int, by: str | None = None) -> Reasons:
    """Returns the `top` strongest reasons, or all for 0. Without `by`, the length decides."""
    if by is None:
        is_long = sum(len(words.first) for words in breakdown.words.values()) > _LONG_TEXT
        by = "passage" if breakdown.kind.prefers_passages or is_long else "word"
    drafts = [each for group in candidates_of(breakdown) for each in group.drafts(breakdown, by)]
    in_text = sorted((d for d in drafts if d.words), key=lambda draft: draft.reason.place or ())
    found = _merged(in_text + [draft for draft in drafts if not draft.words])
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


def _merged(found: list[_Draft]) -> list[_Draft]:
    """Makes one reason of what is written twice in a field."""
    groups: dict[tuple[str, str], list[_Draft]] = defaultdict(list)
    for each in found:
        groups[each.reason.field, each.reason.text].append(each)
    return [
        _Draft(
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


def _with_words(found: _Draft, provenance: Provenance) -> Reason:
    """Returns the reason with its strongest words, and what training saw of them."""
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
