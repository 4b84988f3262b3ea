"""The channels of text: the default model's, and the one that a textbook variant has."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from nbcli.bayes.count_table import Table
from nbcli.bayes.counts import Counts
from nbcli.bayes.likelihood import Likelihood
from nbcli.bayes.log_ratios import VIEWS, Weighted, unit_amounts
from nbcli.bayes.svm import SVM_VIEW, SvmTable, WeightedWithSvm
from nbcli.bayes.tag_counts import TagRatios
from nbcli.features import keys, occurrences
from nbcli.features.feature_matrix import FeatureMatrix, character_matrix, feature_matrix_of
from nbcli.features.occurrences import Occurrences
from nbcli.features.tokenized_fields import Texts
from nbcli.features.tokens import Tokens
from nbcli.model.channels import SPELLING, Weigher
from nbcli.model.channels.sparse import SparseChannel, SparseWeigher
from nbcli.settings import Features, Settings

# A small corpus cannot settle thirty weights, so they are pulled toward ones that work widely.
_VIEW_WEIGHTS = {
    "common": 0.2,
    "common, strong": 0.2,
    "rare": 0.04,
    "rare, strong": 0.04,
    "exclusive": 0.07,
}


class WeightedChannel(SparseChannel):
    """A channel of the default model. It is counted at unit length, and has five views."""

    views = (*VIEWS, SVM_VIEW)
    usual_weight = 1.0  # against the other channels

    def starting_weights(self, words: float) -> dict[str, float]:
        return {view: words * self.usual_weight * w for view, w in _VIEW_WEIGHTS.items()}

    def tag_weigher(self, counts: Counts) -> Weigher:
        ratios = TagRatios(counts, self.name, self.settings.features.weighting == "tfidf")
        return SparseWeigher(ratios, len(counts.labels) - 1, counts.table(self.name))

    def units(self, sizes: np.ndarray) -> np.ndarray:
        return unit_amounts(sizes)

    def likelihood(
        self, counts: Counts, views: Collection[str], svm: SvmTable | None
    ) -> Likelihood:
        scoring, idf = self.settings.scoring, self.settings.features.weighting == "tfidf"
        alpha = None if scoring.alpha is None else scoring.smoothing
        weighted = Weighted(counts, self.name, [v for v in VIEWS if v in views], alpha, idf)
        return WeightedWithSvm(weighted, svm) if svm and SVM_VIEW in views else weighted


class Words(WeightedChannel):
    def extract(self, texts: Texts) -> FeatureMatrix | None:
        return _matrix(texts, _singles(texts.body))


class Pairs(WeightedChannel):
    usual_weight = 0.8

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        return _matrix(texts, _pairs(texts.body, texts.settings.ngrams))


class Characters(WeightedChannel):
    evidence_source = SPELLING

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        return _characters(texts, texts.body, texts.settings.char_ngrams)


class Opening(WeightedChannel):
    """The first words of a long text, which are often its title, and so tell its tags."""

    description = "opening words"

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        return _matrix(texts, [occurrences.opening_words(texts.body)])


class Repeated(WeightedChannel):
    """The words that a long text has more than once, which say more of its tags than others."""

    description = "repeated words"

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        return _matrix(texts, [occurrences.repeated_words(texts.body)])


class Subject(WeightedChannel):
    usual_weight = 0.5
    description = "mail subjects"
    in_plain_text = False

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        if not (tokens := texts.subject):
            return None
        return _matrix(texts, _singles(tokens) + _pairs(tokens, texts.settings.ngrams))


class SubjectCharacters(WeightedChannel):
    usual_weight = 0.5
    evidence_source = SPELLING
    in_plain_text = False

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        return _characters(texts, texts.subject, texts.settings.subject_char_ngrams)


class Headers(WeightedChannel):
    usual_weight = 0.7
    description = "mail headers"
    in_plain_text = False

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        return _matrix(texts, [occurrences.words(texts.headers)] if texts.headers else [])


def _matrix(texts: Texts, found: list[Occurrences]) -> FeatureMatrix | None:
    return feature_matrix_of(found, len(texts.documents), texts.settings.binary)


def _characters(
    texts: Texts, tokens: Tokens | None, lengths: tuple[int, ...]
) -> FeatureMatrix | None:
    if not tokens:
        return None
    return character_matrix(tokens, lengths, len(texts.documents), texts.settings.binary)


def _singles(tokens: Tokens) -> list[Occurrences]:
    characters = occurrences.unspaced_characters(tokens, 1)
    return [occurrences.words(tokens), occurrences.number_lengths(tokens), characters]


def _pairs(tokens: Tokens, longest: int) -> list[Occurrences]:
    if longest == 1:
        return []
    characters = occurrences.unspaced_characters(tokens, 2)
    return [*occurrences.phrases_up_to(tokens, longest), *occurrences.edges(tokens), characters]


Formula = Callable[[Table, np.ndarray, Settings], Likelihood]  # given the classes' sizes too


class Pooled(SparseChannel):
    """The one channel of a textbook variant, with the terms of all fields in one table."""

    def __init__(self, settings: Settings, formula: Formula) -> None:
        super().__init__("terms", settings)
        self.formula = formula

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        settings = texts.settings
        found = textbook_terms(texts.subject, settings) + textbook_terms(texts.body, settings)
        found += [occurrences.words(texts.headers)] if texts.headers else []
        return feature_matrix_of(found, len(texts.documents), settings.binary)

    def likelihood(self, counts: Counts, views: Collection[str], svm: Any) -> Likelihood:
        return self.formula(counts.table(self.name), counts.documents, self.settings)


def textbook_terms(tokens: Tokens | None, settings: Features) -> list[Occurrences]:
    """Returns the words, phrases and character n-grams that a textbook variant counts."""
    if not tokens:
        return []
    found = [occurrences.words(tokens), *occurrences.phrases_up_to(tokens, settings.ngrams)]
    if not (lengths := settings.char_ngrams):
        return found
    chunks = occurrences.chunks(tokens)
    keys_found, owners = occurrences.character_grams(chunks, np.arange(len(chunks.keys)), lengths)
    grams = [Occurrences(tokens, keys_found, chunks.first[owners], chunks.last[owners])]
    grams += (occurrences.han_characters(tokens, n) for n in range(lengths[0], lengths[1] + 1))
    if tokens.prefixes:  # one table holds the subject's n-grams and the body's
        grams = [each._replace(keys=keys.marked("field", each.keys)) for each in grams]
    return found + grams
