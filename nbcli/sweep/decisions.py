"""Decides what is done with one mail, from the model's judgement and from who sent it."""

from typing import NamedTuple

from nbcli.settings import UNSURE
from nbcli.sweep.classifier import Judgement
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.people import People, Sender

# Probabilities of spam. Mail that was merely left somewhere teaches nothing if it looks otherwise.
_LOOKS_LIKE_SPAM = 0.5
_LOOKS_REAL = 0.1


class Decision(NamedTuple):
    target: Role | None  # None leaves the mail where it is
    label: str
    why: str


def for_new_mail(
    judged: Judgement, sender: Sender, people: People, spam: str, ham: str, can_review: bool
) -> Decision:
    is_likely = judged.verdict == UNSURE and (judged.probability or 0) >= 0.5
    if (trusted := people.why_trusted(sender)) and judged.verdict != ham:
        return Decision(None, ham, trusted)
    if blocked := people.why_blocked(sender):
        return Decision(Role.JUNK, spam, f"{blocked}; {judged.why}" if judged.is_spam else blocked)
    target = Role.JUNK if judged.is_spam else Role.UNSURE if is_likely and can_review else None
    if target and people.why_trusted(sender._replace(is_forged=False)):
        why = f"it claims to be from someone you know, but DMARC failed; {judged.why}"
        return Decision(target, judged.verdict, why)
    return Decision(target, judged.verdict, judged.why)


def why_maybe_spam(judged: Judgement, sender: Sender, people: People, valued: bool) -> str | None:
    """Returns why a mail that was read and kept may be spam all the same, or None."""
    if valued or people.why_trusted(sender):
        return None
    looks_so = (judged.probability or 0) >= _LOOKS_LIKE_SPAM
    return people.why_blocked(sender) or ("it looks like spam" if looks_so else None)


def why_maybe_real(judged: Judgement, sender: Sender, people: People, valued: bool) -> str | None:
    """Returns why a mail that a filter put in Junk may be real, or None."""
    if valued:
        return "it was answered, starred or marked as not junk"
    if people.why_blocked(sender):
        return None
    looks_so = judged.probability is not None and judged.probability < _LOOKS_REAL
    return people.why_trusted(sender) or (judged.why if looks_so else None)
