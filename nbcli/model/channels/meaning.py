"""The channel of `--meaning`: Gaussian Bayes on a pretrained encoder's embedding of the text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.discriminant import TAG_VIEWS, VIEWS, Linear, discriminants, regressions, sums_of
from nbcli.features.encoder.encoder import Encoder, Shares, load
from nbcli.features.encoder.input_text import EncoderInput, encoder_inputs
from nbcli.features.feature_matrix import FeatureMatrix, feature_matrix_of
from nbcli.features.keys import keys_of
from nbcli.features.occurrences import Occurrences, Quotes
from nbcli.features.tokenized_fields import Texts
from nbcli.features.tokens import Tokens
from nbcli.model.channels import Assignment, Channel, Evidence, Terms, Weigher
from nbcli.settings import Settings
from nbcli.sources.document import label_key

_PRODUCTS = "meaning products"
_VIEW_WEIGHTS = {
    "fine distance": 0.05,
    "fine direction": 0.05,
    "broad distance": 0.2,
    "broad direction": 0.2,
}


class Embeddings(NamedTuple):
    """The embeddings of a batch of `height` documents, for the `rows` that have one."""

    height: int
    rows: np.ndarray
    vectors: np.ndarray  # (rows, width)
    inputs: Sequence[EncoderInput] = ()  # what each was made from

    def renumbered(self, places: np.ndarray, height: int) -> Embeddings | None:
        rows = places[self.rows]
        kept = rows >= 0
        return Embeddings(height, rows[kept], self.vectors[kept]) if kept.any() else None

    def overlaid(self, others: Sequence[Embeddings]) -> Embeddings:
        rows, vectors = zip(*((each.rows, each.vectors) for each in (self, *others)), strict=True)
        return Embeddings(self.height, np.concatenate(rows), np.concatenate(vectors))


class Meaning(Channel):
    views = VIEWS
    evidence_source = "its meaning"
    # On a hundred documents, luck in the folds can hand the weight of meaning to the words.
    few_label_ridge = 50_000
    in_digest = False
    batch_characters = 25_000  # a second or two

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings.features

    def starting_weights(self, words: float) -> dict[str, float]:
        return _VIEW_WEIGHTS

    def encoder(self) -> Encoder:
        settings = self.settings
        return load(settings.encoder, settings.encoder_fingerprint, settings.encoder_revision)

    def prepare(self) -> None:
        self.encoder()

    def stand_in(self, texts: Texts) -> FeatureMatrix | None:
        """Returns the encoder's input, as the last digits of an embedding vary between runs."""
        read = [each.text for each in encoder_inputs(texts)]
        places = Quotes(self.name, keys_of(read), np.arange(len(read)), read)
        return feature_matrix_of([places], len(read), binary=True)

    def extract(self, texts: Texts) -> Embeddings | None:
        inputs = encoder_inputs(texts)
        vectors = self.encoder().embed([each.text for each in inputs])
        if not len(rows := np.flatnonzero(vectors.any(axis=1))):
            return None
        return Embeddings(len(inputs), rows, vectors[rows], [inputs[row] for row in rows])

    def count(self, features: Embeddings, assignment: Assignment) -> Counts:
        classes, copies = assignment.classes[features.rows], assignment.copies[features.rows]
        sums, products = sums_of(features.vectors, classes, copies)
        keys = {number: (self.name, label_key(assignment.labels[number])) for number in sums}
        sizes = np.bincount(classes, copies)
        totals = {key: (int(sizes[number]),) for number, key in keys.items()}
        arrays = {key: sums[number] for number, key in keys.items()} | {(_PRODUCTS, ""): products}
        nothing = np.zeros(len(assignment.labels), np.int64)
        return Counts(assignment.labels, nothing, {}, totals, arrays=arrays)

    def common_sums_of(self, counts: Counts, kept: Iterable[str]) -> dict[tuple[str, str], Any]:
        """Estimates the embeddings' Σxxᵀ for the kept classes, as if all were spread alike."""
        sums = {
            key: s.astype(float) for (name, key), s in counts.arrays.items() if name == self.name
        }
        if not sums:
            return {}

        def between_classes(keys: Iterable[str]) -> tuple[Any, int]:
            sizes = {key: counts.totals[self.name, key][0] for key in keys if key in sums}
            products = sum(np.outer(sums[key], sums[key]) / n for key, n in sizes.items())
            return products, sum(sizes.values()) - len(sizes)

        (whole, freedom), (part, kept_freedom) = between_classes(sums), between_classes(kept)
        within = (counts.arrays[_PRODUCTS, ""] - whole) * kept_freedom / max(freedom, 1)
        return {(_PRODUCTS, ""): np.rint(part + within).astype(np.int64)}

    def weigher(self, counts: Counts, views: Collection[str], svm: Any) -> Weigher:
        return self._weigher(counts, discriminants, views)

    def tag_weigher(self, counts: Counts) -> Weigher:
        return self._weigher(counts, regressions, TAG_VIEWS)

    def _weigher(
        self, counts: Counts, fit: Callable[..., dict[str, Linear]], views: Collection[str]
    ) -> Weigher:
        sizes = np.array(counts.class_totals(self.name, 1)).reshape(-1)
        if not sizes.any():
            return _MeaningWeigher(self, {}, length=0.0)
        products = counts.arrays[_PRODUCTS, ""]
        nothing = np.zeros(len(products))
        sums = [counts.arrays.get((self.name, label_key(each)), nothing) for each in counts.labels]
        found = fit(sizes, np.array(sums), products)
        return _MeaningWeigher(self, {view: found[view] for view in found if view in views}, 1.0)


