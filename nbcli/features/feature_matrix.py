"""One channel's features of some documents, as a sparse matrix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nbcli.features import occurrences
from nbcli.features.occurrences import Occurrences, Quotes
from nbcli.features.sparse_matrix import Matrix, overlaid, places_of, tally
from nbcli.features.tokens import Tokens


class FeatureMatrix(NamedTuple):
    """A documents × features matrix, or with `parts` the product of two.

    `matrix` is then documents × chunks (runs of text with no space), and `parts` is chunks ×
    character n-grams, so that a chunk is worked out once however many documents have it.
    """

    matrix: Matrix
    parts: Matrix | None = None
    found: Sequence[Occurrences | Quotes] = ()  # where in the documents the features are

    @property
    def keys(self) -> np.ndarray:
        return (self.parts or self.matrix).keys

    def flat(self) -> Any:
        """Returns documents × features, as a scipy matrix compressed by column."""
        matrix = self.matrix.to_scipy()
        return matrix if self.parts is None else matrix @ self.parts.to_scipy()

    def renumbered(self, places: np.ndarray, height: int) -> FeatureMatrix | None:
        """Returns the matrix with row r at `places[r]` or dropped for -1, or None if empty."""
        matrix = self.matrix.renumbered(places, height)
        if not len(matrix.keys):
            return None
        if self.parts is None or len(matrix.keys) == self.parts.height:
            return FeatureMatrix(matrix, self.parts)
        chunks = places_of(np.searchsorted(self.matrix.keys, matrix.keys), self.parts.height)
        return FeatureMatrix(matrix, self.parts.renumbered(chunks, len(matrix.keys)))

    def overlaid(self, others: Sequence[FeatureMatrix]) -> FeatureMatrix:
        """Returns one matrix from several of one height, no two of which fill the same row."""
        if not others:
            return self
        matrix = overlaid([each.matrix for each in (self, *others)])
        parts, has_parts = [], np.zeros(len(matrix.keys), bool)
        for each in (self, *others):
            if each.parts is not None:
                chunks = np.searchsorted(matrix.keys, each.matrix.keys)
                places = np.where(has_parts[chunks], -1, chunks)
                parts.append(each.parts.renumbered(places, len(matrix.keys)))
                has_parts[chunks] = True
        return FeatureMatrix(matrix, overlaid(parts) if parts else None)


def feature_matrix_of(
    found: Sequence[Occurrences | Quotes], height: int, binary: bool
) -> FeatureMatrix | None:
    """Counts the occurrences in `height` documents. Returns None if there are none."""
    found = [each for each in found if len(each.keys)]
    if not found:
        return None
    keys = np.concatenate([each.keys for each in found])
    rows = np.concatenate([each.rows() for each in found])
    return FeatureMatrix(tally(keys, rows, height, binary)[0], None, found)


def character_matrix(
    tokens: Tokens, lengths: tuple[int, ...], height: int, binary: bool
) -> FeatureMatrix | None:
    """Counts the tokens' character n-grams, by way of chunks. Returns None if there are none."""
    found = occurrences.chunks(tokens)
    matrix, firsts = tally(found.keys, found.rows(), height, binary)
    grams, owners = occurrences.character_grams(found, firsts, lengths)
    parts = tally(grams, owners, len(firsts), binary=True)[0]
    return FeatureMatrix(matrix, parts, [found]) if len(grams) else None
