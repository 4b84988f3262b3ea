"""Groups of like texts, which stand in for classes until a person has named some.

The groups are k-means clusters along the texts' main directions (latent semantic analysis).
"""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.sparse.linalg import svds

from nbcli.labelling.pool import DocumentPool
from nbcli.sources.document import Document, in_batches

OTHER = "other"  # the group of texts that share no word with the rest
_MOST_GROUPS, _DIMENSIONS = 12, 50
_STARTS, _STEPS = 8, 20  # of k-means
_WORDS_IN_A_NAME = 3
_CANDIDATES = 50  # for a typical text
_STEM = 5  # letters; words that start with the same are taken for forms of one word


class Groups:
    """The groups of a pool's sample, largest first, and last `OTHER`.

    `members` has each sampled text's group, and `typical` each true group's most central text.
    """

    def __init__(self, pool: DocumentPool) -> None:
        self._pool, directions = pool, pool.directions[: pool.sample_size]
        self._axes = _main_axes(directions)
        points = _unit(directions @ self._axes)
        has_words = points.any(axis=1)
        self._mean = points.sum(axis=0) / max(has_words.sum(), 1)
        points = self._points(directions)
        self._centres = _centres(points[has_words])
        self.members = self._nearest(points)
        groups = np.arange(len(self._centres))
        is_member = self.members[:, None] == groups
        closeness = np.where(is_member, points @ self._centres.T, -np.inf)
        self.names = _names(pool.words.telling(pool.sample, is_member))
        self.typical = [_typical(pool, closeness[:, n], self.names[n]) for n in groups]

    def of(self, documents: Sequence[Document]) -> np.ndarray:
        """Returns the group of each of any documents."""
        batches = map(self._pool.directions_of, in_batches(documents))
        return np.concatenate([self._nearest(self._points(batch)) for batch in batches])

    def _points(self, directions: Any) -> np.ndarray:
        points = _unit(directions @ self._axes)
        return _unit(points - self._mean) * points.any(axis=1, keepdims=True)

    def _nearest(self, points: np.ndarray) -> np.ndarray:
        other = len(self._centres)
        if not other:
            return np.zeros(len(points), int)
        squared_distances = (self._centres**2).sum(axis=1) - 2 * points @ self._centres.T
        return np.where(points.any(axis=1), squared_distances.argmin(axis=1), other)


def _typical(pool: DocumentPool, closeness: np.ndarray, name: str) -> int:
    """Returns the member that is closest to its group's centre, of those that bear out its name."""
    closest = np.argsort(-closeness, kind="stable")[:_CANDIDATES]
    members = closest[np.isfinite(closeness[closest])].tolist() or closest[:1].tolist()

    def has_named_word(number: int) -> bool:
        document = pool.documents[number]
        text = f"{document.subject} {document.text}".lower()
        return any(word in text for word in name.split())

    return next(filter(has_named_word, members), members[0])


def _main_axes(directions: Any) -> np.ndarray:
    """Returns (features, dimensions): the axes along which the texts differ most."""
    is_dense = isinstance(directions, np.ndarray)
    if min(directions.shape) > 2 * _DIMENSIONS and abs(directions).max():
        return svds(directions, _DIMENSIONS, random_state=0)[2].T
    # A small sheet gets fewer axes, or each text would have one to itself.
    wanted = max(directions.shape[0] // 4, 2)
    whole = directions if is_dense else directions.toarray()
    return np.linalg.svd(whole, full_matrices=False)[2][: min(wanted, _DIMENSIONS)].T


def _unit(points: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return np.where(lengths > 1e-4, points / np.maximum(lengths, 1e-4), 0.0).astype(float)


def _centres(points: np.ndarray) -> np.ndarray:
    """Returns the centres of the tightest of several clusterings, the largest group's first."""
    distinct = len(np.unique(points.round(3), axis=0))
    count = min(_MOST_GROUPS, round(math.sqrt(len(points) / 2)), distinct)
    if count < 2:
        return points[:0]
    with warnings.catch_warnings(action="ignore"):  # of an empty group, which is dropped below
        tries = [kmeans2(points, count, _STEPS, minit="++", seed=n) for n in range(_STARTS)]
    spreads = [np.square(points - centres[members]).sum() for centres, members in tries]
    centres, members = tries[np.argmin(spreads)]
    sizes = np.bincount(members, minlength=count)
    return centres[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]


def _names(telling: list[list[str]]) -> list[str]:
    """Returns a different name for each group, from its telling words, and then `OTHER`."""
    names: list[str] = []
    for number, words in enumerate(telling, 1):
        name = " ".join(without_repeats(words)[:_WORDS_IN_A_NAME]) or "group"
        is_taken = name in (*names, OTHER, "group", "unsure")
        names.append(f"{name} {number}" if is_taken else name)
    return [*names, OTHER]


def without_repeats(words: Sequence[str]) -> list[str]:
    """Leaves out a word that is another form of an earlier one, as loans is of loan."""
    kept: list[str] = []
    for word in words:
        if not any(word.startswith(k[:_STEM]) or k.startswith(word[:_STEM]) for k in kept):
            kept.append(word)
    return kept
