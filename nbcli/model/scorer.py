"""The one scorer. A class's score is its start plus one term per feature, in log space."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbcli.bayes.bernoulli import Bernoulli
from nbcli.bayes.counts import Counts
from nbcli.bayes.prior import log_prior
from nbcli.bayes.svm import SvmTable
from nbcli.bayes.weights import Weights, product, weight_sums
from nbcli.features.families import Family, Features
from nbcli.features.matrix import Matrix
from nbcli.model.calibration import Calibration, apply_isotonic, by_class
from nbcli.model.likelihoods import likelihoods_of
from nbcli.settings import Settings
from nbcli.sources.document import Document

_SCORES_AT_ONCE = 500_000


class Evidence(NamedTuple):
    """What one family says, before the views are blended."""

    views: dict[str, np.ndarray]  # each (rows, classes)
    reach: np.ndarray  # (rows,): √(known features)


class Scorer:
    def __init__(
        self,
        settings: Settings,
        counts: Counts,
        calibration: Calibration,
        svm: Mapping[str, SvmTable],
    ) -> None:
        self.settings, self.labels, self.calibration = settings, counts.labels, calibration
        self.documents = counts.documents
        self.likelihoods = likelihoods_of(counts, settings, calibration, svm)
        self._counts, self._svm = counts, svm

    @cached_property
    def _plain(self) -> "Scorer":
        return Scorer(self.settings, self._counts, Calibration(**self.calibration.plain), self._svm)

    def suited_to(self, document: Document) -> "Scorer":
        """A blend that was fitted on mail counts on headers, so other text has its own."""
        return self._plain if self.calibration.plain and not document.is_mail else self

    def start(self) -> np.ndarray:
        """Each class's log prior and fitted offset."""
        settings = self.settings
        prior = log_prior(self.labels, self.documents, settings.prior, settings.prior_alpha)
        return prior + by_class(self.calibration.offsets, self.labels)

    def all_absent(self) -> np.ndarray:
        """What Bernoulli says of a document with no features. Other variants say nothing."""
        parts = (
            each.all_absent for each in self.likelihoods.values() if isinstance(each, Bernoulli)
        )
        return sum(parts, np.zeros(len(self.labels)))

    def score(self, documents: Sequence[Document]) -> tuple[np.ndarray, np.ndarray]:
        """(documents, classes) scores, and whether each document has any known feature."""
        if not self.calibration.plain:
            return self._score(documents)
        scores, known = np.zeros((len(documents), len(self.labels))), np.zeros(len(documents), bool)
        is_mail = np.array([document.is_mail for document in documents], bool)
        for rows in filter(len, (np.flatnonzero(is_mail), np.flatnonzero(~is_mail))):
            alike = [documents[row] for row in rows.tolist()]
            scores[rows], known[rows] = self.suited_to(alike[0])._score(alike)
        return scores, known

    def _score(self, documents: Sequence[Document]) -> tuple[np.ndarray, np.ndarray]:
        parts = [
            self.score_families(Features(some, self.settings).families(self.likelihoods), len(some))
            for some in self.slices(documents)
        ]
        scores, known = zip(*parts, strict=True)
        return np.concatenate(scores), np.concatenate(known)

    def slices(self, documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
        """Few enough documents at a time that many classes do not fill the memory."""
        step = _SCORES_AT_ONCE // len(self.labels)
        return (documents[start : start + step] for start in range(0, len(documents) or 1, step))

    def score_families(
        self, families: Mapping[str, Family], height: int
    ) -> tuple[np.ndarray, np.ndarray]:
        total, known = np.tile(self.all_absent(), (height, 1)), np.zeros(height, bool)
        for name, family in families.items():
            evidence = self.evidence(name, family)
            total += self.blend(name, evidence)
            known |= evidence.reach > 0
        return self.finish(total), known

    def finish(self, total: np.ndarray) -> np.ndarray:
        """Scores, from the blended evidence of all families."""
        scores = self.start() + self.calibration.scale * total
        knots = self.calibration.isotonic
        return apply_isotonic(knots, scores) if knots else scores

    def evidence(self, name: str, family: Family) -> Evidence:
        weights = self.likelihoods[name].weigh(family.keys)
        sums = weight_sums(family.parts or family.matrix, weights, len(self.labels))
        sums = product(family.matrix, sums) if family.parts else sums
        return self._normalised(weights, sums, sums)

    def terms(self, name: str, family: Family) -> np.ndarray:
        """(columns, classes): what each column of a single document's matrix adds to its scores."""
        weights, size = self.likelihoods[name].weigh(family.keys), len(family.keys)
        each = Matrix(
            family.keys, np.arange(size + 1), np.arange(size, dtype=np.int32), np.ones(size), size
        )
        sums = weight_sums(family.parts or each, weights, len(self.labels))
        sums *= family.matrix.amounts[:, None]
        evidence = self._normalised(weights, sums, sums.sum(axis=0, keepdims=True))
        return self.calibration.scale * self.blend(name, evidence)

    def blend(self, name: str, evidence: Evidence) -> np.ndarray:
        weights = self.calibration.weights.get(name, {})
        lean = by_class(self.calibration.leans.get(name, {}), self.labels)
        total = evidence.reach[:, None] * lean
        for view, scores in evidence.views.items():
            total += weights.get(view, 1.0) * scores
        return total

    def _normalised(self, weights: Weights, sums: np.ndarray, whole: np.ndarray) -> Evidence:
        """Evidence from `weight_sums`, divided by the lengths of the `whole` document."""
        width = len(self.labels) + 1
        lengths = np.sqrt(whole[:, ::width])
        lengths[lengths == 0] = 1
        views = {}
        for number, (name, view) in enumerate(weights.views.items()):
            scores = (
                sums[:, 1 + number * width : (number + 1) * width] + sums[:, :1] * view.baseline
            )
            views[name] = scores / lengths[:, number + 1, None]
        return Evidence(views, sums[:, 0] / lengths[:, 0])
