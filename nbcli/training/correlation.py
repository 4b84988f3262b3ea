"""Columns that say the same thing within a class, which naive Bayes then counts twice."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.features.columns import category_names, numbers_of
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document

_STRONG = 0.9
_FEWEST_ROWS = 12
_MOST_ROWS = 5_000
_MOST_CATEGORICAL_COLUMNS = 60
_MOST_NAMED = 5


def correlation_warnings(corpus: Corpus, settings: Settings) -> list[str]:
    if not (kinds := settings.features.used_columns()):
        return []
    documents = corpus.sample(_MOST_ROWS)
    classes = class_numbers((document.label or "" for document in documents), corpus.labels)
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
    """Pearson's r on the rows that have both, once each class's mean is taken off."""
    if len(names) < 2:
        return
    table = np.column_stack([numbers_of(documents, name.lower()) for name in names])
    products, squares, rows = np.zeros((3, len(names), len(names)))
    for number in np.unique(classes):
        own = table[classes == number]
        present = (~np.isnan(own)).astype(float)
        # Taking off one of its values rids a column of its offset, and leaves a constant one at 0.
        values = np.nan_to_num(own - np.fmax.reduce(own, axis=0))
        both, sums = present.T @ present, values.T @ present
        products += values.T @ values - sums * sums.T / np.maximum(both, 1)
        squares += (values**2).T @ present - sums**2 / np.maximum(both, 1)
        rows += np.maximum(both - 1, 0)  # each class's mean uses one up
    spreads = np.sqrt(np.maximum(squares, 0))
    scale = spreads * spreads.T
    strengths = np.abs(products) / np.where(scale > 0, scale, np.inf)
    enough = rows >= _FEWEST_ROWS
    for a, b in np.argwhere(np.triu((strengths >= _STRONG) & enough, 1)):
        yield float(strengths[a, b]), names[a], names[b]


def _categorical_pairs(
    documents: Sequence[Document], classes: np.ndarray, names: list[str]
) -> Iterator[tuple[float, str, str]]:
    """Judged on the rows that have both, as cells that are missing together count for nothing."""
    codes = {}  # 0 where the cell is missing
    for name in names:
        cells = np.array(["", *category_names(documents, name.lower())], object)
        codes[name] = np.unique(cells, return_inverse=True)[1][1:]
    for a, b in combinations(names, 2):
        both = (codes[a] > 0) & (codes[b] > 0)
        if both.sum() >= max(_FEWEST_ROWS, 5 * codes[a].max(), 5 * codes[b].max()):
            strength = _shared_information(codes[a][both], codes[b][both], classes[both])
            if strength >= _STRONG:
                yield strength, a, b


def _shared_information(first: np.ndarray, second: np.ndarray, classes: np.ndarray) -> float:
    """The share of their information, given the class, that two columns have in common."""
    first, second = (codes * (classes.max() + 1) + classes for codes in (first, second))
    base = _entropy(classes)
    own = _entropy(first) - base, _entropy(second) - base
    together = _entropy(first * (second.max() + 1) + second) - base
    return (sum(own) - together) / max(own) if min(own) > 0.05 else 0.0


def _entropy(codes: np.ndarray) -> float:
    shares = np.unique(codes, return_counts=True)[1] / len(codes)
    return float(-(shares @ np.log(shares)))
