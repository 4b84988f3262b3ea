"""A variant is a recipe: a list of channels, and a way to fit the head."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.model.channels import Channel
from nbcli.settings import Settings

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
        """The settings that follow from what the user asked for. They win over it."""
        return {}

    def choices(self, asked: Values, draft: Settings, corpus: "Corpus") -> tuple[Values, list[str]]:
        """The settings that follow from the corpus, and notes on them."""
        return {}, []

    def channels(self, settings: Settings) -> list[Channel]:
        raise NotImplementedError

    def starting_weights(self, settings: Settings) -> dict[str, dict[str, float]]:
        """By channel and view, for training to fit. With none, every weight stays 1."""
        return {}

    def svm_weights(self, counts: Counts, features: Values, classes: np.ndarray) -> Values:
        """By channel, any weights that are fitted on all the documents at once."""
        return {}
