"""Breaks one document's log odds down into steps that add up, and into highlighted text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers
from nbcli.errors import SettingsError
from nbcli.explaining.attribution import Attribution, spans_of
from nbcli.explaining.document_kinds import Part
from nbcli.features import keys
from nbcli.features.occurrences import Quotes
from nbcli.features.tokens import Tokens
from nbcli.lazy import lazy
from nbcli.model.head import by_class
from nbcli.model.model import BayesModel
from nbcli.model.tags import TagModel
from nbcli.model.verdict_policy import class_number
from nbcli.sources.document import Document

_MOST_TOKENS = 3_000_000  # each takes over 200 bytes to explain


class Step(NamedTuple):
    """One addend of a verdict's log odds."""

    kind: str  # prior, term, absent, rest or calibration
    name: str
    value: float
    seen: dict[str, int] | None = None  # how many documents of each of the two classes had it
    cell: str | None = None  # a column's value


class StepList(NamedTuple):
    """The log odds of `label` against another class, and the steps that add up to them."""

    id: str
    label: str
    against: str
    log_odds: float
    steps: list[Step]
    probability: float
    verdict: str
    documents: dict[str, int]  # the sizes of the two classes


class _Term(NamedTuple):
    name: str
    key: int | None  # of the feature whose counts are shown
    cell: str | None = None


class Breakdown(Attribution):
    """One document's log odds, split over its terms."""

    tag: str | None = None  # that is weighed against its absence, in a model of tags
    stands_for_no_tag = False  # the document has none, and this one came nearest

    def __init__(self, model: BayesModel, document: Document, against: str | None = None) -> None:
        wanted = -1 if against is None else class_number(against, model.labels, "--against")
        super().__init__(model if document.is_mail else model.plain, [document], wanted)
        most = 2 * _MOST_TOKENS // model.terms_per_place
        if len(document.text) > most and len(self.texts.body) > most:
            kept = int(self.texts.body.starts[most] - self.texts.body.text_starts[0])
            note = f"only its first {kept:,} characters are explained, and predict reads more"
            document = document._replace(text=document.text[:kept], note=note)
            super().__init__(self.model, [document], wanted)
        self.document, self.kind = document, self.kinds[0]

    @property
    def label(self) -> int:
        return int(self.pairs[0, 0])

    @property
    def against(self) -> int:
        return int(self.pairs[0, 1])

    @lazy
    def quoted(self) -> dict[_Term, float]:
        """Returns the terms that lie on no tokens: cells, links and checks."""
        found: dict[_Term, float] = defaultdict(float)
        for _, places, values in self.contributions:
            if isinstance(places, Quotes):
                for key, text, value in zip(
                    places.keys.tolist(), places.texts, values, strict=True
                ):
                    found[_Term(places.field, key if places.is_counted else None, text)] += value
        return found

    @lazy
    def terms(self) -> dict[_Term, float]:
        found = defaultdict(float, self.quoted)
        for _, places, values in self.contributions:
            if not isinstance(places, Quotes):
                for term, value in _terms(places.tokens, *spans_of(places), values):
                    found[term] += value
        return {term: float(value) for term, value in found.items() if value}

    @lazy
    def parts(self) -> list[Part]:
        """Returns the headers, the subject and the body, or the columns."""
        return self.kind.parts(self.texts, self.words)

    def cell_value(self, part: Part) -> float:
        """Returns the evidence of a part that is read whole, such as a number in a column."""
        if part.words:
            return 0.0
        return float(sum(value for term, value in self.quoted.items() if term.name == part.field))

    @lazy
    def baseline(self) -> dict[str, float]:
        """Returns the share of the log odds that belongs to no text of the document."""
        head = self.model.head
        found = {"prior": self._ratio(self.model.log_prior())}
        if offset := self._ratio(by_class(head.offsets, self.model.labels)):
            found["offset"] = offset
        if self._absences:
            found["absent"] = sum(step.value for step in self._absences)
        if head.isotonic:
            explained = sum(found.values()) + sum(float(s.values.sum()) for s in self.contributions)
            found["calibration"] = self._ratio(self.verdicts.scores[0]) - explained
        return found

    def explanation(self, top: int) -> StepList:
        """Returns the steps, with the `top` largest terms, or all of them for 0."""
        labels, counts = self.model.labels, self.model.counts
        log_odds = self._ratio(self.verdicts.scores[0])
        ranked = sorted(self.terms.items(), key=lambda t: (-abs(t[1]), t[0].name))
        shown, rest = ranked[: top or None], ranked[top or len(ranked) :]
        start = self.model.log_prior() + by_class(self.model.head.offsets, labels)
        steps = [Step("prior", "prior", self._ratio(start))]
        for (term, value), seen in zip(shown, self.seen([t.key for t, _ in shown]), strict=True):
            steps.append(Step("term", term.name, value, seen, term.cell))
        if rest:
            name = f"{len(rest):,} other term{'s' if len(rest) > 1 else ''}"
            steps.append(Step("rest", name, sum(value for _, value in rest)))
        steps += self._absences
        if self.model.head.isotonic:
            steps.append(Step("calibration", "calibration", log_odds - sum(s.value for s in steps)))
        return StepList(
            self.document.id,
            labels[self.label],
            labels[self.against],
            log_odds,
            steps,
            float(self.verdicts.probabilities[0, self.label]),
            self.verdicts.names()[0],
            {
                labels[number]: int(counts.documents[number])
                for number in (self.label, self.against)
            },
        )

    def _ratio(self, scores: np.ndarray) -> float:
        return float(scores[self.label] - scores[self.against])

    def documents_with(self, wanted: np.ndarray) -> np.ndarray:
        """Returns (keys, classes): how many labelled documents had each feature."""
        return self._documents_with(wanted, self.model.counts)

    def guesses_with(self, wanted: np.ndarray) -> np.ndarray:
        """Returns (keys, classes): the same for unlabelled documents, by their guessed class."""
        return self._documents_with(wanted, self.model.guesses)

    def _documents_with(self, wanted: np.ndarray, counts: Counts | None) -> np.ndarray:
        found = np.zeros((len(wanted), len(self.model.labels)), np.int64)
        if counts is not None:
            classes = class_numbers(counts.labels, self.model.labels)
            for table in counts.tables.values():
                cells = table.lookup(wanted)
                own = classes[cells.classes]
                found[cells.features[own >= 0], own[own >= 0]] = cells.documents[own >= 0]
        return found

    def seen(self, wanted: Sequence[int | None]) -> list[dict[str, int] | None]:
        """Returns how many labelled documents of the two classes had each feature."""
        found = self.documents_with(np.array([key or 0 for key in wanted], np.uint64))
        labels, sides = self.model.labels, (self.label, self.against)
        return [
            None if key is None else {labels[side]: int(row[side]) for side in sides}
            for key, row in zip(wanted, found, strict=True)
        ]

    @lazy
    def _absences(self) -> list[Step]:
        """Returns the evidence of the features that it lacks, named by the strongest words."""
        steps = []
        for name, weigher in self.model.weighers.items():
            if weigher.all_absent is None or self.label == self.against:
                continue
            present = {name for tokens in self.texts.fields() for name in tokens.names()}
            words = sorted(self.model.counts.vocabulary - present)
            each = weigher.absence(keys.keys_of(words), self.pairs[0])
            strongest = ", ".join(words[n] for n in np.argsort(-np.abs(each), kind="stable")[:3])
            had = (
                weigher.absence(self.features[name].keys, self.pairs[0]).sum()
                if name in self.features
                else 0
            )
            value = self.model.head.scale * (self._ratio(weigher.all_absent) - had)
            steps.append(Step("absent", f"absent: {strongest}".removesuffix(": "), float(value)))
        return steps


