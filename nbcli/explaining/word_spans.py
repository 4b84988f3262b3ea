"""Gathers a field's tokens into the words that a reader sees, and finds them in the text."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbcli.explaining.alignment import Alignment, aligned
from nbcli.explaining.showable import FILLER, NEGATIONS
from nbcli.features import keys
from nbcli.features.normalise import normalise
from nbcli.features.sparse_matrix import changes
from nbcli.features.tokens import Tokens
from nbcli.lazy import lazy

_INSIDE = keys.code_points("-./_@:=?&%+~#*\u2044")  # of one word, as in an address or a date
_SIGNS = keys.code_points("$£€¥%")  # part of the amount that they touch
_NEGATION_KEYS, _FILLER_KEYS = keys.keys_of(list(NEGATIONS)), keys.keys_of(list(FILLER))
_FIRST_CJK = 0x3000
_LINE_BREAK = 3  # spaces, in finding the word that a mark is nearest to
# A word is quoted with a mark near it, if its marks give this much of its evidence.
_MARKS_SHARE, _MARKS_LOG_ODDS = 0.7, 0.2
_FARTHEST_MARK = 3  # tokens from its word


class Written(NamedTuple):
    """One text of a field as it was written, and where its words are in it."""

    text: str
    words: np.ndarray  # their numbers in the field
    starts: np.ndarray
    ends: np.ndarray


class WordSpans:
    """The words of one field over a batch of documents. Its arrays have an entry for each word.

    A word may take several tokens: an address, an amount, or a pair such as "not good". Each
    punctuation mark has the nearest word as its host, so the words' values add up to the field's.
    """

    def __init__(self, tokens: Tokens, values: np.ndarray, pair_values: np.ndarray) -> None:
        """`values` has each token's evidence, and `pair_values` that of its pair with the next."""
        self.tokens = tokens
        self._initials = tokens.codes.take(tokens.starts).astype(np.int32)
        self._alignments: dict[int, Alignment] = {}
        self.token_is_word = tokens.are_words() | _are_emoji(self._initials)
        in_bare_text = (np.bincount(tokens.origins, self.token_is_word) == 0)[tokens.origins]

        first, last = self._single_words(in_bare_text)
        ends_a_pair = self._end_pairs(first, last, values, pair_values)
        self.first, self.last = _joined(first, last, ends_a_pair)  # tokens
        self.is_bare = in_bare_text[self.first]  # it is a whole text of nothing but marks
        self.origins, self.rows = tokens.origins[self.first], tokens.rows[self.first]
        self.hosts = self._hosts()  # by token
        self.values = self.sums(values)

        left = self.first - self._has_sign(self.first, -1)
        right = self.last + self._has_sign(self.last, 1)
        self.plain_starts, self.plain_ends = tokens.starts[left], tokens.ends[right]
        self.is_marked, marks = self._strong_marks(values, left, right)
        self.starts = tokens.starts[np.minimum(left, marks)]
        self.ends = tokens.ends[np.maximum(right, marks)]
        self.starts[1:] = np.maximum(self.starts[1:], self.ends[:-1])  # a mark is quoted once
        self.keys = tokens.spans.keys(self.starts, self.ends)

    def __len__(self) -> int:
        return len(self.first)

    def sums(self, token_values: np.ndarray) -> np.ndarray:
        """Returns each word's total of some values that go by token."""
        return np.bincount(self.hosts, token_values, len(self))

    def of_text(self, origin: int) -> np.ndarray:
        """Returns the numbers of the words in one of the field's texts."""
        return np.arange(*np.searchsorted(self.origins, [origin, origin + 1]))

    def name(self, word: int) -> str:
        """Returns a word in its normalised spelling."""
        return self.tokens.text[self.starts[word] : self.ends[word]]

    def quote(self, word: int) -> str:
        """Returns a word as it was written."""
        return self.stretch(int(self.origins[word]), int(self.starts[word]), int(self.ends[word]))

    def stretch(self, origin: int, start: int, end: int) -> str:
        """Returns part of a text as it was written, given its place in `tokens.text`."""
        tokens = self.tokens
        text, offset = tokens.written[origin], int(tokens.text_starts[origin])
        found = text[start - offset : end - offset]
        # Aligning is slow, and most texts keep their length when they are normalised.
        if not text.isascii() and normalise(found, tokens.tokenizer) != tokens.text[start:end]:
            text, starts, ends = self._alignment(origin)
            found = text[starts[start - offset] : ends[end - offset]]
        return " ".join(found.split())

    def written(self, origin: int) -> Written:
        """Returns one of the field's texts as it was written, with its words."""
        text, starts, ends = self._alignment(origin)
        own, offset = self.of_text(origin), self.tokens.text_starts[origin]
        return Written(text, own, starts[self.starts[own] - offset], ends[self.ends[own] - offset])

    def _alignment(self, origin: int) -> Alignment:
        if origin not in self._alignments:
            self._alignments[origin] = aligned(self.tokens.written[origin], self.tokens.tokenizer)
        return self._alignments[origin]

    @lazy
    def _spaces_before(self) -> np.ndarray:
        """(tokens,): how much white space there is up to each."""
        tokens = self.tokens
        gaps = tokens.starts - np.append(0, tokens.ends)[:-1]
        line_breaks = np.searchsorted(np.flatnonzero(tokens.codes == ord("\n")), tokens.starts)
        return np.cumsum(gaps) + (_LINE_BREAK - 1) * line_breaks

    def _single_words(self, in_bare_text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the first and the last token of each word, before any are paired."""
        members = np.flatnonzero(self.token_is_word | in_bare_text)
        carries_on = self._continue_a_word(members) | in_bare_text[members]
        starts_a_text = changes(self.tokens.origins[members])
        return _joined(members, members, carries_on & ~starts_a_text)

    def _continue_a_word(self, members: np.ndarray) -> np.ndarray:
        """Returns whether each token is joined to the one before it, as in e-mail and 1,000."""
        tokens, left, right = self.tokens, members[:-1], members[1:]
        is_spaced = tokens.are_words() & ~tokens.are_unspaced()
        breaks_so_far = np.cumsum(~self._join_words())
        has_only_joiners = breaks_so_far[right - 1] == breaks_so_far[left]
        is_compound = is_spaced[left] & is_spaced[right] & has_only_joiners
        # In Thai and its neighbours a token is a letter, and nothing marks where a word ends.
        is_letter = tokens.are_unspaced() & (self._initials < _FIRST_CJK)
        are_letters = is_letter[left] & is_letter[right] & (right == left + 1)
        has_no_space = self._spaces_before[left] == self._spaces_before[right]
        return np.append(False, (is_compound | are_letters) & has_no_space)[: len(members)]

    def _join_words(self) -> np.ndarray:
        """(tokens,): whether each is a mark that can stand inside a word."""
        codes = self._initials
        joins = np.isin(codes, _INSIDE)
        is_doubled = ~changes(codes) & (codes != ord("/"))  # "ok..then", but not "http://"
        is_digit = _between(codes, "0", "9")
        joins[1:-1] |= (codes[1:-1] == ord(",")) & is_digit[:-2] & is_digit[2:]
        return joins & ~is_doubled & ~self._end_sentences()

    def _end_sentences(self) -> np.ndarray:
        """(tokens,): whether each is a stop between a small letter and a capital, as in "it.So"."""
        tokens = self.tokens
        bounds = pairwise([*tokens.text_starts.tolist(), len(tokens.text)])
        # Case can be read off a text only if normalising has kept its length.
        cased = (
            text if len(text) == end - start - 1 else tokens.text[start : end - 1]
            for text, (start, end) in zip(tokens.written, bounds, strict=True)
        )
        codes = keys.code_points(" ".join(["", *cased, ""]))
        is_stop = (self._initials == ord(".")) | (self._initials == ord("?"))
        follows_small = _between(codes[tokens.starts - 1], "a", "z")
        return is_stop & follows_small & _between(codes[tokens.ends], "A", "Z")

    def _end_pairs(
        self, first: np.ndarray, last: np.ndarray, values: np.ndarray, pair_values: np.ndarray
    ) -> np.ndarray:
        """Returns whether each word is read as one with the word before it.

        That is so after a negation, and for two Chinese characters that the segmenter parted
        though their evidence lies in their being together.
        """
        tokens, left, right = self.tokens, first[:-1], last[1:]
        spaces = self._spaces_before[right] - self._spaces_before[left]
        is_known_pair = (right == left + 1) & (spaces <= 1) & (pair_values[left] != 0)
        spellings = tokens.spans.keys(tokens.starts, tokens.ends)
        is_filler = np.isin(spellings, _FILLER_KEYS)
        negates = np.isin(spellings[left], _NEGATION_KEYS) & ~is_filler[right]

        half = pair_values[left] / 2  # which each of the two tokens holds of their pair
        together = np.abs(pair_values[left])
        apart = np.abs(values[left] - half) + np.abs(values[right] - half)
        is_character = tokens.are_han() & (tokens.ends - tokens.starts == 1) & ~is_filler
        belong_together = (together > apart / 2) | (spaces > 0)
        is_miscut = is_character[left] & is_character[right] & belong_together

        # A word with a claim from both sides goes to the stronger, and a negation is strongest.
        claims = np.select([~is_known_pair, negates, is_miscut], [0, np.inf, together])
        padded = np.pad(claims, 1)
        wins = (claims > padded[:-2]) & (claims >= padded[2:])
        return np.append(False, wins)[: len(first)]

    def _hosts(self) -> np.ndarray:
        """Returns each token's word. Punctuation goes to the nearest, or on a tie the earlier."""
        origins, spaces = self.tokens.origins, self._spaces_before
        before = np.searchsorted(self.first, np.arange(len(origins)), "right") - 1
        after = np.minimum(before + 1, len(self) - 1)
        has_before = (before >= 0) & (self.origins[before] == origins)
        has_after = self.origins[after] == origins
        after_is_nearer = spaces[self.first[after]] - spaces < spaces - spaces[self.last[before]]
        return np.where(~has_before | (has_after & after_is_nearer), after, before)

    def _has_sign(self, edges: np.ndarray, step: int) -> np.ndarray:
        """Returns whether a sign such as $ touches each word, on the side that `step` gives."""
        beside = np.clip(edges + step, 0, len(self.tokens) - 1)
        touches = (beside != edges) & (self._spaces_before[beside] == self._spaces_before[edges])
        return touches & np.isin(self._initials[beside], _SIGNS)

    def _strong_marks(
        self, values: np.ndarray, left: np.ndarray, right: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns which words owe their evidence to punctuation, and the token of the mark to
        quote with each. A word with no such mark gets its own first token."""
        hosts, index = self.hosts, np.arange(len(values))
        distances = np.maximum(left[hosts] - index, index - right[hosts])
        support = np.where(distances > 0, values * np.sign(self.values)[hosts], 0)
        enough = np.maximum(_MARKS_SHARE * np.abs(self.values), _MARKS_LOG_ODDS)
        is_marked = self.sums(support) > enough

        near = np.flatnonzero(is_marked[hosts] & (support > 0) & (distances <= _FARTHEST_MARK))
        strongest = near[largest_of_each(hosts[near], support[near])]
        marks = left.copy()
        marks[hosts[strongest]] = strongest
        return is_marked, marks


def largest_of_each(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Returns the index of the largest value in each group, or of equal ones the first."""
    order = np.lexsort((-values, groups))
    return order[changes(groups[order])]


def _between(codes: np.ndarray, lowest: str, highest: str) -> np.ndarray:
    return (codes >= ord(lowest)) & (codes <= ord(highest))


def _are_emoji(codes: np.ndarray) -> np.ndarray:
    return _between(codes, "\U0001f300", "\U0001faff") | (codes == ord("❤"))


def _joined(
    first: np.ndarray, last: np.ndarray, carries_on: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Joins each span of tokens that `carries_on` to the span before it."""
    starts_a_run = ~carries_on
    ends_a_run = np.roll(starts_a_run, -1)
    return first[starts_a_run], last[ends_a_run]
