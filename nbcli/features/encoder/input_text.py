"""Makes the encoder's input from each document, and maps its subwords back to our tokens."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from nbcli.features.encoder.encoder import MOST_CHARACTERS, MOST_SUBWORDS
from nbcli.features.tokenized_fields import Texts
from nbcli.features.tokens import Tokens

_WORD = re.compile(r"\S+")


class InputField(NamedTuple):
    """One document's subject or body."""

    tokens: Tokens
    own: range  # its tokens, among those of the batch
    words: list[tuple[int, int]]  # the runs without spaces that are read, in `tokens.text`


class EncoderInput(NamedTuple):
    """One document's subject and then its body, as normalised, with single spaces."""

    parts: list[InputField]

    @property
    def text(self) -> str:
        words = (part.tokens.text[start:end] for part in self.parts for start, end in part.words)
        return " ".join(words)[:MOST_CHARACTERS]

    def shared_out(
        self, spans: Sequence[tuple[int, int]], values: np.ndarray, whole: np.ndarray
    ) -> Iterator[tuple[Tokens, np.ndarray, np.ndarray]]:
        """Yields each part's tokens, the indices of some, and their rows, which add up to `whole`.

        A subword's row of `values` goes to the tokens under it. What belongs to no token, such as
        an intercept or the share of a stop word, is spread evenly over the subwords.
        """
        overlaps = list(self._overlaps(spans))
        portions = np.hstack(overlaps)
        portions = portions / np.maximum(portions.sum(axis=1, keepdims=True), 1)
        subwords = portions.sum(axis=0)
        if not subwords.any():  # all that was read is stop words
            yield self.parts[0].tokens, np.array(self.parts[0].own[:1]), whole[None]
            return
        found = portions.T @ values
        found += np.outer(subwords / subwords.sum(), whole - found.sum(axis=0))
        end = 0
        for part, overlap in zip(self.parts, overlaps, strict=True):
            own = slice(end, end := end + overlap.shape[1])
            if len(read := np.flatnonzero(subwords[own])):
                yield part.tokens, part.own.start + read, found[own][read]

    def _overlaps(self, spans: Sequence[tuple[int, int]]) -> Iterator[np.ndarray]:
        """Yields (spans, first tokens) for each part: how many characters they have in common."""
        subword_starts, subword_ends = np.array(spans).T[:, :, None]
        position = 0
        for part in self.parts:
            word_starts, word_ends = np.array(part.words).T
            sizes = word_ends - word_starts + 1
            shifts = position + np.cumsum(sizes) - sizes - word_starts
            position += sizes.sum()
            own = slice(part.own.start, min(part.own.stop, part.own.start + MOST_CHARACTERS))
            starts, ends = part.tokens.starts[own], part.tokens.ends[own]
            read = starts < word_ends[-1]
            moves = shifts[np.searchsorted(word_starts, starts[read], "right") - 1]
            starts, ends = starts[read] + moves, ends[read] + moves
            yield np.maximum(np.minimum(ends, subword_ends) - np.maximum(starts, subword_starts), 0)


def encoder_inputs(texts: Texts) -> list[EncoderInput]:
    """Returns what the encoder reads of each document."""
    found = [EncoderInput([]) for _ in texts.documents]
    for tokens in filter(None, (texts.subject, texts.body)):
        firsts = np.searchsorted(tokens.rows, np.arange(len(found) + 1)).tolist()
        bounds = [*tokens.text_starts.tolist(), len(tokens.text)]
        for row, each in enumerate(found):
            if own := range(firsts[row], firsts[row + 1]):
                words = islice(
                    _WORD.finditer(tokens.text, bounds[row], bounds[row + 1]), MOST_SUBWORDS
                )
                each.parts.append(InputField(tokens, own, [word.span() for word in words]))
    return found
