"""The model that the commands and the Python API share.

A class's score is its start plus one term per feature, in log space.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, Self

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers, merged_labels, sum_for_lookups
from nbcli.bayes.feature_selection import selected
from nbcli.errors import NbcliError, SettingsError
from nbcli.features.tokenized_fields import Texts
from nbcli.lazy import lazy
from nbcli.model.channels import Channel, Weighed, Weigher
from nbcli.model.counting import Block, check_labels, features_of, with_faults, with_read_errors
from nbcli.model.familiarity import familiarity, likeness
from nbcli.model.guesses import NO_PART, GuessParts
from nbcli.model.head import Head, log_prior
from nbcli.model.held_out_evidence import Trials
from nbcli.model.variants import variant_named
from nbcli.model.verdict_policy import overridden, positive_class
from nbcli.model.verdicts import Scores, Verdicts, decide
from nbcli.settings import Settings
from nbcli.sources.document import Document, label_key

_SCORES_AT_ONCE = 500_000
# By the number of hams. The ordinary mail would drown out a few, whose model is held back by a
# high limit of caution anyway.
_ORDINARY_WEIGHTS = {100: 0.0, 700: 3.0}


class BayesModel:
    """Settings, counts and a head. It never changes: a correction gives a new one.

    `svm` holds nbsvm's weights by channel, and `trials` the held-out evidence on which the head can
    be fitted again. Two more sums shape the scores, and are kept apart from the user's labels:
    `guesses`, from unlabelled documents and the classes' names, and the `ordinary` mail.
    """

    has_tags = False  # whether a document has any number of labels, and not just one
    terms_per_place = 2  # how many classes an explanation weighs each place in a document for

    def __init__(
        self,
        settings: Settings,
        counts: Counts,
        head: Head,
        svm: Mapping[str, Any] = {},
        trials: Trials | None = None,
        guesses: Counts | None = None,
        guess_parts: GuessParts | None = None,
        ordinary: Counts | None = None,
    ) -> None:
        if guesses:  # a class may have guesses and no labelled document
            counts = counts.with_labels(merged_labels(counts.labels, guesses.labels))
        self.settings, self.counts, self.head = settings, counts, head
        self.svm, self.trials = svm, trials
        self.guesses, self.guess_parts, self.ordinary = guesses, guess_parts, ordinary
        self.variant = variant_named(settings.variant)
        self._without_parts: dict[int, BayesModel] = {}

    @lazy
    def labels(self) -> tuple[str, ...]:
        return self.counts.labels

    @lazy
    def documents(self) -> np.ndarray:
        """How many labelled documents each of the `labels` has."""
        return self.counts.documents

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._parts().values())

    def _parts(self) -> dict[str, Any]:
        names = "settings", "counts", "head", "svm", "trials", "guesses", "guess_parts", "ordinary"
        return {name: getattr(self, name) for name in names}

    def replace(self, **parts: Any) -> Self:
        """Returns the model with some of the arguments of `__init__` replaced."""
        return type(self)(**self._parts() | parts)

    def with_settings(self, **values: Any) -> Self:
        """Returns the model with some settings changed, by their flat names, and unchecked."""
        return self.replace(settings=self.settings.changed(**values))

    def with_side_counts(self, change: Callable[[Counts], Counts]) -> Self:
        """Returns the model with one change made to all counts of guesses and of ordinary mail."""
        parts = self.guess_parts
        return self.replace(
            guesses=self.guesses and change(self.guesses),
            guess_parts=parts and parts._replace(counts=tuple(map(change, parts.counts))),
            ordinary=self.ordinary and change(self.ordinary),
        )

    def counted_labels_with(self, others: Sequence[str]) -> tuple[str, ...]:
        """Returns the labels of its counts together with others, once they are within the limits.

        Those that it has keep their spelling.
        """
        labels = merged_labels(self.counts.labels, others)
        check_labels(labels)
        return labels

    def with_policy(self, **given: Any) -> BayesModel:
        """Returns the model under other verdict settings, checked. None leaves one as it is."""
        policy = overridden(self.settings.policy, self.counts, given)
        if policy.min_familiarity is not None and not self.head.likeness:
            raise SettingsError(
                "--min-familiarity needs a model of text that has measured it; train it again"
            )
        return self.replace(settings=self.settings._replace(policy=policy))

    @lazy
    def channels(self) -> list[Channel]:
        return self.variant.channels(self.settings)

    @lazy
    def scoring_channels(self) -> list[Channel]:
        """The channels that scoring needs. The first says whether any feature is known."""
        first, *others = self.channels
        return [first, *(channel for channel in others if self.head.uses(channel.name))]

    @lazy
    def scoring_counts(self) -> Counts:
        """The counts that weights come from: the labelled documents', guesses and ordinary mail."""
        scoring, parts = self.settings.scoring, [self.counts.for_scoring()]
        if self.guesses:
            parts.append(self.guesses.scaled(scoring.guess_weight))
        if self.ordinary and self.ordinary_weight:
            parts.append(self.ordinary.scaled(self.ordinary_weight))
        if parts[1:] and scoring.min_df <= 1 and scoring.select is None:
            return sum_for_lookups(parts)
        return selected(reduce(Counts.plus, parts), scoring.min_df, scoring.select)

    @lazy
    def ordinary_weight(self) -> float:
        """What one of the ordinary mails counts for, against one of the owner's."""
        if not self.ordinary:
            return 0.0
        (ham,) = class_numbers(self.ordinary.labels, self.counts.labels)
        hams = self.counts.documents[ham] if ham >= 0 else 0  # all may have been forgotten
        return float(np.interp(hams, [*_ORDINARY_WEIGHTS], [*_ORDINARY_WEIGHTS.values()]))

    @lazy
    def weighers(self) -> dict[str, Weigher]:
        counts = self.scoring_counts
        return {
            c.name: c.weigher(counts, self.head.views_of(c.name), self.svm.get(c.name))
            for c in self.scoring_channels
        }

    @property
    def plain(self) -> BayesModel:
        """The model for text that is not mail, as weights fitted on mail rely on headers."""
        # A model that cached itself would be a cycle, and outlive its last use.
        return self._with_plain_head if self.head.plain else self

    @lazy
    def _with_plain_head(self) -> BayesModel:
        return self.replace(head=self.head.for_plain_text())

    def without_part(self, part: int) -> BayesModel:
        """Returns the model for the documents whose guesses are in one part."""
        if part == NO_PART or not (self.guesses and self.guess_parts):
            return self
        if part not in self._without_parts:
            guesses = self.guesses.minus(self.guess_parts.counts[part])
            self._without_parts[part] = self.replace(guesses=guesses, guess_parts=None)
        return self._without_parts[part]

    @property
    def positive(self) -> int | None:
        return positive_class(self.settings.policy.positive, self)

    @property
    def has_weights_to_fit(self) -> bool:
        """Whether its head is fitted on trials. A textbook variant's is not."""
        return bool(self.head.weights)

    def with_starting_head(self, share: float = 1.0) -> Self:
        """Returns the model with a `share` of its variant's weights, from which a fit starts."""
        weights = {
            channel: {view: share * weight for view, weight in views.items()}
            for channel, views in self.variant.starting_weights(self.settings).items()
        }
        return self.replace(head=Head(weights))

    @property
    def is_fitted(self) -> bool:
        """Whether its probabilities were fitted on held-out scores, unlike the textbook's."""
        return bool(self.head.weights) or self.settings.scoring.calibrate != "none"

    def judge(self, documents: Sequence[Document]) -> tuple[Sequence[Document], Verdicts]:
        """Returns the documents, with an error on any that cannot be read, and their verdicts."""
        documents = with_read_errors(self.channels, documents)
        try:
            scores = self.score(documents)
        except (NbcliError, MemoryError):
            raise
        except Exception:  # a bug of ours must cost only the document that brings it out
            documents = list(with_faults(self.score, documents))
            scores = self.score(documents)
        return documents, self.decide(scores)

    def decide(self, scores: Scores) -> Verdicts:
        """Applies the policy to the scores."""
        return decide(scores, self.settings.policy, self.counts, self.is_fitted, self.head)

    def score(self, documents: Sequence[Document]) -> Scores:
        def features(model: BayesModel, rows: np.ndarray) -> Mapping[str, Any]:
            some = documents if len(rows) == len(documents) else [documents[r] for r in rows]
            return features_of(model.scoring_channels, Texts(some, self.settings.features))

        return self._scored_in_batches(self.scorers(documents), len(documents), features)

    def score_block(self, block: Block) -> Scores:
        """Scores documents whose features are extracted already, and that it never guessed."""
        batches = self.scoring_batches(block.is_mail)
        return self._scored_in_batches(
            batches, block.height, lambda _, rows: block.take(rows).features
        )

    def scorers(self, documents: Sequence[Document]) -> Iterator[tuple[BayesModel, np.ndarray]]:
        """Yields each model that scores and explains some of the documents, with their rows."""
        is_mail = np.array([bool(self.head.plain) and each.is_mail for each in documents], bool)
        if not self.guess_parts:
            yield from self.scoring_batches(is_mail)
            return
        parts = self.guess_parts.part_of(documents)
        for part in np.unique(parts).tolist():
            own = np.flatnonzero(parts == part)
            for model, rows in self.without_part(part).scoring_batches(is_mail[own]):
                yield model, own[rows]

    def scorer_of(self, document: Document) -> BayesModel:
        """Returns the model that scores and explains one document."""
        model, _ = next(self.scorers([document]))
        return model

    def scoring_batches(self, is_mail: np.ndarray) -> Iterator[tuple[BayesModel, np.ndarray]]:
        """Yields a model and rows for it to score, few enough that many classes fit in memory."""
        step = _SCORES_AT_ONCE // len(self.labels)
        is_plain = ~is_mail & bool(self.head.plain)
        for model, chosen in ((self, ~is_plain), (self.plain, is_plain)):
            rows = np.flatnonzero(chosen)
            for start in range(0, len(rows), step):
                yield model, rows[start : start + step]

    def _scored_in_batches(
        self,
        batches: Iterable[tuple[BayesModel, np.ndarray]],
        height: int,
        features: Callable[[BayesModel, np.ndarray], Mapping[str, Any]],
    ) -> Scores:
        whole = Scores(
            np.zeros((height, len(self.labels))), np.zeros(height, bool), np.ones(height)
        )
        for model, rows in batches:
            own = features(model, rows)
            scores = model.scores(own, model.weigh(own), len(rows))
            for column, part in zip(whole, scores, strict=True):
                column[rows] = part
        return whole

    def scores(
        self, features: Mapping[str, Any], weighed: Iterable[tuple[str, Weighed]], height: int
    ) -> Scores:
        """Returns the scores of `height` documents, from their features and `weigh` of those."""
        total, known = self.total(weighed, height)
        familiar = np.ones(height)
        if self.settings.policy.min_familiarity is not None:
            familiar = familiarity(self.likeness(features, height), self.head.likeness)
        return Scores(self.finish(total), known, familiar)

    def likeness(self, features: Mapping[str, Any], height: int) -> np.ndarray:
        """Returns (documents,): how like the training data their words are, or 0 for columns."""
        first = self.channels[0]
        words = features.get(first.name) if first.measures_familiarity else None
        return likeness(self.counts, first.name, words, height)

    def weigh(self, features: Mapping[str, Any]) -> Iterator[tuple[str, Weighed]]:
        """Yields the name of each channel that has features, and those with their weights."""
        for name, weigher in self.weighers.items():
            if name in features:
                yield name, weigher.weigh(features[name])

    def total(
        self, weighed: Iterable[tuple[str, Weighed]], height: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the summed evidence (documents, classes), and which have a known feature."""
        total, known = np.tile(self.all_absent(), (height, 1)), np.zeros(height, bool)
        for name, each in weighed:
            evidence = each.evidence()
            total += self.head.weighted_sum(name, evidence, self.labels)
            known |= evidence.length > 0
        return total, known

    def finish(self, total: np.ndarray) -> np.ndarray:
        """Returns the scores from the summed evidence, with the prior and the calibration."""
        return self.head.finish(total, self.log_prior(), self.labels)

    def log_prior(self) -> np.ndarray:
        scoring, documents = self.settings.scoring, self.counts.documents
        if self.guesses:
            guessed = np.zeros(len(documents))
            guessed[class_numbers(self.guesses.labels, self.labels)] = self.guesses.documents
            documents = documents + scoring.guess_weight * guessed
        documents = np.where(documents > 0, documents, 0.5)  # a fold may have emptied a class
        return log_prior(self.labels, documents, scoring.prior, scoring.prior_alpha)

    def all_absent(self) -> np.ndarray:
        """Returns (classes,): the channels' evidence on a document with no features."""
        parts = (each.all_absent for each in self.weighers.values() if each.all_absent is not None)
        return sum(parts, np.zeros(len(self.labels)))

    def labels_in(self, written: Sequence[str]) -> tuple[str, ...]:
        """Returns the distinct labels that some documents' labels name."""
        return merged_labels(written, ())

    def truth(self, written: Sequence[str], among: Sequence[str] | None = None) -> np.ndarray:
        """Returns (written, labels): which of its labels, or of those `among`, each one names."""
        among = self.labels if among is None else among
        return class_numbers(written, among)[:, None] == np.arange(len(among))

    def present_name(self, label: str) -> str:
        """Returns what a label is called today, as `relabel` may have renamed it."""
        name = self.settings.names.renamed.get(label_key(label))
        return name if name and class_numbers([label], self.labels)[0] < 0 else label


def require_one_label(model: BayesModel, what: str) -> None:
    """Refuses a model of tags, for a command or a flag that takes one verdict for a document."""
    if model.has_tags:
        raise SettingsError(f"{what} is not for a model of tags; train one without --tags")