def breakdowns(model: BayesModel, document: Document, against: str | None) -> list[Breakdown]:
    """Returns the breakdown of a verdict or, for tags, one of each tag against its absence.

    The tags are those given, or the one named by `against`, or failing both the likeliest.
    """
    if not isinstance(model, TagModel):
        return [Breakdown(model, document, against)]
    verdicts = model.decide(model.score([document]))
    given = verdicts.tags()[0]
    tags = given or [int(verdicts.scores[0].argmax())]
    if against is not None:
        tags = class_numbers([against], model.labels).tolist()
        if tags[0] < 0:
            raise SettingsError(
                f"--against {against}: there is no such tag; choose from {', '.join(model.labels)}"
            )
    found = []
    for tag in tags:
        breakdown = Breakdown(model.for_tag(tag), document)
        breakdown.tag = model.labels[tag]
        breakdown.stands_for_no_tag = not given and against is None
        if tag in given:  # which it may be at less than even odds
            breakdown.pairs = np.array([[0, 1]])
        found.append(breakdown)
    return found


def _terms(
    tokens: Tokens, first: np.ndarray, sizes: np.ndarray, amounts: np.ndarray
) -> Iterator[tuple[_Term, float]]:
    """Yields the total of each distinct word or phrase."""
    phrase_keys = tokens.keys[first]
    for step in range(1, int(sizes.max())):
        longer = np.flatnonzero(sizes > step)
        phrase_keys[longer] = keys.paired(phrase_keys[longer], tokens.keys[first[longer] + step])
    distinct, examples, which = np.unique(phrase_keys, return_index=True, return_inverse=True)
    totals = np.bincount(which, amounts)
    for index in np.flatnonzero(totals):
        start, size = first[examples[index]], sizes[examples[index]]
        head, *tail = tokens.names(slice(start, start + size))
        prefix = tokens.prefixes[tokens.origins[start]] if tokens.prefixes else ""
        name = " ".join([head, *(word.removeprefix(prefix) for word in tail)])
        yield _Term(name, int(distinct[index])), float(totals[index])


WeightedText = list[tuple[str, float]]  # a text cut into spans, each with its evidence
Highlights = list[tuple[str, WeightedText]]


def highlights(breakdown: Breakdown) -> Highlights:
    """Returns the name and the spans of each header, the subject and the body (""), or column."""
    return [
        ("" if part.field == breakdown.kind.body else part.field, _weighted_text(breakdown, part))
        for part in breakdown.parts
    ]


def _weighted_text(breakdown: Breakdown, part: Part) -> WeightedText:
    if not part.words:
        return [(part.text, breakdown.cell_value(part))]
    text, own, starts, ends = part.words.written(part.origin)
    text = part.with_blanks_restored(text)
    spans, position = [], 0
    values = part.words.values[own].tolist()
    for start, end, value in zip(starts.tolist(), ends.tolist(), values, strict=True):
        spans += [(text[position:start], 0.0), (text[start:end], value)]
        position = end
    return [span for span in [*spans, (text[position:], 0.0)] if any(span)]
