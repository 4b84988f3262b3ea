"""Where the normalised text lies in the text as it was written."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from nbcli.features.disguises import GAP
from nbcli.features.normalise import normalise, respelt


def aligned(written: str, tokenizer: int) -> tuple[str, np.ndarray, np.ndarray]:
    """The text to show, and where in it a token starts and ends, by its normalised position."""
    if written.isascii():
        return written, np.arange(len(written) + 1), np.arange(len(written) + 1)
    plain = respelt(written, tokenizer)
    kept = np.ones(len(plain) + 1, bool)
    for gap in re.finditer(GAP, plain) if tokenizer > 1 else ():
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
    """Whether the character at `index` is normalised as one with those from `start` on."""
    character, before = written[index], written[start:index]
    if character.isascii():
        return False
    if not _size(character, tokenizer) or _is_mark(character):
        return True
    apart = _size(before, tokenizer) + _size(character, tokenizer)
    return _size(before + character, tokenizer) != apart


@lru_cache(1 << 16)
def _is_mark(character: str) -> bool:
    return unicodedata.category(normalise(character, 1)[0]).startswith("M")


@lru_cache(1 << 16)
def _size(written: str, tokenizer: int) -> int:
    return len(respelt(written, tokenizer))
