"""A verdict's arithmetic, as steps that add up to its log odds."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbcli.explaining.attribution import Attribution, spans_of
from nbcli.features import keys
from nbcli.features.occurrences import Quotes
from nbcli.features.tokens import Tokens
from nbcli.model.head import by_class
from nbcli.model.model import Model
from nbcli.model.policy import class_number
from nbcli.sources.document import Document


class Step(NamedTuple):
    kind: str  # prior, term, absent, rest or calibration
    name: str
    value: float
    seen: dict[str, int] | None = None  # how many documents of each of the two classes had it
    cell: str | None = None  # a column's value


class Explanation(NamedTuple):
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
    """One document's log odds, shared out over its terms."""

    def __init__(self, model: Model, document: Document, against: str | None = None) -> None:
        wanted = -1 if against is None else class_number(against, model.labels, "--against")
        super().__init__(model if document.is_mail else model.plain, [document], wanted)
        self.document = document

    @property
    def label(self) -> int:
        return int(self.pairs[0, 0])

    @property
    def against(self) -> int:
        return int(self.pairs[0, 1])

    @cached_property
    def terms(self) -> dict[_Term, float]:
        found: dict[_Term, float] = defaultdict(float)
        for _, places, values in self.shares:
            if isinstance(places, Quotes):
                for key, text, value in zip(
                    places.keys.tolist(), places.texts, values, strict=True
                ):
                    found[_Term(places.field, key if places.is_counted else None, text)] += value
            else:
                for term, value in _terms(places.tokens, *spans_of(places), values):
                    found[term] += value
        return {term: float(value) for term, value in found.items() if value}

    def explanation(self, top: int) -> Explanation:
        """With the `top` largest terms, or all for 0."""
        labels, counts = self.model.labels, self.model.counts
        log_odds = self._ratio(self.verdicts.scores[0])
        ranked = sorted(self.terms.items(), key=lambda t: (-abs(t[1]), t[0].name))
        shown, rest = ranked[: top or None], ranked[top or len(ranked) :]
        start = self.model.log_prior() + by_class(self.model.head.offsets, labels)
        steps = [Step("prior", "prior", self._ratio(start))]
        for (term, value), seen in zip(shown, self._seen([t for t, _ in shown]), strict=True):
            steps.append(Step("term", term.name, value, seen, term.cell))
        if rest:
            name = f"{len(rest):,} other term{'s' * (len(rest) > 1)}"
            steps.append(Step("rest", name, sum(value for _, value in rest)))
        steps += self._absences()
        if self.model.head.isotonic:
            steps.append(Step("calibration", "calibration", log_odds - sum(s.value for s in steps)))
        return Explanation(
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

    def _seen(self, terms: list[_Term]) -> list[dict[str, int] | None]:
        counts = self.model.counts
        wanted = np.array([term.key or 0 for term in terms], np.uint64)
        found = np.zeros((len(terms), len(counts.labels)))
        for table in counts.tables.values():
            cells = table.lookup(wanted)
            found[cells.features, cells.classes] = cells.documents
        sides = self.label, self.against
        return [
            None if term.key is None else {counts.labels[side]: int(row[side]) for side in sides}
            for term, row in zip(terms, found, strict=True)
        ]

    def _absences(self) -> Iterator[Step]:
        """What the features that it lacks say, and the strongest words among them."""
        present = {name for tokens in self.texts.fields() for name in tokens.names()}
        for name, weigher in self.model.weighers.items():
            if weigher.all_absent is None:
                continue
            words = sorted(self.model.counts.vocabulary - present)
            each = weigher.absence(keys.keys_of(words), self.pairs[0])
            strongest = ", ".join(words[n] for n in np.argsort(-np.abs(each), kind="stable")[:3])
            had = (
                weigher.absence(self.features[name].keys, self.pairs[0]).sum()
                if name in self.features
                else 0
            )
            value = self.model.head.scale * (self._ratio(weigher.all_absent) - had)
            yield Step("absent", f"absent: {strongest}".removesuffix(": "), float(value))


def _terms(
    tokens: Tokens, first: np.ndarray, sizes: np.ndarray, amounts: np.ndarray
) -> Iterator[tuple[_Term, float]]:
    """The total of each distinct word or phrase."""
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
