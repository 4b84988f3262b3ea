"""Keeps a guessed document from voting for itself.

The guessed documents are dealt into a few parts, whose counts a model keeps beside their sum. A
document that was guessed is scored by that sum less its own part.
"""

import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.sources.document import Document

NO_PART = -1
_NOT_A_WORD = re.compile(r"\W+")


class GuessParts(NamedTuple):
    """The counts of each part, and the documents in them."""

    counts: tuple[Counts, ...]
    texts: np.ndarray  # the documents' `text_keys`, ascending

    def part_of(self, documents: Iterable[Document]) -> np.ndarray:
        """Returns (documents,): the part that holds each one's guess, or `NO_PART`."""
        return self.holding(text_keys(documents))

    def holding(self, keys: np.ndarray) -> np.ndarray:
        """Returns the same for documents that are given by their `text_keys`."""
        nearest = self.texts.take(np.searchsorted(self.texts, keys), mode="clip")
        return np.where(nearest == keys, dealt(keys, len(self.counts)), NO_PART)


def dealt(keys: np.ndarray, part_count: int) -> np.ndarray:
    """Returns the part that each of the `text_keys` belongs in."""
    return (keys % np.uint64(part_count)).astype(np.intp)


def text_keys(documents: Iterable[Document]) -> np.ndarray:
    """Returns 64 bits for each document's words, whatever its id, case, spacing or punctuation."""
    hashes = []
    for document in documents:
        words = _NOT_A_WORD.sub("", document.subject + document.text).casefold()
        text = words or document.text
        hashes.append(blake2b(text.encode(errors="replace"), digest_size=8).digest())
    return np.frombuffer(b"".join(hashes), "<u8")
