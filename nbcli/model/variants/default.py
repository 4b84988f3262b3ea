"""The default variant and nbsvm, whose channels' weights are fitted on held-out scores."""

from typing import TYPE_CHECKING

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.log_ratios import Weighted
from nbcli.bayes.svm import SVM_VIEW, fit_svm
from nbcli.features.feature_matrix import FeatureMatrix
from nbcli.model.channels import Channel, links_senders, text
from nbcli.model.variants.base import TEXT_OPTIONS, Values, Variant
from nbcli.settings import Settings

if TYPE_CHECKING:
    from nbcli.sources.corpus import Corpus

CHAR_NGRAMS = (1, 5)
SHORT_TEXT = 300  # character n-grams help below this median length, and only cost time above it
# The head's starting weights are scaled by these.
_BESIDE_MEANING = 0.4  # much of what the words say is then said twice
_WITH_GUESSES = 0.5  # a model agrees with its own guesses, which makes it surer than it is right


class Auto(Variant):
    options = (*TEXT_OPTIONS, "meaning", "encoder")
    sums = "weighted"

    def defaults(self, asked: Values) -> Values:
        return {
            "ngrams": asked.get("ngrams", 2),
            "weighting": asked.get("weighting", "binary"),
            "subject_char_ngrams": asked.get("char_ngrams", CHAR_NGRAMS),
            "links_and_senders": True,
            "meaning": asked.get("meaning", False) or "encoder" in asked,
            "alpha": None if asked.get("alpha") == "auto" else asked.get("alpha"),
        }

    def choices(self, asked: Values, draft: Settings, corpus: "Corpus") -> tuple[Values, list[str]]:
        is_short = np.median(corpus.lengths) < SHORT_TEXT
        chosen = {"char_ngrams": asked.get("char_ngrams", CHAR_NGRAMS if is_short else ())}
        if draft.features.meaning:
            from nbcli.features.encoder.encoder import encoder_settings

            chosen |= encoder_settings(asked.get("encoder"), corpus)
        return chosen, []

    def channels(self, settings: Settings) -> list[Channel]:
        features = settings.features
        has_long_tagged_texts = features.tags and not features.char_ngrams
        kinds = {  # false for a channel that these settings leave out
            "words": text.Words,
            "pairs": features.ngrams > 1 and text.Pairs,
            "characters": features.char_ngrams and text.Characters,
            "opening": has_long_tagged_texts and text.Opening,
            "repeated": has_long_tagged_texts and text.Repeated,
            "subject": text.Subject,
            "subject characters": features.subject_char_ngrams and text.SubjectCharacters,
            "headers": text.Headers,
            "links": features.links_and_senders and links_senders.Links,
            "senders": features.links_and_senders and links_senders.Senders,
            "meaning": features.meaning and _meaning,
        }
        return [kind(name, settings) for name, kind in kinds.items() if callable(kind)]

    def starting_weights(self, settings: Settings) -> dict[str, dict[str, float]]:
        share = _WITH_GUESSES if settings.scoring.guess_weight else 1.0
        words = _BESIDE_MEANING if settings.features.meaning else 1.0
        return {
            channel.name: {view: share * w for view, w in channel.starting_weights(words).items()}
            for channel in self.channels(settings)
        }


class Nbsvm(Auto):
    """The default's channels, each with a linear SVM as one more view."""

    counts_only = False

    def starting_weights(self, settings: Settings) -> dict[str, dict[str, float]]:
        start = super().starting_weights(settings)
        for channel in self.channels(settings):
            if SVM_VIEW in channel.views:
                halved = {view: weight / 2 for view, weight in start[channel.name].items()}
                start[channel.name] = halved | {SVM_VIEW: 1.0}
        return start

    def svm_weights(self, counts: Counts, features: Values, classes: np.ndarray) -> Values:
        channels = {
            name: (Weighted(counts, name, (), None, False), own.keys, own.flat())
            for name, own in features.items()
            if isinstance(own, FeatureMatrix)
        }
        return fit_svm(channels, classes, len(counts.labels)) if channels else {}


def _meaning(name: str, settings: Settings) -> Channel:
    from nbcli.model.channels.meaning import Meaning

    return Meaning(name, settings)
