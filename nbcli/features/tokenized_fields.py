"""The fields of a batch of documents, each cut into tokens once, for all the channels to share."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from nbcli.features import keys
from nbcli.features.columns import cells_of
from nbcli.features.sparse_matrix import changes, sort_keys
from nbcli.features.tokens import Tokens
from nbcli.lazy import lazy
from nbcli.settings import Features
from nbcli.sources.document import Document


class Texts:
    """The tokens of a batch's fields, cut on first use. A field that no document has is None."""

    def __init__(self, documents: Sequence[Document], settings: Features) -> None:
        self.documents, self.settings = documents, settings
        self._columns: dict[str, Tokens] = {}

    @lazy
    def body(self) -> Tokens:
        return self._tokens([document.text for document in self.documents])

    @lazy
    def subject(self) -> Tokens | None:
        apart = self.settings.links_and_senders  # that channel counts a false "Re:"
        subjects = [d.counted_subject if apart else d.subject for d in self.documents]
        if not any(subjects):
            return None
        return self._tokens(subjects, prefixes=["subject:"] * len(subjects))

    @lazy
    def headers(self) -> Tokens | None:
        fields = [field for document in self.documents for field in document.headers]
        if not fields:
            return None
        sizes = [len(document.headers) for document in self.documents]
        rows = np.arange(len(sizes)).repeat(sizes)
        return self._tokens(
            [value for _, value in fields], rows, [name + ":" for name, _ in fields]
        )

    def column(self, name: str) -> Tokens:
        """Returns the tokens of a table's column, given its name in lower case."""
        if name not in self._columns:
            cells = cells_of(self.documents, name)
            self._columns[name] = self._tokens(cells, prefixes=[name + ":"] * len(cells))
        return self._columns[name]

    def fields(self) -> list[Tokens]:
        """Returns the tokens of a table's text columns, or else of a message's parts."""
        if columns := self.settings.columns:
            return [self.column(name.lower()) for name in columns if columns[name] == "text"]
        return [tokens for tokens in (self.subject, self.headers, self.body) if tokens]

    def words(self) -> list[list[str]]:
        """Returns each document's tokens as strings."""
        words: list[list[str]] = [[] for _ in self.documents]
        for tokens in self.fields():
            for row, name in zip(tokens.rows.tolist(), tokens.names(), strict=True):
                words[row].append(name)
        return words

    def distinct_words(self) -> set[str]:
        words: set[str] = set()
        for tokens in self.fields():
            order, sorted_keys = sort_keys(tokens.keys)
            words.update(tokens.names(order[changes(sorted_keys)]))
        return words

    def _tokens(
        self,
        texts: Sequence[str],
        rows: np.ndarray | None = None,
        prefixes: Sequence[str] | None = None,
    ) -> Tokens:
        settings = self.settings
        stop_keys = _stop_keys(settings.stopwords)
        return Tokens(texts, stop_keys, settings.user_dict, rows, prefixes, settings.tokenizer)


@lru_cache(4)
def _stop_keys(stopwords: tuple[str, ...]) -> np.ndarray | None:
    return keys.keys_of(stopwords) if stopwords else None
