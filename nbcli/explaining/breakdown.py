"""Breaks one document's log odds down into steps that add up, and into highlighted text."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.errors import SettingsError
from nbcli.explaining.attribution import Attribution
from nbcli.explaining.document_kinds import Part
from nbcli.explaining.ranking import Entry, RankedTable
from nbcli.explaining.training_counts import TrainingCounts
from nbcli.features import keys
from nbcli.features.tokenized_fields import Texts
from nbcli.lazy import lazy
from nbcli.model.head import by_class
from nbcli.model.model import BayesModel
from nbcli.model.tags import TagModel
from nbcli.model.verdict_policy import class_number
from nbcli.sources.document import Document

_MOST_TOKENS = 3_000_000  # each takes over 200 bytes to explain
_ABSENT_EXAMPLES = 3

WeightedText = list[tuple[str, float]]  # a text cut into spans, each with its evidence
Highlights = list[tuple[str, WeightedText]]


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


class Breakdown:
    """One document's log odds of its most probable class, against the runner-up or `against`."""

    def __init__(self, model: BayesModel, document: Document, against: str | None = None) -> None:
        self.model = model.scorer_of(document)
        self.document = _within_limit(document, self.model)
        self.attribution = Attribution(self.model, [self.document])
        self.kind, self.verdicts = self.attribution.kinds[0], self.attribution.verdicts
        self.pair = self.attribution.classes[0]  # a view, so a change reaches the attribution
        if against is not None:
            wanted = class_number(against, model.labels, "--against")
            if wanted != self.label:
                self.pair[1] = wanted

    @property
    def label(self) -> int:
        return int(self.pair[0])

    @property
    def against(self) -> int:
        return int(self.pair[1])

    @property
    def log_odds(self) -> float:
        return self._lead(self.verdicts.scores[0])

    @lazy
    def table(self) -> RankedTable:
        return RankedTable(self.attribution)

    @lazy
    def training(self) -> TrainingCounts:
        return TrainingCounts(self.attribution)

    @lazy
    def parts(self) -> list[Part]:
        """The headers, the subject and the body, or the columns."""
        return self.attribution.parts_of(0)

    @lazy
    def baseline(self) -> dict[str, float]:
        """The shares of the log odds that belong to no text of the document."""
        head = self.model.head
        found = {"prior": self._lead(self.model.log_prior())}
        if offset := self._lead(by_class(head.offsets, self.model.labels)):
            found["offset"] = offset
        if self._absences:
            found["absent"] = sum(step.value for step in self._absences)
        if head.isotonic:
            explained = sum(found.values()) + float(self.table.values.sum())
            found["calibration"] = self.log_odds - explained
        return found

    def strongest(self, top: int) -> tuple[list[tuple[int, Entry]], np.ndarray]:
        """Returns the table's first `top` rows, or all for 0, and the values of the others."""
        shown = list(islice(self.table.strongest(0), top or None))
        others = np.delete(self.table.values, [row for row, _ in shown])
        return shown, others[others != 0]

    def explanation(self, top: int) -> StepList:
        """Returns the steps, with the `top` largest terms, or all of them for 0."""
        baseline, labels = self.baseline, self.model.labels
        shown, others = self.strongest(top)
        steps = [Step("prior", "prior", baseline["prior"] + baseline.get("offset", 0.0))]
        steps += (self._step(row, entry) for row, entry in shown)
        if len(others):
            name = f"{len(others):,} other term{'s' if len(others) > 1 else ''}"
            steps.append(Step("rest", name, float(others.sum())))
        steps += self._absences
        if "calibration" in baseline:
            steps.append(Step("calibration", "calibration", baseline["calibration"]))
        return StepList(
            id=self.document.id,
            label=labels[self.label],
            against=labels[self.against],
            log_odds=self.log_odds,
            steps=steps,
            probability=float(self.verdicts.probabilities[0, self.label]),
            verdict=self.verdicts.names()[0],
            documents={labels[side]: int(self.model.documents[side]) for side in self.pair},
        )

    def _step(self, row: int, entry: Entry) -> Step:
        if words := entry.words:
            prefixes = words.tokens.prefixes
            prefix = prefixes[words.origins[entry.word]] if prefixes else ""
            name = prefix + " ".join(entry.name.split())
            return Step("term", name, entry.value, self.training.seen_word(words, entry.word))
        if findings := self.table.findings_in(row):
            seen = self.training.seen(findings[0].key)
            return Step("term", entry.field, entry.value, seen, entry.text)
        return Step("term", entry.text, entry.value)

    def _lead(self, scores: np.ndarray) -> float:
        """Returns by how much the explained class leads the other, given a score for each class."""
        return float(scores[self.label] - scores[self.against])

    @lazy
    def _absences(self) -> list[Step]:
        """The evidence of the features that it lacks, named by the strongest words among them."""
        steps, pair, attribution = [], self.pair, self.attribution
        for channel, weigher in self.model.weighers.items():
            if weigher.all_absent is None or self.label == self.against:
                continue
            value = self._lead(weigher.all_absent)
            if channel in attribution.features:
                value -= float(weigher.absence(attribution.features[channel].keys, pair).sum())
            present = {name for tokens in attribution.texts.fields() for name in tokens.names()}
            absent = sorted(self.model.counts.vocabulary - present)
            strengths = np.abs(weigher.absence(keys.keys_of(absent), pair))
            strongest = np.argsort(-strengths, kind="stable")[:_ABSENT_EXAMPLES]
            examples = ", ".join(absent[number] for number in strongest)
            name = f"absent: {examples}" if examples else "absent"
            steps.append(Step("absent", name, self.model.head.scale * value))
        return steps


