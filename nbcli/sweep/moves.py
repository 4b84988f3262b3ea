"""How far a move to Junk has got, and what is left of it. These functions touch no account.

A move may be cut short anywhere, so its progress is never remembered: only which keys it began
with. The rest is read from where the mail's copies are, in the same run or in the next.
"""

from nbcli.sweep.findings import Copy, Survey, roles_of
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.state import Mail, MoveStep


def begin(mail: Mail, copies: list[Copy], survey: Survey) -> None:
    mail.step, mail.junked = MoveStep.MOVE, True
    mail.originals = [copy.key for copy in copies if copy.role == Role.INBOX]
    survey.let_go(copy for copy in copies if copy.role != Role.INBOX)


def remainder(mail: Mail, copies: list[Copy], junk: str) -> tuple[list[str], list[str]]:
    """The originals to remove, as each has a copy of its own, and those still to be sent."""
    left = sorted(originals(mail, copies), key=lambda copy: not copy.deleted)
    # A copy that is back in the inbox has been rescued, and its original is surplus all the same.
    made = [c for c in _others(mail, copies) if c.folder == junk or c.role == Role.INBOX]
    confirmed = max(len(made) - (len(mail.originals) - len(left)), 0)
    unsent = [copy.key for copy in left[confirmed:] if copy.unread and not copy.deleted]
    return [copy.key for copy in left[:confirmed]], unsent if mail.step == MoveStep.MOVE else []


def end(mail: Mail, copies: list[Copy]) -> None:
    """A mail of which only originals are to be seen never left, and so was not rescued."""
    stays = any(not copy.deleted for copy in originals(mail, copies))
    if stays and roles_of(_others(mail, copies)) <= {Role.VIEW, Role.TRASH}:
        mail.junked, mail.step = (
            False,
            MoveStep.SCORE if mail.step == MoveStep.MOVE else MoveStep.WAIT,
        )
    else:
        mail.step = MoveStep.NOTHING
    mail.originals = []


def resume(mail: Mail, copies: list[Copy], renumbered: bool) -> None:
    """Ends an earlier run's move, unless a copy has been made and an original remains."""
    if renumbered:
        keys = [copy.key for copy in copies if copy.role == Role.INBOX]
        mail.originals = (keys + [""] * len(mail.originals))[: len(mail.originals)]
        mail.step = MoveStep.CONFIRM  # one in the inbox may have been rescued, so none is sent
    copied = roles_of(_others(mail, copies)) & {Role.JUNK, Role.INBOX}
    if not (copied and originals(mail, copies)):
        end(mail, copies)


def originals(mail: Mail, copies: list[Copy]) -> list[Copy]:
    return [copy for copy in copies if copy.role == Role.INBOX and copy.key in mail.originals]


def _others(mail: Mail, copies: list[Copy]) -> list[Copy]:
    return [copy for copy in copies if not copy.deleted and copy not in originals(mail, copies)]
