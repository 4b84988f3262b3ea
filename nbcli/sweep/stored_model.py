"""A model's file as a sweep uses it, which another program may replace at any moment."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace

from nbcli.errors import InputError, ModelError
from nbcli.model.corrections import held_classes
from nbcli.model.model import BayesModel
from nbcli.model.store import Store
from nbcli.settings import TOKENIZERS
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.sources.read import one_message
from nbcli.training.learning import empty_model, learn
from nbcli.training.requested_settings import request_of


@dataclass
class RawMail:
    """A mail's bytes, which each model reads with its own version of the tokenizer."""

    id: str
    data: bytes
    _documents: dict[int, Document] = field(default_factory=dict)
    _skipped_fields: tuple[str, ...] = ()

    def document(self, tokenizer: int) -> Document:
        if tokenizer not in self._documents:
            self._documents[tokenizer] = one_message(
                self.data, self.id, tokenizer=tokenizer, for_learning=True, always_mail=True
            )
        document = self._documents[tokenizer]
        if not self._skipped_fields:
            return document
        headers = [each for each in document.headers if each[0] not in self._skipped_fields]
        return document._replace(headers=tuple(headers))

    def without_sender(self) -> "RawMail":
        return replace(self, _skipped_fields=("from", "reply-to"))


class StoredModel:
    """A dry run learns in memory, to foretell the real verdicts."""

    def __init__(self, store: Store, warn: Callable[[str], None], dry_run: bool) -> None:
        self._store, self._warn, self._dry_run = store, warn, dry_run
        self._model: BayesModel | None = None
        self.tokenizer = TOKENIZERS[-1]

    def exists(self) -> bool:
        return self._model is not None or os.path.exists(self._store.path)

    def model(self) -> BayesModel:
        """Returns the latest model, whose tokenizer this object then has."""
        if self._model is None or (not self._dry_run and self._store.has_changed()):
            return self._adopt(self._store.model())
        return self._model

    def create(self, model: BayesModel) -> bool:
        """Saves a first model, unless another run has just made one. Returns whether it did."""
        with self._locked():
            if os.path.exists(self._store.path):
                return False
            self._replace(model)
        return True

    def _adopt(self, model: BayesModel) -> BayesModel:
        self._model, self.tokenizer = model, model.settings.features.tokenizer
        return model

    def _learn(self, old: BayesModel, documents: list[Document], overrule: bool) -> list[bool]:
        """Learns labelled mails under the caller's lock. Returns whether each changed the model."""
        held = held_classes(old, documents)
        due = [number for number in range(len(documents)) if overrule or not held[number]]
        # One mail that came twice is still one example.
        due = [*{documents[number].identity: number for number in due}.values()]
        try:
            learning = learn(old, Corpus(documents[number] for number in due), recalibrate=True)
        except ModelError as error:  # such as the rescue of its only spam; others may do
            raise InputError(f"cannot be learned, as the model {error}") from error
        if learning.model is not old:
            self._replace(learning.model)
        if warning := learning.warning():
            self._warn(warning)
        changed = {due[index] for index in learning.changes}
        return [number in changed for number in range(len(documents))]

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with nullcontext() if self._dry_run else self._store.locked():
            yield

    def _replace(self, model: BayesModel) -> None:
        if not self._dry_run:
            self._store.write(model)
        self._adopt(model)


def first_model(corpus: Corpus, **settings: object) -> BayesModel:
    return learn(empty_model(corpus, request_of(settings)), corpus, recalibrate=True).model


def class_sizes(model: BayesModel) -> dict[str, int]:
    return dict(zip(model.labels, model.counts.documents.tolist(), strict=True))
