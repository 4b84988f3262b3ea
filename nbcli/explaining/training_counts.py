"""Looks up what training saw of a document's words, and where their evidence comes from."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers
from nbcli.explaining.attribution import Attribution, on_tokens
from nbcli.explaining.word_spans import WordSpans
from nbcli.features import keys
from nbcli.features.occurrences import Occurrences
from nbcli.features.tokens import Tokens
from nbcli.lazy import lazy
from nbcli.model.channels import SPELLING

# Sources of evidence that are no documents of the user's.
GUESSES, ORDINARY_MAIL = "unlabelled texts", "built-in ordinary mail"
SIDE_SOURCES = GUESSES, ORDINARY_MAIL
_MARKS, _NEIGHBOURS, _PARTS = "the punctuation beside it", "the words beside it", "its parts"


class Origin(NamedTuple):
    """What training saw of a word."""

    seen: dict[str, int] | None = None  # how many labelled documents of the two classes had it
    source: str | None = None  # of its evidence, if that is not (or not mostly) those documents
    is_new: bool = False  # training never saw it


class _Sums(NamedTuple):
    """The counts of one source of documents, in the order of a model's classes."""

    counts: Counts
    labels: tuple[str, ...]
    weight: float = 1.0  # of one of its documents, against a labelled one

    def sizes(self) -> np.ndarray:
        """Returns (classes,): how many documents each has."""
        own = class_numbers(self.labels, self.counts.labels)
        return np.where(own >= 0, self.counts.documents[own], 0)

    def documents_with(self, wanted: np.ndarray) -> np.ndarray:
        """Returns (keys, classes): how many documents had each feature."""
        found = np.zeros((len(wanted), len(self.labels)), np.int64)
        renumbered = class_numbers(self.counts.labels, self.labels)
        for table in self.counts.tables.values():
            cells = table.lookup(wanted)
            classes = renumbered[cells.classes]
            known = classes >= 0
            found[cells.features[known], classes[known]] = cells.documents[known]
        return found


