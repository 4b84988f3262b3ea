"""The kinds of feature that tokens give. Each occurrence knows which tokens it came from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.features import keys
from nbcli.features.sparse_matrix import changes, ranges
from nbcli.features.tokens import Tokens

_START, _END = np.uint64(1), np.uint64(2)
# Character n-grams are many, and a longer run or a later one says nothing new.
_CHUNK_CHARACTERS = 40
_CHUNKED_TOKENS = 20_000
_OPENING_WORDS = 12


class Occurrences(NamedTuple):
    """Feature i covers the tokens `first[i]` to `last[i]`."""

    tokens: Tokens
    keys: np.ndarray
    first: np.ndarray
    last: np.ndarray
    is_phrase: bool = False  # whether one that covers several tokens is read as a term of its own

    def rows(self) -> np.ndarray:
        return self.tokens.rows.take(self.first)


class Quotes(NamedTuple):
    """Features that come from no tokens, such as a cell. Feature i stands for `texts[i]`."""

    field: str
    keys: np.ndarray
    documents: np.ndarray
    texts: Sequence[str]
    is_counted: bool = True  # whether the model has counts under these keys

    def rows(self) -> np.ndarray:
        return self.documents


def words(tokens: Tokens) -> Occurrences:
    each = np.arange(len(tokens))
    return Occurrences(tokens, tokens.keys, each, each)


def opening_words(tokens: Tokens) -> Occurrences:
    """Returns each document's first words, as features of their own."""
    own = np.flatnonzero(tokens.are_words())
    rows = tokens.rows[own]
    own = own[np.arange(len(own)) - np.searchsorted(rows, rows) < _OPENING_WORDS]
    return Occurrences(tokens, keys.marked("opening", tokens.keys[own]), own, own)


def repeated_words(tokens: Tokens) -> Occurrences:
    """Returns the words that occur more than once in their document, as features of their own."""
    own = np.flatnonzero(tokens.are_words())
    in_document = keys.paired(tokens.keys[own], tokens.rows[own].astype(np.uint64))
    _, which, sizes = np.unique(in_document, return_inverse=True, return_counts=True)
    own = own[sizes[which] > 1]
    return Occurrences(tokens, keys.marked("repeated", tokens.keys[own]), own, own)


def number_lengths(tokens: Tokens) -> Occurrences:
    """Returns each number's length. A phone number is new every time, but its length is not."""
    codes = tokens.codes.take(tokens.starts)
    numbers = np.flatnonzero((codes >= ord("0")) & (codes <= ord("9")))
    lengths = (tokens.ends[numbers] - tokens.starts[numbers]).astype(np.uint64)
    return Occurrences(tokens, keys.paired(lengths, keys.key_of_mark("number")), numbers, numbers)


def phrases(tokens: Tokens, length: int) -> Occurrences:
    """Returns the runs of `length` adjacent tokens."""
    count = max(len(tokens) - length + 1, 0)
    found = tokens.keys[:count]
    for step in range(1, length):
        found = keys.paired(found, tokens.keys[step : step + count])
    first = np.flatnonzero(tokens.origins[:count] == tokens.origins[length - 1 :])
    return Occurrences(tokens, found.take(first), first, first + (length - 1), is_phrase=True)


def phrases_up_to(tokens: Tokens, longest: int) -> list[Occurrences]:
    return [phrases(tokens, length) for length in range(2, longest + 1)]


def edges(tokens: Tokens) -> list[Occurrences]:
    """Returns the token that a text starts with, and the one that it ends with."""
    first = np.flatnonzero(changes(tokens.origins))
    last = np.append(first[1:], len(tokens))[: len(first)] - 1
    return [
        Occurrences(tokens, keys.paired(np.array([_START]), tokens.keys[first]), first, first),
        Occurrences(tokens, keys.paired(tokens.keys[last], np.array([_END])), last, last),
    ]


def unspaced_characters(tokens: Tokens, length: int) -> Occurrences:
    """Returns the runs of `length` characters in scripts that put no spaces between words."""
    return _characters(tokens, np.flatnonzero(tokens.are_unspaced()), length)


def han_characters(tokens: Tokens, length: int) -> Occurrences:
    return _characters(tokens, np.flatnonzero(tokens.are_han()), length)


def _characters(tokens: Tokens, chosen: np.ndarray, length: int) -> Occurrences:
    if not len(chosen):  # as in most mail, where each step would cost time for nothing
        return Occurrences(tokens, tokens.keys[:0], chosen, chosen, is_phrase=True)
    sizes = tokens.ends[chosen] - tokens.starts[chosen]
    positions, owners = ranges(tokens.starts[chosen], sizes), np.repeat(chosen, sizes)
    count = max(len(positions) - length + 1, 0)
    runs = np.flatnonzero(positions[length - 1 :] - positions[:count] == length - 1)
    found = keys.marked("characters", tokens.spans.keys(positions[runs], positions[runs] + length))
    return Occurrences(tokens, found, owners[runs], owners[runs + length - 1], is_phrase=True)


def chunks(tokens: Tokens) -> Occurrences:
    """Returns the runs of tokens with no space or Han character between them."""
    usable = ~tokens.are_han()
    if (
        len(tokens) > _CHUNKED_TOKENS
        and (sizes := np.bincount(tokens.origins)).max() > _CHUNKED_TOKENS
    ):
        usable &= ranges(np.zeros_like(sizes), sizes) < _CHUNKED_TOKENS
    joined = (tokens.starts[1:] == tokens.ends[:-1]) & usable[1:] & usable[:-1]
    first = np.flatnonzero(usable & np.append(True, ~joined))
    last = np.flatnonzero(usable & np.append(~joined, True))
    return Occurrences(tokens, tokens.spans.keys(*_chunk_spans(tokens, first, last)), first, last)


def _chunk_spans(
    tokens: Tokens, first: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    starts = tokens.starts.take(first)
    return starts, np.minimum(tokens.ends.take(last), starts + _CHUNK_CHARACTERS)


def character_grams(
    found: Occurrences, chosen: np.ndarray, lengths: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the key and the chunk of each n-gram of the `chosen` chunks, padded with spaces."""
    starts, ends = _chunk_spans(found.tokens, found.first[chosen], found.last[chosen])
    sizes = ends - starts + 2
    codes = found.tokens.codes.take(ranges(starts - 1, sizes))
    offsets = np.cumsum(sizes) - sizes
    codes[offsets] = codes[offsets + sizes - 1] = ord(" ")
    spans = keys.Spans(codes)
    grams, owners = [], []
    for length in range(lengths[0], lengths[1] + 1):
        padding = length == 1  # a lone space is no n-gram
        counts = np.maximum(sizes - length + 1 - 2 * padding, 0)
        positions = ranges(offsets + padding, counts)
        grams.append(spans.keys(positions, positions + length))
        owners.append(np.repeat(np.arange(len(sizes), dtype=np.int32), counts))
    return keys.marked("gram", np.concatenate(grams)), np.concatenate(owners)
