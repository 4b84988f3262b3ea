"""Sums up a sorted sheet: how many rows each class has, what they say, and how sure that is."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.evaluation.class_counts import (
    ClassCounts,
    counts_by_group,
    counts_from_answers,
    rounded_to,
)
from nbcli.evaluation.grouping import Grouping
from nbcli.labelling.finding import Search
from nbcli.labelling.groups import without_repeats
from nbcli.settings import UNSURE
from nbcli.sheets.columns import GIVEN, RANDOM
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
    unsure: int  # rows that are left to a person
    precision: float | None  # of the other verdicts, if --min-precision has set a limit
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
    totals = sorted(counter.totals(), key=lambda count: -count.estimate)
    by_group = {}
    if grouping:
        cells = [grouping.cell_of(row.document) for row in run.counted]
        members = grouping.members(cells, warn)
        for name, own in zip(members, counter.by_group(list(members.values())), strict=True):
            counts = {count.label: count for count in own}
            by_group[name] = [counts[total.label] for total in totals]
    accuracy, interval = counter.accuracy()
    review = run.trained.outlook.get("review", {}) if run.trained else {}
    return SortSummary(
        rows=len(run.counted),
        answered=len(run.answered),
        random=sum(row.picked in (RANDOM, GIVEN) for row in run.answered),
        asked=sum(bool(row.ask) for row in run.rows),
        departed=sum(not row.in_source for row in run.rows),
        noun="group" if run.groups else "tag" if run.job.tags else "class",
        accuracy=accuracy,
        accuracy_interval=interval,
        unsure=sum(row.verdict == UNSURE for row in run.counted),
        precision=review.get("precision"),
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
        # Until there is a model, a row's verdict is its group, which is no estimate.
        self.is_certain = np.array([bool(label) or not run.trained for label in run.known])
        self.answers = None  # unless they can speak for the other rows
        if run.trained:
            answers = run.trained.answers
            if answers and answers.can_estimate and not self.search and not self.is_certain.all():
                self.answers = answers
            self.names = list(run.trained.model.labels)
        else:
            verdicts = map(self._names_of, range(len(run.counted)))
            self.names = list(dict.fromkeys(chain.from_iterable(verdicts)))

    def _names_of(self, number: int) -> tuple[str, ...]:
        return names_in(self.run.counted[number].verdict, self.run.job.tags)

    def totals(self) -> list[Count]:
        rows = np.arange(len(self.is_certain))
        if not self.answers:
            return self._counts(rows, self._guessed(rows[~self.is_certain]))
        others = self.run.probabilities[~self.is_certain]
        return self._counts(rows, counts_from_answers(self.answers, others))

    def by_group(self, members: Sequence[Sequence[int]]) -> list[list[Count]]:
        groups = [np.array(numbers, int) for numbers in members]
        uncertain = [rows[~self.is_certain[rows]] for rows in groups]
        if self.answers:
            places = np.cumsum(~self.is_certain) - 1  # of each row among the uncertain ones
            others = self.run.probabilities[~self.is_certain]
            estimates = counts_by_group(self.answers, others, [places[rows] for rows in uncertain])
        else:
            estimates = list(map(self._guessed, uncertain))
        return [self._counts(*pair) for pair in zip(groups, estimates, strict=True)]

    def accuracy(self) -> tuple[float | None, list[float] | None]:
        if not self.answers:
            return None, None
        return self.answers.accuracy(self.run.probabilities[~self.is_certain])

    def _counts(self, rows: np.ndarray, estimated: ClassCounts) -> list[Count]:
        """Adds the certain ones among some rows to the estimate for the others."""
        certain_rows = rows[self.is_certain[rows]].tolist()
        given = Counter(name for row in certain_rows for name in self._names_of(row))
        certain = np.array([given[name] for name in self.names], int)
        columns = ((certain + part).tolist() for part in estimated)
        return [Count(*fields) for fields in zip(self.names, *columns, strict=True)]

    def _guessed(self, rows: np.ndarray) -> ClassCounts:
        """Counts unanswered rows that no random answers speak for, so any count may be true."""
        nothing = np.zeros(len(self.names), int)
        if not len(rows):
            return ClassCounts(nothing, nothing, nothing)
        if self.search and self.run.find_column is not None:
            return self._searched(rows, self.search, self.run.find_column)
        expected = self.run.probabilities[rows].sum(axis=0, dtype=float)
        return ClassCounts(self._rounded(expected, len(rows)), nothing, nothing + len(rows))

    def _rounded(self, expected: np.ndarray, size: int) -> np.ndarray:
        return expected.round().astype(int) if self.run.job.tags else rounded_to(expected, size)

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
        return ClassCounts(self._rounded(expected, len(rows)), low, high)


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
