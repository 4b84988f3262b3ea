"""Columns that say the same thing within a class, which naive Bayes then counts twice."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from nbcli.features.columns import category_names, numbers_of
from nbcli.settings import Settings
from nbcli.sources.document import Document

_STRONG = 0.9
_FEWEST_ROWS = 12
_MOST_CATEGORICAL_COLUMNS = 60
_MOST_NAMED = 5


def correlation_warnings(
    documents: Sequence[Document], classes: np.ndarray, settings: Settings
) -> list[str]:
    kinds = settings.used_columns()
    numeric = [name for name in kinds if kinds[name] == "numeric"]
    categorical = [name for name in kinds if kinds[name] == "categorical"]
    pairs = [
        *_numeric_pairs(documents, classes, numeric),
        *_categorical_pairs(documents, classes, categorical[:_MOST_CATEGORICAL_COLUMNS]),
    ]
    if not pairs:
        return []
    pairs.sort(key=lambda pair: -pair[0])
    named = ", ".join(f"{a} and {b} ({strength:.2f})" for strength, a, b in pairs[:_MOST_NAMED])
    more = f", and {len(pairs) - _MOST_NAMED} more pairs" if len(pairs) > _MOST_NAMED else ""
    return [
        f"these columns are so correlated within the classes that their evidence is counted twice: "
        f"{named}{more}; leave one of each out with --column NAME=ignore, or use --calibrate platt"
    ]


def _numeric_pairs(
    documents: Sequence[Document], classes: np.ndarray, names: list[str]
) -> Iterator[tuple[float, str, str]]:
    """Pearson's r, once each class's mean is taken off."""
    if len(names) < 2:
        return
    values = np.column_stack([numbers_of(documents, name.lower()) for name in names])
    present = ~np.isnan(values)
    for number in np.unique(classes):
        own = classes == number
        values[own] -= np.nansum(values[own], axis=0) / np.maximum(present[own].sum(axis=0), 1)
    values, mask = np.nan_to_num(values), present.astype(float)
    spreads = np.sqrt((values**2).T @ mask)
    strengths = np.abs(values.T @ values) / np.maximum(spreads * spreads.T, 1e-300)
    enough = mask.T @ mask >= _FEWEST_ROWS
    for a, b in np.argwhere(np.triu((strengths >= _STRONG) & enough, 1)):
        yield float(strengths[a, b]), names[a], names[b]


def _categorical_pairs(
    documents: Sequence[Document], classes: np.ndarray, names: list[str]
) -> Iterator[tuple[float, str, str]]:
    """The share of their information, given the class, that two columns have in common."""
    size, base = len(classes), _entropy(classes)
    codes = {}
    for name in names:
        distinct, own = np.unique(
            np.array(category_names(documents, name.lower()), object), return_inverse=True
        )
        if size >= max(_FEWEST_ROWS, 5 * len(distinct)):
            codes[name] = own * (classes.max() + 1) + classes
    entropies = {name: _entropy(own) - base for name, own in codes.items()}
    for a, b in combinations([name for name in codes if entropies[name] > 0.05], 2):
        shared = (
            entropies[a]
            + entropies[b]
            + base
            - _entropy(codes[a] * (codes[b].max() + 1) + codes[b])
        )
        if (strength := shared / max(entropies[a], entropies[b])) >= _STRONG:
            yield strength, a, b


def _entropy(codes: np.ndarray) -> float:
    shares = np.unique(codes, return_counts=True)[1] / len(codes)
    return float(-(shares @ np.log(shares)))
