"""Sums up a sorted sheet: how many rows each class has, what they say, and how sure that is."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.evaluation.class_counts import ClassCounts, estimated_counts
from nbcli.evaluation.grouping import Grouping
from nbcli.labelling.finding import Search
from nbcli.labelling.groups import without_repeats
from nbcli.sheets.columns import RANDOM
from nbcli.sorting.rows import names_in
from nbcli.sorting.run import SortRun
from nbcli.sources.document import Document

_TELLING_WORDS = 6
_MOST_ANSWERS_READ = 2_000  # for the telling words, beside the pool's sample


class Count(NamedTuple):
    """A class's rows, with a 95% interval. The fields are those of `predict --summary`."""

    label: str
    estimate: int
    low: int
    high: int


class Portrait(NamedTuple):
    """What the rows of a class are like."""

    words: list[str]
    typical: Document | None


class SortSummary(NamedTuple):
    rows: int  # that are counted: those of the source that have a text
    answered: int
    random: int  # how many of the answered were drawn at random
    asked: int
    departed: int  # rows that have left the source, and stay at the end of the sheet
    noun: str  # what is counted: class, tag, or group while there are no classes
    accuracy: float | None  # on the rows that have no answer
    accuracy_interval: list[float] | None
    totals: list[Count]  # largest first
    portraits: dict[str, Portrait]
    per: str | None  # the period or the column of --per
    by_group: dict[str | None, list[Count]]  # in the order of `totals`
    search: Search | None
    has_tags: bool
    is_complete: bool  # every row has an answer

    def records(self) -> list[dict[str, Any]]:
        """Returns the counts as `predict --summary` gives them."""
        if not self.per:
            return [count._asdict() for count in self.totals]
        groups = self.by_group.items()
        return [{**count._asdict(), "group": name} for name, own in groups for count in own]


def summary_of(run: SortRun, grouping: Grouping | None, warn: Callable[[str], None]) -> SortSummary:
    """Sums up a run that has judged its rows."""
    counter = _Counter(run)
    totals = sorted(counter.counts(range(len(run.counted))), key=lambda count: -count.estimate)
    by_group = {}
    if grouping:
        cells = [grouping.cell_of(row.document) for row in run.counted]
        for name, members in grouping.members(cells, warn).items():
            counts = {count.label: count for count in counter.counts(members)}
            by_group[name] = [counts[total.label] for total in totals]
    accuracy, interval = counter.accuracy()
    return SortSummary(
        rows=len(run.counted),
        answered=len(run.answered),
        random=sum(row.picked == RANDOM for row in run.answered),
        asked=sum(bool(row.ask) for row in run.rows),
        departed=sum(not row.in_source for row in run.rows),
        noun="group" if run.groups else "tag" if run.job.tags else "class",
        accuracy=accuracy,
        accuracy_interval=interval,
        totals=totals,
        portraits=_portraits(run, counter.names),
        per=grouping and (grouping.period or grouping.column),
        by_group=by_group,
        search=counter.search,
        has_tags=run.job.tags,
        is_complete=all(run.known),
    )


class _Counter:
    """Counts any of a run's rows: those with an answer as they are, and the others by estimate."""

    def __init__(self, run: SortRun) -> None:
        self.run, self.search = run, run.search()
        self.is_known = np.array(list(map(bool, run.known)))
        if run.trained:
            self.names = list(run.trained.model.labels)
        else:
            verdicts = map(self._names_of, range(len(run.counted)))
            self.names = list(dict.fromkeys(chain.from_iterable(verdicts)))

    def _names_of(self, number: int) -> tuple[str, ...]:
        return names_in(self.run.counted[number].verdict, self.run.job.tags)

    def counts(self, numbers: Sequence[int]) -> list[Count]:
        run, rows = self.run, np.array(numbers, int)
        is_certain = self.is_known[rows] if run.trained else np.ones(len(rows), bool)
        given = Counter(name for row in rows[is_certain].tolist() for name in self._names_of(row))
        certain = np.array([given[name] for name in self.names])
        estimated = self._estimated(rows[~is_certain])
        columns = ((certain + part).tolist() for part in estimated)
        return [Count(*fields) for fields in zip(self.names, *columns, strict=True)]

    def _estimated(self, rows: np.ndarray) -> ClassCounts:
        if not self.run.trained or not len(rows):
            return ClassCounts(*np.zeros((3, len(self.names)), int))
        if self.search and self.run.find_column is not None:
            return self._searched(rows, self.search, self.run.find_column)
        return estimated_counts(self.run.trained.model, self.run.probabilities[rows])

    def _searched(self, rows: np.ndarray, search: Search, column: int) -> ClassCounts:
        """Counts unanswered rows in a search, whose answers show nothing of the other classes."""
        everywhere = self.run.probabilities[:, column].sum()
        expected = self.run.probabilities[rows].sum(axis=0, dtype=float) + 1e-9
        most = min(search.most_left, len(rows))
        left = everywhere if search.left is None else search.left
        wanted = min(round(left * expected[column] / max(everywhere, 1e-9)), most)
        low, high = np.zeros(len(expected), int), np.full(len(expected), len(rows))
        if not self.run.job.tags:
            expected[column] = 0
            expected *= (len(rows) - wanted) / expected.sum()
            if len(expected) == 2:
                low[1 - column] = len(rows) - most
        expected[column], high[column] = wanted, most
        return ClassCounts(expected.round().astype(int), low, high)

    def accuracy(self) -> tuple[float | None, list[float] | None]:
        return None, None


def _portraits(run: SortRun, names: list[str]) -> dict[str, Portrait]:
    """Describes each class by a sample of the rows that have it for their verdict."""
    sampled = [run.counted[place] for place in run.pool.places[: run.pool.sample_size]]
    answered = [row for row in run.answered if row.in_source][:_MOST_ANSWERS_READ]
    rows = list(dict.fromkeys([*sampled, *answered]))
    documents = [row.document for row in rows]
    is_member = np.zeros((len(rows), len(names) + 1), bool)  # the last is for unsure
    for place, row in enumerate(rows):
        is_member[place, class_numbers(names_in(row.verdict, run.job.tags), names)] = True
    is_member = is_member[:, :-1]
    telling = run.pool.words.telling(documents, is_member)
    directions = run.pool.directions_of(documents)
    is_answered = np.array([bool(row.answer) for row in rows])
    portraits = {}
    for name, words, members in zip(names, telling, is_member.T, strict=True):
        closeness = directions @ (members @ directions)
        # A row that the person has answered cannot be a wrong example.
        shown = members & is_answered if (members & is_answered).any() else members
        typical = documents[np.where(shown, closeness, -np.inf).argmax()] if shown.any() else None
        portraits[name] = Portrait(without_repeats(words)[:_TELLING_WORDS], typical)
    return portraits
