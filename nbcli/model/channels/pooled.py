"""The textbook variants' one channel, which pools all that a message has."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.table import Table
from nbcli.bayes.weights import Likelihood
from nbcli.features import keys, occurrences
from nbcli.features.family import Family, family_of
from nbcli.features.occurrences import Occurrences
from nbcli.features.texts import Texts
from nbcli.features.tokens import Tokens
from nbcli.model.channels.sparse import SparseChannel
from nbcli.settings import Features, Settings

Formula = Callable[[Table, np.ndarray, Settings], Likelihood]  # given the classes' sizes too


class Pooled(SparseChannel):
    def __init__(self, settings: Settings, formula: Formula) -> None:
        super().__init__("terms", settings)
        self.formula = formula

    def extract(self, texts: Texts) -> Family | None:
        settings = texts.settings
        found = textbook_terms(texts.subject, settings) + textbook_terms(texts.body, settings)
        found += [occurrences.words(texts.headers)] if texts.headers else []
        return family_of(found, len(texts.documents), settings.binary)

    def likelihood(self, counts: Counts, views: Collection[str], solved: Any) -> Likelihood:
        return self.formula(counts.table(self.name), counts.documents, self.settings)


def textbook_terms(tokens: Tokens | None, settings: Features) -> list[Occurrences]:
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
