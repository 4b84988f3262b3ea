"""The default model's channels of text. Each is counted at unit length, and has five views."""

from collections.abc import Collection

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.svm import SVM_VIEW, SvmTable, WeightedWithSvm
from nbcli.bayes.weighted import VIEWS, Weighted, unit_amounts
from nbcli.bayes.weights import Likelihood
from nbcli.features import occurrences
from nbcli.features.family import Family, character_family, family_of
from nbcli.features.occurrences import Occurrences
from nbcli.features.texts import Texts
from nbcli.features.tokens import Tokens
from nbcli.model.channels.sparse import SparseChannel


class WeightedChannel(SparseChannel):
    views = (*VIEWS, SVM_VIEW)

    def units(self, sizes: np.ndarray) -> np.ndarray:
        return unit_amounts(sizes)

    def likelihood(
        self, counts: Counts, views: Collection[str], solved: SvmTable | None
    ) -> Likelihood:
        scoring, idf = self.settings.scoring, self.settings.features.weighting == "tfidf"
        alpha = None if scoring.alpha is None else scoring.smoothing
        weighted = Weighted(counts, self.name, [v for v in VIEWS if v in views], alpha, idf)
        return WeightedWithSvm(weighted, solved) if solved and SVM_VIEW in views else weighted


class Words(WeightedChannel):
    def extract(self, texts: Texts) -> Family | None:
        return _family(texts, _singles(texts.body))


class Pairs(WeightedChannel):
    def extract(self, texts: Texts) -> Family | None:
        return _family(texts, _pairs(texts.body, texts.settings.ngrams))


class Characters(WeightedChannel):
    def extract(self, texts: Texts) -> Family | None:
        return _characters(texts, texts.body, texts.settings.char_ngrams)


class Subject(WeightedChannel):
    in_plain_text = False

    def extract(self, texts: Texts) -> Family | None:
        if not (tokens := texts.subject):
            return None
        return _family(texts, _singles(tokens) + _pairs(tokens, texts.settings.ngrams))


class SubjectCharacters(WeightedChannel):
    in_plain_text = False

    def extract(self, texts: Texts) -> Family | None:
        return _characters(texts, texts.subject, texts.settings.subject_char_ngrams)


class Headers(WeightedChannel):
    in_plain_text = False

    def extract(self, texts: Texts) -> Family | None:
        return _family(texts, [occurrences.words(texts.headers)] if texts.headers else [])


def _family(texts: Texts, found: list[Occurrences]) -> Family | None:
    return family_of(found, len(texts.documents), texts.settings.binary)


def _characters(texts: Texts, tokens: Tokens | None, lengths: tuple[int, ...]) -> Family | None:
    if not tokens:
        return None
    return character_family(tokens, lengths, len(texts.documents), texts.settings.binary)


def _singles(tokens: Tokens) -> list[Occurrences]:
    characters = occurrences.unspaced_characters(tokens, 1)
    return [occurrences.words(tokens), occurrences.number_lengths(tokens), characters]


def _pairs(tokens: Tokens, longest: int) -> list[Occurrences]:
    if longest == 1:
        return []
    characters = occurrences.unspaced_characters(tokens, 2)
    return [*occurrences.phrases_up_to(tokens, longest), *occurrences.edges(tokens), characters]
