"""The head turns evidence into scores: the prior, and the weights fitted on held-out scores."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.model.channels import Evidence
from nbcli.model.probabilities import apply_isotonic
from nbcli.sources.document import label_key


def log_prior(
    labels: Sequence[str],
    documents: np.ndarray,
    prior: str | Mapping[str, float] | None,
    alpha: float,
) -> np.ndarray:
    """Returns each class's log prior, after adding `alpha` documents to each class."""
    shares = documents / documents.sum()
    if prior == "uniform":
        shares = np.full(len(labels), 1 / len(labels))
    elif isinstance(prior, Mapping):
        numbers = class_numbers(prior, labels)
        named = np.zeros(len(labels))
        named[numbers[numbers >= 0]] = np.array(list(prior.values()))[numbers >= 0]
        # The other classes share what is left. One learned later brings its own share.
        others = np.where(named > 0, 0, shares)
        left = 1 - named.sum()
        shares = named + (others * left / others.sum() if left > 1e-3 and others.any() else others)
    smoothed = shares / shares.sum() * documents.sum() + alpha
    return np.log(smoothed / smoothed.sum())


class Head(NamedTuple):
    """The fitted weights and calibration. Textbook naive Bayes has no `weights`, so each is 1.

    Per-class numbers go by label key, and are 0 for a class that was learned later. The fields'
    names are those of the model file and of JSON.
    """

    weights: Mapping[str, Mapping[str, float]] = {}  # channel: view: weight
    leans: Mapping[str, Mapping[str, float]] = {}  # channel: class: weight of `Evidence.length`
    offsets: Mapping[str, float] = {}
    scale: float = 1.0  # Platt's
    isotonic: Sequence[Sequence[float]] = ()  # knots: log odds in, and probabilities out
    documents: int = 0  # how large the model was when these were fitted
    plain: Mapping[str, Any] = {}  # a mail model's weights, leans and offsets for what is not mail
    likeness: Sequence[float] = ()  # the quantiles of held-out documents, for familiarity
    caution: Mapping[str, float] = {}  # class: the log odds that held-out documents call for
    tags: Mapping[str, Any] = {}  # the head of a model of tags, as `TagHead.stored` gives it

    def for_plain_text(self) -> "Head":
        """Returns the head with which a mail model scores text that is not mail."""
        return self._replace(**{"scale": 1.0, "isotonic": (), **self.plain, "plain": {}})

    def views_of(self, channel: str) -> list[str]:
        """Returns the channel's views that have a weight."""
        return [view for view, weight in self.weights.get(channel, {}).items() if weight]

    def uses(self, channel: str) -> bool:
        """Whether the channel can change a score."""
        return not self.weights or bool(self.views_of(channel) or self.leans.get(channel))

    def weighted_sum(
        self, channel: str, evidence: Evidence, labels: Sequence[str], classes: Any = slice(None)
    ) -> np.ndarray:
        """Returns the weighted sum of a channel's evidence, of shape (rows, columns).

        `classes` picks, from the labels, those of the evidence's columns.
        """
        weights = self.weights.get(channel, {})
        total = evidence.length[:, None] * by_class(self.leans.get(channel, {}), labels)[classes]
        for view, scores in evidence.views.items():
            total += weights.get(view, 1.0) * scores
        return total

    def finish(self, total: np.ndarray, log_prior: np.ndarray, labels: Sequence[str]) -> np.ndarray:
        """Returns the scores, of shape (documents, classes), from all channels' summed evidence."""
        scores = log_prior + by_class(self.offsets, labels) + self.scale * total
        return apply_isotonic(self.isotonic, scores) if self.isotonic else scores


def by_class(values: Mapping[str, float], labels: Sequence[str]) -> np.ndarray:
    """Returns one value for each label, from values by label key. A missing one is 0."""
    if not values:
        return np.zeros(len(labels))
    return np.array([values.get(label_key(label), 0.0) for label in labels])
