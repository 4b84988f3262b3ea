"""Picks the phrases that tell a person why a document is of its class and of no other.

Each is a strong word of the ranked table, with the neighbours that speak for the class too.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbcli.explaining.ranking import RankedTable
from nbcli.explaining.showable import Role, role_of
from nbcli.explaining.word_spans import WordSpans, largest_of_each
from nbcli.features.sparse_matrix import changes

_WORTH_NAMING = 0.1  # the least share of the evidence of a document's strongest word
_WORTH_JOINING = 0.15  # and of a phrase's strongest word; a filler on the way costs as much
_WORTH_ALONE = 0.2  # the same, for a word that has no neighbour to quote with it
_MOST_WORDS, _MOST_JOINED = 5, 8  # in a phrase, and in two that touch
_SHORT_CLAUSE = 12  # Chinese characters
_MOST_FILLERS = 2  # in a row
_STEM = 5  # letters; "reporting" says nothing new after "report"
_NONE = -1


class Phrase(NamedTuple):
    """Words that stand together in a document, as they were written."""

    field: str
    text: str


class _Span(NamedTuple):
    """A run of words in one field."""

    field: "_Field"
    first: int
    last: int

    def joined_to(self, other: "_Span") -> "_Span | None":
        """Returns the two as one, if they touch and that is not too long."""
        first, last = min(self.first, other.first), max(self.last, other.last)
        touch = self.first <= other.last + 1 and other.first <= self.last + 1
        if self.field is other.field and touch and last - first < _MOST_JOINED:
            return _Span(self.field, first, last) if self.field.is_clause(first, last) else None
        return None


class _Seed(NamedTuple):
    """A row of the table that is worth quoting."""

    row: int
    share: float  # of the evidence of its document's strongest
    field: "_Field | None"  # None for what is no word, such as a cell or a link
    word: int  # the best of its places in the field


def phrases_of(table: RankedTable, most: int) -> Iterator[list[Phrase]]:
    """Yields up to `most` phrases for each document, the strongest first."""
    size, height = len(table.values), len(table.attribution.kinds)
    roles, fields, places = np.full(size, Role.WHOLE), np.full(size, None), np.zeros(size, int)
    for words in table.attribution.words.values():
        field = _Field(table, words)
        rows, best = field.best_places()
        roles[rows], fields[rows], places[rows] = field.roles[best], field, best

    rows, shares = _telling_rows(table, roles)
    columns = rows.tolist(), shares.tolist(), fields[rows].tolist(), places[rows].tolist()
    seeds = list(map(_Seed._make, zip(*columns, strict=True)))
    bounds = np.searchsorted(table.documents[rows], np.arange(height + 1)).tolist()
    for start, end in pairwise(bounds):
        chosen = _chosen(table, seeds[start:end], most)
        phrases = (each.field.quote(each) if isinstance(each, _Span) else each for each in chosen)
        yield [phrase for phrase in phrases if phrase.text]


def _chosen(table: RankedTable, seeds: list[_Seed], most: int) -> list[_Span | Phrase]:
    """Goes down one document's seeds, and takes those that say something new."""
    chosen: list[_Span | Phrase] = []
    spares: list[_Span | Phrase] = []
    said = ""
    for row, share, field, word in seeds:
        if len(chosen) == most:
            break
        if field is None:
            chosen.append(Phrase(*table.entry(row)[:2]))
        elif field.name(word, word)[:_STEM] not in said:
            span = field.phrase_around(word)
            if span.first < span.last or (field.is_whole(word) and share >= _WORTH_ALONE):
                field.reserve(span)
                said += f" {field.name(span.first, span.last)}"
                _add(span, chosen)
            else:
                spares.append(span)
    return chosen or spares[:1]


def _add(span: _Span, chosen: list[_Span | Phrase]) -> None:
    """Adds a span, as part of an earlier one if it carries that on."""
    for number, earlier in enumerate(chosen):
        if isinstance(earlier, _Span) and (both := earlier.joined_to(span)):
            chosen[number] = both
            return
    chosen.append(span)


