"""The strongest words for the verdicts of a whole batch: the first rows of `explain --by word`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nbcli.explaining import technical_headers
from nbcli.explaining.attribution import Attribution
from nbcli.explaining.word_spans import WordSpans
from nbcli.features.occurrences import Quotes
from nbcli.features.sparse_matrix import changes
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Verdicts
from nbcli.sources.document import Document


class Named(NamedTuple):
    field: str
    text: str
    value: float

    def name(self, is_row: bool) -> str:
        """With its field, where the word alone would not be understood."""
        is_plain = not is_row and self.field in ("body", technical_headers.FORMAT)
        return self.text if is_plain else f"{self.field}: {self.text}"


class _Candidates(NamedTuple):
    rows: np.ndarray
    values: np.ndarray
    name: Callable[[int], tuple[str, str]]  # the field and the text of one of them


def verdict_pairs(verdicts: Verdicts) -> np.ndarray:
    """(documents, 2): the verdict, or the most probable class if unsure, and the runner-up."""
    shown = np.where(verdicts.unsure, verdicts.best, verdicts.chosen)
    others = verdicts.scores.copy()
    others[np.arange(len(shown)), shown] = -np.inf
    return np.column_stack([shown, others.argmax(axis=1)])


def strongest_words(
    model: BayesModel, documents: Sequence[Document], pairs: np.ndarray, most: int
) -> list[list[Named]]:
    """For each document, what speaks most for the first class of its pair against the second."""
    found: list[list[Named]] = [[] for _ in documents]
    readable = np.flatnonzero([not document.error for document in documents])
    for own, rows in model.shares(
        np.array([documents[n].is_mail for n in readable.tolist()], bool)
    ):
        numbers = readable[rows].tolist()
        attribution = Attribution(own, [documents[number] for number in numbers])
        attribution.pairs = pairs[numbers]
        for row, named in _strongest(list(_candidates(attribution)), most):
            found[numbers[row]].append(named)
    return found


def _strongest(kinds: list[_Candidates], most: int) -> Iterator[tuple[int, Named]]:
    if not kinds:
        return
    rows = np.concatenate([kind.rows for kind in kinds])
    values = np.concatenate([kind.values for kind in kinds])
    which = np.repeat(np.arange(len(kinds)), [len(kind.rows) for kind in kinds])
    within = np.concatenate([np.arange(len(kind.rows)) for kind in kinds])
    order = np.flatnonzero(values > 0)
    order = order[np.lexsort((-values[order], rows[order]))]
    index = np.arange(len(order))
    order = order[index - np.maximum.accumulate(index * changes(rows[order])) < most]
    chosen = (each[order].tolist() for each in (rows, which, within, values))
    for row, kind, number, value in zip(*chosen, strict=True):
        field, text = kinds[kind].name(number)
        if text:  # none is left for the second word that one character is normalised to
            yield row, Named(field, text, value)


def _candidates(attribution: Attribution) -> Iterator[_Candidates]:
    documents = attribution.texts.documents
    is_mail = np.array([document.is_mail for document in documents])
    for tokens, words in attribution.words.items():
        fields = attribution.names_of(tokens)
        firsts, totals = words.distinct(words.origins)
        rows = words.rows[firsts]
        is_technical = np.zeros(len(firsts), bool)
        if tokens is attribution.texts.headers:
            is_technical = np.array(list(map(technical_headers.is_technical, fields)))[
                words.origins[firsts]
            ]
        is_quoted = ~is_technical & ~(words.bare[firsts] & is_mail[rows])
        yield _Candidates(rows, totals * is_quoted, partial(_word, words, fields, firsts))
        if is_technical.any():
            sums = np.bincount(rows, totals * is_technical)
            yield _Candidates(np.arange(len(sums)), sums, _technical)
    quoted: dict[tuple[int, str, str], float] = defaultdict(float)
    for _, places, values in attribution.shares:
        if isinstance(places, Quotes):
            own = zip(places.documents.tolist(), places.texts, values.tolist(), strict=True)
            for row, text, value in own:
                quoted[row, places.field, text] += value
    if names := list(quoted):
        rows = np.array([row for row, _, _ in names])
        yield _Candidates(rows, np.array(list(quoted.values())), lambda number: names[number][1:])


def _word(words: WordSpans, fields: list[str], firsts: np.ndarray, number: int) -> tuple[str, str]:
    return fields[words.origins[firsts[number]]], words.quote(firsts[number])


def _technical(_: int) -> tuple[str, str]:
    return technical_headers.FORMAT, technical_headers.SUMMARY
