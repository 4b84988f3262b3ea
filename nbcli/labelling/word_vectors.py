"""Texts as vectors of their words, which tell how alike two texts are before any has a class."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from nbcli.explaining.showable import is_showable
from nbcli.features import occurrences
from nbcli.features.tokens import Tokens
from nbcli.sources.document import Document, in_batches

_READ_CHARACTERS = 5_000  # of a text
_RARE_HOLDERS = 5  # a word that about this few texts have may be in one class by luck


class WordVectors:
    """The words that a sample's texts share, weighed by their rarity (TF-IDF).

    A character of Chinese or Japanese also counts by itself, as short texts share few words.
    """

    def __init__(self, sample: Sequence[Document]) -> None:
        spellings: dict[int, str] = {}
        characters = [np.zeros(0, np.uint64)]
        for tokens in _tokenized(sample):
            keys, firsts = np.unique(tokens.keys, return_index=True)
            spellings.update(zip(keys.tolist(), tokens.names(firsts), strict=True))
            characters.append(np.unique(occurrences.unspaced_characters(tokens, 1).keys))
        self._spellings = {key: word for key, word in spellings.items() if is_showable(word)}
        words = np.array(list(self._spellings), np.uint64)
        # The largest key ends the list, so that a search for any key finds a place.
        self._keys = np.union1d(words, np.concatenate([*characters, [~np.uint64(0)]]))
        holders = (self._counts(sample) > 0).sum(axis=0)
        self._rarity = np.log((len(sample) + 1) / (holders + 0.5)) * (holders > 1)

    def of(self, documents: Sequence[Document]) -> Any:
        """Returns a sparse (documents, words) matrix, whose rows have length 1 or 0."""
        vectors = self._counts(documents)
        vectors.data = (1 + np.log(vectors.data)) * self._rarity[vectors.indices]
        lengths = np.sqrt(np.maximum(vectors.multiply(vectors).sum(axis=1), 1e-9))
        return csr_array(diags_array(1 / lengths) @ vectors, dtype=np.float32)

    def telling(self, documents: Sequence[Document], members: np.ndarray) -> list[list[str]]:
        """Returns each class's telling words: those that many of its texts have, and few others.

        `members` (documents, classes) says which texts are in which classes.
        """
        is_word = np.isin(self._keys, np.array(list(self._spellings), np.uint64))
        keys, has = self._keys[is_word], (self._counts(documents)[:, is_word] > 0).astype(float)
        holders, found = has.sum(axis=0), []
        for is_member in members.T:
            inside, size = is_member @ has, is_member.sum()
            share = inside / max(size, 1)
            other_share = (holders - inside + 1) / (len(documents) - size + 2)
            merit = share * np.log(np.maximum(share / other_share, 1))
            merit *= inside / (inside + _RARE_HOLDERS)
            # What one text alone has is more often a name or a typo than a sign of its class.
            merit[(inside < min(size, 2)) | (holders < min(len(documents) // 20, 3))] = 0
            best = np.argsort(-merit, kind="stable")[:10]
            found.append([self._spellings[key] for key in keys[best[merit[best] > 0]].tolist()])
        return found

    def _counts(self, documents: Sequence[Document]) -> Any:
        parts = [csr_array((0, len(self._keys)))]
        for tokens in _tokenized(documents):
            characters = occurrences.unspaced_characters(tokens, 1)
            keys = np.concatenate([tokens.keys, characters.keys])
            rows = np.concatenate([tokens.rows, characters.rows()])
            columns = np.searchsorted(self._keys, keys)
            is_known = self._keys[columns] == keys
            entries = np.ones(is_known.sum()), (rows[is_known], columns[is_known])
            parts.append(csr_array(entries, shape=(len(tokens.written), len(self._keys))))
        return vstack(parts, format="csr")


def _tokenized(documents: Sequence[Document]) -> Iterator[Tokens]:
    for batch in in_batches(documents):
        yield Tokens([f"{each.subject} {each.text[:_READ_CHARACTERS]}" for each in batch])
