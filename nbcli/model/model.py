"""The model that the Python API and the commands share."""

import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any, overload

from nbcli.errors import InputError, SettingsError
from nbcli.features.columns import checked
from nbcli.model import corrections, file
from nbcli.model.corrections import Forgotten, Learned
from nbcli.model.explain import Breakdown, Explanation
from nbcli.model.file import Contents
from nbcli.model.inputs import (
    Item,
    as_document,
    as_documents,
    as_labelled,
    is_single,
    warn_of_misnamed,
)
from nbcli.model.lock import LOCK_SECONDS, locked
from nbcli.model.scorer import Scorer
from nbcli.model.verdicts import Prediction, judge
from nbcli.settings import name_of
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches
from nbcli.workers import LOCAL


class Model:
    """A trained classifier, from `nbcli.train` or `nbcli.load`.

    An item is a text (str), a raw mail (bytes) or a table row (a mapping).
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._built: Scorer | None = None

    def __repr__(self) -> str:
        return f"<nbcli.Model {self._contents.settings.variant} {self.documents}>"

    @property
    def labels(self) -> tuple[str, ...]:
        return self._contents.counts.labels

    @property
    def documents(self) -> dict[str, int]:
        """How many documents each class has."""
        return dict(zip(self.labels, self._contents.counts.documents.tolist(), strict=True))

    @overload
    def predict(self, items: Item) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, items: Iterable[Item]) -> list[Prediction]: ...
    def predict(self, items: Any) -> Prediction | list[Prediction]:
        """A prediction for one item, or a list of them for many."""
        found = []
        for batch in in_batches(as_documents(items, self._contents.settings)):
            warn_of_misnamed(batch[0], self._contents.settings)
            documents, verdicts = judge(self._scorer(), batch)
            found += verdicts.predictions(list(map(_readable, documents)))
        return found[0] if is_single(items) else found

    def explain(self, item: Item, top: int = 12, against: Any = None) -> Explanation:
        """Steps that add up to the log odds, with the `top` largest terms (0 for all)."""
        if not isinstance(top, Integral) or top < 0:
            raise SettingsError(f"top takes a whole number, or 0 for all terms, not {top}")
        against = None if against is None else name_of(against)
        settings = self._contents.settings
        document = _readable(checked(as_document(item, "0", None, settings), settings))
        warn_of_misnamed(document, settings)
        return Breakdown(self._scorer(), document, against).explanation(self._contents.counts, top)

    def learn(self, items: Item | Iterable[Item], labels: Any) -> Learned:
        """Adds new items, and moves those that are known under another label."""
        settings, counts = self._contents.settings, self._contents.counts
        corpus = Corpus(as_labelled(items, labels, settings))
        counts, learned = corrections.learn(counts, settings, corpus, LOCAL)
        self._contents, self._built = self._contents._replace(counts=counts), None
        return learned

    def forget(self, items: Item | Iterable[Item], labels: Any = None) -> Forgotten:
        """Takes away exactly what the items added. Labels only tell equal rows apart."""
        settings, counts = self._contents.settings, self._contents.counts
        documents = (
            as_documents(items, settings)
            if labels is None
            else as_labelled(items, labels, settings)
        )
        counts, forgotten = corrections.forget(counts, settings, Corpus(documents), LOCAL)
        self._contents, self._built = self._contents._replace(counts=counts), None
        return forgotten

    def save(self, path: str | os.PathLike[str], lock_timeout: float = LOCK_SECONDS) -> None:
        """Replaces the file whole, or leaves it as it was."""
        file.check_replaceable(os.fspath(path))
        with locked(os.fspath(path), lock_timeout):
            file.write(os.fspath(path), self._contents)

    def _scorer(self) -> Scorer:
        self._built = self._built or Scorer(*self._contents)
        return self._built


def _readable(document: Document) -> Document:
    if document.error:
        raise InputError(document.error)
    return document
