"""A verdict's arithmetic, as steps that add up to its log odds."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nbcli.bayes.bernoulli import Bernoulli
from nbcli.bayes.counts import Counts
from nbcli.features import keys
from nbcli.features.families import POOLED, Family, Features
from nbcli.features.matrix import ranges
from nbcli.features.occurrences import Occurrences
from nbcli.features.tokens import Tokens
from nbcli.model.scorer import Scorer
from nbcli.model.verdicts import class_number, decide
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


class Breakdown:
    """One document's log odds, shared out over its terms and over its tokens."""

    def __init__(self, scorer: Scorer, document: Document, against: str | None = None) -> None:
        self.scorer = scorer = scorer.suited_to(document)
        self.document = document
        self.features = Features([document], scorer.settings)
        families = self.features.families(scorer.likelihoods)
        self.verdicts = decide(scorer, *scorer.score_families(families, 1))
        self.label, self.against = map(int, np.argsort(-self.verdicts.scores[0], kind="stable")[:2])
        if against is not None:
            wanted = class_number(against, scorer.labels, "--against")
            self.against = self.against if wanted == self.label else wanted

        self.terms: dict[_Term, float] = defaultdict(float)
        self.token_values = {tokens: np.zeros(len(tokens)) for tokens in self.features.all_tokens()}
        self.absent = scorer.calibration.scale * self._ratio(scorer.all_absent())
        for name, family in families.items():
            terms = scorer.terms(name, family)
            values = terms[:, self.label] - terms[:, self.against]
            if isinstance(likelihood := scorer.likelihoods[name], Bernoulli):
                # The scorer starts with every word absent. People count only those that are.
                absence = likelihood.absence_log_ratio(family.keys, self.label, self.against)
                values += scorer.calibration.scale * absence
                self.absent -= scorer.calibration.scale * absence.sum()
            if family.found:
                self._share_out(family, values)
            elif values.any():
                self._add_column(name, family, float(values[0]))

    def explanation(self, counts: Counts, top: int) -> Explanation:
        """With the `top` largest terms, or all for 0."""
        labels = self.scorer.labels
        log_odds = self._ratio(self.verdicts.scores[0])
        ranked = sorted(
            (t for t in self.terms.items() if t[1]), key=lambda t: (-abs(t[1]), t[0].name)
        )
        shown, rest = ranked[: top or None], ranked[top or len(ranked) :]
        steps = [Step("prior", "prior", self._ratio(self.scorer.start()))]
        for (term, value), seen in zip(
            shown, self._seen(counts, [t for t, _ in shown]), strict=True
        ):
            steps.append(Step("term", term.name, value, seen, term.cell))
        if rest:
            name = f"{len(rest):,} other term{'s' * (len(rest) > 1)}"
            steps.append(Step("rest", name, sum(value for _, value in rest)))
        if isinstance(bernoulli := self.scorer.likelihoods.get(POOLED), Bernoulli):
            steps.append(Step("absent", self._absent_name(bernoulli, counts), self.absent))
        if self.scorer.calibration.isotonic:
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

    def _add_column(self, name: str, family: Family, value: float) -> None:
        spelt, kind = next(
            each for each in self.scorer.settings.columns.items() if each[0].lower() == name
        )
        cell = self.document.row.cell(name).strip() if self.document.row else ""
        self.terms[_Term(spelt, int(family.keys[0]) if kind == "categorical" else None, cell)] = (
            value
        )

    def _share_out(self, family: Family, values: np.ndarray) -> None:
        """Splits each feature's value evenly over the places where it occurs."""
        columns = [np.searchsorted(family.matrix.keys, found.keys) for found in family.found]
        shares = values / np.bincount(np.concatenate(columns), minlength=len(values))
        for found, own in zip(family.found, columns, strict=True):
            tokens, amounts = found.tokens, shares[own]
            first, last = (
                (found.first, found.last) if found.is_phrase else (_main_tokens(found),) * 2
            )
            sizes = last - first + 1
            covered = ranges(first, sizes), np.repeat(amounts / sizes, sizes)
            self.token_values[tokens] += np.bincount(*covered, len(tokens))
            for term, value in _terms(tokens, first, sizes, amounts):
                self.terms[term] += value

    def _seen(self, counts: Counts, terms: list[_Term]) -> list[dict[str, int] | None]:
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

    def _absent_name(self, bernoulli: Bernoulli, counts: Counts) -> str:
        present = {name for tokens in self.token_values for name in tokens.names()}
        words = sorted(counts.vocabulary - present)
        values = bernoulli.absence_log_ratio(keys.keys_of(words), self.label, self.against)
        strongest = np.argsort(-np.abs(values), kind="stable")[:3]
        return ("absent: " + ", ".join(words[index] for index in strongest)).removesuffix(": ")


def _main_tokens(found: Occurrences) -> np.ndarray:
    """The longest word within each occurrence, which its character n-grams are folded into."""
    tokens, sizes = found.tokens, found.last - found.first + 1
    members = ranges(found.first, sizes)
    merit = ((tokens.ends - tokens.starts) * tokens.are_words())[members] * len(tokens) - members
    return -np.maximum.reduceat(merit, np.cumsum(sizes) - sizes) % len(tokens)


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
