"""Keeps labelled documents in memory or a temporary file, so that a pipe is read only once."""

from __future__ import annotations

import copy
import pickle
import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Generic, TypeVar

import numpy as np

from nbcli.errors import InputError
from nbcli.lazy import lazy
from nbcli.sources.document import BATCH_CHARACTERS, Document, in_batches, label_key

_MEMORY_BYTES = 200_000_000
Item = TypeVar("Item")


class Spool(Generic[Item]):
    """A list that is held pickled: in memory up to a limit, and then in a temporary file."""

    def __init__(self) -> None:
        self._items: list[bytes | int] = []  # each pickled, or where it is in the file
        self._room = _MEMORY_BYTES

    @lazy
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def append(self, item: Item) -> None:
        data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        self._room -= len(data)
        try:
            self._items.append(data if self._room >= 0 else self._file.seek(0, 2))
            if self._room < 0:
                self._file.write(data)
                self._file.flush()
        except OSError as error:
            raise InputError(
                f"no temporary file can hold the documents ({error.strerror}); "
                "point TMPDIR at a folder with room"
            ) from error

    def __getitem__(self, index: int) -> Item:
        if isinstance(stored := self._items[index], int):
            self._file.seek(stored)
        item: Item = pickle.load(self._file) if isinstance(stored, int) else pickle.loads(stored)
        return item


class Corpus:
    """Documents that can be gone over many times.

    `classes` (indices into `labels`), `lengths` and `is_picked` have one entry per document.
    """

    def __init__(self, documents: Iterable[Document], characters: int = BATCH_CHARACTERS) -> None:
        self._batches: Spool[list[Document]] = Spool()
        self._sizes: list[int] = []
        spellings: dict[str, int] = {}
        spelt: list[int] = []
        lengths: list[int] = []
        is_picked: list[bool] = []
        for batch in in_batches(documents, characters):
            spelt += (spellings.setdefault(d.label or "", len(spellings)) for d in batch)
            lengths += (len(document.text) for document in batch)
            is_picked += (document.picked for document in batch)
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
        self.is_picked = np.array(is_picked, bool)
        self._kept = np.ones(len(lengths), bool)

    def __len__(self) -> int:
        return len(self.classes)

    def __iter__(self) -> Iterator[Document]:
        return (document for batch in self.batches() for document in batch)

    @property
    def documents(self) -> np.ndarray:
        """Returns (classes,): how many documents each has."""
        return np.bincount(self.classes, minlength=len(self.labels))

    @property
    def batch_count(self) -> int:
        return sum(1 for _ in self._kept_by_batch())

    def batches(self) -> Iterator[list[Document]]:
        for number, kept in self._kept_by_batch():
            batch = self._batches[number]
            yield batch if kept.all() else [batch[index] for index in np.flatnonzero(kept).tolist()]

    def in_batches_of(self, characters: int) -> Corpus:
        """Returns the corpus in smaller batches, so that slow work is shared and shows progress."""
        if characters >= BATCH_CHARACTERS:
            return self
        smaller = Corpus(self, characters)
        smaller.labels = self.labels
        return smaller

    def subset(self, chosen: np.ndarray) -> Corpus:
        """Returns the documents where the mask is true, without classes that are left empty."""
        part = copy.copy(self)
        part._kept = self._kept.copy()
        part._kept[self._kept] = chosen
        present, classes = np.unique(self.classes[chosen], return_inverse=True)
        part.labels = tuple(self.labels[index] for index in present)
        part.classes, part.lengths = classes.astype(np.int32), self.lengths[chosen]
        part.is_picked = self.is_picked[chosen]
        return part

    def with_tags_added_up(self, spelt: Callable[[str], str]) -> Corpus:
        """Returns the corpus with one document for a text that has other tags in other rows."""

        def key(document: Document) -> int:
            return document.identity or hash((document.text.strip(), document.subject))

        labels: dict[int, set[str]] = {}
        for document in self:
            labels.setdefault(key(document), set()).add(document.label or "")
        sums = {text: spelt("; ".join(sorted(own))) for text, own in labels.items() if len(own) > 1}

        def documents() -> Iterator[Document]:
            for document in self:
                if key(document) not in sums:
                    yield document
                elif labels.pop(key(document), None):
                    yield document._replace(label=sums[key(document)])

        return Corpus(documents()) if sums else self

    def sample(self, size: int) -> list[Document]:
        """Returns at most `size` documents, evenly spread."""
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
