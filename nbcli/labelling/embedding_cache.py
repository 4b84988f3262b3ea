"""Keeps the embeddings of a sheet's texts in a file beside it, so that each is made once."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from zipfile import BadZipFile

import numpy as np

from nbcli.features.encoder.encoder import load
from nbcli.files import replacing
from nbcli.parallel.batches import Work

_BATCH = 100  # texts


class EmbeddingCache:
    """Embeddings by text. A file that is damaged, or is another encoder's, counts as empty."""

    def __init__(self, sheet_path: str, encoder: str) -> None:
        folder, name = os.path.split(os.path.realpath(sheet_path))
        self.path, self.encoder = os.path.join(folder, f".{name}.embeddings.npz"), encoder
        self._fingerprint, self._vectors = "", dict[int, np.ndarray]()
        unreadable = OSError, ValueError, KeyError, EOFError, BadZipFile
        with suppress(*unreadable), np.load(self.path) as saved:
            if saved["encoder"] == encoder:
                self._vectors = dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))
                self._fingerprint = str(saved["fingerprint"])

    def embed(self, texts: Sequence[str], work: Work) -> np.ndarray:
        """Returns (texts, width). An encoder from the hub is loaded only if some text is new."""
        keys = [_key(text) for text in texts]
        may_have_changed = os.path.isabs(self.encoder)
        if may_have_changed or not self._vectors.keys() >= set(keys):
            fingerprint = load(self.encoder).fingerprint
            if fingerprint != self._fingerprint:
                self._fingerprint, self._vectors = fingerprint, {}
        new = {text for key, text in zip(keys, texts, strict=True) if key not in self._vectors}
        if new:
            self._add(sorted(new, key=lambda text: (len(text), text)), work)
        return np.array([self._vectors[key] for key in keys], np.float32)

    def _add(self, texts: list[str], work: Work) -> None:
        batches = [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
        embedded = work.map(partial(_embed, self.encoder), batches, "Embedding", len(batches))
        try:
            for batch, vectors in zip(batches, embedded, strict=True):
                self._vectors.update(zip(map(_key, batch), vectors, strict=True))
        finally:  # so that Ctrl-C costs only the batch in hand
            with replacing(self.path, "tmp") as file:
                np.savez(
                    file,
                    encoder=self.encoder,
                    fingerprint=self._fingerprint,
                    keys=np.array(list(self._vectors), np.uint64),
                    vectors=np.array(list(self._vectors.values())),
                )


def _key(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


def _embed(encoder: str, texts: list[str]) -> np.ndarray:
    return load(encoder).embed(texts).astype(np.float16)
