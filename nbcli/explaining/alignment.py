"""Finds where each position of a normalised text lies in the text as it was written."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from nbcli.features.disguises import GAP, in_shown_order
from nbcli.features.normalise import normalise, respelt
from nbcli.sources import versions


class Alignment(NamedTuple):
    """A text to show, with two arrays that are indexed by a position in its normalised form."""

    text: str
    starts: np.ndarray  # where a token that starts at that position starts in `text`
    ends: np.ndarray  # and where one that ends there ends


def aligned(written: str, tokenizer: int) -> Alignment:
    """Aligns a text with its normalised form."""
    if written.isascii():
        same = np.arange(len(written) + 1)
        return Alignment(written, same, same)
    plain = respelt(written, tokenizer)
    starts = np.flatnonzero(_outside_gaps(plain, tokenizer))
    ends = np.append(0, starts[:-1] + 1)

    if tokenizer >= versions.UNICODE_DISGUISES:
        written = in_shown_order(written)
    cuts = _cluster_edges(written, tokenizer)
    sizes = (_size(written[start:end], tokenizer) for start, end in pairwise(cuts))
    plain_cuts = list(accumulate(sizes, initial=0))
    if plain_cuts[-1] != len(plain):  # as when an accent composes only once a disguise is off
        return Alignment(plain, starts, ends)
    places = np.array(cuts)
    return Alignment(
        written,
        places[np.searchsorted(plain_cuts, starts)],
        places[np.searchsorted(plain_cuts, ends)],
    )


def _outside_gaps(plain: str, tokenizer: int) -> np.ndarray:
    """Returns which positions are left once the gaps that disguise a Chinese word are closed."""
    kept = np.ones(len(plain) + 1, bool)
    if tokenizer >= versions.FOLDED_CHINESE:
        for gap in re.finditer(GAP, plain):
            kept[gap.start() : gap.end()] = False
    return kept


def _cluster_edges(written: str, tokenizer: int) -> list[int]:
    """Cuts a text into the runs of characters that are normalised together."""
    cuts = [0]
    for index in range(1, len(written)):
        if not _joins(written, cuts[-1], index, tokenizer):
            cuts.append(index)
    return [*cuts, len(written)]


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
