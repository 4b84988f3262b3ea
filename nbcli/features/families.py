"""Which features each variant has, in families that are counted and weighed apart."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from nbcli.features import keys, occurrences
from nbcli.features.columns import cells_of, column_keys
from nbcli.features.matrix import Matrix, tally
from nbcli.features.occurrences import Occurrences
from nbcli.features.tokens import Tokens
from nbcli.settings import Settings
from nbcli.sources.document import Document

POOLED = "terms"  # the textbook variants' one family
BODY_FAMILIES = ("words", "pairs", "characters")


class Family(NamedTuple):
    """A batch's features of one family.

    With `parts`, the matrix holds chunks, and `parts` (chunks × features) their n-grams, so that
    a chunk is worked out once however many documents have it.
    """

    matrix: Matrix
    parts: Matrix | None = None
    found: Sequence[Occurrences] = ()

    @property
    def keys(self) -> np.ndarray:
        return (self.parts or self.matrix).keys


def family_names(settings: Settings) -> list[str]:
    if settings.tabular:
        return [name.lower() for name in settings.used_columns()]
    if not settings.weighted:
        return [POOLED]
    used = {
        "words": True,
        "pairs": settings.ngrams != 1,
        "characters": settings.char_ngrams,
        "subject": True,
        "subject characters": settings.subject_char_ngrams,
        "headers": True,
    }
    return [name for name in used if used[name]]


class Features:
    """The features of a batch of documents. Only what is asked for is worked out."""

    def __init__(self, documents: Sequence[Document], settings: Settings) -> None:
        self.documents, self.settings = documents, settings
        self.column_tokens: dict[str, Tokens] = {}

    def families(self, wanted: Collection[str] | None = None) -> dict[str, Family]:
        names = [n for n in family_names(self.settings) if wanted is None or n in wanted]
        made = {name: self._family(name) for name in names}
        return {name: family for name, family in made.items() if family and len(family.keys)}

    @cached_property
    def body(self) -> Tokens:
        return self._tokens([document.text for document in self.documents])

    @cached_property
    def subject(self) -> Tokens | None:
        subjects = [document.subject for document in self.documents]
        if not any(subjects):
            return None
        return self._tokens(subjects, prefixes=["subject:"] * len(subjects))

    @cached_property
    def headers(self) -> Tokens | None:
        fields = [
            (row, name + ":", value)
            for row, document in enumerate(self.documents)
            if document.headers
            for name, value in document.headers
        ]
        if not fields:
            return None
        rows, prefixes, values = zip(*fields, strict=True)
        return self._tokens(values, rows, prefixes)

    def all_tokens(self) -> list[Tokens]:
        if not self.settings.tabular:
            return [tokens for tokens in (self.subject, self.headers, self.body) if tokens]
        kinds = self.settings.used_columns()
        return [self._column_tokens(name.lower()) for name in kinds if kinds[name] == "text"]

    def words(self) -> list[list[str]]:
        """Each document's tokens."""
        words: list[list[str]] = [[] for _ in self.documents]
        for tokens in self.all_tokens():
            for row, name in zip(tokens.rows.tolist(), tokens.names(), strict=True):
                words[row].append(name)
        return words

    def _tokens(
        self,
        texts: Sequence[str],
        rows: Sequence[int] | None = None,
        prefixes: Sequence[str] | None = None,
    ) -> Tokens:
        settings = self.settings
        return Tokens(texts, _stop_keys(settings.stopwords), settings.user_dict, rows, prefixes)

    def _column_tokens(self, name: str) -> Tokens:
        if name not in self.column_tokens:
            cells = cells_of(self.documents, name)
            self.column_tokens[name] = self._tokens(cells, prefixes=[name + ":"] * len(cells))
        return self.column_tokens[name]

    def _family(self, name: str) -> Family | None:
        settings, ngrams = self.settings, self.settings.ngrams or 1
        if settings.tabular:
            return self._column(name)
        match name:
            case "words":
                return self._tally(_singles(self.body))
            case "pairs":
                return self._tally(_pairs(self.body, ngrams))
            case "characters":
                return self._chunks(self.body, settings.char_ngrams or ())
            case "subject" if self.subject:
                return self._tally(_singles(self.subject) + _pairs(self.subject, ngrams))
            case "subject characters" if self.subject:
                return self._chunks(self.subject, settings.subject_char_ngrams)
            case "headers" if self.headers:
                return self._tally([occurrences.words(self.headers)])
            case "terms":
                headers = [occurrences.words(self.headers)] if self.headers else []
                texts = _textbook(self.subject, settings) + _textbook(self.body, settings)
                return self._tally(texts + headers)
        return None

    def _column(self, name: str) -> Family | None:
        kind = next(kind for known, kind in self.settings.columns.items() if known.lower() == name)
        if kind == "text":
            return self._tally(_textbook(self._column_tokens(name), self.settings))
        found, rows = column_keys(self.documents, name, kind)
        return Family(tally(found, rows, len(self.documents), binary=True)[0])

    def _tally(self, found: list[Occurrences]) -> Family | None:
        found = [each for each in found if len(each.keys)]
        if not found:
            return None
        all_keys = np.concatenate([each.keys for each in found])
        rows = np.concatenate([each.rows() for each in found])
        matrix, _ = tally(all_keys, rows, len(self.documents), self.settings.binary)
        return Family(matrix, None, found)

    def _chunks(self, tokens: Tokens, lengths: tuple[int, ...]) -> Family:
        found = occurrences.chunks(tokens)
        matrix, firsts = tally(found.keys, found.rows(), len(self.documents), self.settings.binary)
        grams, owners = occurrences.character_grams(found, firsts, lengths)
        return Family(matrix, tally(grams, owners, len(firsts), binary=True)[0], [found])


def _singles(tokens: Tokens) -> list[Occurrences]:
    characters = occurrences.unspaced_characters(tokens, 1)
    return [occurrences.words(tokens), occurrences.number_lengths(tokens), characters]


def _pairs(tokens: Tokens, longest: int) -> list[Occurrences]:
    if longest == 1:
        return []
    characters = occurrences.unspaced_characters(tokens, 2)
    return [*_phrases(tokens, longest), *occurrences.edges(tokens), characters]


def _phrases(tokens: Tokens, longest: int) -> list[Occurrences]:
    return [occurrences.phrases(tokens, length) for length in range(2, longest + 1)]


def _textbook(tokens: Tokens | None, settings: Settings) -> list[Occurrences]:
    if not tokens:
        return []
    found = [occurrences.words(tokens), *_phrases(tokens, settings.ngrams or 1)]
    if not (lengths := settings.char_ngrams):
        return found
    chunks = occurrences.chunks(tokens)
    keys_found, owners = occurrences.character_grams(chunks, np.arange(len(chunks.keys)), lengths)
    grams = [Occurrences(tokens, keys_found, chunks.first[owners], chunks.last[owners])]
    grams += (occurrences.han_characters(tokens, n) for n in range(lengths[0], lengths[1] + 1))
    if tokens.prefixes:  # one family holds the subject's n-grams and the body's
        grams = [each._replace(keys=keys.marked("field", each.keys)) for each in grams]
    return found + grams


@lru_cache(4)
def _stop_keys(stopwords: tuple[str, ...]) -> np.ndarray | None:
    return keys.keys_of(stopwords) if stopwords else None
