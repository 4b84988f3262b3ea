"""Embeds texts as the mean of their subwords' vectors at two depths, and chooses the encoder.

A subword is one of the encoder's own tokens: a common word, or a part of a rare one.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nbcli.errors import ModelError, needs_extra
from nbcli.features.encoder import download
from nbcli.features.encoder.bert import KINDS, Network
from nbcli.features.encoder.download import lasting_name
from nbcli.features.word_lists import stop_words
from nbcli.sources.corpus import Corpus

MOST_SUBWORDS = 256
MOST_CHARACTERS = 10_000  # spares the tokenizer the rest of a long text
_BATCH_SUBWORDS = 1024
_UNKNOWN = ("[UNK]", "<unk>", "▁")
_loaded: dict[str, "Encoder"] = {}  # a forked worker inherits them


class Shares(NamedTuple):
    """One text's embedding as a vector for each subword. They add up to it."""

    spans: list[tuple[int, int]]  # in characters; empty for the marks that open and close a text
    vectors: np.ndarray  # (subwords, width)


class Encoder:
    """A sentence encoder with its tokenizer."""

    def __init__(self, folder: Path) -> None:
        """Loads the files that sentence-transformers or transformers saves."""
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        _check_kind(folder)
        self.folder = folder
        self._network = Network(
            _json(folder / download.CONFIG), load_file(folder / download.WEIGHTS)
        )
        self.width = 2 * self._network.width
        lengths = _json(folder / download.LENGTH), _json(folder / download.TOKENIZER_CONFIG)
        own = lengths[0].get("max_seq_length") or lengths[1].get("model_max_length")
        self.most_subwords = int(min(own or MOST_SUBWORDS, MOST_SUBWORDS, self._network.positions))
        self._tokenizer = Tokenizer.from_file(str(folder / download.TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.most_subwords)
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a mail is text like any other
        self._network.run([[self._tokenizer.get_vocab_size() - 1]])  # fails if the parts differ
        # Of the numbers and not of the file, so that a copy that was saved again is the same.
        digest = hashlib.sha256(f"{self.most_subwords} {self._network.heads}".encode())
        for tensor in self._network.weights.values():
            digest.update(tensor.data)
        self.fingerprint = digest.hexdigest()[:16]
        self.recall: Callable[[str], np.ndarray | None] = lambda text: None  # a cache's lookup

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Returns (texts, width). A text with no subword that the encoder knows has zeros."""
        embeddings = np.zeros((len(texts), self.width), np.float32)
        new = []
        for row, text in enumerate(texts):
            if (known := self.recall(text)) is None:
                new.append(row)
            else:
                embeddings[row] = known
        for number, shares in self.shares([texts[row] for row in new]):
            embeddings[new[number]] = shares.vectors.sum(axis=0)
        return embeddings

    def shares(self, texts: Sequence[str]) -> Iterator[tuple[int, Shares]]:
        """Yields the index and the shares of each text with a known subword, shortest first."""
        encodings = [self._encoding(text) for text in texts]
        lengths = [len(each) if _has_known(each) else 0 for each in encodings]
        for rows in _by_length(lengths):
            vectors = self._network.run([encodings[row].ids for row in rows])
            ends = np.cumsum([lengths[row] for row in rows])
            for row, own in zip(rows, np.split(vectors, ends[:-1]), strict=True):
                own /= np.linalg.norm(own.sum(axis=0), axis=1, keepdims=True)
                yield row, Shares(encodings[row].offsets, own.reshape(len(own), -1))

    def _encoding(self, text: str) -> Any:
        # A lone surrogate becomes one "?", which keeps the offsets.
        return self._tokenizer.encode(text[:MOST_CHARACTERS].encode(errors="replace").decode())


def _has_known(encoding: Any) -> bool:
    marked = zip(encoding.tokens, encoding.special_tokens_mask, strict=True)
    return any(not is_mark and subword not in _UNKNOWN for subword, is_mark in marked)


def _by_length(lengths: list[int]) -> Iterator[list[int]]:
    """Yields the indices of the lengths that are not 0, shortest first, in bounded batches."""
    rows: list[int] = []
    for row in sorted(np.flatnonzero(lengths).tolist(), key=lengths.__getitem__):
        if (len(rows) + 1) * lengths[row] > _BATCH_SUBWORDS:
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _check_kind(folder: Path) -> None:
    if lacking := [name for name in download.NEEDED if not (folder / name).exists()]:
        raise ValueError(f"it has no {lacking[0]}")
    config, pooling = _json(folder / download.CONFIG), _json(folder / download.POOLING)
    if config["model_type"] not in KINDS:
        raise ValueError(f"it is of the kind {config['model_type']}")
    for key, usual in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
        if config.get(key, usual) != usual:
            raise ValueError(f"its {key} is {config[key]}")
    steps = {module["type"].rpartition(".")[2] for module in _json(folder / download.MODULES)}
    if others := steps - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError(f"it has a {min(others)} step")
    ways = {key for key, on in pooling.items() if key.startswith("pooling_mode_") and on}
    if ways - {"pooling_mode_mean_tokens"} or pooling.get("pooling_mode", "mean") != "mean":
        raise ValueError("it does not take the mean of its tokens, so a word has no share")


def load(name: str, fingerprint: str | None = None, revision: str = "") -> Encoder:
    """Returns the encoder for a `lasting_name`. It is opened once in a process."""
    # A copy that gives the model's fingerprint is whole enough, and needs no hub to say so.
    encoder = _loaded.get(name) or _open(name, revision, must_be_whole=not fingerprint)
    if fingerprint not in (None, encoder.fingerprint):
        encoder = _open(name, revision, must_be_whole=True)
    if fingerprint not in (None, encoder.fingerprint):
        raise ModelError(
            f"{name}: is not the encoder that the model was trained with (its fingerprint is "
            f"{encoder.fingerprint}, not {fingerprint}); put that one back, or train again"
        )
    _loaded[name] = encoder
    return encoder


def _open(name: str, revision: str, must_be_whole: bool) -> Encoder:
    if not all(map(find_spec, ("huggingface_hub", "safetensors", "tokenizers"))):
        raise ModelError(f"a model with --meaning {needs_extra('meaning')}")
    folder = download.folder_of(name, revision, must_be_whole)
    try:
        return Encoder(folder)
    except Exception as error:  # tokenizers raises nothing more specific
        cause = f"it has no {error.args[0]}" if isinstance(error, KeyError) else error
        raise ModelError(
            f"{name}: cannot serve as an encoder ({cause}); it takes a whole copy of a "
            "mean-pooled BERT, RoBERTa or MPNet, as sentence-transformers saves it"
        ) from error


ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SAMPLE_DOCUMENTS = 1_000
_SAMPLE_CHARACTERS = 1_000  # of each
_MOST_FOREIGN = 0.05  # the share of texts in other scripts that English mail has anyway
_LEAST_ENGLISH = 0.2  # stop words make a quarter or more of English, and less than this of others


def encoder_settings(asked: str | None, corpus: Corpus) -> dict[str, str]:
    """Loads the encoder that was asked for or suits the corpus, and returns what names it."""
    if asked is None:
        sample = corpus.sample(_SAMPLE_DOCUMENTS)
        name = encoder_for([f"{each.subject} {each.text}" for each in sample])
    else:
        name = lasting_name(asked)
    encoder = load(name)
    # The hub's cache names a copy's folder for its commit.
    revision = "" if Path(name).is_absolute() else encoder.folder.name
    return {
        "encoder": name,
        "encoder_fingerprint": encoder.fingerprint,
        "encoder_revision": revision,
    }


def encoder_for(texts: Sequence[str]) -> str:
    """Returns the name of the encoder that suits these texts.

    The English one is a fifth of the size and twice as fast, but knows no other language.
    """
    words = [re.findall(r"[^\W\d_]+", text[:_SAMPLE_CHARACTERS].lower()) for text in texts]
    letters = list(map("".join, words))
    foreign = sum(len(each.encode("ascii", "ignore")) < 0.8 * len(each) for each in letters)
    common = set(stop_words("english"))
    english = sum(word in common for each in words for word in each)
    suits = foreign <= _MOST_FOREIGN * len(texts) and english >= _LEAST_ENGLISH * sum(
        map(len, words)
    )
    return ENGLISH if suits else MULTILINGUAL
