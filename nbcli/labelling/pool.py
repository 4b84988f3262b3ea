"""The documents that a person can be asked about, and their features, which are made once."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from nbcli.errors import InputError
from nbcli.features.tokenized_fields import Texts
from nbcli.labelling.embedding_cache import EmbeddingCache
from nbcli.labelling.word_vectors import WordVectors
from nbcli.lazy import lazy
from nbcli.model.counting import Block, features_of, gathered
from nbcli.parallel.batches import LOCAL, Work
from nbcli.sheets.cells import harmless, words_key
from nbcli.sheets.origins import is_stored, mark_of, origin_of, sheet_text
from nbcli.sheets.waiting import LabelRow
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches
from nbcli.sources.read_options import joined_names
from nbcli.training.requested_settings import Request

SAMPLE = 5_000  # different texts; a larger source is sampled


def label_row(
    document: Document, best_guess: str = "", picked: str = "", text_columns: Sequence[str] = ()
) -> LabelRow:
    """Returns a row with no label. A mail that cannot be read again gets no mark."""
    mark = "" if document.is_mail and not is_stored(document) else mark_of(document)
    origin = harmless(origin_of(document)), mark, joined_names(text_columns)
    return LabelRow("", sheet_text(document), best_guess, picked, *origin)


class DocumentPool:
    """The documents that can be asked about or learned from, by number.

    The first `size` are different texts of the source, in a random order that each run repeats,
    and after them come the sheet's other rows. Only the first `sample_size` are compared with each
    other. The two sizes are equal, unless the pool has the `whole` source.
    """

    def __init__(
        self,
        source: Corpus | Sequence[Document],
        row_of: Callable[..., LabelRow],
        sheet: Sequence[LabelRow],
        classes: Mapping[str, str],
        whole: bool = False,
    ) -> None:
        """`row_of(document, best_guess="", picked="")` gives the row for a sheet, and `classes`
        has the descriptions of those that were named beforehand."""
        self.classes, self.row_of = classes, row_of
        self.source_keys = [words_key(sheet_text(document)) for document in source]
        self.copies = Counter(self.source_keys)  # of each text
        del self.copies[LabelRow().key]
        if not self.copies:
            raise InputError("the documents hold nothing that can be shown; check the source")
        in_sheet, shuffled = {row.key for row in sheet}, _shuffled(self.copies)
        self.sample_size = _sample_size(shuffled, in_sheet)
        askable = shuffled if whole else shuffled[: self.sample_size]
        found, reworded = self._find(source, sheet, in_sheet.union(askable))
        order = dict.fromkeys([*askable, *found])
        self.size, self.documents = len(askable), [found[key] for key in order]
        self.numbers = {key: number for number, key in enumerate(order)}
        self.numbers |= {key: self.numbers[original] for key, original in reworded.items()}
        firsts = {key: place for place, key in reversed(list(enumerate(self.source_keys)))}
        self.places = [firsts[key] for key in askable]  # where each is first found in the source
        self.embeddings: EmbeddingCache | None = None

    def _find(
        self, source: Corpus | Sequence[Document], sheet: Sequence[LabelRow], wanted: set[bytes]
    ) -> tuple[dict[bytes, Document], dict[bytes, bytes]]:
        """Returns the wanted documents, and the source's key for each row that was reworded."""
        strangers = {row.source: row for row in sheet if row.source and row.key not in self.copies}
        found: dict[bytes, Document] = {}
        reworded: dict[bytes, bytes] = {}
        for key, document in zip(self.source_keys, source, strict=True):
            if strangers:
                own = self.row_of(document)
                if (row := strangers.get(own.source)) and row.is_rewording_of(own):
                    reworded[row.key] = key
                    wanted.add(key)
            if key in wanted:
                found.setdefault(key, document)
        for row in sheet:
            if row.key not in reworded:
                found.setdefault(row.key, Document(row.source, row.text.removeprefix("\u2060")))
        return found, reworded

    @property
    def text_count(self) -> int:
        """How many different texts the source has."""
        return len(self.copies)

    @property
    def sample(self) -> list[Document]:
        return self.documents[: self.sample_size]

    def numbered(self, rows: Sequence[LabelRow]) -> dict[int, LabelRow]:
        """Returns a sheet's rows by their documents. Of two for one text, a labelled one counts."""
        found: dict[int, LabelRow] = {}
        for row in rows:
            number = self.numbers.get(row.key)
            if number is not None and (row.label or number not in found):
                found[number] = row
        return found

    def settle(self, request: Request, sheet_path: str, work: Work = LOCAL) -> None:
        """Chooses the features that suit the source, and embeds the documents if that is asked.

        Every model that is trained by the pool's own `request` can then score its `block`.
        """
        chosen, _ = request.variant.choices(request.asked, request.draft(), Corpus(self.sample))
        self.request = Request({**request.asked, **chosen})
        if (features := self.request.draft().features).meaning:
            self.embeddings = EmbeddingCache(sheet_path, features)
            self.embeddings.add(self.documents, work)

    @lazy
    def block(self) -> Block:
        """The documents' features."""
        settings = self.request.draft()
        channels = self.request.variant.channels(settings)
        parts, start = [], 0
        for batch in in_batches(self.documents):
            is_mail = np.array([document.is_mail for document in batch])
            block = Block(features_of(channels, Texts(batch, settings.features)), is_mail)
            # Gathering leaves the tokens behind, which need more memory than the matrices.
            block = gathered([(block, np.arange(len(batch)))], len(batch))
            parts.append((block, np.arange(start, start + len(batch))))
            start += len(batch)
        return gathered(parts, start)

    @lazy
    def words(self) -> WordVectors:
        return WordVectors(self.sample)

    @lazy
    def directions(self) -> Any:
        return self.directions_of(self.documents)

    def directions_of(self, documents: Sequence[Document]) -> Any:
        """Returns each document as a unit vector: its centred embedding, or its words."""
        if not self.embeddings:
            return self.words.of(documents)
        vectors = self.embeddings.of(documents) - self._mean_embedding
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    @lazy
    def _mean_embedding(self) -> np.ndarray:
        assert self.embeddings
        return self.embeddings.of(self.sample).mean(axis=0)

    def similarities(self, numbers: np.ndarray) -> np.ndarray:
        """Returns (numbers, sample_size): the cosines with the sample, and 0 with itself."""
        cosines = self.directions[numbers] @ self.directions[: self.sample_size].T
        cosines = cosines if isinstance(cosines, np.ndarray) else cosines.toarray()
        own = np.flatnonzero(numbers < self.sample_size)
        cosines[own, numbers[own]] = 0
        return np.maximum(cosines, 0)


def _shuffled(copies: Mapping[bytes, int]) -> list[bytes]:
    """Returns the texts' keys in the order in which a random draw of rows would come to them."""

    def wait(key: bytes) -> float:
        uniform = int.from_bytes(key[:6]) / 2**48
        return -math.log1p(-uniform) / copies[key]

    return sorted(copies, key=wait)


def _sample_size(keys: Sequence[bytes], asked: Collection[bytes]) -> int:
    """Returns how many of the first keys to take. The sample grows in large steps as it is used
    up, so that most rounds have nothing new to embed."""
    size = SAMPLE
    while size < len(keys) and sum(key not in asked for key in keys[:size]) < SAMPLE // 2:
        size += SAMPLE // 2
    return min(size, len(keys))
