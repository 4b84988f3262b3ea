"""Checks the settings that the user asked for, and chooses the rest to suit the corpus."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from nbcli.errors import InputError, SettingsError
from nbcli.features.word_lists import stop_words, user_dictionary
from nbcli.model.counting import check_labels
from nbcli.model.variants import VARIANTS, variant_named
from nbcli.model.variants.base import Variant
from nbcli.model.verdict_policy import class_number, positive_class, required_positive, spam_among
from nbcli.settings import TOKENIZERS, Layout, Names, Settings, checked_values, flag
from nbcli.sources.corpus import Corpus

# The settings that nobody can ask for.
_DERIVED = {
    "encoder_fingerprint",
    "encoder_revision",
    "guess_weight",
    "fair_sample",
    "tokenizer",
    "bin_widths",
    "subject_char_ngrams",
    "links_and_senders",
    *Names._fields,
}
_PICKS = {"max_false_positive_rate": "threshold", "min_precision": "unsure_below"}
_WORD_LISTS = {"stopwords": stop_words, "user_dict": user_dictionary}
_NOT_FOR_TAGS = (
    *("alpha", "prior", "prior_alpha", "calibrate", "max_false_positive_rate"),
    *("positive", "unsure_below", "cautious", "min_familiarity"),
)
# The settings that only some variants take.
_SOME_VARIANTS = {
    *("ngrams", "char_ngrams", "stopwords", "user_dict", "weighting", "min_df", "select"),
    *("columns", "var_smoothing", "shrinkage", "density", "meaning", "encoder", "min_familiarity"),
}


class Request(NamedTuple):
    """The settings that the user asked for."""

    asked: Mapping[str, Any]  # checked, and without what was left to the program

    @property
    def variant(self) -> Variant:
        return variant_named(self.asked.get("variant", "auto"))

    def draft(self, **chosen: Any) -> Settings:
        """Returns the settings, as far as they are known before the corpus is read."""
        values = {"tokenizer": TOKENIZERS[-1], **self.asked, **self.variant.defaults(self.asked)}
        values["positive_is_chosen"] = "positive" in self.asked
        return Settings().changed(**values | chosen)

    def found_in(self, layout: Layout | None) -> "Request":
        """Returns the request with the text, label and id columns that the table had."""
        return Request({**self.asked, **layout._asdict()}) if layout else self

    def settle(self, corpus: Corpus, typical: Corpus | None = None) -> tuple[Settings, list[str]]:
        """Returns the settings with every choice but tuning's made, and notes on those choices.

        The features are chosen to suit the `typical` documents, or else the corpus.
        """
        draft = self.draft()
        check_classes(corpus, draft.features.tags)
        positive = None if draft.features.tags else _positive(draft, corpus)
        chosen, notes = self.variant.choices(self.asked, draft, typical or corpus)
        return self.draft(**chosen, positive=positive), notes

    def settle_on_names(self, names: Corpus) -> tuple[Settings, list[str]]:
        """Settles on the classes' names alone, which show their script but not their language."""
        from nbcli.features.encoder.encoder import ENGLISH

        if self.asked.get("meaning") and all(document.text.isascii() for document in names):
            return Request({"encoder": ENGLISH, **self.asked}).settle(names)
        return self.settle(names)

    def require_guesses_possible(self) -> None:
        """Refuses the settings that --unlabelled and --classes do not go with."""
        if (name := self.asked.get("variant", "auto")) != "auto":
            raise SettingsError(
                f"--unlabelled and --classes go with the default variant, not with {name}"
            )
        if self.asked.get("tags"):
            raise SettingsError(
                "--unlabelled and --classes are not built for --tags; leave one out"
            )


def request_of(given: Mapping[str, Any]) -> Request:
    """Checks settings as a command line or a caller spells them. None means "choose for me"."""
    values = {name: value for name, value in given.items() if value is not None}
    if unknown := values.keys() - (Settings().flat().keys() - _DERIVED):
        raise SettingsError(f"there is no setting called {min(unknown)}")
    values |= {name: read(values[name]) for name, read in _WORD_LISTS.items() if name in values}
    name = values.get("variant", "auto")
    if name not in tuple(VARIANTS):
        raise SettingsError(f"--variant takes one of {', '.join(VARIANTS)}, not {name}")
    request = Request(checked_values(values))
    if request.asked.get("tags"):
        _check_tags(request.asked)
    for option, value in request.asked.items():
        if value and option in _SOME_VARIANTS and option not in request.variant.options:
            takers = [other for other in VARIANTS if option in variant_named(other).options]
            raise SettingsError(
                f"{flag(option)} does not apply to --variant {name}; "
                f"it goes with {', '.join(takers)}"
            )
    for target, picked in _PICKS.items():
        if target in values and picked in values:
            raise SettingsError(f"{flag(target)} picks the {flag(picked)}; give one of the two")
    request.draft()  # the variant's own checks
    return request


def _check_tags(asked: Mapping[str, Any]) -> None:
    if (variant := asked.get("variant", "auto")) != "auto":
        raise SettingsError(f"--tags goes with the default variant, not with {variant}")
    for name in _NOT_FOR_TAGS:
        if asked.get(name) not in (None, False):
            raise SettingsError(f"{flag(name)} does not apply to --tags; leave it out")
    if "min_precision" in asked and "threshold" in asked:
        raise SettingsError("--min-precision picks the --threshold of tags; give one of the two")


def check_classes(corpus: Corpus, tags: bool = False) -> None:
    """Refuses a corpus with too few labels to tell apart, or too many."""
    if not len(corpus):
        raise InputError("there are no labelled documents; give some of at least two classes")
    if len(corpus.labels) < 2:
        raise InputError(
            f"all documents are labelled {corpus.labels[0] or 'with no tag'}, but a model needs "
            "two classes; add documents of another, as in: spam=Junk ham=Archive"
        )
    check_labels(corpus.labels, tags)


def _positive(settings: Settings, corpus: Corpus) -> str | None:
    """Checks the labels that the settings name, and fixes the positive class for good."""
    labels, prior, named = corpus.labels, settings.scoring.prior, settings.policy.positive
    if isinstance(prior, Mapping):
        numbers = {class_number(label, labels, "--prior") for label in prior}
        if (len(numbers) == len(labels)) != (sum(prior.values()) > 0.999):
            raise SettingsError(
                f"--prior must add up to 1 over {', '.join(labels)}; "
                "the classes that it leaves out share the remainder"
            )
    if named is not None:
        class_number(named, labels, "--positive")
    named = named or spam_among(labels)
    if settings.policy.cautious:
        required_positive(named, corpus, "--cautious")
    if (settings.policy.threshold, settings.scoring.max_false_positive_rate) != (None, None):
        required_positive(named, corpus, "a threshold")
    positive = positive_class(named, corpus)
    return None if positive is None else labels[positive]
