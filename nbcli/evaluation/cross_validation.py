"""Cross-validation. A fold's model is the total minus the fold, and is tuned without it."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import NO_COUNTS, class_numbers
from nbcli.errors import InputError
from nbcli.evaluation.mistakes import mistakes_of, most_confident
from nbcli.evaluation.outcomes import Outcome, Truth, outcome_of, truth_of
from nbcli.model.channels import Assignment
from nbcli.model.counting import Block, count
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.tags import model_of
from nbcli.model.variants import variant_named
from nbcli.parallel.batches import LOCAL, Work
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.training.extraction import CorpusFeatures, extract_corpus
from nbcli.training.fit import fit
from nbcli.training.folds import deal, ranks_in_class, shuffle_sizes

_WORTH_WORKERS = 1_000  # documents
_LATER_SHARE = 0.3


class Split(NamedTuple):
    """The documents to train on, and those to test on."""

    training: np.ndarray  # (documents,), true for those that it holds
    test: np.ndarray


class Folds(NamedTuple):
    """The documents' folds, and the order in which a learning curve adds the documents."""

    numbers: np.ndarray  # (documents,): its fold
    ranks: np.ndarray  # (documents,): its place in a shuffle of its class
    sizes: np.ndarray  # (documents,): how many distinct documents that shuffle holds

    def splits(self, share: float = 1.0) -> Iterator[Split]:
        """Yields a split for each fold, which trains on a `share` of each class."""
        used = self.ranks < np.maximum(np.ceil(self.sizes * share), 2)
        for fold in np.unique(self.numbers):
            yield Split((self.numbers != fold) & used, self.numbers == fold)


class Tested(NamedTuple):
    """The verdicts on one split's test, and the model that gave them."""

    outcome: Outcome
    model: BayesModel  # without its counts, which are large and quick to make again


class Validation(NamedTuple):
    """A corpus's features under some settings, from which any split's model is made."""

    settings: Settings
    corpus: CorpusFeatures
    truth: Truth
    times: np.ndarray  # (documents,): when each mail came, or NaN

    @property
    def is_dated(self) -> bool:
        return bool(np.isnan(self.times).mean() <= 0.5)

    def folds(self, count: int) -> Folds:
        """Deals each class into folds: at random, or if it is dated mail, by periods of time.

        A spam's near copies come within days of it, so shuffled folds would flatter a filter.
        """
        digests, classes = self.corpus.digests, self.corpus.classes
        seed = self.settings.scoring.seed
        ranks, owners = ranks_in_class(digests, classes, seed)
        numbers = deal(ranks, owners, count)
        if self.settings.features.tags:  # most sets of tags are too rare to take a share of
            ranks, owners = ranks_in_class(digests, np.zeros_like(classes), seed)
        if self.is_dated:
            numbers = _periods(self.times, digests, owners, count)
        return Folds(numbers, ranks, shuffle_sizes(ranks, owners)[owners])

    def by_date(self) -> list[Split]:
        """Returns one split, which tests on the latest documents and trains on all others."""
        if not self.is_dated:
            raise InputError(
                f"--by-date needs mail that says when it came, and {np.isnan(self.times).sum():,} "
                f"of {len(self.times):,} documents do not; leave it out"
            )
        is_later = self.times >= np.nanquantile(self.times, 1 - _LATER_SHARE)
        if len(np.unique(self.corpus.classes[~is_later])) < 2:
            raise InputError(
                "the earlier mail has fewer than two classes, as when Junk holds only the last "
                "weeks; leave out --by-date, and each class is cut into periods of its own"
            )
        return [Split(~is_later, is_later)]

    def run(self, splits: list[Split], work: Work) -> list[Tested]:
        """Trains and tests a model on each split."""
        classes = self.corpus.classes
        if any(len(np.unique(classes[split.training])) < 2 for split in splits):
            raise InputError(
                "cross-validation needs two classes with two distinct documents each; "
                "add documents, or test a trained model with -m"
            )
        if len(classes) < _WORTH_WORKERS:
            work = work._replace(executor=None)
        counts = self.corpus.counts.for_scoring()  # less to send to each worker
        light = self._replace(corpus=self.corpus._replace(counts=counts))
        return list(work.map(light._test, splits, "Cross-validating", len(splits)))

    def mistakes(
        self, corpus: Corpus, splits: list[Split], tested: list[Tested], most: int
    ) -> list[dict[str, Any]]:
        """Returns the `most` confident errors, each explained by the model that made it."""
        found = []
        for split, (outcome, model) in zip(splits, tested, strict=True):
            model = model.replace(counts=self._only(split.training).counts)
            found += mistakes_of(model, corpus.subset(split.test), outcome, most)
        return most_confident(found, most)

    def _test(self, split: Split) -> Tested:
        model = fit(self._only(split.training), self.settings, LOCAL)[0].model
        scores = model.score_block(self.corpus.take(np.flatnonzero(split.test)))
        outcome = outcome_of(model, scores, self.truth.take(split.test))
        return Tested(outcome, model.replace(counts=NO_COUNTS, trials=None))

    def _only(self, chosen: np.ndarray) -> CorpusFeatures:
        """Returns the corpus of the `chosen` documents, by taking the others' counts away."""
        whole, labels = self.corpus, self.corpus.counts.labels
        kept, left = np.flatnonzero(chosen), np.flatnonzero(~chosen)
        assignment = Assignment.once(labels, whole.classes[left])
        channels = variant_named(self.settings.variant).channels(self.settings)
        counts = whole.counts.for_scoring().minus(count(channels, whole.take(left), assignment))
        counts = counts.without_empty_classes()
        classes = class_numbers(labels, counts.labels)[whole.classes[kept]]
        return CorpusFeatures(
            counts,
            classes,
            whole.digests[kept],
            whole.lengths[kept],
            partial(_take_among, whole, kept),
            self.truth.is_picked[kept],
        )


def _periods(times: np.ndarray, digests: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """Returns which of `count` equal stretches of its class each document came in.

    Copies go with the earliest of them, and undated documents last.
    """
    _, firsts, distinct = np.unique(digests, return_index=True, return_inverse=True)
    earliest = np.full(len(firsts), np.inf)
    np.fmin.at(earliest, distinct, times)
    periods = np.zeros(len(firsts), np.int64)
    for number in np.unique(classes):
        own = np.flatnonzero(classes[firsts] == number)
        in_order = own[np.argsort(earliest[own], kind="stable")]
        periods[in_order] = np.arange(len(own)) * count // len(own)
    return periods[distinct]


def _take_among(whole: CorpusFeatures, kept: np.ndarray, rows: np.ndarray) -> Block:
    return whole.take(kept[rows])


def validation_of(corpus: Corpus, settings: Settings, work: Work) -> Validation:
    """Extracts the features once. Folds share only the settings that the whole corpus gave."""
    extracted = extract_corpus(corpus, settings, work)
    block = extracted.take(np.arange(len(corpus)))
    untuned = model_of(settings, extracted.counts, Head())
    times = np.array([document.time for document in corpus], float)  # None becomes NaN
    return Validation(
        settings, extracted._replace(take=block.take), truth_of(corpus, untuned), times
    )
