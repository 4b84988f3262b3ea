"""Runs one sweep: look, learn, score, move. What is about to be done is saved before it is done."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from nbcli.errors import InputError, ModelError, SettingsError
from nbcli.settings import UNSURE
from nbcli.sources.document import Document
from nbcli.sources.imap.folders import Folder
from nbcli.sources.open_file import failure_text
from nbcli.sweep import decisions, moves, rules
from nbcli.sweep.account import fields_of
from nbcli.sweep.classifier import Judgement, MailClassifier, RawMail
from nbcli.sweep.folder_roles import FolderRoles, Role
from nbcli.sweep.journal import Action
from nbcli.sweep.mail_locations import Copy, Survey
from nbcli.sweep.people import Sender, sender_of
from nbcli.sweep.state import Mail, NextStep
from nbcli.sweep.survey import Surveyor

_BATCH_BYTES = 30_000_000  # each batch that is learned rewrites the model
Result = TypeVar("Result")


class ReadMail(NamedTuple):
    """A followed mail that has been downloaded and read."""

    fingerprint: str
    followed: Mail
    copy: Copy
    raw: RawMail
    document: Document
    sender: Sender


class Sweep:
    """The stages of a sweep, in their order. A dry run stops before `move`."""

    def __init__(self, surveyor: Surveyor, layout: FolderRoles, classifier: MailClassifier) -> None:
        self.surveyor, self.layout, self.classifier = surveyor, layout, classifier
        self.account, self.files = surveyor.account, surveyor.files
        self.state, self.journal, self.now = surveyor.state, self.files.journal, surveyor.now
        self.actions: list[Action] = []
        self.moved: Counter[Role] = Counter()  # copies, by target
        self._found = Survey({}, {}, {})

    def look(self) -> None:
        """Finds what has come, and what the owner has done, since the last sweep."""
        self._found = self.surveyor.survey(self.layout.roles, self.state.folders)
        for folder, count in rules.notice(self.state, self._found, self.now).items():
            self.files.warn(
                f"{self.account.name}: {count:,} mails left Junk for {folder} at once, so nothing "
                "was learned from them; if they are real, move them to the inbox, and if that "
                "folder is a bin, name it with --trash"
            )
        self._update_journal()
        for action in self.journal.actions:
            if not (mail := self.state.mails.get(action.fingerprint)):
                continue
            if not self._found.shown(action.fingerprint):
                action.folder = ""
            if action.action == "move" and mail.found_in_junk:  # a state that knew it was deleted
                mail.step, mail.found_in_junk = NextStep.NOTHING, 0
        self.files.save()

    def learn(self) -> None:
        """Learns from the owner's moves, and from mail that has stayed where it is."""
        mails, shown = self.state.mails, self._found.shown
        stayed = [
            fingerprint
            for fingerprint, mail in mails.items()
            if rules.is_kept_long_enough(mail, shown(fingerprint), self.now)
            or rules.is_left_long_enough(mail, shown(fingerprint), self.now)
        ]
        try:
            for batch in self._read(self._at(NextStep.LEARN_SPAM, NextStep.LEARN_HAM), "Learning"):
                self._learn_moves(batch)
            for batch in self._read(stayed, "Learning"):
                self._learn_stayed(batch)
        except ModelError as error:  # each mail keeps its step, and the moves need not wait
            self.files.fail(f"{error}; a later sweep learns what this one could not")

    def _learn_moves(self, batch: list[ReadMail]) -> None:
        people, due = self.state.people, []
        for read in batch:
            if read.followed.step == NextStep.LEARN_HAM:
                people.add_rescue(read.sender, read.fingerprint)
            elif read.followed.found_in_junk and self._is_vouched_for(read):
                read.followed.step = NextStep.CHECK_JUNK  # the owner may only have opened it there
                continue
            else:
                people.add_junking(read.sender, read.fingerprint)
            due.append(read)
        for read, is_news in self._each(partial(self._teach, overrule=True), due):
            mail = read.followed
            why = "you moved it to Junk" if mail.junked else "you took it out of Junk"
            counts = ["missed" if mail.junked else "rescued"]
            if mail.in_review:
                why, counts = "you filed it from the folder of unsure mail", []
            mail.step, mail.in_review = NextStep.NOTHING, False
            self._note(self._action(read, "learn", self._label(mail), None, why, counts), is_news)

    def _learn_stayed(self, batch: list[ReadMail]) -> None:
        due = []
        for read, judged in self._each(self._judge, batch):
            mail = read.followed
            doubt = decisions.why_not_spam if mail.junked else decisions.why_not_ham
            if why := doubt(judged, read.sender, self.state.people, read.copy.valued):
                mail.step, label = NextStep.NOTHING, self._label(mail)
                self._note(self._action(read, "skip", label, judged.probability, why))
                if mail.junked:
                    self._note_if_maybe_real(read, judged)
            else:
                due.append(read)
        for read, is_news in self._each(partial(self._teach, overrule=False), due):
            mail, why = read.followed, f"read, and kept for {rules.KEPT_DAYS} days"
            if mail.junked:
                why = f"a filter put it in Junk, and you left it there for {rules.JUNK_DAYS} days"
            else:
                self.state.people.add_kept(read.sender)
            mail.step = NextStep.NOTHING
            if is_news:
                self._note(self._action(read, "learn", self._label(mail), None, why))

    def score(self) -> None:
        """Scores the new mail, and saves the moves that `move` will make."""
        classifier, can_review = self.classifier, Role.UNSURE in self.layout.targets
        for batch in self._read(self._at(NextStep.SCORE), "Scoring"):
            for read, judged in self._each(self._judge, batch):
                labels = classifier.spam, classifier.ham
                target, label, why = decisions.for_new_mail(
                    judged, read.sender, self.state.people, *labels, can_review
                )
                counts = ["scored", "unsure"] if label == UNSURE else ["scored"]
                if target:
                    self._begin_move(read, target)
                    counts += ["moved"] if target == Role.JUNK else []
                else:
                    read.followed.step, read.followed.unread_at = NextStep.WAIT, self.now
                verb = "move" if target else "leave"
                self._note(self._action(read, verb, label, judged.probability, why, counts))

    def undo(self) -> None:
        """Saves the moves that take back those of the last sweep that moved anything."""
        mails, shown = self.state.mails, self._found.shown
        due = [f for f in mails if rules.is_undoable(mails[f], shown(f), self.state)]
        for batch in self._read(due, "Reading"):
            for read in batch:
                self._begin_move(read, Role.INBOX)
                self._note(self._action(read, "undo", "", None, "you ran sweep --undo"))

    def move(self) -> None:
        """Moves in two rounds: one sends, and one removes what could only be copied."""
        moving = {f: mail for f, mail in self.state.mails.items() if mail.originals}
        if not moving:
            return
        self.files.save()
        self._look_again()  # learning takes time, in which the owner may have read or moved a mail
        sent: set[str] = set()  # fingerprints
        handled: set[tuple[str, str]] = set()  # fingerprints and keys
        for is_first in (True, False):
            sends: dict[tuple[Folder, Folder], dict[str, str]] = defaultdict(dict)
            removals: dict[Folder, list[str]] = defaultdict(list)
            for fingerprint, mail in moving.items():
                surplus, unsent = moves.remainder(mail, self._found.copies[fingerprint])
                for copy in surplus:
                    removals[copy.folder].append(copy.key)
                if is_first and (target := self.layout.targets.get(mail.target)):
                    for copy in unsent:
                        sends[copy.folder, target][copy.key] = fingerprint
                handled.update((fingerprint, copy.key) for copy in surplus + unsent)
            if not (sends or removals):
                break
            for folder, keys in removals.items():
                self.account.remove(folder, keys)
            for (folder, target), fingerprints in sends.items():
                sent.update(self._send(folder, fingerprints, target))
            self.files.save()
            self._look_again()
        for fingerprint, mail in moving.items():
            left = moves.originals(mail, self._found.shown(fingerprint))
            gone = set(mail.originals).difference(copy.key for copy in left)
            self.moved[mail.target] += sum((fingerprint, key) in handled for key in gone)
            if left and fingerprint in sent:
                name, target = self._id_of(left[0]), self.layout.targets[mail.target]
                self.files.warn(f"{name}: stays, as no copy of it was found in {target.name}")
            else:
                moves.end(mail, self._found.copies[fingerprint])
                if fingerprint in self.surveyor.given_up:
                    mail.step = NextStep.WAIT if mail.step == NextStep.SCORE else mail.step
        self._update_journal()

    def _send(self, folder: Folder, fingerprints: dict[str, str], target: Folder) -> list[str]:
        """Sends mails by key, and returns the fingerprints of those that the account took."""
        failures = self.account.send(folder, [*fingerprints], target)
        for key, why in failures.items():
            problem = f"cannot be moved to {target.name} ({why})"
            self.surveyor.failed(fingerprints[key], self.account.id_of(folder, key), problem)
        sent = [fingerprints[key] for key in fingerprints if key not in failures]
        for fingerprint in sent:
            self.state.mails[fingerprint].step = NextStep.CONFIRM
        return sent

    def check_junk(self) -> None:
        """Notes in the journal what another filter has put in Junk, and may be real."""
        for batch in self._read(self._at(NextStep.CHECK_JUNK), "Checking"):
            for read, judged in self._each(self._judge, batch):
                mail = read.followed
                mail.step = NextStep.WAIT_IN_JUNK if mail.found_in_junk else NextStep.NOTHING
                self._note_if_maybe_real(read, judged)

    def _begin_move(self, read: ReadMail, target: Role) -> None:
        copies = self._found.shown(read.fingerprint)
        moves.begin(read.followed, copies, self._found, target, self.now)

    def _look_again(self) -> None:
        roles = {folder: role for folder, role in self.layout.roles.items() if role in moves.ROLES}
        self._found = self.surveyor.survey(roles, self._found.folders)

    def _update_journal(self) -> None:
        """Gives each entry the place where its mail is now, and corrects moves that failed."""
        journal = self.journal
        for action in journal.actions + journal.maybe_real:
            if copy := self._found.place(action.fingerprint):
                action.id, action.folder = self._id_of(copy), copy.folder.name
            mail = self.state.mails.get(action.fingerprint)
            if action.action == "move" and mail and mail.step in (NextStep.SCORE, NextStep.WAIT):
                journal.take_back_move(action)
        places = ((self._found.place(each.fingerprint), each) for each in journal.maybe_real)
        journal.maybe_real = [each for copy, each in places if copy and copy.role == Role.JUNK]

    def _at(self, *steps: NextStep) -> list[str]:
        return [fingerprint for fingerprint, mail in self.state.mails.items() if mail.step in steps]

    def _read(self, fingerprints: list[str], stage: str) -> Iterator[list[ReadMail]]:
        """Yields these mails in batches. One that has just gone keeps its step for the next run."""
        copies = {f: copy for f in fingerprints if (copy := self._found.place(f))}
        batch: list[ReadMail] = []
        size = 0
        try:
            for fingerprint, data in self.surveyor.mails(copies, stage):
                mail, copy = self.state.mails[fingerprint], copies[fingerprint]
                raw = RawMail(self._id_of(copy), data)
                with self.surveyor.isolating(fingerprint, raw.id):
                    document = raw.document(self.classifier.tokenizer)
                    sender = sender_of(fields_of(data), document)
                    batch.append(ReadMail(fingerprint, mail, copy, raw, document, sender))
                size += len(data)
                if size >= _BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        except InputError:  # the connection has gone, but what has come need not come again
            yield batch
            raise
        yield batch

    def _each(
        self, work: Callable[[list[ReadMail]], list[Result]], batch: list[ReadMail]
    ) -> list[tuple[ReadMail, Result]]:
        """Returns each mail with its result. A batch that fails is halved, to find the culprit."""
        try:
            return list(zip(batch, work(batch), strict=True)) if batch else []
        except (ModelError, SettingsError):
            raise
        except Exception as error:  # even a bug must cost only one mail
            if half := len(batch) // 2:
                return self._each(work, batch[:half]) + self._each(work, batch[half:])
            self.surveyor.failed(batch[0].fingerprint, batch[0].raw.id, failure_text(error))
            return []

    def _judge(self, batch: list[ReadMail]) -> list[Judgement]:
        return self.classifier.judge([read.raw for read in batch])

    def _teach(self, batch: list[ReadMail], overrule: bool) -> list[bool]:
        return self.classifier.learn([(read.raw, read.followed.junked) for read in batch], overrule)

    def _label(self, mail: Mail) -> str:
        return self.classifier.spam if mail.junked else self.classifier.ham

    def _is_vouched_for(self, read: ReadMail) -> bool:
        return read.copy.valued or bool(self.state.people.why_trusted(read.sender))

    def _id_of(self, copy: Copy) -> str:
        return self.account.id_of(copy.folder, copy.key)

    def _action(
        self,
        read: ReadMail,
        verb: str,
        label: str,
        probability: float | None,
        why: str,
        counts_as: list[str] | None = None,
    ) -> Action:
        sender, time = dict(read.document.headers).get("from", ""), self.files.time
        about = read.raw.id, sender, read.document.subject, read.copy.folder.name
        return Action(
            verb, label, probability, why, *about, time, read.fingerprint, counts_as or []
        )

    def _note(self, action: Action, is_news: bool = True) -> None:
        self.journal.add(action)
        if is_news:
            self.actions.append(action)

    def _note_if_maybe_real(self, read: ReadMail, judged: Judgement) -> None:
        if why := decisions.why_maybe_real(
            judged, read.sender, self.state.people, read.copy.valued
        ):
            action = self._action(read, "notice", self.classifier.ham, judged.probability, why)
            self.journal.add_maybe_real(action)
