"""Held-out evidence: a bounded sample, each fold scored against the full counts minus that fold."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, total_of
from nbcli.bayes.selection import selected
from nbcli.bayes.svm import SvmTable, fit_svm
from nbcli.bayes.weighted import Weighted
from nbcli.features.families import Family, Features
from nbcli.features.matrix import changes
from nbcli.model.calibration import Calibration
from nbcli.model.counting import count_families, flat
from nbcli.model.scorer import Scorer
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import BATCH_CHARACTERS, Document, in_batches, size_of
from nbcli.training.folds import deal, ranks_in_class
from nbcli.workers import Work

FOLDS = 5
_MOST_DOCUMENTS = 20_000
_MOST_CHARACTERS = 40_000_000
_MOST_SCORES = 1_200_000  # documents × classes
_SVM_DOCUMENTS = 60_000
REACH, TOTAL = "reach", "total"


class Sample(NamedTuple):
    """Distinct documents, in an order that depends on their digests alone."""

    documents: list[Document]
    classes: np.ndarray
    copies: np.ndarray
    folds: np.ndarray

    def where(self, chosen: np.ndarray) -> "Sample":
        documents = [self.documents[index] for index in np.flatnonzero(chosen).tolist()]
        return Sample(documents, self.classes[chosen], self.copies[chosen], self.folds[chosen])


def draw_sample(corpus: Corpus, digests: np.ndarray, settings: Settings) -> Sample:
    most = min(_MOST_DOCUMENTS, _MOST_SCORES // len(corpus.labels))
    most = _SVM_DOCUMENTS if settings.variant == "nbsvm" else most
    most = min(most, int(_MOST_CHARACTERS / (corpus.lengths.mean() + 1)))
    ranks, owners = ranks_in_class(digests, corpus.classes, settings.seed)
    shares = np.bincount(corpus.classes) / len(corpus)
    # A rare class gets more than its share, so that it is still there to be fitted.
    quotas = np.maximum(np.ceil(shares * most), max(most // (4 * len(shares)), FOLDS))
    order = np.lexsort((corpus.classes, digests))
    starts = np.flatnonzero(changes(digests[order]) | changes(corpus.classes[order]))
    firsts, copies = order[starts], np.diff(starts, append=len(order))
    drawn = ranks[firsts] < quotas[owners[firsts]]
    firsts, copies = firsts[drawn], copies[drawn]
    chosen = np.zeros(len(corpus), bool)
    chosen[firsts] = True
    documents = dict(zip(np.sort(firsts).tolist(), corpus.subset(chosen), strict=True))
    folds = deal(ranks[firsts], owners[firsts], FOLDS)
    return Sample([documents[i] for i in firsts.tolist()], corpus.classes[firsts], copies, folds)


def held_out_evidence(
    counts: Counts, candidates: Sequence[Settings], start: Calibration, sample: Sample, work: Work
) -> dict[tuple[str, str], np.ndarray]:
    """A row per sample document.

    For the weighted variants, the keys are (family, view) and (family, REACH). For the others,
    they are (the number of the candidate settings, TOTAL).
    """
    if (
        sum(map(size_of, sample.documents)) < 2 * BATCH_CHARACTERS
        and candidates[0].variant != "nbsvm"
    ):
        work = work._replace(executor=None)
    counts = Counts(counts.labels, counts.documents, counts.tables, counts.totals)
    folds = np.unique(sample.folds).tolist()
    score = partial(_score_fold, counts, candidates, start, sample)
    evidence: dict[tuple[str, str], np.ndarray] = {}
    for fold, part in zip(folds, work.map(score, folds, "Tuning", len(folds)), strict=True):
        for key, rows in part.items():
            whole = evidence.setdefault(
                key, np.zeros((len(sample.folds), *rows.shape[1:]), rows.dtype)
            )
            whole[sample.folds == fold] = rows
    return dict(sorted(evidence.items()))


def _score_fold(
    counts: Counts, candidates: Sequence[Settings], start: Calibration, sample: Sample, fold: int
) -> dict[tuple[str, str], np.ndarray]:
    settings, own = candidates[0], sample.where(sample.folds == fold)
    batches, position = [], 0
    for documents in in_batches(own.documents):
        rows = slice(position, position := position + len(documents))
        batches.append((rows, _families(documents, settings)))
    rest = counts.minus(
        total_of(
            count_families(families, own.classes[rows], own.copies[rows], counts.labels, settings)
            for rows, families in batches
        )
    )
    shape = len(own.documents), len(counts.labels)
    found: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(shape, np.float32))
    if not rest.documents.any():
        return {}
    svm = train_svm(rest, settings, sample.where(sample.folds != fold))
    for number, candidate in enumerate(candidates):
        scorer = Scorer(candidate, rest, start, svm)
        if not settings.weighted:
            found[str(number), TOTAL] = np.tile(scorer.all_absent(), (shape[0], 1))
        for rows, families in batches:
            for name, family in families.items():
                evidence = scorer.evidence(name, family)
                if not settings.weighted:
                    found[str(number), TOTAL][rows] += scorer.blend(name, evidence)
                    continue
                found.setdefault((name, REACH), np.zeros(shape[0]))[rows] = evidence.reach
                for view, scores in evidence.views.items():
                    found[name, view][rows] = scores - scores.mean(axis=1, keepdims=True)
    return dict(found)


def _families(documents: Sequence[Document], settings: Settings) -> dict[str, Family]:
    """Without the tokens, which take more memory than the matrices."""
    families = Features(documents, settings).families()
    return {name: family._replace(found=()) for name, family in families.items()}


def train_svm(counts: Counts, settings: Settings, sample: Sample) -> Mapping[str, SvmTable]:
    if settings.variant != "nbsvm":
        return {}
    counts = selected(counts, settings.min_df, settings.select)
    families = {
        name: (Weighted(counts, name, (), None, False), family.keys, flat(family))
        for name, family in _families(sample.documents, settings).items()
    }
    return fit_svm(families, sample.classes, len(counts.labels)) if families else {}
