"""The stages of one sweep, and their order. What is about to be done is saved before it is done."""

from collections.abc import Iterator
from contextlib import contextmanager

from nbcli.errors import ModelError
from nbcli.settings import UNSURE
from nbcli.sweep import account_sample, decisions, lessons, moves, rules
from nbcli.sweep.filing import Filer
from nbcli.sweep.folder_roles import FolderRoles, Role
from nbcli.sweep.followed_mail import FollowedMail, ReadMail
from nbcli.sweep.journal import COUNT_OF_MOVE, Action
from nbcli.sweep.mover import Mover
from nbcli.sweep.state import Move, NextStep


class Sweep:
    def __init__(self, followed: FollowedMail, layout: FolderRoles, filer: Filer) -> None:
        self.followed, self.layout, self._filer = followed, layout, filer
        self._files, self._state, self._now = followed.files, followed.state, followed.now
        self.moved: list[tuple[Move, int]] = []  # each with its number of copies

    def run(self, undo: bool, dry_run: bool) -> None:
        self._look()
        if undo:
            self._plan_undo()
        else:
            self._learn()
            self._score()
            self._check_junk()
        mover = Mover(self.followed, self.layout)
        self.moved = mover.foretell() if dry_run else mover.move()
        self._update_journal()

    def _look(self) -> None:
        """Finds what has come, and what the owner has done, since the last sweep."""
        surveyor = self.followed.surveyor
        survey = self.followed.survey = surveyor.survey(self.layout.roles, self._state.folders)
        for folder, count in rules.notice(self._state, survey, self._now).items():
            self._files.warn(
                f"{surveyor.account.name}: {count:,} mails left Junk for {folder} at once, so "
                "nothing was learned from them; if they are real, move them to the inbox, and if "
                "that folder is a bin, name it with --trash"
            )
        self._update_journal()
        for action in self._files.journal.actions:
            if not (mail := self._state.mails.get(action.fingerprint)):
                continue
            if not survey.shown(action.fingerprint):
                action.folder = ""
            # If the state has been deleted, only the journal knows this mail for a sweep's verdict.
            if action.action == "move" and mail.found_in_junk:
                mail.step, mail.found_in_junk = NextStep.NOTHING, 0
        self._files.save()

    def _learn(self) -> None:
        followed = self.followed
        with self._despite_model_trouble():
            followed.classifier.save_ordinary_mail()
            lessons.learn_from_moves(followed)
            lessons.learn_from_staying(followed)
            account_sample.recalibrate_if_due(followed, self.layout)
        self._files.journal.filing = {}
        if self.layout.filing:
            with self._despite_model_trouble():
                account_sample.learn_new_folders(followed, self.layout, self._filer)
                lessons.learn_filing(followed, self.layout, self._filer)
                self._files.journal.filing = self._filer.hindrances(self.layout.filing)

    @contextmanager
    def _despite_model_trouble(self) -> Iterator[None]:
        """Each mail keeps its step if a model cannot be read or written, and the rest goes on."""
        try:
            yield
        except ModelError as error:
            self._files.fail(f"{error}; a later sweep does what this one could not")

    def _score(self) -> None:
        """Scores the new mail, and plans its moves."""
        followed, classifier = self.followed, self.followed.classifier
        for batch in followed.read(followed.due_for(NextStep.SCORE), "Scoring"):
            actions, real = {}, []
            for read, judged, sender in followed.judged(batch):
                target, label, why = decisions.for_new_mail(
                    judged, sender, classifier.spam, classifier.ham, classifier.is_cautious
                )
                self._state.people.add_received(read.sender)
                counts = ["scored", "unsure"] if label == UNSURE else ["scored"]
                action = followed.action(read, "leave", label, why, judged.probability, counts)
                actions[read.fingerprint] = read, action
                if target and target in self.layout.targets:
                    self._plan_move(read, action, "move", target)
                elif not target and (label == classifier.ham or judged.probability is None):
                    real.append(read)
            for read, folder, why in self._filings(real):
                _, action = actions[read.fingerprint]
                action.why = why
                self._plan_move(read, action, "file", self.layout.filing[folder])
            for read, action in actions.values():
                if not read.followed.move:
                    read.followed.step, read.followed.unread_at = NextStep.WAIT, self._now
                followed.note(action)

    def _filings(self, batch: list[ReadMail]) -> list[tuple[ReadMail, str, str]]:
        """Returns the mails that are to be filed, each with its folder and the reason."""
        folders, shown = self._files.journal.filing, self.followed.survey.shown
        # A rule on the server may have put a copy there already, as it does with Gmail's labels.
        unfiled = [
            read
            for read in batch
            if not any(copy.folder.name in folders for copy in shown(read.fingerprint))
        ]
        ready = [name for name, hindrance in folders.items() if not hindrance]
        if not ready:
            return []
        chosen = self.followed.each(
            lambda some: self._filer.choose([read.raw for read in some], ready), unfiled
        )
        return [(read, *filing) for read, filing in chosen if filing]

    def _check_junk(self) -> None:
        """Looks at what a filter has put in Junk. Some comes back, and some is pointed out."""
        followed = self.followed
        for batch in followed.read(followed.due_for(NextStep.CHECK_JUNK), "Checking"):
            for read, judged, sender in followed.judged(batch):
                mail = read.followed
                if sender.welcome and rules.may_come_back(mail, read.copy, self._now):
                    why = f"{sender.welcome}, and your server verified that it is from there"
                    label = followed.classifier.ham
                    action = followed.action(read, "leave", label, why, judged.probability)
                    self._plan_move(read, action, "bring_back", Role.INBOX)
                    followed.note(action)
                else:
                    mail.step = NextStep.WAIT_IN_JUNK if mail.found_in_junk else NextStep.NOTHING
                followed.note_if_maybe_real(read, judged, sender)

    def _plan_move(self, read: ReadMail, action: Action, verb: str, target: str) -> None:
        survey = self.followed.survey
        moves.begin(read.followed, survey.shown(read.fingerprint), survey, target, self._now)
        action.action, action.target = verb, self.layout.targets[target].name
        if target != Role.UNSURE:
            action.counts_as.append(COUNT_OF_MOVE[verb])

    def _plan_undo(self) -> None:
        """Plans the moves that take back those of the last sweep that moved anything."""
        followed, shown = self.followed, self.followed.survey.shown
        due = [
            fingerprint
            for fingerprint, mail in self._state.mails.items()
            if rules.is_undoable(mail, shown(fingerprint), self._state)
        ]
        for batch in followed.read(due, "Reading"):
            for read in batch:
                moves.begin_undo(read.followed, shown(read.fingerprint), self._now)
                action = followed.action(read, "undo", "", "you ran sweep --undo")
                action.target = self.layout.targets[read.followed.came_from].name
                followed.note(action)

    def _update_journal(self) -> None:
        """Gives each entry the place where its mail is now, and corrects moves that failed."""
        journal, survey = self._files.journal, self.followed.survey
        for action in journal.actions + journal.maybe_real:
            if copy := survey.main_copy(action.fingerprint):
                action.id, action.folder = self.followed.id_of(copy), copy.folder.name
            mail = self._state.mails.get(action.fingerprint)
            source = Role.JUNK if action.action == "bring_back" else Role.INBOX
            if action.action in COUNT_OF_MOVE and mail and rules.has_never_left(mail, source):
                journal.take_back_move(action)

        def is_in_junk(action: Action) -> bool:
            copy = survey.main_copy(action.fingerprint)
            return copy is not None and copy.role == Role.JUNK

        journal.maybe_real = [*filter(is_in_junk, journal.maybe_real)]
        roles = (copy.role for each in survey.copies for copy in survey.shown(each))
        journal.in_review = sum(role == Role.UNSURE for role in roles)
