"""A model of tags, in which each tag has its own probability against its absence.

It has the channels, the counts and the trials of any model, with another head and policy.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, merged_labels
from nbcli.bayes.feature_selection import selected
from nbcli.bayes.tag_counts import against_the_rest, all_together, by_tag, membership, tags_in
from nbcli.errors import SettingsError
from nbcli.lazy import lazy
from nbcli.model.channels import Evidence, Terms, Weighed, Weigher
from nbcli.model.counting import check_labels
from nbcli.model.familiarity import likeness
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.tag_head import Inputs, TagHead, head_inputs
from nbcli.model.verdicts import Scores, Verdicts, decide
from nbcli.settings import Policy, Settings, checked_values, flag
from nbcli.sources.document import Document, label_key
from nbcli.sources.labels import tags_of

_TERMS_AT_ONCE = 5_000  # documents × tags
_IMAGINED = 0.5  # documents with a tag, and without, that are added to its share


def model_of(settings: Settings, counts: Counts, head: Head) -> BayesModel:
    """Returns a model of classes or of tags, as the settings ask."""
    return (TagModel if settings.features.tags else BayesModel)(settings, counts, head)


class TagPrediction(NamedTuple):
    """One document's tags, likeliest first, and the probability of every tag."""

    id: str
    tags: list[str]
    probabilities: dict[str, float]
    verdict: str  # the tags, joined by "; "


class TagVerdicts(NamedTuple):
    """A batch's tags. Each array is (documents, tags)."""

    labels: tuple[str, ...]
    scores: np.ndarray  # log odds
    probabilities: np.ndarray
    given: np.ndarray
    familiarity: None = None

    @property
    def log_odds(self) -> np.ndarray:
        return self.scores

    @property
    def unsure(self) -> np.ndarray:
        """Returns (documents,), all false: a doubtful tag is simply not given."""
        return np.zeros(len(self.given), bool)

    def tags(self) -> list[list[int]]:
        """Returns the numbers of each document's tags, likeliest first."""
        ranked = np.argsort(np.where(self.given, -self.scores, np.inf), axis=1, kind="stable")
        sizes = self.given.sum(axis=1).tolist()
        return [row[:size].tolist() for row, size in zip(ranked, sizes, strict=True)]

    def names(self) -> list[str]:
        """Returns each document's tags as one cell."""
        return ["; ".join(self.labels[tag] for tag in tags) for tags in self.tags()]

    def has_any(self, names: Collection[str]) -> list[bool]:
        """Returns whether each document has one of the tags."""
        wanted = [label in names for label in self.labels]
        return (self.given & wanted).any(axis=1).tolist()

    def own_probabilities(self) -> np.ndarray:
        """Returns the least likely given tag's probability, or that of the best one's absence."""
        least = np.where(self.given, self.probabilities, 1).min(axis=1)
        return np.where(self.given.any(axis=1), least, 1 - self.probabilities.max(axis=1))

    def runners_up(self) -> list[str | None]:
        """Returns the likeliest tag that each document was not given."""
        best = np.where(self.given, -np.inf, self.scores).argmax(axis=1).tolist()
        return [None if own[n] else self.labels[n] for n, own in zip(best, self.given, strict=True)]

    def predictions(self, documents: Sequence[Document]) -> list[TagPrediction]:
        found = []
        for document, own, shares in zip(documents, self.tags(), self.probabilities, strict=True):
            tags = [self.labels[tag] for tag in own]
            probabilities = dict(zip(self.labels, shares.tolist(), strict=True))
            found.append(TagPrediction(document.id, tags, probabilities, "; ".join(tags)))
        return found


