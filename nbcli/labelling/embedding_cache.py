"""Keeps the embeddings of a sheet's texts in a file beside it, so that each is made once."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from zipfile import BadZipFile

import numpy as np

from nbcli.features.encoder.encoder import load
from nbcli.features.encoder.input_text import encoder_inputs
from nbcli.features.tokenized_fields import Texts
from nbcli.files import replacing
from nbcli.parallel.batches import Work
from nbcli.settings import Features
from nbcli.sources.document import Document, in_batches

_BATCH = 100  # texts


class EmbeddingCache:
    """Embeddings by text. A file that is damaged, or is another encoder's, counts as empty.

    The encoder looks here first from now on, so training and scoring use the cache too.
    """

    def __init__(self, sheet_path: str, features: Features) -> None:
        folder, name = os.path.split(os.path.realpath(sheet_path))
        self.path, self._features = os.path.join(folder, f".{name}.embeddings.npz"), features
        self._encoder, self._vectors = load(features.encoder), dict[int, np.ndarray]()
        unreadable = OSError, ValueError, KeyError, EOFError, BadZipFile
        with suppress(*unreadable), np.load(self.path) as saved:
            if saved["fingerprint"] == self._encoder.fingerprint:
                self._vectors = dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))
        self._encoder.recall = lambda text: self._vectors.get(_key(text))

    def of(self, documents: Sequence[Document]) -> np.ndarray:
        """Returns the embeddings, as (documents, width)."""
        return self._encoder.embed(self._inputs(documents))

    def add(self, documents: Iterable[Document], work: Work) -> None:
        """Embeds the documents that are new, and saves the file."""
        new = {text for text in self._inputs(documents) if _key(text) not in self._vectors}
        if not new:
            return
        texts = sorted(new, key=lambda text: (len(text), text))
        batches = [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
        embed = partial(_embed, self._features.encoder)
        embedded = work.map(embed, batches, "Embedding", len(batches))
        try:
            for batch, vectors in zip(batches, embedded, strict=True):
                self._vectors.update(zip(map(_key, batch), vectors, strict=True))
        finally:  # so that Ctrl-C costs only the batch in hand
            self._save()

    def _inputs(self, documents: Iterable[Document]) -> list[str]:
        batches = (Texts(batch, self._features) for batch in in_batches(documents))
        return [each.text for texts in batches for each in encoder_inputs(texts)]

    def _save(self) -> None:
        with replacing(self.path, "tmp") as file:
            os.fchmod(file.fileno(), 0o600)  # an embedding gives away much of its text
            np.savez(
                file,
                fingerprint=self._encoder.fingerprint,
                keys=np.array(list(self._vectors), np.uint64),
                vectors=np.array(list(self._vectors.values())),
            )


def _key(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


def _embed(encoder: str, texts: list[str]) -> np.ndarray:
    return load(encoder).embed(texts)
