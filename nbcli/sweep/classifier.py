"""The sweep's classifier: a model's file, which another program may replace at any moment."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from nbcli.errors import InputError, ModelError, SettingsError
from nbcli.explaining.short_reasons import one_line_reasons
from nbcli.model import ledger
from nbcli.model.corrections import require_counts_only
from nbcli.model.counting import digest
from nbcli.model.mail_classes import for_mail
from nbcli.model.model import BayesModel
from nbcli.model.store import Store
from nbcli.settings import TOKENIZERS, UNSURE
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches, label_key
from nbcli.sources.read import one_message

_OVERWHELMING = 0.9999
_FEWEST_SPAMS = 10


@dataclass
class RawMail:
    """A mail's bytes, which each model reads with its own version of the tokenizer."""

    id: str
    data: bytes
    _documents: dict[int, Document] = field(default_factory=dict)

    def document(self, tokenizer: int) -> Document:
        if tokenizer not in self._documents:
            self._documents[tokenizer] = one_message(
                self.data, self.id, tokenizer=tokenizer, for_learning=True, always_mail=True
            )
        return self._documents[tokenizer]


class Judgement(NamedTuple):
    verdict: str
    probability: float | None  # of spam; None while the model has one class
    why: str
    is_spam: bool
    is_overwhelming: bool = False  # it is spam, even if it comes from a sender of kept mail
    knows_spam: bool = True  # a model of very few spams takes nearly all mail for real


class MailClassifier(Protocol):
    spam: str
    ham: str
    tokenizer: int

    def learn(self, examples: list[tuple[RawMail, bool]], overrule: bool) -> list[bool]:
        """Learns each mail as spam (True) or ham, and returns whether that changed the model.

        Only with `overrule` does a known mail change its class.
        """

    def judge(self, mails: list[RawMail]) -> list[Judgement]: ...


class StoredClassifier:
    """A MailClassifier on a file. A dry run learns in memory, to foretell the real verdicts."""

    def __init__(
        self, store: Store, policy: Mapping[str, Any], warn: Callable[[str], None], dry_run: bool
    ) -> None:
        self._store, self._policy, self._warn, self._dry_run = store, policy, warn, dry_run
        self._model: BayesModel | None = None
        self.spam, self.ham, self.tokenizer = "spam", "ham", TOKENIZERS[-1]

    def model(self) -> BayesModel:
        """Returns the latest model, whose labels and tokenizer this object then has."""
        if self._model is None or (not self._dry_run and self._store.has_changed()):
            return self._adopt(self._store.model())
        return self._model

    def _adopt(self, model: BayesModel) -> BayesModel:
        with self._store.named():
            require_counts_only(model.settings)
            _, self.spam, self.ham = for_mail(model, self._policy)
        if label_key(self.spam) == "ham":
            raise SettingsError("--positive ham would move ham to Junk; leave it out")
        self._model, self.tokenizer = model, model.settings.features.tokenizer
        return model

    def scorer(self) -> BayesModel | None:
        """Returns the latest model under the sweep's policy, or None while it lacks a class."""
        model = self.model()
        return None if {self.spam, self.ham} - {*model.labels} else for_mail(model, self._policy)[0]

    def create(self, model: BayesModel) -> bool:
        """Saves a first model, unless another run has just made one. Returns whether it did."""
        with self._locked():
            if os.path.exists(self._store.path):
                return False
            self._replace(model)
        return True

    def learn(self, examples: list[tuple[RawMail, bool]], overrule: bool) -> list[bool]:
        from nbcli.training.recalibration import learn_and_recalibrate

        with self._locked():
            old = self.model()
            documents = [
                mail.document(self.tokenizer)._replace(label=self.spam if is_spam else self.ham)
                for mail, is_spam in examples
            ]
            held = _held(old, documents)
            due = [n for n in range(len(documents)) if overrule or not held[n]]
            # One mail that came twice is still one example.
            due = [*{documents[n].identity: n for n in due}.values()]
            try:
                correction = learn_and_recalibrate(old, Corpus(documents[n] for n in due))
            except ModelError as error:  # such as the rescue of its only spam; others may do
                raise InputError(f"cannot be learned, as the model {error}") from error
            if correction.model is not old:
                self._replace(correction.model)
        if warning := correction.warning():
            self._warn(warning)
        changed = {due[n] for n in correction.changes}
        return [n in changed for n in range(len(documents))]

    def recalibrate(self, documents: Corpus, tokenizer: int) -> None:
        """Holds out afresh those of these mails that the model has learned, if it reads so."""
        from nbcli.training.recalibration import refresh_trials

        with self._locked():
            old = self.model()
            if tokenizer == self.tokenizer and (new := refresh_trials(old, documents)) is not old:
                self._replace(new)

    def judge(self, mails: list[RawMail]) -> list[Judgement]:
        if not (model := self.scorer()):
            why = f"the model has not yet learned both {self.spam} and {self.ham}"
            return [Judgement(UNSURE, None, why, False, knows_spam=False)] * len(mails)
        batches = in_batches(mail.document(self.tokenizer) for mail in mails)
        return [judged for batch in batches for judged in self._judged(model, batch)]

    def _judged(self, model: BayesModel, documents: list[Document]) -> Iterator[Judgement]:
        checked, verdicts = model.judge(documents)
        if error := next((document.error for document in checked if document.error), None):
            raise InputError(error)
        column = model.labels.index(self.spam)
        chances = verdicts.probabilities[:, column].tolist()
        knows_spam = bool(model.counts.documents[column] >= _FEWEST_SPAMS)
        overwhelming = _OVERWHELMING if model.settings.policy.cautious else 0
        whys = one_line_reasons(model, documents, verdicts)
        for why, verdict, chance, held in zip(
            whys, verdicts.names(), chances, _held(model, documents), strict=True
        ):
            if verdict in (self.spam, UNSURE) and (taught := sorted(held - {self.spam})):
                yield Judgement(taught[0], chance, f"it was learned as {taught[0]}", False)
            else:
                is_spam = verdict == self.spam
                is_overwhelming = is_spam and chance >= overwhelming
                yield Judgement(verdict, chance, why, is_spam, is_overwhelming, knows_spam)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with nullcontext() if self._dry_run else self._store.locked():
            yield

    def _replace(self, model: BayesModel) -> None:
        if not self._dry_run:
            self._store.write(model)
        self._adopt(model)


def _held(model: BayesModel, documents: list[Document]) -> list[set[str]]:
    """Returns the classes under which the model has learned each document."""
    parts = [digest(model.channels, model.settings.features, b) for b in in_batches(documents)]
    held: list[set[str]] = [set() for _ in documents]
    identities = [document.identity for document in documents]
    for entry in ledger.entries(model.counts, np.concatenate(parts), identities):
        for index in entry.indices:
            held[index] = {model.labels[number] for number in entry.held}
    return held
