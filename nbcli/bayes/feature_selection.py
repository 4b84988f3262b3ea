"""Selects the features that take part in scoring. The saved counts are left whole."""

import numpy as np

from nbcli.bayes.count_table import Cells
from nbcli.bayes.counts import Counts


def selected(counts: Counts, min_documents: int, most: int | None) -> Counts:
    """Returns the counts of the `most` informative features that are in enough documents."""
    if (min_documents <= 1 and most is None) or not counts.tables:
        return counts
    cells = {name: counts.tables[name].everything()[1] for name in sorted(counts.tables)}
    frequencies = np.concatenate([each.sum(each.documents) for each in cells.values()])
    kept = frequencies >= min_documents
    if most is not None:
        information = np.concatenate(
            [mutual_information(c, counts.documents) for c in cells.values()]
        )
        ranked = np.argsort(-np.where(kept, information.round(12), -1), kind="stable")
        kept[ranked[most:]] = False
    tables, start = {}, 0
    for name, each in cells.items():
        tables[name] = counts.tables[name].where(kept[start + each.features])
        start += each.size
    return counts._replace(tables=tables)


def mutual_information(cells: Cells, documents: np.ndarray) -> np.ndarray:
    """Returns (features,): what each one's presence tells about the class, in nats."""
    total, present, sizes = documents.sum(), cells.sum(cells.documents), documents[cells.classes]
    joint = cells.sum(
        _x_log_x(cells.documents) + _x_log_x(sizes - cells.documents) - _x_log_x(sizes)
    )
    return (joint - _x_log_x(present) - _x_log_x(total - present) + _x_log_x(total)) / total


def _x_log_x(counts: np.ndarray) -> np.ndarray:
    return counts * np.log(np.maximum(counts, 1))
