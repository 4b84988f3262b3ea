"""The model of spam and ham, as a sweep asks and teaches it."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from nbcli.errors import InputError, SettingsError
from nbcli.explaining.one_line import one_line_reasons
from nbcli.model.corrections import held_classes, require_counts_only
from nbcli.model.mail_classes import for_mail
from nbcli.model.model import BayesModel
from nbcli.model.ordinary_mail import with_ordinary_mail
from nbcli.model.store import Store
from nbcli.settings import UNSURE
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches, label_key
from nbcli.sweep.decisions import Judgement
from nbcli.sweep.stored_model import RawMail, StoredModel, class_sizes
from nbcli.training.calibration import CAUTION_ODDS
from nbcli.training.held_out_error_rates import expected_catch
from nbcli.training.recalibration import refresh_trials

LEAST_CATCH = 0.1
_FEWEST_SPAMS = 10  # a model of fewer takes nearly all mail for real


class SpamClassifier(StoredModel):
    def __init__(
        self, store: Store, policy: Mapping[str, Any], warn: Callable[[str], None], dry_run: bool
    ) -> None:
        super().__init__(store, warn, dry_run)
        self._policy, self._lacks_ordinary_mail = policy, False
        self.spam, self.ham, self.is_cautious = "spam", "ham", bool(policy.get("cautious"))

    def _adopt(self, model: BayesModel) -> BayesModel:
        with self._store.named():
            require_counts_only(model.settings)
            _, self.spam, self.ham = for_mail(model, self._policy)
        if label_key(self.spam) == "ham":
            raise SettingsError("--positive ham would move ham to Junk; leave it out")
        complete = with_ordinary_mail(model)
        self._lacks_ordinary_mail = complete is not model
        return super()._adopt(complete)

    def save_ordinary_mail(self) -> None:
        """Gives an older file the ordinary mail too, so that `explain` agrees with the sweep."""
        if self._lacks_ordinary_mail:
            with self._locked():
                self._replace(self.model())

    def spams(self) -> int:
        return class_sizes(self.model()).get(self.spam, 0)

    def expected_catch(self) -> float | None:
        """Returns the share of its held-out spams that it would move, if it keeps enough."""
        scorer = self.scorer()
        return expected_catch(scorer) if scorer else None

    def can_act(self) -> bool:
        """Whether it has seen enough spam to move more than a little."""
        catch = self.expected_catch()
        return self.spams() >= _FEWEST_SPAMS and (catch is None or catch >= LEAST_CATCH)

    def scorer(self) -> BayesModel | None:
        """Returns the latest model under the sweep's policy, or None while it lacks a class."""
        model = self.model()
        return None if {self.spam, self.ham} - {*model.labels} else for_mail(model, self._policy)[0]

    def learn(self, examples: list[tuple[RawMail, bool]], overrule: bool) -> list[bool]:
        """Learns each mail as spam (True) or ham, and returns whether that changed the model.

        Only with `overrule` does a known mail change its class.
        """
        with self._locked():
            old = self.model()
            documents = [
                mail.document(self.tokenizer)._replace(label=self.spam if is_spam else self.ham)
                for mail, is_spam in examples
            ]
            return self._learn(old, documents, overrule)

    def recalibrate(self, documents: Corpus, tokenizer: int) -> None:
        """Holds out afresh those of these mails that the model has learned, if it reads so."""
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
        chances = verdicts.probabilities[:, model.labels.index(self.spam)].tolist()
        knows_spam = class_sizes(model)[self.spam] >= _FEWEST_SPAMS
        # A model whose limit had to be raised overrates strangers by as much at any probability.
        raised_by = max(verdicts.needed - math.log(CAUTION_ODDS[1]), 0)
        review_from = 1 / (1 + math.exp(-raised_by))
        whys = one_line_reasons(model, documents, verdicts)
        classes = held_classes(model, documents)
        for why, verdict, chance, held in zip(
            whys, verdicts.names(), chances, classes, strict=True
        ):
            real_class = min(held - {self.spam}, default=None)
            if real_class and verdict in (self.spam, UNSURE):
                verdict, why = real_class, f"it was learned as {real_class}"
            is_spam, is_learned = verdict == self.spam, bool(real_class)
            yield Judgement(verdict, chance, why, is_spam, knows_spam, is_learned, review_from)
