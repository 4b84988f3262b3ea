"""Where each class starts."""

from collections.abc import Mapping, Sequence

import numpy as np

from nbcli.bayes.counts import class_numbers


def log_prior(
    labels: Sequence[str],
    documents: np.ndarray,
    prior: str | Mapping[str, float] | None,
    alpha: float,
) -> np.ndarray:
    """`alpha` imagined documents are added to each class."""
    shares = documents / documents.sum()
    if prior == "uniform":
        shares = np.full(len(labels), 1 / len(labels))
    elif isinstance(prior, Mapping):
        numbers = class_numbers(prior, labels)
        named = np.zeros(len(labels))
        named[numbers[numbers >= 0]] = np.array(list(prior.values()))[numbers >= 0]
        # The other classes share what is left. One learned later brings its own share.
        others = np.where(named > 0, 0, shares)
        left = 1 - named.sum()
        shares = named + (others * left / others.sum() if left > 1e-3 and others.any() else others)
    smoothed = shares / shares.sum() * documents.sum() + alpha
    return np.log(smoothed / smoothed.sum())
