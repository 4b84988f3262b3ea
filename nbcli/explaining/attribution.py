"""Splits the log odds of a batch of documents over the tokens and cells that they come from."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbcli.explaining.document_kinds import kind_of
from nbcli.explaining.word_spans import WordSpans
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
    """What one channel adds to the log odds at each of some places."""

    channel: Channel
    places: Occurrences | Quotes
    values: np.ndarray  # (places,): for the document's best class, against the other


class Attribution:
    """The evidence on each token of some documents, all of which `model` itself scores.

    A model of mail has a second one for plain text, so the two sorts are attributed apart.
    """

    def __init__(self, model: BayesModel, documents: Sequence[Document], against: int = -1) -> None:
        self.model, self.texts = model, Texts(documents, model.settings.features)
        self.kinds = [kind_of(model, document) for document in documents]
        self._against = against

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
    def pairs(self) -> np.ndarray:
        """Returns (documents, 2): the best class, and the one asked for or else the runner-up."""
        ranked = np.argsort(-self.verdicts.scores, axis=1, kind="stable")
        pairs = ranked.take([0, 1], axis=1, mode="clip")  # a lone class stands against itself
        if self._against >= 0:
            pairs[pairs[:, 0] != self._against, 1] = self._against
        return pairs

    @lazy
    def contributions(self) -> list[Contribution]:
        return list(self._contributions())

    def _contributions(self) -> Iterator[Contribution]:
        head, labels = self.model.head, self.model.labels
        channels = {channel.name: channel for channel in self.model.channels}
        for name, weighed in self._weighed:
            for places, evidence in weighed.terms(self.pairs):
                both = head.weighted_sum(name, evidence, labels, self.pairs[places.rows()])
                yield Contribution(channels[name], places, head.scale * (both[:, 0] - both[:, 1]))

    @lazy
    def token_values(self) -> dict[Tokens, np.ndarray]:
        """Returns the evidence that lies on each token of each field."""
        found = {tokens: np.zeros(len(tokens)) for tokens in self.texts.fields()}
        for _, places, values in self.contributions:
            if isinstance(places, Occurrences):
                found[places.tokens] += on_tokens(places, values)
        return found

    @lazy
    def words(self) -> dict[Tokens, WordSpans]:
        """Returns the words of each field that has any, with their evidence."""
        pair_values = {tokens: np.zeros(len(tokens)) for tokens in self.texts.fields() if tokens}
        for _, places, values in self.contributions:
            if isinstance(places, Occurrences) and places.is_phrase:
                own = values * (places.last == places.first + 1)
                pair_values[places.tokens] += np.bincount(places.first, own, len(places.tokens))
        return {
            tokens: WordSpans(tokens, self.token_values[tokens], pair_values[tokens])
            for tokens in pair_values
        }

    def names_of(self, tokens: Tokens) -> list[str]:
        """Returns the name of each text of a field: body, subject, a header or a column."""
        if tokens.prefixes is None:
            return ["body"] * len(tokens.written)
        columns = {name.lower() + ":": name for name in self.model.settings.features.columns}
        return [columns.get(prefix, prefix[:-1]) for prefix in tokens.prefixes]


def on_tokens(places: Occurrences, values: np.ndarray) -> np.ndarray:
    """Returns (tokens,): each occurrence's value, split evenly over the tokens that it covers."""
    first, sizes = spans_of(places)
    return np.bincount(ranges(first, sizes), np.repeat(values / sizes, sizes), len(places.tokens))


def spans_of(found: Occurrences) -> tuple[np.ndarray, np.ndarray]:
    """Returns the first token that each occurrence is credited to, and how many there are.

    Character n-grams are folded into the longest word of their chunk.
    """
    tokens, sizes = found.tokens, found.last - found.first + 1
    if found.is_phrase or sizes.max(initial=1) == 1:
        return found.first, sizes
    members = ranges(found.first, sizes)
    merit = ((tokens.ends - tokens.starts) * tokens.are_words())[members] * len(tokens) - members
    return -np.maximum.reduceat(merit, np.cumsum(sizes) - sizes) % len(tokens), np.ones_like(sizes)
