"""Looks up what training saw of a document's words, and where their evidence comes from."""

from collections import defaultdict

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.explaining.attribution import on_tokens
from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.word_spans import WordSpans
from nbcli.features import keys
from nbcli.features.occurrences import Occurrences
from nbcli.features.tokens import Tokens
from nbcli.model.channels import SPELLING

GUESSES = "unlabelled texts"  # the source of evidence that the model guessed for itself
_MARKS, _NEIGHBOURS = "the punctuation beside it", "the words beside it"


class Provenance:
    """Traces the evidence of a document's words back to training."""

    def __init__(self, breakdown: Breakdown) -> None:
        self._breakdown, model = breakdown, breakdown.model
        self._guess_weight = model.settings.scoring.guess_weight
        self._guessed_sizes = np.zeros(len(model.labels))
        if model.guesses is not None:
            classes = class_numbers(model.labels, model.guesses.labels)
            self._guessed_sizes = np.append(model.guesses.documents, 0)[classes]
        self._sources: dict[Tokens, dict[str, np.ndarray]] = defaultdict(dict)
        for channel, places, values in breakdown.contributions:
            if not isinstance(places, Occurrences):
                continue
            is_shared = (places.last > places.first) & places.is_phrase
            own = self._sources[places.tokens]
            for name, part in (
                (SPELLING if places.is_phrase else channel.evidence_source, values * ~is_shared),
                (_NEIGHBOURS, values * is_shared),
            ):
                own[name] = own.get(name, 0) + on_tokens(places, part)

    def of(self, words: WordSpans, word: int) -> tuple[dict[str, int] | None, str | None, bool]:
        """Returns a word's counts in the two classes, the source of its evidence if that is not
        (or not only) those counts, and whether training never saw it."""
        if words.is_marked[word]:
            return None, _MARKS, False
        breakdown, tokens = self._breakdown, words.tokens
        hosted = np.arange(*np.searchsorted(words.hosts, [word, word + 1]))
        is_own = (tokens.starts[hosted] >= words.starts[word]) & (
            tokens.ends[hosted] <= words.ends[word]
        )
        own = tokens.keys[hosted[is_own]]
        whole = keys.paired(own[:1], own[1:]) if len(own) == 2 else own
        pair, value = breakdown.pairs[0], words.values[word]
        counts = breakdown.documents_with(whole)[:, pair]
        guessed = breakdown.guesses_with(whole)[:, pair]
        if len(whole) == 1 and (counts.any() or guessed.any()):
            seen = breakdown.seen([int(whole[0])])[0] if counts.any() else None
            agrees = _favours(counts[0], breakdown.model.counts.documents[pair], value)
            if _favours(guessed[0], self._guessed_sizes[pair], value) and (
                not agrees or guessed.sum() * self._guess_weight > counts.sum()
            ):
                return seen, GUESSES, False
            if agrees:
                return seen, None, False
            source = self._source(words, word, hosted, is_own)
            return seen, source or (None if seen else GUESSES), False
        parts = tokens.keys[hosted[is_own & words.is_word[hosted]]]
        counts, guessed = breakdown.documents_with(parts), breakdown.guesses_with(parts)
        if counts[:, pair].any() or words.bare[word]:
            return None, "its parts", False
        if guessed[:, pair].any():
            return None, GUESSES, False
        source = self._source(words, word, hosted, is_own) or _spelling(words, word)
        return None, source, not counts.any() and not guessed.any()

    def _source(self, words: WordSpans, word: int, hosted: np.ndarray, is_own: np.ndarray) -> str:
        """Returns the largest source of a word's evidence, which is empty for the word itself."""
        sources = self._sources[words.tokens]
        sizes = {name: values[hosted[is_own]].sum() for name, values in sources.items()}
        sizes[_MARKS] = self._breakdown.token_values[words.tokens][hosted[~is_own]].sum()
        source = max(sizes, key=lambda name: sizes[name] * np.sign(words.values[word]))
        return _spelling(words, word) if source == SPELLING else source


def _favours(counts: np.ndarray, sizes: np.ndarray, value: float) -> bool:
    """Returns whether a word is more common in that one of two classes that `value` speaks for."""
    share, other = counts / np.maximum(sizes, 1)
    return bool((share - other) * value > 0)


def _spelling(words: WordSpans, word: int) -> str:
    tokens, first = words.tokens, words.first[word]
    if tokens.text[tokens.starts[first]].isdigit():
        return "its digits"
    return "its characters" if tokens.are_unspaced()[first] else SPELLING


def known_words(breakdown: Breakdown) -> tuple[int, int]:
    """Returns how many different words of the text training saw, and how many there are."""
    known: set[int] = set()
    every: set[int] = set()
    for tokens in breakdown.words.keys() - {breakdown.texts.headers}:
        own = np.flatnonzero(tokens.are_words())
        spellings = tokens.spans.keys(tokens.starts[own], tokens.ends[own])
        spellings, firsts = np.unique(spellings, return_index=True)
        every.update(spellings.tolist())
        wanted = tokens.keys[own[firsts]]
        counts = breakdown.documents_with(wanted) + breakdown.guesses_with(wanted)
        known.update(spellings[counts.any(axis=1)].tolist())
    return len(known), len(every)
