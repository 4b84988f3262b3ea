"""A model's file, as the classifier of a sweep."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np

from nbcli.errors import ModelError, SettingsError, some_of
from nbcli.explaining.breakdown import Breakdown
from nbcli.model import ledger
from nbcli.model.corrections import require_counts_only
from nbcli.model.counting import digest
from nbcli.model.model import Model
from nbcli.model.store import Store
from nbcli.running.sweep.run import Judgement
from nbcli.settings import UNSURE
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches, label_key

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
        with store.named():
            require_counts_only(self._model.settings)
            self.spam, self.ham = _classes(self._model.with_policy(**policy), policy["positive"])

    def learn(self, documents: list[Document], overrule: bool) -> list[bool]:
        from nbcli.training.updating import learn_and_recalibrate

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
        model = model.with_policy(**{**self._policy, "positive": self.spam})
        return [judged for batch in in_batches(documents) for judged in self._judged(model, batch)]

    def _judged(self, model: Model, documents: list[Document]) -> list[Judgement]:
        verdicts = model.judge(documents)[1]
        chances = verdicts.probabilities[:, model.labels.index(self.spam)].tolist()
        judged = []
        for document, verdict, chance, held in zip(
            documents, verdicts.names(), chances, _held(model, documents), strict=True
        ):
            if verdict == self.spam and (taught := sorted(held - {self.spam})):
                judged.append(Judgement(taught[0], chance, f"it was learned as {taught[0]}", False))
            else:
                why = _reasons(model, document) if self._give_reasons else ""
                judged.append(Judgement(verdict, chance, why, verdict == self.spam))
        return judged

    def _current(self) -> Model:
        if not self._dry_run and self._store.has_changed():
            self._model = self._store.model()
        return self._model


def _classes(model: Model, named: str | None) -> tuple[str, str]:
    """Spam's and ham's. A model's own positive class may be merely the rarer, so it is not used."""
    if model.variant.reads_columns:
        raise ModelError("classifies the rows of a table, not mail; train a model on mail")
    labels = {label_key(label): label for label in model.labels}
    key = label_key(named or ("junk" if "spam" not in labels else "spam"))
    if key == "ham":
        raise SettingsError("--positive ham would move ham to Junk; leave it out")
    spam = labels.pop(key, None)
    ham = labels.get("ham") or (next(iter(labels.values())) if len(labels) == 1 else None)
    if (spam and ham) or len(model.labels) == 1:
        return spam or "spam", ham or "ham"
    raise ModelError(
        f"has the classes {some_of([*model.labels])}, but a sweep needs spam and ham; "
        "train it on those or, if it has two, name the one for Junk with --positive"
    )


def _held(model: Model, documents: list[Document]) -> list[set[str]]:
    """The classes under which the model has learned each."""
    parts = [digest(model.channels, model.settings.features, b) for b in in_batches(documents)]
    held: list[set[str]] = [set() for _ in documents]
    identities = [document.identity for document in documents]
    for entry in ledger.entries(model.counts, np.concatenate(parts), identities):
        for index in entry.indices:
            held[index] = {model.labels[number] for number in entry.held}
    return held


def _reasons(model: Model, document: Document) -> str:
    breakdown = Breakdown(model, document)
    ranked = sorted(breakdown.terms.items(), key=lambda pair: -pair[1])[:_REASONS]
    names = ", ".join(f"“{term.name}”" for term, value in ranked if value > 0)
    label = model.labels[breakdown.label]
    return f"most like {label} in {names}" if names else "it has no word that the model knows"