class TagBreakdown(Breakdown):
    """One document's log odds of a tag, which is class 0, against its absence."""

    def __init__(
        self, model: TagModel, document: Document, tag: int, stands_for_no_tag: bool = False
    ) -> None:
        super().__init__(model.for_tag(tag), document)
        self.tag = model.labels[tag]
        self.stands_for_no_tag = stands_for_no_tag  # it has none, and this one came nearest
        self.is_given = self.verdicts.names()[0] == self.tag
        if self.is_given:  # which it may be at less than even odds
            self.pair[:] = 0, 1


def breakdowns(model: BayesModel, document: Document, against: str | None) -> list[Breakdown]:
    """Returns the breakdown of a verdict or, for tags, one of each tag against its absence.

    The tags are those given, or the one named by `against`, or failing both the likeliest.
    """
    if not isinstance(model, TagModel):
        return [Breakdown(model, document, against)]
    if against is not None:
        (tag,) = class_numbers([against], model.labels).tolist()
        if tag < 0:
            raise SettingsError(
                f"--against {against}: there is no such tag; choose from {', '.join(model.labels)}"
            )
        return [TagBreakdown(model, document, tag)]
    verdicts = model.decide(model.score([document]))
    if given := verdicts.tags()[0]:
        return [TagBreakdown(model, document, tag) for tag in given]
    likeliest = int(verdicts.scores[0].argmax())
    return [TagBreakdown(model, document, likeliest, stands_for_no_tag=True)]


def _within_limit(document: Document, model: BayesModel) -> Document:
    """Cuts a text that has too many tokens to explain, and notes that."""
    most = 2 * _MOST_TOKENS // model.terms_per_place
    if len(document.text) <= most:
        return document
    tokens = Texts([document], model.settings.features).body
    if len(tokens) <= most:
        return document
    kept = int(tokens.starts[most] - tokens.text_starts[0])
    note = f"only its first {kept:,} characters are explained, and predict reads more"
    return document._replace(text=document.text[:kept], note=note)


def highlights(breakdown: Breakdown) -> Highlights:
    """Returns the name and the spans of each header, the subject and the body (""), or column."""
    return [
        ("" if part.field == breakdown.kind.body else part.field, _weighted_text(breakdown, part))
        for part in breakdown.parts
    ]


def _weighted_text(breakdown: Breakdown, part: Part) -> WeightedText:
    if not part.words:  # it is read whole, as a number in a column is
        own = (each.value for each in breakdown.table.findings if each.field == part.field)
        return [(part.text, sum(own, 0.0))]
    text, words, starts, ends = part.written()
    spans, position = [], 0
    values = part.words.values[words].tolist()
    for start, end, value in zip(starts.tolist(), ends.tolist(), values, strict=True):
        spans += [(text[position:start], 0.0), (text[start:end], value)]
        position = end
    spans.append((text[position:], 0.0))
    return [(piece, value) for piece, value in spans if piece or value]
