"""Teaches the models, and the rules on people, from what the owner has moved and left."""

from functools import partial

from nbcli.sweep import decisions, rules
from nbcli.sweep.filing import Filer
from nbcli.sweep.folder_roles import FolderRoles, Role
from nbcli.sweep.followed_mail import FollowedMail, ReadMail
from nbcli.sweep.state import NextStep


def learn_from_moves(followed: FollowedMail) -> None:
    """Learns the mail that the owner has moved into or out of Junk."""
    people = followed.state.people
    moved = followed.due_for(NextStep.LEARN_SPAM, NextStep.LEARN_HAM)
    for batch in followed.read(moved, "Learning"):
        due = []
        for read in batch:
            mail = read.followed
            if mail.step == NextStep.LEARN_HAM:
                people.add_rescue(read.sender, read.fingerprint)
            elif not mail.found_in_junk:
                people.add_junking(read.sender, read.fingerprint)
            elif _may_only_have_been_opened(followed, read):
                mail.step = NextStep.CHECK_JUNK
                continue
            due.append(read)
        for read, is_news in followed.each(partial(_teach, followed, overrule=True), due):
            if read.followed.came_from == Role.UNSURE:
                why, counts = "you filed it from the folder of unsure mail", []
            elif _is_in_junk(read):
                why, counts = "you moved it to Junk", ["missed"]
            else:
                why, counts = "you took it out of Junk", ["rescued"]
            read.followed.step = NextStep.NOTHING
            action = followed.action(read, "learn", _label(followed, read), why, counts_as=counts)
            followed.note(action, is_news)


def _may_only_have_been_opened(followed: FollowedMail, read: ReadMail) -> bool:
    """Whether a mail that was first seen in Junk may be real, and a filter's mistake."""
    sender = followed.standing(read)
    if read.followed.arrived < followed.now - rules.FOLLOWED_DAYS * rules.DAY:
        return read.copy.valued or bool(sender.trusted)  # no filter junks such old mail
    return bool(decisions.why_vouched_for(sender, read.copy.valued))


def learn_from_staying(followed: FollowedMail) -> None:
    """Learns the mail that has been read and kept, and that has been left in Junk."""
    shown, now = followed.survey.shown, followed.now
    stayed = [
        fingerprint
        for fingerprint in followed.due_for(NextStep.WAIT, NextStep.WAIT_IN_JUNK)
        if rules.has_stayed(followed.state.mails[fingerprint], shown(fingerprint), now)
    ]
    for batch in followed.read(stayed, "Learning"):
        due = _undoubted(followed, batch)
        for read, is_news in followed.each(partial(_teach, followed, overrule=False), due):
            if _is_in_junk(read):
                why = f"a filter put it in Junk, and you left it there for {rules.JUNK_DAYS} days"
            else:
                why = f"read, and kept for {rules.KEPT_DAYS} days"
                followed.state.people.add_kept(read.sender)
            read.followed.step = NextStep.NOTHING
            if is_news:
                followed.note(followed.action(read, "learn", _label(followed, read), why))


def _undoubted(followed: FollowedMail, batch: list[ReadMail]) -> list[ReadMail]:
    """Returns the mails that are what their place says, and notes why the others are skipped."""
    fit = []
    for read, judged, sender in followed.judged(batch):
        doubt = decisions.why_not_spam if _is_in_junk(read) else decisions.why_not_ham
        why = doubt(judged, sender, read.copy.valued)
        if not why:
            fit.append(read)
            continue
        read.followed.step, label = NextStep.NOTHING, _label(followed, read)
        followed.note(followed.action(read, "skip", label, why, judged.probability))
        if _is_in_junk(read):
            followed.note_if_maybe_real(read, judged, sender)
    return fit


def learn_filing(followed: FollowedMail, layout: FolderRoles, filer: Filer) -> None:
    """Learns where the owner has put each followed mail, unless that is learned already."""
    state, classes = followed.state, {}
    for fingerprint, mail in state.mails.items():
        copies, filed_in = followed.survey.shown(fingerprint), state.filed.get(fingerprint, "")
        label = rules.filing_class(mail, copies, filed_in, layout.filing, followed.now)
        if label and label != mail.filed_as:
            classes[fingerprint] = label

    def teach(batch: list[ReadMail]) -> list[bool]:
        return filer.learn([(read.raw, classes[read.fingerprint]) for read in batch])

    for batch in followed.read([*classes], "Learning"):
        for read, is_news in followed.each(teach, batch):
            mail, label = read.followed, classes[read.fingerprint]
            is_correction = bool(state.filed.pop(read.fingerprint, ""))
            mail.filed_as = label
            if is_correction:
                mail.moved_at = 0
                why, counts = f"a sweep had filed it, and you moved it to {label}", ["refiled"]
            elif is_news and label != rules.LEAVE_ALONE:
                why, counts = f"you keep it in {label}", []
            else:
                continue
            followed.note(followed.action(read, "learn_folder", label, why, counts_as=counts))


def _teach(followed: FollowedMail, batch: list[ReadMail], overrule: bool) -> list[bool]:
    return followed.classifier.learn([(read.raw, _is_in_junk(read)) for read in batch], overrule)


def _is_in_junk(read: ReadMail) -> bool:
    return read.followed.place == Role.JUNK


def _label(followed: FollowedMail, read: ReadMail) -> str:
    return followed.classifier.spam if _is_in_junk(read) else followed.classifier.ham
