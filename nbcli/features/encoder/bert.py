"""The forward pass of a BERT-like network, in float32 and with no padding.

A text's tokens attend to each other alone, so its vectors do not depend on the rest of its batch.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

KINDS = ("bert", "mpnet", "roberta", "xlm-roberta")
_MPNET_NAMES = {
    "attention.attn.q.": "attention.self.query.",
    "attention.attn.k.": "attention.self.key.",
    "attention.attn.v.": "attention.self.value.",
    "attention.attn.o.": "attention.output.dense.",
    "attention.LayerNorm.": "attention.output.LayerNorm.",
}
_WORDS, _POSITIONS = "embeddings.word_embeddings.weight", "embeddings.position_embeddings.weight"
_SEGMENTS = "embeddings.token_type_embeddings.weight"
_DISTANCES = "encoder.relative_attention_bias.weight"
_FARTHEST = 128  # MPNet tells no longer distances apart


class Network:
    """The layers and weights of one encoder."""

    def __init__(self, config: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> None:
        """Takes a Hugging Face `config.json` and the tensors beside it."""
        self.layers, self.heads = config["num_hidden_layers"], config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        self.first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        named = {_bert_name(name): tensor for name, tensor in tensors.items()}
        self.weights = {
            name: np.asarray(named[name], np.float32)
            for name in sorted(named)
            if name.startswith(("embeddings.", "encoder.")) and not name.endswith("_ids")
        }
        self.words, self.width = self.weights[_WORDS].shape
        self.positions = len(self.weights[_POSITIONS]) - self.first_position

    def run(self, texts: Sequence[Sequence[int]]) -> np.ndarray:
        """Returns (all the texts' tokens, 2, width). It is fastest on texts sorted by length.

        A token's first vector is from two thirds of the way up, where more of its wording and
        tone is left. The second is the last layer's.
        """
        lengths = list(map(len, texts))
        places = np.concatenate([np.arange(length) for length in lengths]) + self.first_position
        states = self.weights[_WORDS][np.concatenate(texts)] + self.weights[_POSITIONS][places]
        if _SEGMENTS in self.weights:
            states += self.weights[_SEGMENTS][0]
        states = self._normalised(states, "embeddings")
        for number in range(self.layers):
            if number == self.layers * 2 // 3:
                earlier = states.copy()
            layer = f"encoder.layer.{number}"
            context = self._attend(states, lengths, f"{layer}.attention.self")
            states += self._linear(context, f"{layer}.attention.output.dense")
            states = self._normalised(states, f"{layer}.attention.output")
            inner = gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states += self._linear(inner, f"{layer}.output.dense")
            states = self._normalised(states, f"{layer}.output")
        return np.stack([earlier, states], axis=1)

    def _linear(self, states: np.ndarray, name: str) -> np.ndarray:
        result = states @ self.weights[f"{name}.weight"].T
        result += self.weights[f"{name}.bias"]
        return result

    def _normalised(self, states: np.ndarray, name: str) -> np.ndarray:
        states -= states.mean(axis=1, keepdims=True)
        states /= np.sqrt(np.vecdot(states, states) / self.width + self.epsilon)[:, None]
        states *= self.weights[f"{name}.LayerNorm.weight"]
        states += self.weights[f"{name}.LayerNorm.bias"]
        return states

    def _attend(self, states: np.ndarray, lengths: list[int], name: str) -> np.ndarray:
        """Applies self-attention. Neighbouring texts of one length are done in one product."""
        parts = [self._linear(states, f"{name}.{part}") for part in ("query", "key", "value")]
        parts[0] *= (self.width // self.heads) ** -0.5
        result, end = np.empty_like(states), 0
        for length, equals in groupby(lengths):
            count = len(list(equals))
            rows = slice(end, end := end + count * length)
            queries, keys, values, context = (
                part[rows].reshape(count, length, self.heads, -1).swapaxes(1, 2)
                for part in (*parts, result)
            )
            attention = queries @ keys.swapaxes(2, 3)
            if _DISTANCES in self.weights:
                attention += _distance_bias(self.weights[_DISTANCES], length)
            attention -= attention.max(axis=3, keepdims=True)
            # Numbers too small for float32's normal range would slow the product many times.
            np.exp(np.maximum(attention, -50, out=attention), out=attention)
            np.divide(attention @ values, attention.sum(axis=3, keepdims=True), out=context)
        return result


def _bert_name(name: str) -> str:
    for prefix in ("bert.", "mpnet.", "roberta."):
        name = name.removeprefix(prefix)
    for theirs, ours in _MPNET_NAMES.items():
        name = name.replace(theirs, ours)
    return name


def _distance_bias(table: np.ndarray, length: int) -> np.ndarray:
    """Returns (heads, tokens, tokens): MPNet's bias, by distance or, if that is long, its log."""
    offsets = np.arange(length) - np.arange(length)[:, None]
    distances, short = np.abs(offsets), len(table) // 4
    steps = np.log2(np.maximum(distances, short) / short) / np.log2(_FARTHEST / short) * short
    rows = np.minimum(np.minimum(distances, short) + steps.astype(int), 2 * short - 1)
    return table[rows + 2 * short * (offsets > 0)].transpose(2, 0, 1)


def gelu(values: np.ndarray) -> np.ndarray:
    """Returns x Φ(x), in place and to within 3e-5, as Φ itself would take longer than all else.

    Φ is the logistic function of an odd polynomial. A few rows at a time stay in the CPU's cache.
    """
    with np.errstate(over="ignore"):
        for start in range(0, len(values), 32):
            x = values[start : start + 32]
            squares = np.minimum(x * x, 50)
            odds = squares * 0.000703034
            odds -= 0.0740113
            odds *= squares
            odds -= 1.5950158
            odds *= x
            np.exp(odds, out=odds)
            odds += 1
            x /= odds
    return values
