"""Decides what is done with one mail, from the model's judgement and from who sent it."""

from typing import NamedTuple

from nbcli.settings import UNSURE
from nbcli.sweep.classifier import Judgement
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.people import People, Sender

# Probabilities of spam.
LIKELY = 0.5
_UNLIKELY = 0.1


class Decision(NamedTuple):
    target: Role | None  # None leaves the mail where it is
    label: str
    why: str


def for_new_mail(
    judged: Judgement, sender: Sender, people: People, spam: str, ham: str, can_review: bool
) -> Decision:
    """Applies the rules on people to the model's verdict on a mail in the inbox."""
    verdict, why = judged.verdict, judged.why
    if (trusted := people.why_trusted(sender)) and verdict != ham:
        return Decision(None, ham, trusted)
    if blocked := people.why_blocked(sender):
        return Decision(Role.JUNK, spam, f"{blocked}; {why}" if judged.is_spam else blocked)
    if verdict != ham and people.why_trusted(sender._replace(is_forged=False)):
        why = f"it claims to be from someone you know, but DMARC failed; {why}"
    if judged.is_spam:
        if judged.is_overwhelming or not (familiar := people.why_familiar(sender)):
            return Decision(Role.JUNK, verdict, why)
        verdict, why = UNSURE, f"{familiar}, so a move takes more certainty; {why}"
    is_likely = verdict == UNSURE and (judged.probability or 0) >= LIKELY
    return Decision(Role.UNSURE if is_likely and can_review else None, verdict, why)


def why_not_ham(judged: Judgement, sender: Sender, people: People, valued: bool) -> str | None:
    """Returns why a mail that was read and kept is not to be learned as ham, or None."""
    if _why_vouched_for(judged, sender, people, valued):
        return None
    is_likely = (judged.probability or 0) >= LIKELY
    why = "it was opened and left, but looks like spam" if is_likely else None
    return people.why_blocked(sender) or why


def why_not_spam(judged: Judgement, sender: Sender, people: People, valued: bool) -> str | None:
    """Returns why a mail that was left in Junk is not to be learned as spam, or None."""
    return why_maybe_real(judged, sender, people, valued, LIKELY)


def why_maybe_real(
    judged: Judgement, sender: Sender, people: People, valued: bool, below: float = _UNLIKELY
) -> str | None:
    """Returns why a mail that a filter put in Junk may be real, or None."""
    looks_real = judged.knows_spam and (judged.probability or 0) < below
    why = judged.why if looks_real and not people.why_blocked(sender) else None
    return _why_vouched_for(judged, sender, people, valued) or why


def _why_vouched_for(judged: Judgement, sender: Sender, people: People, valued: bool) -> str | None:
    if valued:
        return "it was answered, starred or marked as not junk"
    familiar = None if judged.is_overwhelming else people.why_familiar(sender)
    return people.why_trusted(sender) or familiar
