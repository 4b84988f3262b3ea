"""The bounded sample of a corpus that tuning holds out, fold by fold."""

from typing import NamedTuple

import numpy as np

from nbcli.features.matrix import changes
from nbcli.model.counting import Block
from nbcli.model.model import Model
from nbcli.training.extracted import Extracted
from nbcli.training.folds import deal, ranks_in_class

FOLDS = 5
_MOST_DOCUMENTS = 20_000
_MOST_CHARACTERS = 40_000_000
_MOST_SCORES = 1_200_000  # documents × classes
_MOST_TO_SOLVE = 60_000


class Sample(NamedTuple):
    """Distinct documents, in an order that depends on their digests alone."""

    block: Block
    classes: np.ndarray  # (documents,), as are the next three
    copies: np.ndarray
    folds: np.ndarray
    marks: np.ndarray

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.block.take(rows), *(column[rows] for column in self[1:]))


def draw_sample(corpus: Extracted, model: Model) -> Sample:
    classes, marks = corpus.classes, corpus.marks
    most = min(_MOST_DOCUMENTS, _MOST_SCORES // len(model.labels))
    most = most if model.variant.counts_only else _MOST_TO_SOLVE
    most = min(most, int(_MOST_CHARACTERS / (corpus.lengths.mean() + 1)))
    ranks, owners = ranks_in_class(marks, classes, model.settings.scoring.seed)
    shares = np.bincount(classes) / len(classes)
    # A rare class gets more than its share, so that it is still there to be fitted.
    quotas = np.maximum(np.ceil(shares * most), max(most // (4 * len(shares)), FOLDS))
    order = np.lexsort((classes, marks))
    starts = np.flatnonzero(changes(marks[order]) | changes(classes[order]))
    firsts, copies = order[starts], np.diff(starts, append=len(order))
    drawn = ranks[firsts] < quotas[owners[firsts]]
    firsts, copies = firsts[drawn], copies[drawn]
    folds = deal(ranks[firsts], owners[firsts], FOLDS)
    return Sample(corpus.take(firsts), classes[firsts], copies, folds, marks[firsts])