class TrainingCounts:
    """Traces the evidence of one document's words back to training."""

    def __init__(self, attribution: Attribution) -> None:
        self._attribution, self._pair = attribution, attribution.classes[0, :2]
        model = attribution.model
        self._labelled = _Sums(model.counts, model.labels)
        self.side_sources: dict[str, _Sums] = {}
        if model.guesses:
            weight = model.settings.scoring.guess_weight
            self.side_sources[GUESSES] = _Sums(model.guesses, model.labels, weight)
        if model.ordinary and model.ordinary_weight:
            self.side_sources[ORDINARY_MAIL] = _Sums(model.ordinary, model.labels)

    def seen(self, key: int | None) -> dict[str, int] | None:
        """Returns how many labelled documents of the two classes had a feature."""
        if key is None:
            return None
        (found,) = self._labelled.documents_with(np.array([key], np.uint64))
        return {self._labelled.labels[side]: int(found[side]) for side in self._pair}

    def seen_word(self, words: WordSpans, word: int) -> dict[str, int] | None:
        """Returns the same for a word, unless it is made of too many tokens to be a feature."""
        return self.seen(_key_of(words, word))

    def origin(self, words: WordSpans, word: int, value: float) -> Origin:
        """Returns what training saw of a word, whose evidence in the document is `value`."""
        if words.is_marked[word]:
            return Origin(source=_MARKS)
        key = _key_of(words, word)
        if key is not None and self._sources_with(np.array([key], np.uint64), self._pair):
            return self._of_counted(words, word, value, key)

        tokens = np.arange(words.first[word], words.last[word] + 1)
        parts = words.tokens.keys[tokens[words.token_is_word[tokens]]]
        sources = self._sources_with(parts, self._pair)
        if None in sources or words.is_bare[word]:
            return Origin(source=_PARTS)
        if sources:
            return Origin(source=sources[0])
        is_new = not self._sources_with(parts, slice(None))
        return Origin(None, self._largest_share(words, word) or _spelling(words, word), is_new)

    def known_words(self) -> tuple[int, int]:
        """Returns how many different words of the text training saw, and how many there are."""
        known: set[int] = set()
        every: set[int] = set()
        for tokens in self._attribution.words.keys() - {self._attribution.texts.headers}:
            own = np.flatnonzero(tokens.are_words())
            spellings = tokens.spans.keys(tokens.starts[own], tokens.ends[own])
            spellings, firsts = np.unique(spellings, return_index=True)
            every.update(spellings.tolist())
            for sums in (self._labelled, *self.side_sources.values()):
                is_known = sums.documents_with(tokens.keys[own[firsts]]).any(axis=1)
                known.update(spellings[is_known].tolist())
        return len(known), len(every)

    def _sources_with(self, wanted: np.ndarray, classes: np.ndarray | slice) -> list[str | None]:
        """Returns the sources that had any of some features. None stands for the labelled one."""
        sources = [(None, self._labelled), *self.side_sources.items()]
        return [name for name, sums in sources if sums.documents_with(wanted)[:, classes].any()]

    def _of_counted(self, words: WordSpans, word: int, value: float, key: int) -> Origin:
        """Returns the origin of a word that one of the two classes has had."""
        wanted = np.array([key], np.uint64)
        sources = self._sources_with(wanted, self._pair)
        seen = self.seen(key) if None in sources else None
        support = {None: self._support(self._labelled, wanted, value)} | {
            name: self._support(sums, wanted, value) for name, sums in self.side_sources.items()
        }
        strongest = max(support, key=lambda name: support[name])
        if support[strongest]:
            return Origin(seen, strongest)
        # It counts against its own record, so something else in it or beside it must outweigh that.
        return Origin(seen, self._largest_share(words, word) or sources[0])

    def _support(self, sums: _Sums, wanted: np.ndarray, value: float) -> float:
        """Returns how many documents had a word, or 0 if they speak for the other side."""
        counts = sums.documents_with(wanted)[0, self._pair]
        share, rivals_share = counts / np.maximum(sums.sizes()[self._pair], 1)
        agrees = (share - rivals_share) * value > 0
        return float(counts.sum() * sums.weight) if agrees else 0.0

    def _largest_share(self, words: WordSpans, word: int) -> str:
        """Returns what gives a word most of its evidence here, which is "" for the word itself."""
        hosted = np.arange(*np.searchsorted(words.hosts, [word, word + 1]))
        is_inside = (hosted >= words.first[word]) & (hosted <= words.last[word])
        inside, beside = hosted[is_inside], hosted[~is_inside]
        shares = {name: own[inside].sum() for name, own in self._shares[words.tokens].items()}
        shares[_MARKS] = self._attribution.token_values[words.tokens][beside].sum()
        sign = np.sign(words.values[word])
        largest = max(shares, key=lambda name: sign * shares[name])
        return _spelling(words, word) if largest == SPELLING else largest

    @lazy
    def _shares(self) -> dict[Tokens, dict[str, np.ndarray]]:
        """For each field, the evidence on its tokens, by what an explanation credits for it."""
        found: dict[Tokens, dict[str, np.ndarray]] = defaultdict(dict)
        for channel, places, values, _ in self._attribution.contributions:
            if not isinstance(places, Occurrences):
                continue
            # A phrase within one token is a run of Chinese characters.
            name = SPELLING if places.is_phrase else channel.evidence_source
            spans_words = (places.last > places.first) & places.is_phrase
            own, shared = on_tokens(places, values * ~spans_words, values * spans_words)
            shares = found[places.tokens]
            shares[name] = shares.get(name, 0) + own
            shares[_NEIGHBOURS] = shares.get(_NEIGHBOURS, 0) + shared
        return found


def _key_of(words: WordSpans, word: int) -> int | None:
    """Returns the key of the feature that is this word: a token, or a pair of them."""
    tokens = words.tokens
    first, after = np.searchsorted(
        tokens.starts, [words.plain_starts[word], words.plain_ends[word]]
    )
    own = tokens.keys[first:after]
    if len(own) == 2:
        own = keys.paired(own[:1], own[1:])
    return int(own[0]) if len(own) == 1 else None


def _spelling(words: WordSpans, word: int) -> str:
    tokens, first = words.tokens, words.first[word]
    if tokens.text[tokens.starts[first]].isdigit():
        return "its digits"
    return "its characters" if tokens.are_unspaced()[first] else SPELLING
