"""The model that guides the labelling, and how good it is by now."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.labelling.pool import DocumentPool
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import log_odds_against_rest
from nbcli.sheets.columns import RANDOM
from nbcli.sheets.waiting import LabelRow
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, label_key
from nbcli.sources.labels import Spellings
from nbcli.training import few_labels, fit
from nbcli.training.picked_labels import FEWEST_RANDOM

_RECENT = 0.2  # the share of the answers whose effect is measured
_FEWEST_RECENT, _MOST_RECENT = 5, 50
# The model has settled once they change less than this share of all guesses, and of the guesses
# outside the commonest class, which are few where one class is most of the source.
_SETTLED, _SETTLED_OF_RARER = 0.03, 0.1


class Guesses(NamedTuple):
    """A model, and its scores for the documents of a pool."""

    model: BayesModel
    scores: np.ndarray  # (documents, the model's classes), in log space

    def best(self, numbers: list[int]) -> np.ndarray:
        """Returns the name of the likeliest class for each of some documents."""
        return np.array(self.model.labels, object)[self.scores[numbers].argmax(axis=1)]

    def log_odds(self) -> np.ndarray:
        """Returns each class's log odds against all others, which a tag's score already is."""
        is_of_tags = self.model.settings.features.tags
        return self.scores if is_of_tags else log_odds_against_rest(self.scores)

    def column_of(self, name: str) -> int | None:
        """Returns where a class is among the scores, if the model has it."""
        keys = list(map(label_key, self.model.labels))
        return keys.index(label_key(name)) if label_key(name) in keys else None


class LabellingProgress(NamedTuple):
    """How far the labelling has come. Its fields are keys of the command's JSON."""

    labelled: int
    classes: int
    random: int  # how many of the labelled were drawn at random
    accuracy: float | None = None  # on the source's other texts
    accuracy_interval: list[float] | None = None
    recent: int = 0  # the number of latest answers that `changed` is about
    changed: float | None = None  # the share of the source's guesses that they changed
    more_help: bool | None = None


def classes_of(labels: Iterable[str], named: Iterable[str]) -> list[str]:
    """Returns the named classes and then the labels' others, each in its first spelling."""
    spelt, classes = Spellings(named), dict[str, str]()
    for label in (*named, *map(spelt, filter(None, labels))):
        classes.setdefault(label_key(label), label)
    return list(classes.values())


def descriptions_for(named: Mapping[str, str], labels: Iterable[str], find: str) -> dict[str, str]:
    """Returns the classes to learn from their names. That of `--find` is one until it is found."""
    is_known = label_key(find) in map(label_key, (*named, *labels))
    return {**named, find: ""} if find and not is_known else dict(named)


def guess(pool: DocumentPool, rows: Sequence[LabelRow], find: str = "") -> Guesses | None:
    """Trains on the answers alone, which is quick. Returns None until two classes are known."""
    if not (trained := _train(pool, rows, (), find)):
        return None
    return Guesses(trained.model, trained.model.score_block(pool.block).values)


def progress_of(
    pool: DocumentPool, rows: Sequence[LabelRow], guesses: Guesses | None
) -> LabellingProgress:
    """Measures the accuracy of `train --unlabelled`, and the effect of the latest answers."""
    answers = {number: row for number, row in pool.numbered(rows).items() if row.label}
    classes = classes_of((row.label for row in rows), pool.classes)
    random = sum(row.picked == RANDOM for row in answers.values())
    progress = LabellingProgress(len(answers), len(classes), random)
    others = [number for number in range(pool.sample_size) if number not in answers]
    if not guesses or not others:
        return progress
    if random >= FEWEST_RANDOM:
        progress = _with_accuracy(progress, pool, rows, [pool.documents[n] for n in others])
    recent = min(int(_RECENT * len(answers)), _MOST_RECENT)
    if recent < _FEWEST_RECENT:
        return progress
    earlier = list(answers.values())[:-recent]
    now, before = guesses.best(others), guess(pool, earlier)
    was = before.best(others) if before else earlier[0].label
    changed = float(np.mean(was != now))
    rarer = 1 - np.unique(now, return_counts=True)[1].max() / len(now)
    more_help = bool(changed >= min(_SETTLED, _SETTLED_OF_RARER * rarer))
    return progress._replace(recent=recent, changed=changed, more_help=more_help)


def _with_accuracy(
    progress: LabellingProgress,
    pool: DocumentPool,
    rows: Sequence[LabelRow],
    others: Sequence[Document],
) -> LabellingProgress:
    trained = _train(pool, rows, others)
    if not trained or not trained.answers:
        return progress
    _, verdicts = trained.model.judge(others)
    accuracy, interval = trained.answers.accuracy(verdicts.probabilities)
    return progress._replace(accuracy=accuracy, accuracy_interval=interval)


def _train(
    pool: DocumentPool, rows: Sequence[LabelRow], others: Sequence[Document], find: str = ""
) -> fit.Trained | None:
    labels = [row.label for row in rows]
    descriptions = descriptions_for(pool.classes, labels, find)
    classes = classes_of(labels, descriptions)
    if len(classes) < 2:
        return None
    spellings = {label_key(name): name for name in classes}
    spelt = Spellings(classes)
    answers = Corpus(
        pool.documents[number]._replace(
            label=spellings[label_key(spelt(row.label))], picked=row.picked != RANDOM
        )
        for number, row in pool.numbered(rows).items()
        if row.label
    )
    unlabelled = Corpus(document._replace(label=None) for document in others)
    return few_labels.train(answers, unlabelled, descriptions, pool.request)
