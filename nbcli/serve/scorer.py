"""Scores one mail for `filter` and `serve`, which also wants SpamAssassin's scale of points."""

import math
from collections.abc import Callable, Mapping
from threading import Lock
from typing import Any, NamedTuple

from nbcli.errors import InputError, NbcliError
from nbcli.model.mail_classes import for_mail
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import log_odds_against_rest
from nbcli.model.store import Store
from nbcli.model.verdicts import Verdicts
from nbcli.render.plain_text import header_word
from nbcli.settings import UNSURE
from nbcli.sources.document import Document
from nbcli.sources.read import one_message

THRESHOLD = 5.0
_WIDEST = 99.9
_WARM_UP = b"From: a@example.org\nSubject: a\nContent-Type: text/html\n\n<p style='top:0'>a b</p>\n"


def score_mail(model: BayesModel, mail: bytes) -> tuple[Document, Verdicts]:
    """Returns the mail as it was read, and its verdict. Raises InputError if it is unreadable."""
    read = one_message(mail, tokenizer=model.settings.features.tokenizer)
    (document,), verdicts = model.judge([read])
    if document.error:
        raise InputError(document.error)
    return document, verdicts


def header_value(verdict: str, probability: float, note: str | None) -> str:
    """Returns the value of the X-Nbcli header."""
    value = f"{header_word(verdict)}, probability={probability:.6f}"
    return f"{value} ({note})" if note else value


class Verdict(NamedTuple):
    """One mail's verdict as spamd's clients need it, with its `score` in points."""

    kind: str  # spam, ham or unsure, whatever the model calls its classes
    name: str  # the model's own
    probability: float
    score: float
    note: str | None = None  # why the mail was read in part, or not at all
    scored: tuple[BayesModel, Document] | None = None


def unscored(why: str) -> Verdict:
    return Verdict(UNSURE, UNSURE, 0.5, 0.0, f"not scored: {why}")


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, NbcliError) else repr(error)


def points(log_odds: float, needed: float, is_spam: bool) -> float:
    """Returns the threshold plus the log odds to spare, rounded down to tenths.

    Some clients compare it with the threshold themselves, so it is always on the verdict's side.
    """
    lowest, highest = (THRESHOLD, _WIDEST) if is_spam else (-_WIDEST, THRESHOLD - 0.1)
    return math.floor(10 * min(max(THRESHOLD + log_odds - needed, lowest), highest)) / 10


class SpamModel(NamedTuple):
    """A model, with the names of its classes for spam and for wanted mail."""

    model: BayesModel
    spam: str
    ham: str

    def judge(self, mail: bytes) -> Verdict:
        model = self.model
        document, verdicts = score_mail(model, mail)
        name, probability = verdicts.names()[0], float(verdicts.own_probabilities()[0])
        kind = "spam" if name == self.spam else UNSURE if verdicts.unsure[0] else "ham"
        score = 0.0
        if len(model.labels) > 1:
            odds = log_odds_against_rest(verdicts.scores)[0, model.labels.index(self.spam)]
            score = points(float(odds), verdicts.needed, kind == "spam")
        return Verdict(kind, name, probability, score, document.note, (model, document))


class Scorer:
    """Holds the model in use, and loads it again when its file changes."""

    def __init__(
        self, store: Store, policy: Mapping[str, Any], warn: Callable[[str], None]
    ) -> None:
        self._store, self._policy, self._warn = store, policy, warn
        self._loading, self._last_failure = Lock(), ""
        self._loaded = self._load()

    def current(self, wait: bool = False) -> SpamModel:
        """Returns the model. While one caller loads a new file, others `wait` or get the old."""
        if (wait or self._store.has_changed()) and self._loading.acquire(blocking=wait):
            try:
                if self._store.has_changed():
                    self._loaded, self._last_failure = self._load(), ""
            except Exception as error:
                if (failure := cause_of(error)) != self._last_failure:
                    self._warn(f"the old model stays in use: {failure}")
                self._last_failure = failure
            finally:
                self._loading.release()
        return self._loaded

    def _load(self) -> SpamModel:
        model = self._store.scorer()
        with self._store.named():
            loaded = SpamModel(*for_mail(model, self._policy))
            loaded.judge(_WARM_UP)  # works out the weights, which no client should wait for
        return loaded
