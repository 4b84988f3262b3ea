"""Stratified, seeded folds, in which the copies of a document stay together."""

import numpy as np

from nbcli.features import keys
from nbcli.features.sparse_matrix import changes, ranges
from nbcli.settings import Settings


def with_equal_rows_apart(
    digests: np.ndarray, classes: np.ndarray, settings: Settings
) -> np.ndarray:
    """Returns digests that are equal only for true copies.

    Rows of numbers and categories are often equal by chance. Holding all of those out together
    would test a model only on rows unlike any that it knows.
    """
    kinds = settings.features.columns.values()
    if not kinds or settings.layout.id_column or "text" in kinds:
        return digests
    order = np.lexsort((classes, digests))
    sizes = np.diff(np.flatnonzero(changes(digests[order])), append=len(order))
    repeats = np.empty(len(order), np.uint64)
    repeats[order] = ranges(np.zeros_like(sizes), sizes)
    return keys.paired(repeats, digests)


def ranks_in_class(
    digests: np.ndarray, classes: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns each document's place in a shuffle of its class's distinct ones, and that class.

    Copies under several labels go with the first of them. The order of the input does not matter.
    """
    distinct, which = np.unique(digests, return_inverse=True)
    owners = np.full(len(distinct), classes.max())
    np.minimum.at(owners, which, classes)
    salt = keys.keys_of([f"seed {seed}"])
    order = np.lexsort((keys.paired(distinct ^ salt, salt), owners))
    sizes = np.bincount(owners)
    ranks = np.empty(len(distinct), np.int64)
    ranks[order] = ranges(np.zeros_like(sizes), sizes)
    return ranks[which], owners[which]


def shuffle_sizes(ranks: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Returns (classes,): how many distinct documents each class's shuffle holds."""
    sizes = np.zeros(owners.max() + 1, np.int64)
    np.maximum.at(sizes, owners, ranks + 1)
    return sizes


def deal(ranks: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """Returns each document's fold. Each class is dealt on from where the last one stopped."""
    sizes = shuffle_sizes(ranks, owners)
    return (ranks + (np.cumsum(sizes) - sizes)[owners]) % count
