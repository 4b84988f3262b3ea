"""Decides what is done with one mail, from the model's judgement and its sender's standing."""

from typing import NamedTuple

from nbcli.settings import UNSURE
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.people import Standing

# Probabilities of spam.
LIKELY = 0.5
_UNLIKELY = 0.1
_OVERWHELMING = 0.9999


class Judgement(NamedTuple):
    """What the model makes of a mail."""

    verdict: str
    probability: float | None  # of spam; None while the model has one class
    why: str
    is_spam: bool
    knows_spam: bool = True  # a model of very few spams takes nearly all mail for real
    is_learned: bool = False  # the model holds this very mail as real
    review_from: float = LIKELY  # the probability from which an unsure mail is worth a look

    def is_at_least(self, probability: float) -> bool:
        return (self.probability or 0) >= probability


class Decision(NamedTuple):
    target: Role | None  # None leaves the mail where it is
    label: str
    why: str


def for_new_mail(
    judged: Judgement, sender: Standing, spam: str, ham: str, is_cautious: bool = True
) -> Decision:
    """Applies the rules on people to the model's verdict on a mail in the inbox."""
    if sender.blocked:
        return Decision(Role.JUNK, spam, _joined(sender.blocked, judged.is_spam and judged.why))
    if judged.is_learned:
        return Decision(None, judged.verdict, judged.why)
    if sender.imitates:
        why = _joined(sender.imitates, judged.verdict != ham and judged.why)
        if judged.is_spam and not sender.trusted:
            return Decision(Role.JUNK, spam, why)
        return Decision(Role.UNSURE, UNSURE, why)
    if sender.trusted:
        return Decision(None, ham, judged.why if judged.verdict == ham else sender.trusted)
    why = _joined(judged.verdict != ham and sender.forged, judged.why)
    if not judged.is_spam:
        # Login codes and receipts often look a little like phishing, and are wanted at once.
        is_likely = judged.verdict == UNSURE and judged.is_at_least(judged.review_from)
        is_set_aside = is_likely and not sender.verified
        return Decision(Role.UNSURE if is_set_aside else None, judged.verdict, why)
    if sender.verified:
        return Decision(Role.UNSURE, UNSURE, f"{sender.verified}, so it is not junked; {why}")
    if sender.familiar and is_cautious and not judged.is_at_least(_OVERWHELMING):
        why = f"{sender.familiar}, so a move takes more certainty; {why}"
        return Decision(Role.UNSURE, UNSURE, why)
    return Decision(Role.JUNK, spam, why)


def why_not_ham(judged: Judgement, sender: Standing, valued: bool) -> str:
    """Returns why a mail that was read and kept is not to be learned as ham, or ""."""
    if valued or sender.trusted or sender.verified:
        return ""
    if sender.blocked:
        return sender.blocked
    # A likely spam is not enough, as the model must learn the real mail that it gets wrong.
    is_doubted = judged.is_spam and (not sender.familiar or judged.is_at_least(_OVERWHELMING))
    return "it was opened and left, but looks like spam" if is_doubted else ""


def why_not_spam(judged: Judgement, sender: Standing, valued: bool) -> str:
    """Returns why a mail that was left in Junk is not to be learned as spam, or ""."""
    return why_maybe_real(judged, sender, valued, LIKELY)


def why_maybe_real(
    judged: Judgement, sender: Standing, valued: bool, below: float = _UNLIKELY
) -> str:
    """Returns why a mail that a filter put in Junk may be real, or ""."""
    if why := why_vouched_for(sender, valued):
        return why
    looks_real = judged.knows_spam and not judged.is_at_least(below)
    return judged.why if looks_real and not (sender.blocked or sender.imitates) else ""


def why_vouched_for(sender: Standing, valued: bool) -> str:
    """Returns why a mail may be real whatever it says, or ""."""
    if valued:
        return "it was answered, starred or marked as not junk"
    return sender.trusted or sender.familiar or sender.verified


def _joined(*reasons: str | bool) -> str:
    return "; ".join(reason for reason in reasons if isinstance(reason, str) and reason)
