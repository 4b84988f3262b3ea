"""Chooses the documents whose labels teach most.

Each pick is the one that is most like the texts that nothing asked so far is like (greedy facility
location). At first all texts count alike, which gives varied, typical ones. Later the picks come
from the texts whose two likeliest classes are closest, and such texts count most.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nbcli.labelling.guesses import Guesses
from nbcli.labelling.pool import DocumentPool
from nbcli.labelling.sheet import DOUBTFUL, RANDOM, TYPICAL

_FIRST_RANDOM, _RANDOM_EVERY = 10, 4  # rows
_FEWEST_FOR_DOUBT = 20  # answers, and one for each class; before that, doubt says little
_DOUBTFUL_SHARE = 0.3
_HALF_WEIGHT = 0.17  # the share of the texts, by doubt, over which their weight halves
_MOST_CANDIDATES = 3_000
_AT_ONCE = 500  # rows of similarities


class Pick(NamedTuple):
    number: int  # in the pool
    how: str


def pick(guesses: Guesses, asked: Collection[int], wanted: int) -> list[Pick]:
    """Returns up to `wanted` of the source's documents that are not among the `asked`."""
    pool = guesses.pool
    free = unasked(pool, asked)
    places = range(len(asked), len(asked) + min(wanted, len(free)))
    is_random = [at >= _FIRST_RANDOM and (at - _FIRST_RANDOM) % _RANDOM_EVERY == 0 for at in places]
    drawn, free = np.split(free, [sum(is_random)])  # the pool's order is a random one
    wanted = len(places) - len(drawn)
    weights, how = np.ones(pool.size, np.float32), TYPICAL
    if guesses.model and guesses.labelled >= max(_FEWEST_FOR_DOUBT, len(guesses.classes)):
        top = np.partition(guesses.scores[: pool.size], -2, axis=1)
        ranks = np.argsort(np.argsort(top[:, -1] - top[:, -2], kind="stable"))
        weights, how = np.exp2(-ranks / pool.size / _HALF_WEIGHT).astype(np.float32), DOUBTFUL
        free = free[np.argsort(ranks[free])][: max(int(_DOUBTFUL_SHARE * len(free)), 4 * wanted)]
    known = np.array([*asked, *drawn], int)
    chosen = iter(_covering(pool, known, free[:_MOST_CANDIDATES], weights, wanted))
    random = iter(drawn.tolist())
    return [Pick(next(random), RANDOM) if each else Pick(next(chosen), how) for each in is_random]


def unasked(pool: DocumentPool, asked: Collection[int]) -> np.ndarray:
    """Returns the numbers of the source's documents that may still be asked, in random order."""
    return np.setdiff1d(np.arange(pool.size), np.array([*asked], int))


def _covering(
    pool: DocumentPool, known: np.ndarray, candidates: np.ndarray, weights: np.ndarray, wanted: int
) -> list[int]:
    """Returns the candidates that add most, in turn, to each text's similarity to a known one."""
    covered = np.zeros(pool.size, np.float32)
    for start in range(0, len(known), _AT_ONCE):
        nearest = pool.similarities(known[start : start + _AT_ONCE]).max(axis=0)
        covered = np.maximum(covered, nearest)
    similar = pool.similarities(candidates)
    gains, chosen = np.maximum(similar - covered, 0) @ weights, []
    for _ in range(wanted):
        best = gains.argmax()
        chosen.append(int(candidates[best]))
        nearer = np.flatnonzero(similar[best] > covered)
        old, new = covered[nearer], similar[best, nearer]
        gains -= (np.clip(similar[:, nearer], old, new) - old) @ weights[nearer]
        covered[nearer], gains[best] = new, -np.inf
    return chosen
