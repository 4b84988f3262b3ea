"""What all stages of a sweep share: reading the mail that is followed, and noting what was done."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from nbcli.errors import InputError, ModelError, SettingsError
from nbcli.sources.document import Document
from nbcli.sources.open_file import failure_text
from nbcli.sweep import decisions
from nbcli.sweep.classifier import SpamClassifier
from nbcli.sweep.decisions import Judgement
from nbcli.sweep.journal import Action
from nbcli.sweep.mail_locations import Copy, Survey
from nbcli.sweep.people import Standing
from nbcli.sweep.sender_list import SenderList
from nbcli.sweep.senders import Sender, sender_of
from nbcli.sweep.state import Mail, NextStep
from nbcli.sweep.stored_model import RawMail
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


class FollowedMail:
    def __init__(self, surveyor: Surveyor, classifier: SpamClassifier, listed: SenderList) -> None:
        self.surveyor, self.classifier, self.listed = surveyor, classifier, listed
        self.files, self.state, self.now = surveyor.files, surveyor.state, surveyor.now
        self.survey = Survey({}, {}, {})  # the latest
        self.actions: list[Action] = []  # of this sweep

    def due_for(self, *steps: NextStep) -> list[str]:
        """Returns the fingerprints of the mails whose next step is one of these."""
        mails = self.state.mails.items()
        return [fingerprint for fingerprint, mail in mails if mail.step in steps and not mail.move]

    def read(self, fingerprints: list[str], stage: str) -> Iterator[list[ReadMail]]:
        """Yields these mails in batches. One that has just gone keeps its step for the next run."""
        copies = {f: copy for f in fingerprints if (copy := self.survey.main_copy(f))}
        batch: list[ReadMail] = []
        size = 0
        try:
            for fingerprint, data in self.surveyor.mails(copies, stage):
                mail, copy = self.state.mails[fingerprint], copies[fingerprint]
                raw = RawMail(self.id_of(copy), data)
                with self.surveyor.isolating(fingerprint, raw.id):
                    document = raw.document(self.classifier.tokenizer)
                    batch.append(ReadMail(fingerprint, mail, copy, raw, document, sender_of(data)))
                size += len(data)
                if size >= _BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        except InputError:  # the connection has gone, but what has come need not come again
            yield batch
            raise
        yield batch

    def each(
        self, work: Callable[[list[ReadMail]], list[Result]], batch: list[ReadMail]
    ) -> list[tuple[ReadMail, Result]]:
        """Returns each mail with its result. A batch that fails is halved, to find the culprit."""
        try:
            return list(zip(batch, work(batch), strict=True)) if batch else []
        except (ModelError, SettingsError):
            raise
        except Exception as error:  # even a bug must cost only one mail
            if half := len(batch) // 2:
                return self.each(work, batch[:half]) + self.each(work, batch[half:])
            self.surveyor.failed(batch[0].fingerprint, batch[0].raw.id, failure_text(error))
            return []

    def judged(self, batch: list[ReadMail]) -> list[tuple[ReadMail, Judgement, Standing]]:
        """Returns each mail with the model's judgement, and its sender's standing."""
        return [(read, *result) for read, result in self.each(self._judge, batch)]

    def _judge(self, batch: list[ReadMail]) -> list[tuple[Judgement, Standing]]:
        standings = [self.standing(read) for read in batch]
        judgements = self.classifier.judge([read.raw for read in batch])
        # An impostor gets no credit from the name, but keeps any blame for it.
        impostors = [number for number, standing in enumerate(standings) if standing.imitates]
        nameless = [batch[number].raw.without_sender() for number in impostors]
        for number, second in zip(impostors, self.classifier.judge(nameless), strict=True):
            if (second.probability or 0) > (judgements[number].probability or 0):
                judgements[number] = second
        return list(zip(judgements, standings, strict=True))

    def standing(self, read: ReadMail) -> Standing:
        return self.state.people.standing(read.sender, self.listed)

    def id_of(self, copy: Copy) -> str:
        return self.surveyor.account.id_of(copy.folder, copy.key)

    def action(
        self,
        read: ReadMail,
        verb: str,
        label: str,
        why: str,
        probability: float | None = None,
        counts_as: Sequence[str] = (),
    ) -> Action:
        return Action(
            action=verb,
            label=label,
            probability=probability,
            why=why,
            id=read.raw.id,
            sender=dict(read.document.headers).get("from", ""),
            subject=read.document.subject,
            folder=read.copy.folder.name,
            time=self.files.time,
            fingerprint=read.fingerprint,
            counts_as=list(counts_as),
            identity=read.document.identity,
        )

    def note(self, action: Action, is_news: bool = True) -> None:
        """Adds an action to the journal and, if it changed anything, to this sweep's report."""
        self.files.journal.add(action)
        if is_news:
            self.actions.append(action)

    def note_if_maybe_real(self, read: ReadMail, judged: Judgement, sender: Standing) -> None:
        if why := decisions.why_maybe_real(judged, sender, read.copy.valued):
            action = self.action(read, "notice", self.classifier.ham, why, judged.probability)
            self.files.journal.add_maybe_real(action)
