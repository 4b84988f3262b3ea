"""Self-training: a model labels unlabelled documents itself, and learns the surest of its guesses.

The guesses are counts of their own, apart from the labelled documents and the ledger.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers, total_of
from nbcli.model.channels import Assignment
from nbcli.model.counting import Block, count, extract
from nbcli.model.guesses import GuessParts, dealt, text_keys
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import softmax
from nbcli.parallel.batches import Work
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.training.extraction import extract_corpus

MOST_DOCUMENTS = 10_000
_MOST_CHARACTERS = 10_000_000
_MOST_SCORES = 2_000_000  # documents × classes
# The share of each class's guesses that is learned, round by round.
_ROUNDS = (0.5, 0.75, 0.9)
# All guesses together count for this many times the labels, but one never for more than half.
_ALL_GUESSES, _ONE_GUESS = 4, 0.5
_PARTS = 5
_NAME_WEIGHT = 3  # a class's name and description count for this many labelled documents
_SPREAD = 3.0  # scores are scaled to this deviation before they are matched to the shares
_LABELS_TO_TRUST = 3  # with this many to a class, a model's own idea of the shares counts half
_ESTIMATE_WORTH = 100  # × √classes: the random labels that are worth as much as that idea


class SelfTraining(NamedTuple):
    """The unlabelled documents' features and the classes' names, from which guesses are made."""

    unlabelled: Block
    texts: np.ndarray  # (documents,): their `text_keys`
    names: Counts | None
    weight: float  # of one guess, against one label
    head: Head  # the starting one, which makes the guesses

    def __call__(self, model: BayesModel, random_labels: np.ndarray) -> BayesModel:
        """Returns the model with guesses that rest on its own counts and on nothing else.

        `random_labels` (classes,) counts the labelled documents that were not picked as hard cases.
        """
        settings = model.settings.changed(guess_weight=self.weight)
        model = model.replace(settings=settings, head=self.head, guesses=self.names)
        shares = None
        for kept in _ROUNDS if self.unlabelled.height else ():
            scores, is_known, _ = model.score_block(self.unlabelled)
            if not len(known := np.flatnonzero(is_known)):
                break
            if shares is None:
                shares = class_shares(scores[known], model, random_labels)
            rows, classes = _surest(_matched(scores[known], shares), kept)
            rows = known[rows]
            owners, parts = dealt(self.texts[rows], _PARTS), []
            for part in range(_PARTS):
                members = Assignment.once(model.labels, classes[owners == part])
                own = self.unlabelled.take(rows[owners == part])
                parts.append(count(model.channels, own, members))
            guesses = total_of([self.names, *parts] if self.names else parts)
            guess_parts = GuessParts(tuple(parts), np.sort(self.texts[rows]))
            model = model.replace(guesses=guesses, guess_parts=guess_parts)
        return model.replace(head=Head(model.variant.starting_weights(settings)))


def sample_size(unlabelled: Corpus, class_count: int) -> int:
    """Returns how many of the unlabelled documents are used."""
    by_length = _MOST_CHARACTERS * len(unlabelled) // (unlabelled.lengths.sum() + 1)
    return int(min(len(unlabelled), MOST_DOCUMENTS, _MOST_SCORES // class_count, by_length))


def prepare(
    model: BayesModel, unlabelled: Corpus, descriptions: Mapping[str, str], work: Work
) -> SelfTraining:
    """Extracts the features of a sample of the distinct documents that the model does not hold."""
    block, texts = Block({}, np.zeros(0, bool)), np.zeros(0, np.uint64)
    if size := sample_size(unlabelled, len(model.labels)):
        order = np.random.default_rng(model.settings.scoring.seed).permutation(len(unlabelled))
        extracted = extract_corpus(unlabelled.subset(order < size), model.settings, work)
        digests, firsts = np.unique(extracted.digests, return_index=True)
        rows = firsts[~np.isin(digests, model.counts.ledger.keys)]
        block, texts = extracted.take(rows), text_keys(unlabelled.subset(order < size))[rows]
    labels = model.counts.documents.sum() + _NAME_WEIGHT * len(descriptions)
    weight = min(_ALL_GUESSES * labels / max(block.height, 1), _ONE_GUESS)
    copies = round(_NAME_WEIGHT / weight)
    return SelfTraining(
        block, texts, _names(model, descriptions, copies), float(weight), model.head
    )


def name_documents(descriptions: Mapping[str, str]) -> list[Document]:
    """Returns a document for each class: its name in words, and then its description."""
    return [
        Document(name, f"{name.replace('_', ' ')} {description}".strip(), name)
        for name, description in descriptions.items()
    ]


def _names(model: BayesModel, descriptions: Mapping[str, str], copies: int) -> Counts | None:
    if not descriptions:
        return None
    block = extract(model.channels, model.settings.features, name_documents(descriptions)).block
    classes = class_numbers(descriptions, model.labels)
    members = Assignment(model.labels, classes, np.full(len(classes), copies))
    return count(model.channels, block, members)


def class_shares(scores: np.ndarray, model: BayesModel, random_labels: np.ndarray) -> np.ndarray:
    """Estimates each class's share of the unlabelled documents, from their scores.

    Picked labels do not show the shares. A model of few labels favours the classes that it knows
    best, so its estimate is flattened.
    """
    labels = model.counts.documents.mean()
    shares = softmax(scores).mean(axis=0) ** (labels / (labels + _LABELS_TO_TRUST))
    shares = shares / shares.sum() * _ESTIMATE_WORTH * np.sqrt(len(shares)) + random_labels
    return np.maximum(shares / shares.sum(), 1e-9)


def _matched(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Returns probabilities that average to `shares`, or one class would swallow the others."""
    probabilities = softmax(scores * _SPREAD / max(scores.std(axis=1).mean(), 1e-9)) + 1e-12
    for _ in range(30):
        probabilities *= shares / probabilities.mean(axis=0)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities


def _surest(probabilities: np.ndarray, kept: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows and the classes of the surest share of each class's guesses."""
    classes, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
    ranked = np.argsort(-sureness, kind="stable")
    by_class = (ranked[classes[ranked] == number] for number in np.unique(classes))
    rows = np.concatenate([own[: int(np.ceil(kept * len(own)))] for own in by_class])
    return rows, classes[rows]
