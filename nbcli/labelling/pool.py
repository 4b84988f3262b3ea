"""The documents that a run of `label` works with, and their features, which are made once."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from nbcli.errors import InputError
from nbcli.features.tokenized_fields import Texts
from nbcli.labelling.sheet import LabelRow
from nbcli.lazy import lazy
from nbcli.model.counting import Block, features_of, gathered
from nbcli.model.variants import variant_named
from nbcli.parallel.batches import LOCAL, Work
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches
from nbcli.training.requested_settings import Request

SAMPLE = 5_000  # different texts; a larger source is sampled


class DocumentPool:
    """The documents that can be asked about or learned from, by number.

    The first `size` are the source's different texts, in
    a random order that each run repeats. After them come the sheet's other rows, and last one
    document for each named class, which is made of its name and description.
    """

    def __init__(
        self,
        corpus: Corpus,
        row_of: Callable[..., LabelRow],
        sheet: Sequence[LabelRow],
        classes: Mapping[str, str],
    ) -> None:
        """`row_of(document, best_guess="", picked="")` gives the row for a sheet."""
        keys = [row_of(document).key for document in corpus]
        in_source, in_sheet = set(keys) - {LabelRow().key}, {row.key for row in sheet}
        if not in_source:
            raise InputError("the documents hold nothing that can be shown; check the source")
        self.text_count = len(in_source)
        sample = _sample(sorted(in_source), in_sheet)
        wanted = in_sheet.union(sample)
        strangers = {row.source: row for row in sheet if row.key not in in_source}
        found: dict[bytes, Document] = {}
        reworded: dict[bytes, bytes] = {}  # the key in the source, by the key in the sheet
        for key, document in zip(keys, corpus, strict=True):
            if strangers:
                own = row_of(document)
                if (row := strangers.get(own.source)) and row.is_rewording_of(own):
                    reworded[row.key] = key
                    wanted.add(key)
            if key in wanted:
                found.setdefault(key, document)
        for row in sheet:
            if row.key not in reworded:
                found.setdefault(row.key, Document(row.source, row.text.removeprefix("\u2060")))
        order = dict.fromkeys([*sample, *found])
        self.size, self.classes, self.row_of = len(sample), classes, row_of
        self.numbers = {key: number for number, key in enumerate(order)}
        self.numbers |= {key: self.numbers[original] for key, original in reworded.items()}
        self.documents = [found[key] for key in order]
        self.seeds = {name: len(order) + number for number, name in enumerate(classes)}
        self.documents += (
            Document(name, f"{re.sub(r'[_-]+', ' ', name)} {description}".strip())
            for name, description in classes.items()
        )

    def numbered(self, rows: Sequence[LabelRow]) -> dict[int, LabelRow]:
        """Returns a sheet's rows by their documents. Of two for one text, a labelled one counts."""
        found: dict[int, LabelRow] = {}
        for row in rows:
            number = self.numbers.get(row.key)
            if number is not None and (row.label or number not in found):
                found[number] = row
        return found

    def extract(self, request: Request, sheet_path: str, work: Work = LOCAL) -> None:
        """Settles the `settings` as training would, and makes the `block` of features."""
        corpus = Corpus(self.documents[: self.size])
        draft = request.draft(meaning=False)
        chosen, _ = request.variant.choices(request.asked, draft, corpus)
        self.settings: Settings = draft.changed(**chosen)
        channels, features = request.variant.channels(self.settings), self.settings.features
        parts, inputs, start = [], list[str](), 0
        has_meaning = request.draft().features.meaning
        for batch in in_batches(self.documents):
            texts = Texts(batch, features)
            is_mail = np.array([document.is_mail for document in batch])
            block = Block(features_of(channels, texts), is_mail)
            # Gathering leaves the tokens behind, which need more memory than the matrices.
            block = gathered([(block, np.arange(len(batch)))], len(batch))
            parts.append((block, np.arange(start, start := start + len(batch))))
            if has_meaning:
                from nbcli.features.encoder.input_text import encoder_inputs

                inputs += (each.text for each in encoder_inputs(texts))
        self.block = gathered(parts, start)
        self._vectors: np.ndarray | None = None
        if has_meaning:
            self._embed(inputs, request.asked.get("encoder"), sheet_path, work)
        self.channels = variant_named(self.settings.variant).channels(self.settings)

    def _embed(self, inputs: list[str], asked: str | None, sheet_path: str, work: Work) -> None:
        from nbcli.features.encoder.download import lasting_name
        from nbcli.features.encoder.encoder import encoder_for
        from nbcli.labelling.embedding_cache import EmbeddingCache
        from nbcli.model.channels.meaning import Embeddings

        encoder = lasting_name(asked) if asked else encoder_for(inputs[: min(self.size, 1_000)])
        self.settings = self.settings.changed(
            meaning=True, encoder=encoder, encoder_fingerprint=None
        )
        self._vectors = EmbeddingCache(sheet_path, encoder).embed(inputs, work)
        rows = np.flatnonzero(self._vectors.any(axis=1))
        meaning = Embeddings(len(inputs), rows, self._vectors[rows])
        self.block = self.block._replace(features={**self.block.features, "meaning": meaning})

    def similarities(self, numbers: np.ndarray) -> np.ndarray:
        """Returns (numbers, size): the cosines with the source's texts, and 0 with itself."""
        cosines = self._directions[numbers] @ self._directions[: self.size].T
        cosines = cosines if isinstance(cosines, np.ndarray) else cosines.toarray()
        own = np.flatnonzero(numbers < self.size)
        cosines[own, numbers[own]] = 0
        return np.maximum(cosines, 0)

    @lazy
    def _directions(self) -> Any:
        """Returns each document as a unit vector: its centred embedding, or words by rarity."""
        from scipy.sparse import csr_array, diags_array, hstack

        if self._vectors is not None:
            vectors = self._vectors - self._vectors[: self.size].mean(axis=0)
            return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        height, features = self.block.height, self.block.features
        parts = [features[name].flat() for name in ("words", "subject") if name in features]
        words = hstack([csr_array((height, 1)), *parts], format="csr")
        holders = np.maximum(words.sum(axis=0), 1)
        words = words @ diags_array(np.log(height / holders) * (holders > 1))
        lengths = np.sqrt(np.maximum(words.multiply(words).sum(axis=1), 1e-9))
        return csr_array(diags_array(1 / lengths) @ words, dtype=np.float32)


def _sample(keys: list[bytes], asked: set[bytes]) -> list[bytes]:
    """Returns the first of the keys. The sample grows in large steps as it is used up, so that
    most rounds have nothing new to embed."""
    size = SAMPLE
    while size < len(keys) and len(set(keys[:size]) - asked) < SAMPLE // 2:
        size += SAMPLE // 2
    return keys[:size]
