"""The head of a model of tags, which turns evidence into each tag's log odds.

Once a document's lengths are known, a tag's score is linear in its features, so a waterfall adds
up.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbcli.model.channels import Evidence
from nbcli.sources.document import label_key

_LENGTH, RELATIVE = "length", ", relative"
Inputs = dict[str, np.ndarray]  # by name, each (rows, tags)


class TagHead(NamedTuple):
    """A logistic regression for each tag, on its own evidence and on the other tags' scores."""

    inputs: list[tuple[str, str]]  # (channel, name)
    shared: np.ndarray  # (inputs,): the weights that suit all tags, and so a tag learned later
    baseline: np.ndarray  # (2,): a constant, and the weight of the log of a tag's share
    own: np.ndarray  # (tags, inputs): added to the shared weights
    offsets: np.ndarray  # (tags,)
    others: np.ndarray  # (tags, tags): in each row, the weights of all tags' shared scores
    sizes: np.ndarray  # (tags,): how many documents had each when it was fitted, or 0 if it is new
    threshold: float | None = None  # that training picked, and that recalibration may pick again

    def stored(self, tags: Sequence[str]) -> dict[str, Any]:
        """Returns the head as `Head.tags` holds it."""
        keys = list(map(label_key, tags))
        return {
            "inputs": [list(pair) for pair in self.inputs],
            "shared": self.shared.round(6).tolist(),
            "baseline": self.baseline.round(6).tolist(),
            "threshold": self.threshold,
            "own": {
                key: {
                    "weights": self.own[tag].round(6).tolist(),
                    "offset": round(float(self.offsets[tag]), 6),
                    "documents": int(self.sizes[tag]),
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
            np.array([each.get("documents", 0) for each in own]),
            stored.get("threshold"),
        )

    def start(self, shares: np.ndarray) -> np.ndarray:
        """Returns (tags,): the log odds of a document with no features."""
        return self.baseline[0] + self.baseline[1] * np.log(shares) + self.offsets

    def weighted_sum(self, channel: str, inputs: Inputs, tags: Any = slice(None)) -> np.ndarray:
        """Returns (rows, tags): one channel's part of the scores of some tags."""
        shared = np.zeros(next(iter(inputs.values())).shape)
        own = shared[:, tags].copy()
        for number, (owner, name) in enumerate(self.inputs):
            if owner == channel and name in inputs:
                shared += self.shared[number] * inputs[name]
                own += self.own[tags, number] * inputs[name][:, tags]
        # Not a matrix product, whose last digits would depend on the size of the batch.
        return own + shared[:, tags] + np.einsum("rs,ts->rt", shared, self.others[tags])

    def regrouped(self, joins: np.ndarray, sizes: np.ndarray) -> TagHead:
        """Returns the head for new tags. `joins` is (new, old): the old tags that each is made of.

        A merged tag gets its members' mean weights, and counts for others as all of them did.
        """
        means = joins * sizes / (joins @ sizes)[:, None]
        is_merged = joins.sum(axis=1) > 1
        return self._replace(
            own=means @ self.own,
            offsets=means @ self.offsets,
            others=means @ self.others @ joins.T,
            sizes=np.where(is_merged, 0, joins @ self.sizes),
        )

    def mixed(self, other: TagHead, shares: np.ndarray) -> TagHead:
        """Returns the head with, for each tag, a share of one that has the same shared weights."""
        by_row = shares[:, None]
        return self._replace(
            own=(1 - by_row) * self.own + by_row * other.own,
            offsets=(1 - shares) * self.offsets + shares * other.offsets,
            others=(1 - by_row) * self.others + by_row * other.others,
        )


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