class _MeaningWeigher(Weigher):
    def __init__(self, channel: Meaning, views: Mapping[str, Linear], length: float) -> None:
        self.channel, self.views = channel, views
        self.length = length  # of each document: 1, or 0 if no embedding was learned

    def weigh(self, features: Embeddings) -> _WeighedEmbeddings:
        return _WeighedEmbeddings(self, features)


class _WeighedEmbeddings(NamedTuple):
    weigher: _MeaningWeigher
    features: Embeddings

    def evidence(self) -> Evidence:
        height, rows, vectors, _ = self.features
        length, views = np.zeros(height), {}
        length[rows] = self.weigher.length
        for name, (slopes, intercepts) in self.weigher.views.items():
            views[name] = np.zeros((height, len(intercepts)))
            views[name][rows] = vectors @ slopes + intercepts
        return Evidence(views, length)

    def terms(self, pairs: np.ndarray) -> Iterator[Terms]:
        """Runs the encoder again, as keeping a vector for each subword would fill the memory."""
        rows, inputs = self.features.rows, self.features.inputs
        found: dict[Tokens, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
        texts = [each.text for each in inputs]
        for number, shares in self.weigher.channel.encoder().shares(texts):
            whole, values = self._values(number, shares, pairs[rows[number]])
            for tokens, places, own in inputs[number].shared_out(shares.spans, values, whole):
                found[tokens].append((places, own))
        for tokens, parts in found.items():
            places, values = map(np.concatenate, zip(*parts, strict=True))
            columns = values[:, 1:].reshape(len(values), -1, pairs.shape[1])
            views = {name: columns[:, n] for n, name in enumerate(self.weigher.views)}
            where = Occurrences(tokens, tokens.keys[places], places, places)
            yield Terms(where, Evidence(views, values[:, 0]))

    def _values(
        self, number: int, shares: Shares, pair: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns a document's evidence and its subwords': length, then each view's classes."""
        whole, subwords = [[self.weigher.length]], [np.zeros((len(shares.spans), 1))]
        for slopes, intercepts in self.weigher.views.values():
            whole.append(self.features.vectors[number] @ slopes[:, pair] + intercepts[pair])
            subwords.append(shares.vectors @ slopes[:, pair])
        return np.concatenate(whole), np.hstack(subwords)
