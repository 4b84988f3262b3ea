"""Self-training: a model labels unlabelled documents itself, and learns the surest of its guesses.

The guesses are counts of their own, apart from the labelled documents and the ledger.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers, total_of
from nbcli.features.tokenized_fields import Texts
from nbcli.model.channels import Assignment, Channel
from nbcli.model.counting import Block, count, features_of, gathered, prepare_channels
from nbcli.model.guesses import NO_PART, GuessParts, dealt, text_keys
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import softmax
from nbcli.parallel.batches import Work
from nbcli.settings import Features
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document

MOST_DOCUMENTS = 10_000
_MOST_CHARACTERS = 10_000_000
_MOST_SCORES = 2_000_000  # documents × classes
# The share of each class's guesses that is learned, round by round.
_ROUNDS = (0.6, 0.9)
# All guesses together count for this many times the labels, but one never for more than half.
_ALL_GUESSES, _ONE_GUESS = 4, 0.5
_PARTS = 5
_NAME_WEIGHT = 3  # a class's name and description count for this many labelled documents
_SPREAD = 3.0  # scores are scaled to this deviation before they are matched to the shares
_LABELS_TO_TRUST = 3  # with this many to a class, a model's idea of the shares is halfway to even


class SelfTraining(NamedTuple):
    """The unlabelled documents' features and the classes' names, from which guesses are made."""

    unlabelled: Block
    texts: np.ndarray  # (documents,): their `text_keys`
    names: Counts | None
    weight: float  # of one guess, against one label
    head: Head  # the starting one, which makes the guesses
    shares: np.ndarray | None = None  # (classes,), of the guesses; None for the names alone
    keeps_parts: bool = True  # a fold's model scores no guessed document, and so needs none

    def guessed(self, model: BayesModel) -> BayesModel:
        """Returns the model with guesses that rest on its own counts."""
        settings = model.settings.changed(guess_weight=self.weight)
        model = model.replace(
            settings=settings, head=self.head, guesses=self.names, guess_parts=None
        )
        for kept in _ROUNDS if self.shares is not None else ():
            rows, classes = self._surest_guesses(model, kept)
            model = self._with_guesses(model, rows, classes, is_last=kept == _ROUNDS[-1])
        return model.replace(head=Head(model.variant.starting_weights(settings)))

    def _surest_guesses(self, model: BayesModel, kept: float) -> tuple[np.ndarray, np.ndarray]:
        """Returns the rows and the classes of the surest share of each class's guesses."""
        assert self.shares is not None
        scores, is_known, _ = model.score_block(self.unlabelled)
        known = np.flatnonzero(is_known)
        if not len(known):
            return known, known
        probabilities = _matched(scores[known], self.shares)
        classes, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
        ranked = np.argsort(-sureness, kind="stable")
        by_class = (ranked[classes[ranked] == number] for number in np.unique(classes))
        rows = np.concatenate([own[: int(np.ceil(kept * len(own)))] for own in by_class])
        return known[rows], classes[rows]

    def _with_guesses(
        self, model: BayesModel, rows: np.ndarray, classes: np.ndarray, is_last: bool
    ) -> BayesModel:
        """Returns the model with these guesses in place of those that it had."""
        if not len(rows):
            return model
        part_count = _PARTS if is_last and self.keeps_parts else 1
        owners, parts = dealt(self.texts[rows], part_count), []
        for part in range(part_count):
            members = Assignment.once(model.labels, classes[owners == part])
            own = self.unlabelled.take(rows[owners == part])
            parts.append(count(model.channels, own, members))
        guesses = total_of([self.names, *parts] if self.names else parts)
        guess_parts = GuessParts(tuple(parts), np.sort(self.texts[rows]))
        return model.replace(guesses=guesses, guess_parts=guess_parts)

    def probabilities(self, model: BayesModel) -> np.ndarray:
        """Returns a model's probabilities for the unlabelled documents, each without its guess."""
        parts = np.full(len(self.texts), NO_PART)
        if model.guess_parts:
            parts = model.guess_parts.holding(self.texts)
        scores = np.zeros((len(parts), len(model.labels)))
        for part in np.unique(parts).tolist():
            rows = np.flatnonzero(parts == part)
            scores[rows] = model.without_part(part).score_block(self.unlabelled.take(rows)).values
        return softmax(scores)

    def toward_shares_of(self, model: BayesModel) -> "SelfTraining":
        """Returns itself with the classes' shares that a model of the labels alone expects.

        One that could not be calibrated favours the classes that it knows best, so its estimate is
        flattened.
        """
        shares = self.probabilities(model).mean(axis=0)
        if not model.head.offsets:
            labels = model.counts.documents.mean()
            shares = shares ** (labels / (labels + _LABELS_TO_TRUST))
        return self._replace(shares=np.maximum(shares / shares.sum(), 1e-9))


