"""What training saw of a document's words, and where an unseen word's evidence comes from."""

from collections import defaultdict

import numpy as np

from nbcli.explaining.attribution import on_tokens
from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.words import Words
from nbcli.features import keys
from nbcli.features.occurrences import Occurrences
from nbcli.features.tokens import Tokens

_MARKS, _NEIGHBOURS, _LETTERS = "the marks beside it", "the words beside it", "its letters"


class Provenance:
    def __init__(self, breakdown: Breakdown) -> None:
        self._breakdown = breakdown
        self._sources: dict[Tokens, dict[str, np.ndarray]] = defaultdict(dict)
        for channel, places, values in breakdown.shares:
            if isinstance(places, Occurrences):
                source = "its meaning" if channel == "meaning" else _LETTERS
                own = self._sources[places.tokens]
                if places.is_phrase:
                    is_shared = places.last > places.first
                    own[_NEIGHBOURS] = own.get(_NEIGHBOURS, 0) + on_tokens(
                        places, values * is_shared
                    )
                    values = values * ~is_shared
                own[source] = own.get(source, 0) + on_tokens(places, values)

    def of(self, words: Words, word: int) -> tuple[dict[str, int] | None, str | None, bool]:
        """Its counts in the two classes, the source of its evidence, and whether it is new."""
        breakdown, tokens = self._breakdown, words.tokens
        hosted = np.arange(*np.searchsorted(words.hosts, [word, word + 1]))
        is_own = (tokens.starts[hosted] >= words.starts[word]) & (
            tokens.ends[hosted] <= words.ends[word]
        )
        own = tokens.keys[hosted[is_own]]
        if len(own) > 1:
            pair = int(keys.paired(own[:1], own[1:2])[0]) if len(own) == 2 else None
            (seen,) = breakdown.seen([pair])
            if seen and any(seen.values()):
                return seen, None, False
            own = tokens.keys[hosted[is_own & words.is_word[hosted]]]
        counts = breakdown.documents_with(own)
        if counts[:, breakdown.pairs[0]].any() or not len(own):
            return breakdown.seen([int(own[0]) if is_own.sum() == 1 else None])[0], None, False
        sizes = {name: each[hosted[is_own]].sum() for name, each in self._sources[tokens].items()}
        sizes[_MARKS] = breakdown.token_values[tokens][hosted[~is_own]].sum()
        source = max(sizes, key=lambda name: sizes[name] * np.sign(words.values[word]))
        if source == _LETTERS and tokens.text[tokens.starts[words.first[word]]].isdigit():
            source = "its digits"
        elif source == _LETTERS and tokens.are_unspaced()[words.first[word]]:
            source = "its characters"
        return None, source, not counts.any()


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
