"""One run of `sort`: learns from the answers, gives each row a verdict, and picks what to ask."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nbcli.explaining.short_reasons import reason_cells
from nbcli.labelling.finding import Search, search_of
from nbcli.labelling.groups import Groups
from nbcli.labelling.guesses import Guesses, classes_of, descriptions_for
from nbcli.labelling.picking import pick
from nbcli.labelling.pool import DocumentPool
from nbcli.model.counting import prepare_channels
from nbcli.model.model import BayesModel
from nbcli.parallel.batches import Work
from nbcli.sheets.columns import SKIPPED
from nbcli.sheets.origins import sheet_text
from nbcli.sheets.waiting import LabelRow
from nbcli.sorting.rows import SortedRow, names_in
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches, label_key
from nbcli.training import few_labels, fit
from nbcli.training.requested_settings import Request

_SAME_TEXT = "the same text as an answered row"


class Job(NamedTuple):
    """What the person has asked for."""

    path: str  # of the sheet
    request: Request
    named: Mapping[str, str]  # the classes of --classes, with their descriptions
    find: str
    row_of: Callable[..., LabelRow]  # how a document is shown to the person

    @property
    def tags(self) -> bool:
        return bool(self.request.asked.get("tags"))


class _Judged(NamedTuple):
    """The verdicts on one batch."""

    cells: list[tuple[str, float, str]]  # the verdict, its probability and its reasons
    scores: np.ndarray  # (documents, classes)
    probabilities: np.ndarray  # (documents, classes)


class SortRun:
    """Fills in the rows of a sorted sheet. Call `judge`, and then `ask`."""

    def __init__(self, job: Job, rows: Sequence[SortedRow], work: Work) -> None:
        self.job, self.rows = job, rows
        self.counted = [row for row in rows if row.is_counted]
        self.answered = [row for row in rows if row.answer and row.has_text]
        names = (name for row in self.answered for name in names_in(row.answer, job.tags))
        self.class_sizes = Counter(names)  # by the answers
        self.asked = self._asked_rows()
        documents = [row.document for row in self.counted]
        self.pool = DocumentPool(documents, job.row_of, self.asked, job.named, bool(job.find))
        self.pool.settle(job.request, job.path, work)
        if self.pool.embeddings:
            self.pool.embeddings.add(documents, work)
        self.known = self._known_labels()
        self.trained: fit.Trained | None = None
        self.guesses: Guesses | None = None
        self.groups: Groups | None = None
        self.probabilities = np.zeros((len(documents), 0))  # of the counted rows, by class

    def _asked_rows(self) -> list[LabelRow]:
        """Returns the rows that are not to be asked again, in the order of their asking."""
        asked = []
        for row in sorted(self.rows, key=lambda row: row.turn):
            # A search cannot stop while a likely row has no answer, so it asks that again.
            is_skipped = row.is_set_aside and not self.job.find
            if row.has_text and (row.answer or is_skipped):
                picked = row.picked if row.answer else SKIPPED
                asked.append(LabelRow(row.answer, sheet_text(row.document), picked=picked))
        return asked

    def _known_labels(self) -> list[str]:
        """Returns each counted row's answer, or else the commonest among rows of the same text."""
        given: dict[bytes, Counter[str]] = defaultdict(Counter)
        for row in self.asked:
            if row.label:
                given[row.key][row.label] += 1
        shared = {key: labels.most_common(1)[0][0] for key, labels in given.items()}
        keyed = zip(self.counted, self.pool.source_keys, strict=True)
        return [row.answer or shared.get(key, "") for row, key in keyed]

    @property
    def classes(self) -> list[str]:
        """The classes or tags that have been named or given."""
        return classes_of([*self.class_sizes, self.job.find], self.job.named)

    @property
    def find_column(self) -> int | None:
        """Where the model has the class that is searched for."""
        return self.guesses.column_of(self.job.find) if self.guesses and self.job.find else None

    def judge(self, work: Work) -> None:
        """Gives each row a verdict: its answer, or else the model's, or else its group's name."""
        others = [number for number, label in enumerate(self.known) if not label]
        documents = [self.counted[number].document._replace(row=None) for number in others]
        self.trained = self._train(documents, work)
        if self.trained:
            self._score(self.trained.model, others, documents, work)
        elif others:
            self.groups = Groups(self.pool)
            for number, group in zip(others, self.groups.of(documents).tolist(), strict=True):
                self.counted[number].verdict = self.groups.names[group]
        for row, label in zip(self.counted, self.known, strict=True):
            if label and not row.answer:
                row.verdict, row.probability, row.reasons = label, 1.0, _SAME_TEXT
        for row in self.rows:
            if row.answer:
                row.verdict, row.probability = row.answer, 1.0

    def _train(self, others: Sequence[Document], work: Work) -> fit.Trained | None:
        """Returns the model of the answers and the other rows, once there are two classes."""
        job, request = self.job, self.pool.request
        answers = Corpus(row.labelled(job.tags) for row in self.answered)
        if job.tags:
            return fit.train(answers, request, work) if len(answers.labels) > 1 else None
        descriptions = descriptions_for(job.named, answers.labels, job.find)
        if len(classes_of(answers.labels, descriptions)) < 2:
            return None
        # Guesses at the other rows bring no rare one up any sooner.
        unlabelled = Corpus(() if job.find else others)
        return few_labels.train(answers, unlabelled, descriptions, request, work)

    def _score(
        self, model: BayesModel, numbers: list[int], documents: list[Document], work: Work
    ) -> None:
        shape = len(self.counted), len(model.labels)
        scores, self.probabilities = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        batches = list(in_batches(documents, prepare_channels(model.channels)))
        start = 0
        for judged in work.map(partial(_judge, model), batches, "Scoring", len(batches)):
            own = numbers[start : start + len(judged.cells)]
            start += len(own)
            scores[own], self.probabilities[own] = judged.scores, judged.probabilities
            for number, cells in zip(own, judged.cells, strict=True):
                row = self.counted[number]
                row.verdict, row.probability, row.reasons = cells
        self.guesses = Guesses(model, scores[self.pool.places])

    def ask(self, wanted: int) -> list[SortedRow]:
        """Marks the rows to ask next, and returns all rows in the order of the sheet."""
        find, asked = self.job.find, list(self.pool.numbered(self.asked))
        column = self.find_column
        # In a search every row gets a turn, as a person may read on below those that are asked.
        turns = wanted if column is None else self.pool.size
        typical = self.groups.typical if self.groups else ()
        picks = pick(self.pool, self.guesses, asked, turns, typical, find)
        last_turn = max(row.turn for row in self.rows)
        for place, (number, how) in enumerate(picks, 1):
            row = self.counted[self.pool.places[number]]
            row.picked, row.turn = how, last_turn + place
            row.ask = place if place <= wanted else 0
        chances = {} if column is None else self._chances(column)

        def order(row: SortedRow) -> tuple[bool, bool, int, float, int]:
            turn = row.turn if chances else 0
            return not row.in_source, not row.ask, row.ask, -chances.get(row, 0.0), turn

        return sorted(self.rows, key=order)

    def _chances(self, column: int) -> dict[SortedRow, float]:
        """Returns each counted row's probability of the class that is searched for."""
        chances = dict(zip(self.counted, self.probabilities[:, column].tolist(), strict=True))
        for row, label in zip(self.counted, self.known, strict=True):
            if label:
                names = map(label_key, names_in(label, self.job.tags))
                chances[row] = float(label_key(self.job.find) in names)
        return chances

    def search(self) -> Search | None:
        if not self.job.find:
            return None
        return search_of(self.job.find, self.pool, self.pool.numbered(self.asked))


def _judge(model: BayesModel, batch: list[Document]) -> _Judged:
    documents, verdicts = model.judge(batch)
    # Meaning's share in each word would take the encoder a pass over every row, in every run.
    has_meaning = model.settings.features.meaning
    by_words = model.with_settings(meaning=False) if has_meaning else model
    reasons = reason_cells(by_words, documents, verdicts)
    if has_meaning and (bare := [row for row, cell in enumerate(reasons) if not cell]):
        cells = reason_cells(model, *model.judge([documents[row] for row in bare]))
        for row, cell in zip(bare, cells, strict=True):
            reasons[row] = cell
    judged = zip(verdicts.names(), verdicts.own_probabilities().tolist(), reasons, strict=True)
    return _Judged(list(judged), verdicts.scores, verdicts.probabilities)
