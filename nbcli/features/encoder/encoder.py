"""Texts to embeddings: the mean of their tokens' vectors, at unit length."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nbcli.errors import ModelError
from nbcli.features.encoder import hub
from nbcli.features.encoder.network import KINDS, Network

MOST_TOKENS = 256
MOST_CHARACTERS = 10_000  # spares the tokenizer the rest of a long text
_BATCH_TOKENS = 1024
_loaded: dict[str, "Encoder"] = {}  # a forked worker inherits them


class Shares(NamedTuple):
    """One text's embedding, token by token. The vectors add up to it."""

    spans: np.ndarray  # (tokens, 2): the first character, and the one past the last
    vectors: np.ndarray  # (tokens, width)


class Encoder:
    def __init__(self, folder: Path) -> None:
        """From the files that sentence-transformers or transformers saves."""
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        _check_kind(folder)
        self._network = Network(_json(folder / hub.CONFIG), load_file(folder / hub.WEIGHTS))
        self.width = self._network.width
        lengths = _json(folder / hub.LENGTH), _json(folder / hub.TOKENIZER_CONFIG)
        own = lengths[0].get("max_seq_length") or lengths[1].get("model_max_length")
        self.most_tokens = int(min(own or MOST_TOKENS, MOST_TOKENS, self._network.positions))
        self._tokenizer = Tokenizer.from_file(str(folder / hub.TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.most_tokens)
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a mail is text like any other
        self._network.run([[self._tokenizer.get_vocab_size() - 1]])  # fails if the parts differ
        # Of the numbers and not of the file, so that a copy that was saved again is the same.
        digest = hashlib.sha256(f"{self.most_tokens} {self._network.heads}".encode())
        for tensor in self._network.weights.values():
            digest.update(tensor.data)
        self.fingerprint = digest.hexdigest()[:16]

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width). A text with no tokens has a row of zeros."""
        tokens = [self._tokens(text) for text in texts]
        numbers = [each.ids if 0 in each.special_tokens_mask else () for each in tokens]
        embeddings = np.zeros((len(texts), self.width), np.float32)
        for rows in _by_length(list(map(len, numbers))):
            batch = [numbers[row] for row in rows]
            starts = np.cumsum([0, *map(len, batch[:-1])])
            sums = np.add.reduceat(self._network.run(batch), starts)
            embeddings[rows] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return embeddings

    def shares(self, text: str) -> Shares:
        """The marks that open and close a text stand nowhere in it, so its tokens split theirs."""
        tokens = self._tokens(text)
        own = np.array(tokens.special_tokens_mask) == 0
        if not own.any():
            return Shares(np.zeros((0, 2), int), np.zeros((0, self.width)))
        vectors = self._network.run([tokens.ids]).astype(float)
        vectors /= np.linalg.norm(vectors.sum(axis=0))
        marks = vectors[~own].sum(axis=0)
        return Shares(np.array(tokens.offsets)[own], vectors[own] + marks / own.sum())

    def _tokens(self, text: str) -> Any:
        # A lone surrogate becomes one "?", which keeps the offsets.
        return self._tokenizer.encode(text[:MOST_CHARACTERS].encode(errors="replace").decode())


def _by_length(lengths: list[int]) -> Iterator[list[int]]:
    """The places of the lengths that are not 0, shortest first, in batches of a bounded size."""
    rows: list[int] = []
    for row in sorted(np.flatnonzero(lengths).tolist(), key=lengths.__getitem__):
        if (len(rows) + 1) * lengths[row] > _BATCH_TOKENS:
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _check_kind(folder: Path) -> None:
    if lacking := [name for name in hub.NEEDED if not (folder / name).exists()]:
        raise ValueError(f"it has no {lacking[0]}")
    config, pooling = _json(folder / hub.CONFIG), _json(folder / hub.POOLING)
    if config["model_type"] not in KINDS:
        raise ValueError(f"it is of the kind {config['model_type']}")
    for key, usual in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
        if config.get(key, usual) != usual:
            raise ValueError(f"its {key} is {config[key]}")
    steps = {module["type"].rpartition(".")[2] for module in _json(folder / hub.MODULES)}
    if others := steps - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError(f"it has a {min(others)} step")
    ways = {key for key, on in pooling.items() if key.startswith("pooling_mode_") and on}
    if ways - {"pooling_mode_mean_tokens"} or pooling.get("pooling_mode", "mean") != "mean":
        raise ValueError("it does not take the mean of its tokens, so a word has no share")


def load(name: str, fingerprint: str | None = None) -> Encoder:
    """By its lasting name, once in a process."""
    if name not in _loaded:
        _loaded[name] = _open(name)
    encoder = _loaded[name]
    if fingerprint not in (None, encoder.fingerprint):
        del _loaded[name]
        raise ModelError(
            f"{name}: is not the encoder that the model was trained with (its fingerprint is "
            f"{encoder.fingerprint}, not {fingerprint}); put that one back, or train again"
        )
    return encoder


def _open(name: str) -> Encoder:
    if not all(map(find_spec, ("huggingface_hub", "safetensors", "tokenizers"))):
        raise ModelError(
            "a model with --meaning needs the extra nbcli[meaning]; "
            "in nbcli's folder, run: pip install '.[meaning]'"
        )
    folder = hub.folder_of(name)
    try:
        return Encoder(folder)
    except Exception as error:  # tokenizers raises nothing more specific
        cause = f"it has no {error.args[0]}" if isinstance(error, KeyError) else error
        raise ModelError(
            f"{name}: cannot serve as an encoder ({cause}); it takes a whole copy of a "
            "mean-pooled BERT, RoBERTa or MPNet, as sentence-transformers saves it"
        ) from error