def _telling_rows(table: RankedTable, roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows worth quoting, by document and then from the strongest down, and each
    one's share of the evidence of the first."""
    documents, strengths = table.documents, table.overall
    height = len(table.attribution.kinds)

    def preferring(better: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """Keeps only the better rows of each document that has any."""
        has_better = np.bincount(documents[kept & better], minlength=height) > 0
        return kept & (better | ~has_better[documents])

    kept = table.is_shown & (strengths > 0) & (roles != Role.SCRAP)
    # A word that the verdict shares with the runner-up would seem to argue for that one.
    kept = preferring(table.values > 0, kept)
    strongest = np.zeros(height)
    np.maximum.at(strongest, documents[kept], strengths[kept])
    # Filler stays where it is the true reason, as a feeble word must not be passed off as one.
    kept &= strengths >= _WORTH_NAMING * strongest[documents]
    rows = np.flatnonzero(preferring(roles != Role.FILLER, kept))
    rows = rows[np.lexsort((-strengths[rows], documents[rows]))]
    firsts = rows[np.searchsorted(documents[rows], documents[rows])]
    return rows, strengths[rows] / strengths[firsts]


class _Field:
    """The words of one field, with the links along which a phrase can grow."""

    def __init__(self, table: RankedTable, words: WordSpans) -> None:
        self._table, self._words, self._rows = table, words, table.rows_of(words)
        self.roles, strengths = _roles(words), table.overall[self._rows]
        clauses = np.cumsum(_start_clauses(words, self.roles)) - 1
        self._neighbours = _neighbours(clauses, self.roles)
        self._clauses, self._short_clauses = clauses, _short_clauses(words, clauses, strengths)

        # Phrases grow a word at a time, and lists are quicker at that than arrays.
        self._before, self._after = (each.tolist() for each in self._neighbours)
        self._roles, self._strengths = self.roles.tolist(), strengths.tolist()
        self._starts, self._ends = words.plain_starts.tolist(), words.plain_ends.tolist()
        self._is_quoted = [False] * len(words)

    def best_places(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the rows of its words, and where each word stands in the best company."""
        support = np.maximum(self._table.overall[self._rows], 0)
        company = np.zeros(len(support))
        for others in self._neighbours:
            own = np.flatnonzero(others != _NONE)
            company[own] += support[others[own]] / np.abs(others[own] - own)
        best = largest_of_each(self._rows, company)
        best = best[~self._table.is_technical[self._rows[best]]]
        return self._rows[best], best

    def name(self, first: int, last: int) -> str:
        """Returns some words in their normalised spelling."""
        return self._words.tokens.text[self._starts[first] : self._ends[last]]

    def quote(self, span: _Span) -> Phrase:
        """Returns some words as they were written."""
        words, start, end = self._words, self._starts[span.first], self._ends[span.last]
        text = words.stretch(int(words.origins[span.first]), start, end)
        return Phrase(self._table.field_of(words, span.first), text)

    def reserve(self, span: _Span) -> None:
        """Keeps some words out of later phrases."""
        for word in range(span.first, span.last + 1):
            self._is_quoted[word] = True

    def is_whole(self, word: int) -> bool:
        return bool(self._roles[word] == Role.WHOLE)

    def is_clause(self, first: int, last: int) -> bool:
        return bool(self._clauses[first] == self._clauses[last])

    def phrase_around(self, seed: int) -> _Span:
        """Returns the phrase that grows from a word, with ends that leave nothing hanging."""
        if seed in self._short_clauses:
            return _Span(self, *self._short_clauses[seed])
        roles, before, after = self._roles, self._before, self._after
        first, last = self._grown(seed)
        # The links skip fillers, so they would lead past a seed that is one.
        while first < min(seed, last - 1) and self._is_cut_piece(first, before[first]):
            first = seed if after[first] == _NONE else min(after[first], seed)
        while last > max(seed, first + 1) and self._is_cut_piece(last, after[last]):
            last = max(before[last], seed)
        if before[first] != _NONE and roles[first] == Role.PARTICLE:
            first = before[first]
        if before[first] != _NONE and roles[before[first]] == Role.NEGATION:
            first = before[first]
        if after[last] != _NONE and roles[last] in (Role.NEGATION, Role.MODIFIER):
            last = after[last]
        return _Span(self, first, last)

    def _is_cut_piece(self, word: int, beyond: int) -> bool:
        """Returns whether a phrase's end is a character that may belong with the word beyond."""
        return beyond != _NONE and self._roles[word] == Role.CHARACTER

    def _grown(self, seed: int) -> tuple[int, int]:
        """Takes in the stronger neighbour, for as long as there is one that is worth it."""
        first = last = seed
        # One word is the least telling of quotes, so a second comes cheaply.
        needed = 0.0 if self.is_whole(seed) else -np.inf
        while True:
            best = _NONE
            for edge, word in ((first, self._before[first]), (last, self._after[last])):
                if word == _NONE or self._is_quoted[word]:
                    continue
                fillers = abs(word - edge) - 1
                worth = self._strengths[word] - fillers * _WORTH_JOINING * self._strengths[seed]
                if worth > needed and max(last, word) - min(first, word) < _MOST_WORDS:
                    best, needed = word, worth
            if best == _NONE:
                return first, last
            first, last = min(first, best), max(last, best)
            needed = _WORTH_JOINING * self._strengths[seed]


def _roles(words: WordSpans) -> np.ndarray:
    """Returns each word's role, which is looked up once for each spelling."""
    tokens, starts, ends = words.tokens, words.plain_starts, words.plain_ends
    spellings = tokens.spans.keys(starts, ends)
    _, examples, which = np.unique(spellings, return_index=True, return_inverse=True)
    spans = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
    return np.array([role_of(tokens.text[start:end]) for start, end in spans], int)[which]


def _neighbours(clauses: np.ndarray, roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the nearest word before each and after each that is in its clause and no filler."""
    index = np.arange(len(roles))
    others = np.flatnonzero(roles != Role.FILLER)
    padded = np.concatenate([[_NONE], others, [_NONE]])
    before = padded[np.searchsorted(others, index, "left")]
    after = padded[np.searchsorted(others, index, "right") + 1]

    def within_reach(found: np.ndarray) -> np.ndarray:
        is_near = np.abs(found - index) <= _MOST_FILLERS + 1
        return np.where(is_near & (clauses[found] == clauses), found, _NONE)

    return within_reach(before), within_reach(after)


def _short_clauses(
    words: WordSpans, clauses: np.ndarray, strengths: np.ndarray
) -> dict[int, tuple[int, int]]:
    """Returns the first and the last word of each short Chinese clause, by each word in it.

    Where its words begin and end is the segmenter's guess, so such a clause is quoted whole,
    unless it speaks for another class.
    """
    firsts = np.flatnonzero(changes(clauses))
    lasts = np.append(firsts[1:], len(clauses)) - 1
    is_short = words.plain_ends[lasts] - words.plain_starts[firsts] <= _SHORT_CLAUSE
    is_chinese = np.bincount(clauses, words.tokens.are_han()[words.first]) > 0
    is_whole = is_short & is_chinese & (np.bincount(clauses, strengths) > 0)
    members = np.flatnonzero(is_whole[clauses])
    spans = zip(firsts[clauses[members]].tolist(), lasts[clauses[members]].tolist(), strict=True)
    return dict(zip(members.tolist(), spans, strict=True))


def _start_clauses(words: WordSpans, roles: np.ndarray) -> np.ndarray:
    """Returns whether each word is parted from the one before it by more than a space."""
    tokens = words.tokens
    gaps = words.plain_starts[1:] - words.plain_ends[:-1]
    is_han = tokens.are_han()[words.first]
    is_space = (gaps == 1) & (tokens.codes[words.plain_ends[:-1]] == ord(" "))
    is_joined = (gaps == 0) | (is_space & ~(is_han[:-1] & is_han[1:]))
    is_scrap = roles == Role.SCRAP
    is_joined &= ~is_scrap[:-1] & ~is_scrap[1:]
    return np.append(True, ~is_joined) | changes(words.origins)
