"""The model that guides the labelling, and how good it is by now.

It is the default model with its starting weights, which takes only counting to fit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.evaluation.metrics import class_metrics
from nbcli.labelling.pool import DocumentPool
from nbcli.labelling.sheet import RANDOM, LabelRow
from nbcli.lazy import lazy
from nbcli.model.channels import Assignment
from nbcli.model.counting import count
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.variants import variant_named
from nbcli.sources.document import label_key
from nbcli.sources.labels import Spellings

FEWEST_RANDOM = 5  # answers, for an accuracy
_FOLDS = 5
_RECENT = 0.2  # the share of the answers whose effect is measured
_FEWEST_RECENT, _MOST_RECENT = 5, 50
# The model has settled once they change less than this share of all guesses, and of the guesses
# outside the commonest class, which are few where one class is most of the source.
_SETTLED, _SETTLED_OF_RARER = 0.03, 0.1


class LabellingProgress(NamedTuple):
    """How far the labelling has come. Its fields are keys of the command's JSON."""

    labelled: int
    classes: int
    random: int  # how many of the labelled were drawn at random
    accuracy: float | None = None  # on those, each by a model that did not hold it
    accuracy_interval: list[float] | None = None
    recent: int = 0  # the number of latest answers that `changed` is about
    changed: float | None = None  # the share of the source's guesses that they changed
    more_help: bool | None = None


def classes_of(rows: Sequence[LabelRow], named: Sequence[str]) -> list[str]:
    """Returns the named classes and then the rows' others, each in its first spelling."""
    spelt, classes = Spellings(named), dict[str, str]()
    for label in (*named, *(spelt(row.label) for row in rows if row.label)):
        classes.setdefault(label_key(label), label)
    return list(classes.values())


class Guesses:
    """The model of the answers in a sheet's `rows`, and its guesses at the pool's documents."""

    def __init__(self, pool: DocumentPool, rows: Sequence[LabelRow]) -> None:
        self.pool, self.classes = pool, classes_of(rows, list(pool.classes))
        spelt = Spellings(self.classes)
        answers = {number: row for number, row in pool.numbered(rows).items() if row.label}
        self._labels = {number: spelt(row.label) for number, row in answers.items()}
        self._random = [number for number, row in answers.items() if row.picked == RANDOM]
        self.labelled = len(answers)
        self.model = self._fitted(list(answers))

    @lazy
    def scores(self) -> np.ndarray:
        """Returns the log scores of the pool, as (documents, the model's classes)."""
        assert self.model
        return self.model.score_block(self.pool.block).values

    def best(self, number: int) -> str:
        """Returns a document's likeliest class, or "" while fewer than two are known."""
        return self.model.labels[self.scores[number].argmax()] if self.model else ""

    def progress(self) -> LabellingProgress:
        """Measures the accuracy and the effect of the latest answers, by fitting a few models."""
        found = LabellingProgress(self.labelled, len(self.classes), len(self._random))
        if self.model and found.random >= FEWEST_RANDOM:
            folds = [self._random[fold::_FOLDS] for fold in range(_FOLDS)]
            truth = self._classes([number for fold in folds for number in fold])
            guessed = [self._predicted(list(self._labels.keys() - fold), fold) for fold in folds]
            metrics = class_metrics(self.classes, truth, np.concatenate(guessed))
            found = found._replace(
                accuracy=metrics["accuracy"], accuracy_interval=metrics["accuracy_interval"]
            )
        recent = min(int(_RECENT * self.labelled), _MOST_RECENT)
        others = [number for number in range(self.pool.size) if number not in self._labels]
        if self.model and recent >= _FEWEST_RECENT and others:
            before = self._predicted(list(self._labels)[:-recent], others)
            now = class_numbers(self.model.labels, self.classes)[self.scores[others].argmax(axis=1)]
            changed, rarer = float(np.mean(before != now)), 1 - np.bincount(now).max() / len(now)
            more_help = bool(changed >= min(_SETTLED, _SETTLED_OF_RARER * rarer))
            found = found._replace(recent=recent, changed=changed, more_help=more_help)
        return found

    def _classes(self, numbers: list[int]) -> np.ndarray:
        """Returns the answers for some documents, as indices into `classes`."""
        return class_numbers([self._labels[number] for number in numbers], self.classes)

    def _predicted(self, learned: list[int], numbers: list[int]) -> np.ndarray:
        """Returns the classes that a model of the `learned` documents gives to others."""
        if not (model := self._fitted(learned)):
            return self._classes(learned[:1] * len(numbers))
        scores = model.score_block(self.pool.block.take(np.array(numbers))).values
        return class_numbers(model.labels, self.classes)[scores.argmax(axis=1)]

    def _fitted(self, learned: list[int]) -> BayesModel | None:
        """Returns the model of some answers and the named classes, if they have two classes."""
        pool = self.pool
        given = [*(self._labels[number] for number in learned), *pool.seeds]
        present = set(map(label_key, given))
        labels = tuple(sorted((c for c in self.classes if label_key(c) in present), key=label_key))
        if len(labels) < 2:
            return None
        members = Assignment(labels, class_numbers(given, labels), np.ones(len(given), np.int64))
        block = pool.block.take(np.array([*learned, *pool.seeds.values()]))
        head = Head(variant_named(pool.settings.variant).starting_weights(pool.settings))
        return BayesModel(pool.settings, count(pool.channels, block, members), head)
