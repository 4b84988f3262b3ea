"""Gathers a field's tokens into the words that a reader sees, and finds them in the text."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from nbcli.features import keys
from nbcli.features.disguises import GAP, in_shown_order
from nbcli.features.normalise import normalise, respelt
from nbcli.features.sparse_matrix import changes
from nbcli.features.tokens import Tokens
from nbcli.lazy import lazy
from nbcli.sources import versions


def aligned(written: str, tokenizer: int) -> tuple[str, np.ndarray, np.ndarray]:
    """Returns the text to show, and where tokens start and end in it, by normalised position."""
    if written.isascii():
        return written, np.arange(len(written) + 1), np.arange(len(written) + 1)
    plain = respelt(written, tokenizer)
    if tokenizer >= versions.UNICODE_DISGUISES:
        written = in_shown_order(written)
    kept = np.ones(len(plain) + 1, bool)
    for gap in re.finditer(GAP, plain) if tokenizer >= versions.FOLDED_CHINESE else ():
        kept[gap.start() : gap.end()] = False
    starts = np.flatnonzero(kept)
    ends = np.append(0, starts[:-1] + 1)
    cuts = [0]
    for index in range(1, len(written)):
        if not _joins(written, cuts[-1], index, tokenizer):
            cuts.append(index)
    cuts.append(len(written))
    sizes = list(accumulate((_size(written[a:b], tokenizer) for a, b in pairwise(cuts)), initial=0))
    if sizes[-1] != len(plain):  # as when an accent composes only once a disguise is off
        return plain, starts, ends
    places = np.array(cuts)
    return written, places[np.searchsorted(sizes, starts)], places[np.searchsorted(sizes, ends)]


def _joins(written: str, start: int, index: int, tokenizer: int) -> bool:
    """Returns whether the character at `index` is normalised with those from `start` on."""
    character = written[index]
    if character.isascii():
        return False
    if not _size(character, tokenizer) or _is_mark(character):
        return True
    before = written[start:index]
    apart = _size(before, tokenizer) + _size(character, tokenizer)
    return _size(before + character, tokenizer) != apart


@lru_cache(1 << 16)
def _is_mark(character: str) -> bool:
    return unicodedata.category(normalise(character, 1)[0]).startswith("M")


@lru_cache(1 << 16)
def _size(written: str, tokenizer: int) -> int:
    return len(respelt(written, tokenizer))


_INSIDE = keys.code_points("-./_@:=?&%+~#*\u2044")  # of one word, as in an address or a date
_SIGNS = keys.code_points("$£€¥%")  # part of the amount that they touch
_NEGATIONS = keys.keys_of(
    [
        *("not", "no", "never", "cannot", "without", "hardly", "can't", "won't", "don't"),
        *("doesn't", "didn't", "isn't", "wasn't", "aren't", "hasn't", "haven't"),
        *("不", "没", "没有", "别", "不是", "不太", "不够", "不怎么"),
    ]
)
_LINE_BREAK = 3  # spaces, in finding the word that a mark is nearest to
_LEAST_BOND, _LEAST_MARK = 0.1, 0.2  # in log odds
_FARTHEST_MARK = 3  # tokens from its word


class WordSpans:
    """Every token has one word as its host, so the words' values add up to the field's.

    Word i is written from token `first[i]` to `last[i]`. It may be an address, an amount, or two
    words whose evidence lies in their being together. A text of marks alone is one `bare` word.
    """

    def __init__(self, tokens: Tokens, values: np.ndarray, bonds: np.ndarray) -> None:
        """`values` has each token's evidence, and `bonds` that of its pair with the next."""
        self.tokens, self._initials = tokens, tokens.codes.take(tokens.starts).astype(np.int32)
        self._aligned: dict[int, tuple[str, np.ndarray, np.ndarray]] = {}
        self.is_word = tokens.are_words() | _are_emoji(self._initials)
        is_bare = (np.bincount(tokens.origins, self.is_word) == 0)[tokens.origins]
        heads = np.flatnonzero(self.is_word | is_bare)
        is_new = ~self._continue_a_word(heads) & ~is_bare[heads] | changes(tokens.origins[heads])
        first, last = _runs(heads, heads, is_new)
        first, last = _runs(first, last, ~self._continue_a_phrase(first, last, values, bonds))
        self.first, self.last, self.bare = first, last, is_bare[first]
        self.origins, self.rows = tokens.origins[first], tokens.rows[first]
        self.hosts = self._hosts()
        self.values = np.bincount(self.hosts, values, len(first))
        left, right = first - self._has_sign(first, -1), last + self._has_sign(last, 1)
        self.is_marked, marks = self._strong_marks(values, left, right)
        self.starts = tokens.starts[np.where(self.is_marked, np.minimum(left, marks), left)]
        self.ends = tokens.ends[np.where(self.is_marked, np.maximum(right, marks), right)]
        self.starts[1:] = np.maximum(self.starts[1:], self.ends[:-1])
        self.keys = tokens.spans.keys(self.starts, self.ends)

    @lazy
    def names(self) -> list[str]:
        """The words in their normalised spelling."""
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.tokens.text[start:end] for start, end in spans]

    def distinct(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the first of each different word in each of the `groups`, and its total."""
        marks = keys.paired(self.keys, groups.astype(np.uint64))
        _, firsts, which = np.unique(marks, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        return firsts[order], np.bincount(which, self.values)[order]

    def written(self, origin: int) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        """Returns one text as it was written, its words, and where they start and end."""
        if origin not in self._aligned:
            self._aligned[origin] = aligned(self.tokens.written[origin], self.tokens.tokenizer)
        text, starts, ends = self._aligned[origin]
        own = np.arange(*np.searchsorted(self.origins, [origin, origin + 1]))
        offset = self.tokens.text_starts[origin]
        return text, own, starts[self.starts[own] - offset], ends[self.ends[own] - offset]

    def quote(self, word: int) -> str:
        """Returns a word as it was written."""
        tokens, origin = self.tokens, int(self.origins[word])
        offset, start, end = int(tokens.text_starts[origin]), self.starts[word], self.ends[word]
        text = tokens.written[origin]
        found = text[start - offset : end - offset]
        # Aligning is slow, and most texts keep their length when they are normalised.
        if not text.isascii() and normalise(found, tokens.tokenizer) != tokens.text[start:end]:
            text, own, starts, ends = self.written(origin)
            found = text[starts[word - own[0]] : ends[word - own[0]]]
        return " ".join(found.split())

    @lazy
    def _spaces_before(self) -> np.ndarray:
        """(tokens,): how much white space there is up to each."""
        tokens = self.tokens
        gaps = np.cumsum(tokens.starts - np.append(0, tokens.ends)[:-1])
        breaks = np.searchsorted(np.flatnonzero(tokens.codes == ord("\n")), tokens.starts)
        return gaps + (_LINE_BREAK - 1) * breaks

    def _continue_a_word(self, heads: np.ndarray) -> np.ndarray:
        """Returns whether each token is joined to the one before it, as in e-mail and 1,000."""
        codes, left, right = self._initials, heads[:-1], heads[1:]
        is_digit = (codes >= ord("0")) & (codes <= ord("9"))
        is_inside = np.isin(codes, _INSIDE)
        is_inside[1:] &= (codes[1:] != codes[:-1]) | (codes[1:] == ord("/"))
        is_inside[1:-1] |= (codes[1:-1] == ord(",")) & is_digit[:-2] & is_digit[2:]
        is_inside &= ~self._end_sentences()
        others = np.cumsum(~is_inside)
        is_spaced = ~self.tokens.are_unspaced() & self.tokens.are_words()
        is_joined = is_spaced[left] & is_spaced[right] & (others[right - 1] == others[left])
        # In Thai and its neighbours a token is a letter, and nothing marks where a word ends.
        is_letter = self.tokens.are_unspaced() & (codes < 0x3000)
        is_joined |= is_letter[left] & is_letter[right] & (right == left + 1)
        is_joined &= self._spaces_before[left] == self._spaces_before[right]
        return np.append(False, is_joined)[: len(heads)]

    def _end_sentences(self) -> np.ndarray:
        """(tokens,): whether each is a stop between a small letter and a capital, as in "it.So"."""
        tokens = self.tokens
        bounds = pairwise([*tokens.text_starts.tolist(), len(tokens.text)])
        cased = (
            text if len(text) == end - start - 1 else tokens.text[start : end - 1]
            for text, (start, end) in zip(tokens.written, bounds, strict=True)
        )
        codes = keys.code_points(" ".join(["", *cased, ""]))
        before, after = codes[tokens.starts - 1], codes[tokens.ends]
        is_between = (
            (before >= ord("a")) & (before <= ord("z")) & (after >= ord("A")) & (after <= ord("Z"))
        )
        return is_between & np.isin(self._initials, (ord("."), ord("?")))

    def _continue_a_phrase(
        self, first: np.ndarray, last: np.ndarray, values: np.ndarray, bonds: np.ndarray
    ) -> np.ndarray:
        """Returns whether each word forms a phrase with the one before it, as in "not good"."""
        tokens, left, right = self.tokens, first[:-1], last[1:]
        bond, size = bonds[left], np.abs(bonds[left])
        own = values[left] - bond / 2, values[right] - bond / 2
        apart = np.abs(own[0]) + np.abs(own[1])
        negates = np.isin(tokens.spans.keys(tokens.starts[left], tokens.ends[left]), _NEGATIONS)
        overturns = (size > apart) & ((own[0] + own[1]) * np.sign(bond) < -size / 4)
        is_character = tokens.are_han() & (tokens.ends - tokens.starts == 1)
        gaps = self._spaces_before[right] - self._spaces_before[left]
        is_miscut = is_character[left] & is_character[right] & ((size > apart / 2) | (gaps > 0))
        is_pair = (right == left + 1) & (bond != 0) & (gaps <= 1)
        is_pair &= negates | is_miscut | (overturns | (size > 3 * apart)) & (size > _LEAST_BOND)
        strengths = np.pad(np.where(is_pair, np.where(negates, np.inf, size), 0), 1)
        wins = (strengths[1:-1] > strengths[:-2]) & (strengths[1:-1] >= strengths[2:])
        return np.append(False, wins)[: len(first)]

    def _hosts(self) -> np.ndarray:
        """Returns each token's word. Punctuation goes to the nearest, or on a tie the earlier."""
        origins, spaces = self.tokens.origins, self._spaces_before
        before = np.searchsorted(self.first, np.arange(len(origins)), "right") - 1
        after = np.minimum(before + 1, len(self.first) - 1)
        has_before = (before >= 0) & (self.origins[before] == origins)
        is_nearer = spaces[self.first[after]] - spaces < spaces - spaces[self.last[before]]
        return np.where(~has_before | is_nearer & (self.origins[after] == origins), after, before)

    def _strong_marks(
        self, values: np.ndarray, left: np.ndarray, right: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns which words owe their evidence to punctuation, and are quoted with it, and each
        word's strongest mark."""
        hosts, index = self.hosts, np.arange(len(values))
        distances = np.maximum(left[hosts] - index, index - right[hosts])
        strengths = values * np.sign(self.values)[hosts] * (distances > 0)
        is_marked = np.bincount(hosts, strengths) > np.maximum(
            np.abs(self.values) * 0.7, _LEAST_MARK
        )
        strengths = np.where(distances <= _FARTHEST_MARK, strengths, 0)
        starts = np.flatnonzero(changes(hosts))
        is_strongest = strengths == np.maximum.reduceat(strengths, starts)[hosts]
        marks = np.maximum.reduceat(index * is_strongest, starts)
        return is_marked, np.where(strengths[marks] > 0, marks, left)

    def _has_sign(self, edges: np.ndarray, step: int) -> np.ndarray:
        beside = np.clip(edges + step, 0, len(self.tokens) - 1)
        touches = (beside != edges) & (self._spaces_before[beside] == self._spaces_before[edges])
        return touches & np.isin(self._initials[beside], _SIGNS)


def _are_emoji(codes: np.ndarray) -> np.ndarray:
    return (codes >= 0x1F300) & (codes < 0x1FB00) | (codes == ord("❤"))


def _runs(first: np.ndarray, last: np.ndarray, is_new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return first[is_new], last[np.roll(is_new, -1)]
