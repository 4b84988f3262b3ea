"""Splits the log odds of a batch of documents over the words and cells that they come from."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from nbcli.explaining.document_kinds import Part, kind_of
from nbcli.explaining.word_spans import WordSpans, largest_of_each
from nbcli.features.occurrences import Occurrences, Quotes
from nbcli.features.sparse_matrix import ranges
from nbcli.features.tokenized_fields import Texts
from nbcli.features.tokens import Tokens
from nbcli.lazy import lazy
from nbcli.model.channels import Channel, Weighed
from nbcli.model.counting import features_of
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Verdicts
from nbcli.sources.document import Document


class Contribution(NamedTuple):
    """What one channel adds to the log odds of the explained class, at each of some places."""

    channel: Channel
    places: Occurrences | Quotes
    values: np.ndarray  # against the first of its rivals
    overall: np.ndarray  # the mean against all its rivals


class Attribution:
    """The evidence on each word of some documents, all of which `model` itself scores.

    `classes` has a row for each document: the class to explain, and then one or more rivals.
    Without it, they are the most probable class and the runner-up.
    """

    def __init__(
        self, model: BayesModel, documents: Sequence[Document], classes: np.ndarray | None = None
    ) -> None:
        self.model = model
        self.texts = Texts(documents, model.settings.features)
        self.kinds = [kind_of(model, document) for document in documents]
        if classes is None:
            ranked = np.argsort(-self.verdicts.scores, axis=1, kind="stable")
            classes = ranked.take([0, 1], axis=1, mode="clip")  # a lone class stands against itself
        self.classes = classes

    @lazy
    def features(self) -> dict[str, Any]:
        return features_of(self.model.scoring_channels, self.texts)

    @lazy
    def _weighed(self) -> list[tuple[str, Weighed]]:
        return list(self.model.weigh(self.features))

    @lazy
    def verdicts(self) -> Verdicts:
        height = len(self.texts.documents)
        return self.model.decide(self.model.scores(self.features, self._weighed, height))

    @lazy
    def contributions(self) -> list[Contribution]:
        head, labels = self.model.head, self.model.labels
        channels = {channel.name: channel for channel in self.model.channels}
        found = []
        for name, weighed in self._weighed:
            for places, evidence in weighed.terms(self.classes):
                classes = self.classes[places.rows()]
                scores = head.weighted_sum(name, evidence, labels, classes)
                leads = [head.scale * (scores[:, 0] - rival) for rival in scores.T[1:]]
                overall = np.mean(leads, axis=0)
                found.append(Contribution(channels[name], places, leads[0], overall))
        return found

    @lazy
    def _token_evidence(self) -> dict[Tokens, np.ndarray]:
        """For each field, (2, tokens): the `values` and the `overall` that lie on each token."""
        found = {tokens: np.zeros((2, len(tokens))) for tokens in self.texts.fields()}
        for _, places, values, overall in self.contributions:
            if isinstance(places, Occurrences):
                found[places.tokens] += on_tokens(places, values, overall)
        return found

    @lazy
    def token_values(self) -> dict[Tokens, np.ndarray]:
        """The evidence on each token of each field, against the first rival."""
        return {tokens: both[0] for tokens, both in self._token_evidence.items()}

    def overall_of(self, words: WordSpans) -> np.ndarray:
        """Returns each word's evidence against all rivals, without the punctuation beside it."""
        return words.sums(self._token_evidence[words.tokens][1] * words.token_is_word)

    @lazy
    def words(self) -> dict[Tokens, WordSpans]:
        """The words of each field that has any, with their evidence."""
        pair_values = {tokens: np.zeros(len(tokens)) for tokens in self.texts.fields() if tokens}
        for _, places, values, _ in self.contributions:
            if isinstance(places, Occurrences) and places.is_phrase:
                of_pairs = values * (places.last == places.first + 1)
                tokens = places.tokens
                pair_values[tokens] += np.bincount(places.first, of_pairs, len(tokens))
        return {
            tokens: WordSpans(tokens, self.token_values[tokens], pair_values[tokens])
            for tokens in pair_values
        }

    def field_names(self, tokens: Tokens) -> list[str]:
        """Returns the name of each text of a field: body, subject, a header or a column."""
        if tokens.prefixes is None:
            return ["body"] * len(tokens.written)
        columns = {name.lower() + ":": name for name in self.model.settings.features.columns}
        return [columns.get(prefix, prefix[:-1]) for prefix in tokens.prefixes]

    def parts_of(self, row: int) -> list[Part]:
        """Returns a document's headers, subject and body, or its columns."""
        return self.kinds[row].parts(self.texts, self.words, row, self._headers_before[row])

    @lazy
    def _headers_before(self) -> list[int]:
        return list(accumulate((len(each.headers) for each in self.texts.documents), initial=0))


def attributions(
    model: BayesModel, documents: Sequence[Document], classes: np.ndarray
) -> Iterator[tuple[list[int], Attribution]]:
    """Yields the readable documents in groups that are scored together, with their indices.

    Mail, plain text and documents that were guessed in training may each have their own scorer.
    """
    readable = np.flatnonzero([not document.error for document in documents])
    for scorer, rows in model.scorers([documents[number] for number in readable.tolist()]):
        numbers = readable[rows].tolist()
        own = [documents[number] for number in numbers]
        yield numbers, Attribution(scorer, own, classes[numbers])


def verdict_pairs(verdicts: Verdicts) -> np.ndarray:
    """Returns (documents, 2): the verdict, or the likeliest class if unsure, and the runner-up."""
    return verdicts_and_rivals(verdicts, 1)


def verdicts_and_rivals(verdicts: Verdicts, most: int) -> np.ndarray:
    """Returns a row for each document: its verdict, the runner-up, and the other classes.

    Of more than `most` rivals it takes that many, evenly spread from the likeliest to the least.
    """
    shown = np.where(verdicts.unsure, verdicts.best, verdicts.chosen)
    scores = verdicts.scores.copy()
    scores[np.arange(len(shown)), shown] = -np.inf
    rivals = max(len(verdicts.labels) - 1, 1)  # a lone class stands against itself
    if min(most, rivals) == 1:
        return np.column_stack([shown, scores.argmax(axis=1)])
    ranks = np.linspace(0, rivals - 1, min(most, rivals)).round().astype(int)
    return np.column_stack([shown, np.argsort(-scores, axis=1, kind="stable")[:, ranks]])


def on_tokens(places: Occurrences, *columns: np.ndarray) -> list[np.ndarray]:
    """Returns each column's values by token, split evenly over the tokens of each occurrence.

    A character n-gram covers a whole chunk such as "(winner!)", and goes to its longest word.
    """
    tokens, sizes = places.tokens, places.last - places.first + 1
    if sizes.max(initial=1) == 1:
        return [np.bincount(places.first, values, len(tokens)) for values in columns]
    covered = ranges(places.first, sizes)
    if places.is_phrase:
        shares = (np.repeat(values / sizes, sizes) for values in columns)
        return [np.bincount(covered, each, len(tokens)) for each in shares]
    word_lengths = (tokens.ends - tokens.starts) * tokens.are_words()
    occurrences = np.repeat(np.arange(len(sizes)), sizes)
    longest = covered[largest_of_each(occurrences, word_lengths[covered])]
    return [np.bincount(longest, values, len(tokens)) for values in columns]
