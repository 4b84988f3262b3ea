"""Labelled documents, kept so that training can go over them again after reading a pipe once."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from nbcli.sources.document import BATCH_CHARACTERS, Document, in_batches, label_key
from nbcli.sources.spool import Spool


class Corpus:
    """`classes` (indices into `labels`) and `lengths` have one entry per document."""

    def __init__(self, documents: Iterable[Document], characters: int = BATCH_CHARACTERS) -> None:
        self._batches: Spool[list[Document]] = Spool()
        self._sizes: list[int] = []
        spellings: dict[str, int] = {}
        spelt: list[int] = []
        lengths: list[int] = []
        for batch in in_batches(documents, characters):
            spelt += (spellings.setdefault(d.label or "", len(spellings)) for d in batch)
            lengths += (len(document.text) for document in batch)
            self._batches.append(batch)
            self._sizes.append(len(batch))
        # A class goes by its commonest spelling.
        uses = Counter(spelt)
        names: dict[str, str] = {}
        for label in sorted(spellings, key=lambda label: -uses[spellings[label]]):
            names.setdefault(label_key(label), label.strip())
        order = {key: index for index, key in enumerate(sorted(names))}
        self.labels = tuple(names[key] for key in order)
        self.classes = np.array([order[label_key(label)] for label in spellings], np.int32)[spelt]
        self.lengths = np.array(lengths, np.int64)
        self._kept = np.ones(len(lengths), bool)

    def __len__(self) -> int:
        return len(self.classes)

    def __iter__(self) -> Iterator[Document]:
        return (document for batch in self.batches() for document in batch)

    @property
    def documents(self) -> np.ndarray:
        """(classes,): how many each has."""
        return np.bincount(self.classes, minlength=len(self.labels))

    @property
    def batch_count(self) -> int:
        return sum(1 for _ in self._kept_by_batch())

    def batches(self) -> Iterator[list[Document]]:
        for number, kept in self._kept_by_batch():
            batch = self._batches[number]
            yield batch if kept.all() else [batch[index] for index in np.flatnonzero(kept).tolist()]

    def in_batches_of(self, characters: int) -> Corpus:
        """For work that is slow, so that progress shows and each worker gets some."""
        if characters >= BATCH_CHARACTERS:
            return self
        smaller = Corpus(self, characters)
        smaller.labels = self.labels
        return smaller

    def subset(self, chosen: np.ndarray) -> Corpus:
        """The documents where the mask is true. Classes left with none are dropped."""
        part = copy.copy(self)
        part._kept = self._kept.copy()
        part._kept[self._kept] = chosen
        present, classes = np.unique(self.classes[chosen], return_inverse=True)
        part.labels = tuple(self.labels[index] for index in present)
        part.classes, part.lengths = classes.astype(np.int32), self.lengths[chosen]
        return part

    def sample(self, size: int) -> list[Document]:
        """At most `size` documents, evenly spread."""
        chosen = np.zeros(len(self), bool)
        chosen[np.linspace(0, len(self) - 1, min(size, len(self))).astype(int)] = True
        return list(self.subset(chosen))

    def _kept_by_batch(self) -> Iterator[tuple[int, np.ndarray]]:
        position = 0
        for number, size in enumerate(self._sizes):
            kept = self._kept[position : position + size]
            position += size
            if kept.any():
                yield number, kept
