"""Chooses the documents whose labels teach most.

Each pick is the one that is most like the texts that nothing asked so far is like (greedy facility
location). At first all texts count alike, which gives varied, typical ones. Later the picks come
from the texts whose two likeliest classes are closest, and such texts count most. Every fourth is
drawn at random instead, so that the accuracy and the counts can be judged.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.labelling.finding import likeliest_for
from nbcli.labelling.guesses import Guesses
from nbcli.labelling.pool import DocumentPool
from nbcli.model.model import BayesModel
from nbcli.sheets.columns import DOUBTFUL, RANDOM, TYPICAL

_FIRST_RANDOM, _RANDOM_EVERY = 10, 4  # rows
_FEWEST_FOR_DOUBT = 20  # answers, and one for each class
_DOUBTFUL_SHARE = 0.3
_HALF_WEIGHT = 0.17  # the share of the texts, by doubt, over which their weight halves
_MOST_CANDIDATES = 3_000
_AT_ONCE = 500  # rows of similarities


class Pick(NamedTuple):
    number: int  # in the pool
    how: str


def pick(
    pool: DocumentPool,
    guesses: Guesses | None,
    asked: Collection[int],
    wanted: int,
    typical: Sequence[int] = (),
    find: str = "",
) -> list[Pick]:
    """Returns up to `wanted` of the source's documents that are not among the `asked`.

    The `typical` ones come first. With a class to `find`, the likeliest come instead.
    """
    if guesses and find and (column := guesses.column_of(find)) is not None:
        free = unasked(pool.size, asked)
        ranked = free[np.argsort(-guesses.log_odds()[free, column], kind="stable")]
        return [Pick(number, likeliest_for(find)) for number in ranked[:wanted].tolist()]
    free = unasked(pool.sample_size, asked)
    places = range(len(asked), len(asked) + min(wanted, len(free)))
    is_random = [at >= _FIRST_RANDOM and (at - _FIRST_RANDOM) % _RANDOM_EVERY == 0 for at in places]
    drawn, free = np.split(free, [sum(is_random)])  # the pool's order is a random one
    wanted = len(places) - len(drawn)
    first = [number for number in typical if number in free][:wanted]
    free = free[~np.isin(free, first)]
    weights, how = np.ones(pool.sample_size, np.float32), TYPICAL
    if guesses and _has_doubts(guesses.model):
        ranks = np.argsort(np.argsort(_margins(guesses)[: pool.sample_size], kind="stable"))
        weights, how = np.exp2(-ranks / len(ranks) / _HALF_WEIGHT).astype(np.float32), DOUBTFUL
        free = free[np.argsort(ranks[free])][: max(int(_DOUBTFUL_SHARE * len(free)), 4 * wanted)]
    known = np.array([*asked, *drawn, *first], int)
    others = _covering(pool, known, free[:_MOST_CANDIDATES], weights, wanted - len(first))
    chosen = iter([*(Pick(n, TYPICAL) for n in first), *(Pick(n, how) for n in others)])
    random = iter(drawn.tolist())
    return [Pick(next(random), RANDOM) if each else next(chosen) for each in is_random]


def _has_doubts(model: BayesModel) -> bool:
    """Returns whether the model knows enough for its doubts to say anything."""
    return bool(model.counts.documents.sum() >= max(_FEWEST_FOR_DOUBT, len(model.labels)))


def _margins(guesses: Guesses) -> np.ndarray:
    """Returns how far each document's verdict is from turning into another."""
    if guesses.model.settings.features.tags:
        return np.abs(guesses.scores).min(axis=1)
    top = np.partition(guesses.scores, -2, axis=1)
    return top[:, -1] - top[:, -2]


def unasked(size: int, asked: Collection[int]) -> np.ndarray:
    """Returns the numbers below `size` that may still be asked."""
    return np.setdiff1d(np.arange(size), np.array([*asked], int))


def _covering(
    pool: DocumentPool, known: np.ndarray, candidates: np.ndarray, weights: np.ndarray, wanted: int
) -> list[int]:
    """Returns the candidates that add most, in turn, to each text's similarity to a known one."""
    if not wanted:
        return []
    covered = np.zeros(pool.sample_size, np.float32)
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
