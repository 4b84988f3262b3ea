"""A model of tags, in which each tag has its own probability against its absence.

It has the channels and the counts of any model, with another head and policy. Once a document's
lengths are known, a tag's score is linear in its features, so a waterfall adds up.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, merged_labels
from nbcli.bayes.feature_selection import selected
from nbcli.bayes.tag_counts import against_the_rest, by_tag, membership, tags_in
from nbcli.errors import SettingsError
from nbcli.lazy import lazy
from nbcli.model.channels import Channel, Evidence, Terms, Weighed, Weigher
from nbcli.model.counting import check_labels
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Scores, Verdicts, decide
from nbcli.settings import Policy, checked_values, flag
from nbcli.sources.document import Document, label_key
from nbcli.sources.labels import tags_of

_LENGTH, RELATIVE = "length", ", relative"
Inputs = dict[str, np.ndarray]  # by name, each (rows, tags)
_TERMS_AT_ONCE = 5_000  # documents × tags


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


class TagHead(NamedTuple):
    """A logistic regression for each tag, on its own evidence and on the other tags' scores."""

    inputs: list[tuple[str, str]]  # (channel, name)
    shared: np.ndarray  # (inputs,): the weights that suit all tags, and so a tag learned later
    baseline: np.ndarray  # (2,): a constant, and the weight of the log of a tag's share
    own: np.ndarray  # (tags, inputs): added to the shared weights
    offsets: np.ndarray  # (tags,)
    others: np.ndarray  # (tags, tags): in each row, the weights of all tags' shared scores

    def stored(self, tags: Sequence[str]) -> dict[str, Any]:
        """Returns the head as `Head.tags` holds it."""
        keys = list(map(label_key, tags))
        return {
            "inputs": [list(pair) for pair in self.inputs],
            "shared": self.shared.round(6).tolist(),
            "baseline": self.baseline.round(6).tolist(),
            "own": {
                key: {
                    "weights": self.own[tag].round(6).tolist(),
                    "offset": round(float(self.offsets[tag]), 6),
                    "others": dict(zip(keys, self.others[tag].round(6).tolist(), strict=True)),
                }
                for tag, key in enumerate(keys)
            },
        }

    @classmethod
    def of(cls, stored: Mapping[str, Any], tags: Sequence[str]) -> TagHead:
        """Reads `Head.tags` for the tags that the model has today."""
        keys, shared = list(map(label_key, tags)), np.array(stored["shared"])
        new = {"weights": np.zeros(len(shared)), "offset": 0.0, "others": {}}
        own = [stored["own"].get(key, new) for key in keys]
        return cls(
            [(channel, name) for channel, name in stored["inputs"]],
            shared,
            np.array(stored["baseline"]),
            np.array([each["weights"] for each in own]),
            np.array([each["offset"] for each in own]),
            np.array([[each["others"].get(key, 0.0) for key in keys] for each in own]),
        )

    def start(self, shares: np.ndarray) -> np.ndarray:
        """Returns (tags,): the log odds of a document with no features."""
        return self.baseline[0] + self.baseline[1] * np.log(shares) + self.offsets

    def weighted_sum(self, channel: str, inputs: Inputs, tags: Any = slice(None)) -> np.ndarray:
        """Returns (rows, tags): one channel's part of the scores of some tags."""
        first = next(iter(inputs.values()))
        shared, own = np.zeros(first.shape), np.zeros(first[:, tags].shape)
        for number, (owner, name) in enumerate(self.inputs):
            if owner == channel and name in inputs:
                shared += self.shared[number] * inputs[name]
                own += self.own[tags, number] * inputs[name][:, tags]
        # Not a matrix product, whose last digits would depend on the size of the batch.
        return own + shared[:, tags] + np.einsum("rs,ts->rt", shared, self.others[tags])


def head_inputs(evidence: Evidence, whole: Evidence | None = None, rows: Any = ...) -> Inputs:
    """Returns each view, each view relative to the document's strongest tag, and the length.

    Where the evidence is of places in documents, `whole` is that of the documents, by `rows`.
    """
    inputs = dict(evidence.views)
    for name, scores in (whole or evidence).views.items():
        strongest = np.abs(scores).max(axis=1, keepdims=True) + 1e-6
        inputs[name + RELATIVE] = inputs[name] / strongest[rows]
        inputs[_LENGTH] = np.broadcast_to(evidence.length[:, None], inputs[name].shape)
    return inputs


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
        threshold = values.get("threshold", self.settings.policy.threshold)
        return self.with_settings(threshold=threshold)

    def shares_of_tags(self) -> np.ndarray:
        """Returns (tags,): the share of the documents that has each."""
        return (self.documents + 0.5) / (self.counts.documents.sum() + 1)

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
    """One tag against its absence, so that it is explained as any two classes are."""

    def __init__(self, whole: TagModel, tag: int) -> None:
        self._whole, self._tag = whole, tag
        self.labels = whole.labels[tag], f"not {whole.labels[tag]}"
        self.settings = whole.settings.changed(positive=self.labels[0], threshold=whole.threshold)
        share = whole.shares_of_tags()
        self._log_prior = np.log([share[tag], 1 - share[tag]])
        offset = whole.tag_head.start(share)[tag] - self._log_prior @ [1, -1]
        self.head = Head(offsets={label_key(self.labels[0]): float(offset)})
        self.variant = whole.variant
        self.terms_per_place = max(len(whole.labels), 2)
        self.svm, self.trials, self.guesses = {}, None, None

    @lazy
    def counts(self) -> Counts:
        tag, absent = self.labels
        return against_the_rest(self._whole.scoring_counts, self._tag, (tag, absent))

    @lazy
    def documents(self) -> np.ndarray:
        own = self._whole.documents[self._tag]
        return np.array([own, self._whole.counts.documents.sum() - own])

    @lazy
    def scoring_channels(self) -> list[Channel]:
        return self._whole.scoring_channels

    @lazy
    def weighers(self) -> dict[str, Weigher]:
        return self._whole.weighers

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

    def log_prior(self) -> np.ndarray:
        return self._log_prior

    def decide(self, scores: Scores) -> Verdicts:
        classes = Counts(self.labels, self.documents, {}, {})
        return decide(scores, self.settings.policy, classes, is_fitted=False)


class _WeighedForTag(NamedTuple):
    """A channel's evidence on all tags, which the head turns into that on one and its absence."""

    weighed: Weighed
    channel: str
    head: TagHead
    tag: int

    def evidence(self) -> Evidence:
        whole = self.weighed.evidence()
        return Evidence({"tag": self._scores(head_inputs(whole)) * [1, 0]}, whole.length)

    def terms(self, pairs: np.ndarray) -> Iterator[Terms]:
        whole = self.weighed.evidence()
        every = np.tile(np.arange(len(self.head.offsets)), (len(pairs), 1))
        for places, evidence in self.weighed.terms(every):
            rows = places.rows()
            scores = self._scores(head_inputs(evidence, whole, rows)) * (pairs[rows] == 0)
            yield Terms(places, Evidence({"tag": scores}, evidence.length))

    def _scores(self, inputs: Inputs) -> np.ndarray:
        return self.head.weighted_sum(self.channel, inputs, [self.tag])
