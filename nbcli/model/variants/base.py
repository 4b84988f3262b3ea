"""A variant is a recipe: a list of channels, and a way to fit the head."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.model.channels import Channel
from nbcli.settings import Settings
from nbcli.sources.document import Document

if TYPE_CHECKING:
    from nbcli.sources.corpus import Corpus

Values = Mapping[str, Any]  # settings, by their flat names
WORD_OPTIONS = ("ngrams", "char_ngrams", "stopwords", "user_dict")
TEXT_OPTIONS = (*WORD_OPTIONS, "weighting", "min_df", "select", "min_familiarity")


class Variant:
    options: Collection[str] = TEXT_OPTIONS  # those that it takes and some other variant does not
    sums = "textbook"  # variants that agree on this keep counts that add up
    reads_columns = False
    counts_only = True  # so `svm_weights` gives nothing, and corrections are exact

    def defaults(self, asked: Values) -> Values:
        """Returns the settings that follow from those that were asked for, and override them."""
        return {}

    def choices(self, asked: Values, draft: Settings, corpus: "Corpus") -> tuple[Values, list[str]]:
        """Returns the settings that follow from the corpus, and notes on them."""
        return {}, []

    def channels(self, settings: Settings) -> list[Channel]:
        raise NotImplementedError

    def is_unique(self, document: Document) -> bool:
        """Whether a document with the same digest is the same document, and so learned once."""
        return True

    def starting_weights(self, settings: Settings) -> dict[str, dict[str, float]]:
        """Returns weights by channel and view, for training to fit. With none, each stays 1."""
        return {}

    def svm_weights(self, counts: Counts, features: Values, classes: np.ndarray) -> Values:
        """Returns, by channel, any weights that are fitted on all the documents at once."""
        return {}
