"""The ranked table of a batch's evidence, of which every sort of reason is a view.

A document has a row for each different word of a field, a row for each cell, link or check, and
one row for all its technical headers. The rows add up to all its evidence.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from nbcli.explaining.attribution import Attribution
from nbcli.explaining.document_kinds import MAIL, TECHNICAL_FIELD, TECHNICAL_TEXT
from nbcli.explaining.word_spans import WordSpans
from nbcli.features import keys
from nbcli.features.occurrences import Quotes
from nbcli.features.sparse_matrix import changes, sort_keys
from nbcli.lazy import lazy

_TECHNICAL_KEY = keys.key_of_mark("technical headers")


class Finding(NamedTuple):
    """Evidence that lies on no word: a cell, a link, or a check of the sender."""

    document: int
    field: str
    text: str
    key: int | None  # of the feature, if the model has counts of it
    value: float
    overall: float


class Entry(NamedTuple):
    """One row of the table, with its text."""

    field: str  # body, subject, a header's name, link, a column, or format
    text: str  # as it was first written
    value: float
    words: WordSpans | None = None  # of its field, if it is a word
    word: int = 0  # its first place among those

    @property
    def name(self) -> str:
        """Its text, in the normalised spelling if it is a word."""
        return self.words.name(self.word) if self.words else self.text


class _Places(NamedTuple):
    """The columns of some words or findings, before equal ones are added up."""

    documents: np.ndarray
    keys: np.ndarray  # equal for the places of a document that share a row
    values: np.ndarray
    overall: np.ndarray
    is_shown: np.ndarray
    is_technical: np.ndarray


class RankedTable:
    """The rows go by document and then from the strongest down, whichever side they speak for.

    `values` is the evidence against each document's first rival, which is the number that every
    output shows. `overall` is that against all its rivals.
    """

    def __init__(self, attribution: Attribution) -> None:
        self.attribution = attribution
        self._fields = list(attribution.words.values())
        self._names = {words: attribution.field_names(words.tokens) for words in self._fields}
        self.findings = _findings(attribution)
        groups = [*map(self._word_places, self._fields), _finding_places(self.findings)]
        places = _Places(*map(np.concatenate, zip(*groups, strict=True)))
        self._offsets = list(accumulate(map(len, self._fields), initial=0))  # among the places

        firsts, which = _distinct(keys.paired(places.keys, places.documents.astype(np.uint64)))
        totals = np.bincount(which, places.values, len(firsts))
        order = np.lexsort((firsts, -np.abs(totals), places.documents[firsts]))
        self._rows = np.argsort(order)[which]  # of each place
        self._firsts = firsts[order]
        self.values = totals[order]
        self.overall = np.bincount(self._rows, places.overall, len(order))
        self.times = np.bincount(self._rows, minlength=len(order))
        self.documents = places.documents[self._firsts]
        self.is_shown = places.is_shown[self._firsts]
        self.is_technical = places.is_technical[self._firsts]

    def entry(self, row: int) -> Entry:
        value, place = float(self.values[row]), int(self._firsts[row])
        if self.is_technical[row]:
            return Entry(TECHNICAL_FIELD, TECHNICAL_TEXT, value)
        group = bisect_right(self._offsets, place) - 1
        number = place - self._offsets[group]
        if group == len(self._fields):
            finding = self.findings[number]
            return Entry(finding.field, finding.text, value)
        words = self._fields[group]
        return Entry(self.field_of(words, number), words.quote(number), value, words, number)

    def strongest(self, document: int, only_for: bool = False) -> Iterator[tuple[int, Entry]]:
        """Yields the rows that can be shown of a document, or only those for its class."""
        for row in range(self._bounds[document], self._bounds[document + 1]):
            value = self.values[row]
            if self.is_shown[row] and (value > 0 if only_for else value != 0):
                entry = self.entry(row)
                # No text is left for the second of two words that one character stands for.
                if entry.text:
                    yield row, entry

    def rows_of_document(self, document: int) -> slice:
        return slice(self._bounds[document], self._bounds[document + 1])

    def field_of(self, words: WordSpans, word: int) -> str:
        return self._names[words][words.origins[word]]

    def rows_of(self, words: WordSpans) -> np.ndarray:
        """Returns the row of each word of a field."""
        start = self._offsets[self._fields.index(words)]
        return self._rows[start : start + len(words)]

    def findings_of(self, document: int) -> list[Finding]:
        start, end = (
            bisect_left(self.findings, number, key=lambda finding: finding.document)
            for number in (document, document + 1)
        )
        return self.findings[start:end]

    def findings_in(self, row: int) -> list[Finding]:
        return self._findings_by_row.get(row, [])

    @lazy
    def _findings_by_row(self) -> dict[int, list[Finding]]:
        found = defaultdict(list)
        rows = self._rows[self._offsets[-1] :].tolist()
        for row, finding in zip(rows, self.findings, strict=True):
            found[row].append(finding)
        return found

    @lazy
    def _bounds(self) -> list[int]:
        """Where each document's rows start, and where the last one's end."""
        height = len(self.attribution.kinds)
        return np.searchsorted(self.documents, np.arange(height + 1)).tolist()

    def _word_places(self, words: WordSpans) -> _Places:
        attribution, names = self.attribution, self._names[words]
        is_technical = np.zeros(len(words), bool)
        if words.tokens is attribution.texts.headers:
            is_technical = np.array(list(map(MAIL.is_technical, names)))[words.origins]
        own_keys = keys.paired(keys.keys_of(names)[words.origins], words.keys)
        quotes_marks = np.array([kind.quotes_marks for kind in attribution.kinds])
        return _Places(
            words.rows,
            np.where(is_technical, _TECHNICAL_KEY, own_keys),
            words.values,
            attribution.overall_of(words),
            ~words.is_bare | quotes_marks[words.rows] | is_technical,
            is_technical,
        )


def _findings(attribution: Attribution) -> list[Finding]:
    found = []
    for _, places, values, overall in attribution.contributions:
        if not isinstance(places, Quotes):
            continue
        columns = places.documents.tolist(), places.keys.tolist(), values.tolist(), overall.tolist()
        for text, document, key, value, against_all in zip(places.texts, *columns, strict=True):
            on_one_line, counted = " ".join(text.split()), key if places.is_counted else None
            found.append(Finding(document, places.field, on_one_line, counted, value, against_all))
    return sorted(found, key=lambda finding: finding.document)


def _finding_places(findings: list[Finding]) -> _Places:
    """Keys them as words are, so a strange Reply-To shares a row with its address."""
    fields = keys.keys_of([finding.field for finding in findings])
    texts = keys.keys_of([finding.text.lower() for finding in findings])
    return _Places(
        np.array([finding.document for finding in findings], np.int32),
        keys.paired(fields, texts),
        np.array([finding.value for finding in findings]),
        np.array([finding.overall for finding in findings]),
        np.ones(len(findings), bool),
        np.zeros(len(findings), bool),
    )


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the first index of each different key, and which of those each key is."""
    order, in_order = sort_keys(values)
    is_first = changes(in_order)
    which = np.empty(len(values), np.int64)
    which[order] = np.cumsum(is_first) - 1
    return order[is_first], which
