"""A model's file, as the classifier of a sweep."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np

from nbcli.errors import SettingsError
from nbcli.explaining.strongest import strongest_words, verdict_pairs
from nbcli.model import ledger
from nbcli.model.corrections import require_counts_only
from nbcli.model.counting import digest
from nbcli.model.mail_classes import for_mail
from nbcli.model.model import BayesModel
from nbcli.model.store import Store
from nbcli.model.verdicts import Verdicts
from nbcli.settings import UNSURE
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches, label_key
from nbcli.sweep.run import Judgement

_REASONS = 3


class StoredClassifier:
    """A dry run learns too, but only in memory, so that it foretells the real verdicts."""

    def __init__(
        self,
        store: Store,
        policy: Mapping[str, Any],
        warn: Callable[[str], None],
        dry_run: bool,
        give_reasons: bool,
    ) -> None:
        self._store, self._policy, self._warn = store, policy, warn
        self._dry_run, self._give_reasons = dry_run, give_reasons
        self._model = store.model()
        self.tokenizer = self._model.settings.features.tokenizer
        with store.named():
            require_counts_only(self._model.settings)
            _, self.spam, self.ham = for_mail(self._model, policy)
        if label_key(self.spam) == "ham":
            raise SettingsError("--positive ham would move ham to Junk; leave it out")

    def learn(self, documents: list[Document], overrule: bool) -> list[bool]:
        from nbcli.training.recalibration import learn_and_recalibrate

        with nullcontext() if self._dry_run else self._store.locked():
            old = self._current()
            held = _held(old, documents)
            due = [n for n in range(len(documents)) if overrule or not held[n]]
            # One mail that came twice is still one example.
            due = [*{documents[n].identity: n for n in due}.values()]
            with self._store.named():
                correction = learn_and_recalibrate(old, Corpus(documents[n] for n in due))
            self._model = correction.model
            if self._model is not old and not self._dry_run:
                self._store.write(self._model)
        if warning := correction.warning():
            self._warn(warning)
        changed = {due[n] for n in correction.changes}
        return [n in changed for n in range(len(documents))]

    def judge(self, documents: list[Document]) -> list[Judgement]:
        model = self._current()
        if {self.spam, self.ham} - {*model.labels}:
            return [Judgement(UNSURE, None, "the model has only one class", False)] * len(documents)
        model = for_mail(model, self._policy)[0]
        return [judged for batch in in_batches(documents) for judged in self._judged(model, batch)]

    def _judged(self, model: BayesModel, documents: list[Document]) -> list[Judgement]:
        verdicts = model.judge(documents)[1]
        chances = verdicts.probabilities[:, model.labels.index(self.spam)].tolist()
        whys = _reasons(model, documents, verdicts) if self._give_reasons else [""] * len(documents)
        judged = []
        for why, verdict, chance, held in zip(
            whys, verdicts.names(), chances, _held(model, documents), strict=True
        ):
            if verdict == self.spam and (taught := sorted(held - {self.spam})):
                judged.append(Judgement(taught[0], chance, f"it was learned as {taught[0]}", False))
            else:
                judged.append(Judgement(verdict, chance, why, verdict == self.spam))
        return judged

    def _current(self) -> BayesModel:
        if not self._dry_run and self._store.has_changed():
            self._model = self._store.model()
        return self._model


def _held(model: BayesModel, documents: list[Document]) -> list[set[str]]:
    """The classes under which the model has learned each."""
    parts = [digest(model.channels, model.settings.features, b) for b in in_batches(documents)]
    held: list[set[str]] = [set() for _ in documents]
    identities = [document.identity for document in documents]
    for entry in ledger.entries(model.counts, np.concatenate(parts), identities):
        for index in entry.indices:
            held[index] = {model.labels[number] for number in entry.held}
    return held


def _reasons(model: BayesModel, documents: list[Document], verdicts: Verdicts) -> list[str]:
    pairs = verdict_pairs(verdicts)
    reasons = []
    for label, words in zip(
        pairs[:, 0], strongest_words(model, documents, pairs, _REASONS), strict=True
    ):
        names = "; ".join(word.name(False) for word in words)
        reasons.append(f"most like {model.labels[label]}, by: {names or 'no known word'}")
    return reasons