class TagModel(BayesModel):
    """A model whose `labels` are tags, while its counts and its ledger go by sets of tags."""

    has_tags = True

    @lazy
    def labels(self) -> tuple[str, ...]:
        return tags_in(self.counts.labels)

    @lazy
    def documents(self) -> np.ndarray:
        return self.counts.documents @ membership(self.counts.labels, self.labels)

    @lazy
    def scoring_counts(self) -> Counts:
        """The counts by tag, with a last class that holds all documents."""
        scoring = self.settings.scoring
        return by_tag(selected(self.counts, scoring.min_df, scoring.select), self.labels)

    @lazy
    def tag_head(self) -> TagHead:
        return TagHead.of(self.head.tags, self.labels)

    def with_tag_head(self, head: TagHead) -> TagModel:
        return self.replace(head=self.head._replace(tags=head.stored(self.labels)))

    @lazy
    def weighers(self) -> dict[str, Weigher]:
        return {
            channel.name: channel.tag_weigher(self.scoring_counts)
            for channel in self.scoring_channels
        }

    @property
    def positive(self) -> None:
        return None

    @property
    def has_weights_to_fit(self) -> bool:
        return True

    def with_starting_head(self, share: float = 1.0) -> TagModel:
        return self  # its evidence does not depend on the head, and a fit may build on the old one

    @property
    def is_fitted(self) -> bool:
        return True

    @property
    def threshold(self) -> float:
        """The probability from which a tag is given."""
        threshold = self.settings.policy.threshold
        return 0.5 if threshold is None else threshold

    def labels_in(self, written: Sequence[str]) -> tuple[str, ...]:
        return tags_in(written)

    def truth(self, written: Sequence[str], among: Sequence[str] | None = None) -> np.ndarray:
        return membership(written, self.labels if among is None else among)

    def present_name(self, label: str) -> str:
        rename = super().present_name
        return "; ".join(merged_labels([rename(tag) for tag in tags_of(label)], ()))

    def counted_labels_with(self, others: Sequence[str]) -> tuple[str, ...]:
        """Returns its sets of tags and the others, in which each known tag keeps its spelling."""
        known = {label_key(tag): tag for tag in self.labels}
        sets = ["; ".join(known.get(label_key(t), t) for t in tags_of(own)) for own in others]
        labels = merged_labels(self.counts.labels, sets)
        check_labels(labels, tags=True)
        return labels

    def with_policy(self, **given: Any) -> BayesModel:
        values = checked_values(given)
        for name in Policy._fields:
            if name != "threshold" and values.get(name) not in (None, False):
                raise SettingsError(f"{flag(name)} does not apply to tags; use --threshold")
        # A --min-familiarity of 0 leaves nothing unsure, and silences the warning of drift.
        allowed = values.keys() & {"threshold", "min_familiarity"}
        return self.with_settings(**{name: values[name] for name in allowed})

    def likeness(self, features: Mapping[str, Any], height: int) -> np.ndarray:
        words = self.channels[0].name
        return likeness(self._all_words, words, features.get(words), height)

    @lazy
    def _all_words(self) -> Counts:
        """The words of all documents as one class, since a text may mix those of any tags."""
        return all_together(self.scoring_counts, self.channels[0].name)

    def shares_of_tags(self) -> np.ndarray:
        """Returns (tags,): the share of the documents that has each."""
        return (self.documents + _IMAGINED) / (self.counts.documents.sum() + 2 * _IMAGINED)

    def total(
        self, weighed: Iterable[tuple[str, Weighed]], height: int
    ) -> tuple[np.ndarray, np.ndarray]:
        total, known = np.zeros((height, len(self.labels))), np.zeros(height, bool)
        for name, each in weighed:
            evidence = each.evidence()
            total += self.tag_head.weighted_sum(name, head_inputs(evidence))
            known |= evidence.length > 0
        return total, known

    def finish(self, total: np.ndarray) -> np.ndarray:
        return total + self.tag_head.start(self.shares_of_tags())

    def decide(self, scores: Scores) -> TagVerdicts:  # type: ignore[override]
        probabilities = np.exp(-np.logaddexp(0, -scores.values))
        given = (probabilities >= self.threshold) & scores.known[:, None]
        return TagVerdicts(self.labels, scores.values, probabilities, given)

    def for_tag(self, tag: int) -> OneTagModel:
        """Returns a model of two classes, the tag and its absence, which gives the same odds."""
        return OneTagModel(self, tag)


class OneTagModel(BayesModel):
    """One tag against its absence, as a model of two classes, so that it is explained as any are.

    It borrows the weights of the whole model, whose head has already been applied to the evidence
    that it yields. So its own head has only an offset. It serves to score, and not to be changed.
    """

    def __init__(self, whole: TagModel, tag: int) -> None:
        name = whole.labels[tag]
        settings = whole.settings.changed(
            positive=name, threshold=whole.threshold, prior_alpha=_IMAGINED, min_familiarity=None
        )
        counts = against_the_rest(whole.scoring_counts, tag, (name, f"not {name}"))
        super().__init__(settings, counts, Head())
        self._whole, self._tag = whole, tag
        self.scoring_channels, self.weighers = whole.scoring_channels, whole.weighers
        self.terms_per_place = max(len(whole.labels), 2)  # as every tag's evidence counts for it
        # The offset is what the prior lacks of the tag's start in the whole model.
        with_tag, without = self.log_prior()
        start = whole.tag_head.start(whole.shares_of_tags())[tag]
        self.head = Head(offsets={label_key(name): float(start - (with_tag - without))})

    @property
    def is_fitted(self) -> bool:
        return True

    def scoring_batches(self, is_mail: np.ndarray) -> Iterator[tuple[BayesModel, np.ndarray]]:
        step = _TERMS_AT_ONCE // self.terms_per_place + 1
        for start in range(0, len(is_mail), step):
            yield self, np.arange(start, min(start + step, len(is_mail)))

    def weigh(self, features: Mapping[str, Any]) -> Iterator[tuple[str, Weighed]]:
        for name, weighed in self._whole.weigh(features):
            yield name, _WeighedForTag(weighed, name, self._whole.tag_head, self._tag)

    def decide(self, scores: Scores) -> Verdicts:
        # Like the whole model's, its probabilities are not kept away from 0 and 1.
        return decide(scores, self.settings.policy, self.counts, is_fitted=False)


class _WeighedForTag(NamedTuple):
    """A channel's evidence on all tags, which the head turns into that on one and its absence."""

    weighed: Weighed
    channel: str
    head: TagHead
    tag: int

    def evidence(self) -> Evidence:
        whole = self.weighed.evidence()
        for_tag = self._scores(head_inputs(whole))
        return Evidence({"tag": np.hstack([for_tag, np.zeros_like(for_tag)])}, whole.length)

    def terms(self, pairs: np.ndarray) -> Iterator[Terms]:
        whole = self.weighed.evidence()
        every_tag = np.tile(np.arange(len(self.head.offsets)), (len(pairs), 1))
        for places, evidence in self.weighed.terms(every_tag):
            rows = places.rows()
            for_tag = self._scores(head_inputs(evidence, whole, rows))
            is_tag = pairs[rows] == 0  # and not its absence, which scores nothing
            yield Terms(places, Evidence({"tag": for_tag * is_tag}, evidence.length))

    def _scores(self, inputs: Inputs) -> np.ndarray:
        """Returns (rows, 1): what the inputs add to the tag's log odds."""
        return self.head.weighted_sum(self.channel, inputs, [self.tag])