def sample_size(unlabelled: Corpus, class_count: int) -> int:
    """Returns how many of the unlabelled documents are used."""
    by_length = _MOST_CHARACTERS * len(unlabelled) // (unlabelled.lengths.sum() + 1)
    return int(min(len(unlabelled), MOST_DOCUMENTS, _MOST_SCORES // class_count, by_length))


def prepare(
    model: BayesModel,
    labelled: Corpus,
    unlabelled: Corpus,
    descriptions: Mapping[str, str],
    work: Work,
) -> SelfTraining:
    """Extracts the features of a sample of the distinct texts that are not among the labelled."""
    block, texts = Block({}, np.zeros(0, bool)), np.zeros(0, np.uint64)
    if size := sample_size(unlabelled, len(model.labels)):
        order = np.random.default_rng(model.settings.scoring.seed).permutation(len(unlabelled))
        drawn = unlabelled.subset(order < size)
        texts, rows = np.unique(text_keys(drawn), return_index=True)
        is_new = ~np.isin(texts, text_keys(labelled))
        block, texts = _features(model, drawn, work).take(rows[is_new]), texts[is_new]
    labels = model.counts.documents.sum() + _NAME_WEIGHT * len(descriptions)
    weight = min(_ALL_GUESSES * labels / max(block.height, 1), _ONE_GUESS)
    copies = round(_NAME_WEIGHT / weight)
    return SelfTraining(
        block, texts, _names(model, descriptions, copies), float(weight), model.head
    )


def _features(model: BayesModel, corpus: Corpus, work: Work) -> Block:
    """Returns the corpus's features, which unlike a labelled one's need not be counted."""
    corpus = corpus.in_batches_of(prepare_channels(model.channels))
    extracting = partial(_block, model.channels, model.settings.features)
    blocks = list(work.map(extracting, corpus.batches(), "Reading", corpus.batch_count))
    ends = np.cumsum([block.height for block in blocks])
    places = np.split(np.arange(len(corpus)), ends[:-1])
    return gathered(zip(blocks, places, strict=True), len(corpus))


def _block(channels: Sequence[Channel], features: Features, batch: list[Document]) -> Block:
    is_mail = np.array([document.is_mail for document in batch])
    block = Block(features_of(channels, Texts(batch, features)), is_mail)
    # Gathering leaves the tokens behind, which need more memory than the matrices.
    return gathered([(block, np.arange(len(batch)))], len(batch))


def name_documents(descriptions: Mapping[str, str]) -> list[Document]:
    """Returns a document for each class: its name in words, and then its description."""
    return [
        Document(name, f"{name.replace('_', ' ')} {description}".strip(), name)
        for name, description in descriptions.items()
    ]


def _names(model: BayesModel, descriptions: Mapping[str, str], copies: int) -> Counts | None:
    if not descriptions:
        return None
    block = _block(model.channels, model.settings.features, name_documents(descriptions))
    classes = class_numbers(descriptions, model.labels)
    members = Assignment(model.labels, classes, np.full(len(classes), copies))
    return count(model.channels, block, members)


def _matched(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Returns probabilities that average to `shares`, or one class would swallow the others."""
    probabilities = softmax(scores * _SPREAD / max(scores.std(axis=1).mean(), 1e-9)) + 1e-12
    for _ in range(30):
        probabilities *= shares / probabilities.mean(axis=0)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities
