"""One sweep: look, learn, score, move. What is about to be done is saved before it is done."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from nbcli.sources.document import Document, size_of
from nbcli.sources.read import one_message
from nbcli.sweep import moves, rules
from nbcli.sweep.account import Account
from nbcli.sweep.findings import Copy, Survey
from nbcli.sweep.folder_roles import FolderRoles, Role
from nbcli.sweep.state import MoveStep, State
from nbcli.sweep.survey import Progress, survey

_BATCH_CHARACTERS = 20_000_000  # each batch of lessons rewrites the model


class Judgement(NamedTuple):
    verdict: str
    probability: float | None  # of spam
    why: str
    is_spam: bool


class MailClassifier(Protocol):
    spam: str
    ham: str
    tokenizer: int

    def learn(self, documents: list[Document], overrule: bool) -> list[bool]:
        """Whether each was news. Only with `overrule` does a known mail change its class."""

    def judge(self, documents: list[Document]) -> list[Judgement]: ...


class Action(NamedTuple):
    action: str  # learn, move or leave
    label: str
    probability: float | None
    why: str
    id: str
    sender: str
    subject: str


@dataclass
class Sweep:
    account: Account
    layout: FolderRoles
    classifier: MailClassifier
    state: State
    save: Callable[[State], None]
    warn: Callable[[str], None]
    progress: Progress = lambda stage, done, total: None
    now: float = field(default_factory=time.time)
    actions: list[Action] = field(default_factory=list)
    moved: int = 0

    def decide(self) -> None:
        """Everything but the moves, which is all that a dry run needs."""
        found = survey(
            self.account, self.layout.roles, self.state, self.now, self.warn, self.progress
        )
        rules.notice(self.state, found, self.now)
        self.save(self.state)
        mails, spam, ham = self.state.mails, self.classifier.spam, self.classifier.ham
        self._learn(found, self._at(MoveStep.LEARN_SPAM), spam, "you moved it to Junk", True)
        self._learn(found, self._at(MoveStep.LEARN_HAM), ham, "you took it out of Junk", True)
        kept = [f for f in mails if rules.is_kept_long_enough(mails[f], found.shown(f), self.now)]
        self._learn(found, kept, ham, f"read, and kept for {rules.KEPT_DAYS} days", False)
        self._score(found)
        self.save(self.state)

    def move(self) -> None:
        """Two rounds: one sends, and one removes what could only be copied."""
        moving = {f: mail for f, mail in self.state.mails.items() if mail.originals}
        if not moving:
            return
        inbox, junk = self.layout.inbox, self.layout.junk
        found = self._look_again(self.state)
        sent: set[str] = set()  # fingerprints
        handled: set[str] = set()  # keys
        for _ in range(2):
            rest = {f: moves.remainder(m, found.copies[f], junk.name) for f, m in moving.items()}
            surplus = [key for keys, _ in rest.values() for key in keys]
            unsent = [key for _, keys in rest.values() for key in keys]
            if not (surplus or unsent):
                break
            self.account.remove(inbox, surplus)
            self.account.send(inbox, unsent, junk)
            handled.update(surplus, unsent)
            sent.update(f for f in moving if rest[f][1])
            for fingerprint in sent:
                moving[fingerprint].step = MoveStep.CONFIRM
            self.save(self.state)
            found = self._look_again(replace(self.state, folders=found.folders))
        for fingerprint, mail in moving.items():
            left = [copy.key for copy in moves.originals(mail, found.shown(fingerprint))]
            self.moved += len(handled.intersection(mail.originals).difference(left))
            if left and fingerprint in sent:
                name = self.account.id_of(inbox, left[0])
                self.warn(f"{name}: is spam, but stays, as no copy of it was found in {junk.name}")
            else:
                moves.end(mail, found.copies[fingerprint])
        self.save(self.state)

    def _look_again(self, state: State) -> Survey:
        """Learning takes time, in which the owner may have read or moved a mail."""
        roles = {self.layout.junk: Role.JUNK, self.layout.inbox: Role.INBOX}
        return survey(self.account, roles, state, self.now, lambda message: None, self.progress)

    def _at(self, step: MoveStep) -> list[str]:
        return [fingerprint for fingerprint, mail in self.state.mails.items() if mail.step == step]

    def _learn(self, found: Survey, due: list[str], label: str, why: str, overrule: bool) -> None:
        places = {f: found.shown(f)[-1] for f in due if found.shown(f)}
        for batch in self._documents(places, label, "Learning"):
            news = self.classifier.learn([*batch.values()], overrule)
            for (fingerprint, document), is_news in zip(batch.items(), news, strict=True):
                self.state.mails[fingerprint].step = MoveStep.NOTHING
                if is_news:
                    self._note("learn", label, None, why, document)

    def _score(self, found: Survey) -> None:
        due = self._at(MoveStep.SCORE)
        places = {f: copy for f in due for copy in found.shown(f) if copy.role == Role.INBOX}
        for batch in self._documents(places, None, "Scoring"):
            judgements = self.classifier.judge([*batch.values()])
            for (fingerprint, document), judged in zip(batch.items(), judgements, strict=True):
                mail = self.state.mails[fingerprint]
                if judged.is_spam:
                    moves.begin(mail, found.shown(fingerprint), found)
                else:
                    mail.step, mail.unread_at = MoveStep.WAIT, self.now
                self._note("move" if judged.is_spam else "leave", *judged[:3], document)

    def _documents(
        self, places: Mapping[str, Copy], label: str | None, stage: str
    ) -> Iterator[dict[str, Document]]:
        """In batches, by fingerprint. One that has just gone keeps its step for the next run."""
        wanted: dict[str, dict[str, str]] = defaultdict(dict)
        for fingerprint, copy in places.items():
            wanted[copy.folder][copy.key] = fingerprint
        batch: dict[str, Document] = {}
        done = size = 0
        for folder in self.layout.roles:
            fingerprints = wanted[folder.name]
            for key, data in self.account.mails(folder, [*fingerprints]):
                name, done = self.account.id_of(folder, key), done + 1
                document = Document(name, error=f"{name}: cannot be read")
                if data is not None:
                    document = one_message(
                        data,
                        name,
                        label,
                        tokenizer=self.classifier.tokenizer,
                        for_learning=True,
                        always_mail=True,
                    )
                if document.error:
                    self.warn(f"{document.error}; it is left alone")
                    self.state.mails[fingerprints[key]].step = MoveStep.NOTHING
                    continue
                batch[fingerprints[key]] = document
                size += size_of(document)
                if done % 100 == 0:
                    self.progress(stage, done, len(places))
                if size >= _BATCH_CHARACTERS:
                    yield batch
                    batch, size = {}, 0
        if batch:
            yield batch

    def _note(
        self, action: str, label: str, probability: float | None, why: str, document: Document
    ) -> None:
        sender = dict(document.headers).get("from", "")
        self.actions.append(
            Action(action, label, probability, why, document.id, sender, document.subject)
        )
