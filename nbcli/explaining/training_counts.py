"""What training saw of a document's words, and where an unseen word's evidence comes from."""

from collections import defaultdict

import numpy as np

from nbcli.explaining.attribution import on_tokens
from nbcli.explaining.steps import Breakdown
from nbcli.explaining.word_spans import WordSpans
from nbcli.features import keys
from nbcli.features.occurrences import Occurrences
from nbcli.features.tokens import Tokens

_ITSELF, _LETTERS = "", "its letters"
_MARKS, _NEIGHBOURS = "the punctuation beside it", "the words beside it"


class Provenance:
    def __init__(self, breakdown: Breakdown) -> None:
        self._breakdown = breakdown
        self._sources: dict[Tokens, dict[str, np.ndarray]] = defaultdict(dict)
        for channel, places, values in breakdown.shares:
            if not isinstance(places, Occurrences):
                continue
            source = _LETTERS if places.is_phrase or "characters" in channel else _ITSELF
            is_shared = (places.last > places.first) & places.is_phrase
            own = self._sources[places.tokens]
            for name, part in (
                ("its meaning" if channel == "meaning" else source, values * ~is_shared),
                (_NEIGHBOURS, values * is_shared),
            ):
                own[name] = own.get(name, 0) + on_tokens(places, part)

    def of(self, words: WordSpans, word: int) -> tuple[dict[str, int] | None, str | None, bool]:
        """Its counts in the two classes, the source of its evidence if they are not that, and
        whether it is new."""
        if words.is_marked[word]:
            return None, _MARKS, False
        breakdown, tokens = self._breakdown, words.tokens
        hosted = np.arange(*np.searchsorted(words.hosts, [word, word + 1]))
        is_own = (tokens.starts[hosted] >= words.starts[word]) & (
            tokens.ends[hosted] <= words.ends[word]
        )
        own = tokens.keys[hosted[is_own]]
        whole = keys.paired(own[:1], own[1:]) if len(own) == 2 else own
        counts = breakdown.documents_with(whole)[:, breakdown.pairs[0]]
        if len(whole) == 1 and counts.any():
            (seen,) = breakdown.seen([int(whole[0])])
            share, other = counts[0] / breakdown.model.counts.documents[breakdown.pairs[0]]
            agrees = (share - other) * words.values[word] > 0
            return (
                seen,
                None if agrees else self._source(words, word, hosted, is_own) or None,
                False,
            )
        counts = breakdown.documents_with(tokens.keys[hosted[is_own & words.is_word[hosted]]])
        if counts[:, breakdown.pairs[0]].any() or words.bare[word]:
            return None, "its parts", False
        return (
            None,
            self._source(words, word, hosted, is_own) or _spelling(words, word),
            not counts.any(),
        )

    def _source(self, words: WordSpans, word: int, hosted: np.ndarray, is_own: np.ndarray) -> str:
        sources = self._sources[words.tokens]
        sizes = {name: values[hosted[is_own]].sum() for name, values in sources.items()}
        sizes[_MARKS] = self._breakdown.token_values[words.tokens][hosted[~is_own]].sum()
        source = max(sizes, key=lambda name: sizes[name] * np.sign(words.values[word]))
        return _spelling(words, word) if source == _LETTERS else source


def _spelling(words: WordSpans, word: int) -> str:
    tokens, first = words.tokens, words.first[word]
    if tokens.text[tokens.starts[first]].isdigit():
        return "its digits"
    return "its characters" if tokens.are_unspaced()[first] else _LETTERS


def known_words(breakdown: Breakdown) -> tuple[int, int]:
    """How many different words of the text training saw, and how many there are."""
    known: set[int] = set()
    every: set[int] = set()
    for tokens in breakdown.words.keys() - {breakdown.texts.headers}:
        own = np.flatnonzero(tokens.are_words())
        spellings = tokens.spans.keys(tokens.starts[own], tokens.ends[own])
        spellings, firsts = np.unique(spellings, return_index=True)
        every.update(spellings.tolist())
        known.update(spellings[breakdown.documents_with(tokens.keys[own[firsts]]).any(1)].tolist())
    return len(known), len(every)
