"""Works out how far a move has got, and what is left of it. These functions touch no account.

A move may be cut short anywhere, so its progress is never remembered: only which keys it began
with. The rest is read from where the mail's copies are, in the same run or in the next.
"""

from nbcli.sweep.folder_roles import Role
from nbcli.sweep.mail_locations import Copy, Survey, roles_of
from nbcli.sweep.state import Mail, NextStep

ROLES = {Role.JUNK, Role.UNSURE, Role.INBOX}  # of the folders that mail is moved from and to


def begin(mail: Mail, copies: list[Copy], survey: Survey, target: Role, now: float) -> None:
    """Starts a move out of the inbox or, to undo one, back into it."""
    mail.step, mail.target = NextStep.MOVE, target
    mail.originals = [copy.key for copy in copies if copy.role in sources(mail)]
    if target != Role.INBOX:
        mail.junked, mail.in_review, mail.moved_at = target == Role.JUNK, target != Role.JUNK, now
        survey.let_go(copy for copy in copies if copy.role != Role.INBOX)


def remainder(mail: Mail, copies: list[Copy]) -> tuple[list[Copy], list[Copy]]:
    """Returns the originals to remove, as each has a copy of its own, and those still to send."""
    left = sorted(originals(mail, copies), key=lambda copy: not copy.deleted)
    # A copy that is back in the inbox has been rescued, and its original is surplus all the same.
    made = [copy for copy in _others(mail, copies) if copy.role in (mail.target, Role.INBOX)]
    confirmed = max(len(made) - (len(mail.originals) - len(left)), 0)
    unsent = [copy for copy in left[confirmed:] if not copy.deleted]
    if mail.target != Role.INBOX:
        unsent = [copy for copy in unsent if copy.unread and not copy.valued]
    return left[:confirmed], unsent if mail.step == NextStep.MOVE else []


def end(mail: Mail, copies: list[Copy]) -> None:
    """Ends a move. A mail of which only originals are to be seen never left, nor was it rescued."""
    stays = any(not copy.deleted for copy in originals(mail, copies))
    never_left = stays and roles_of(_others(mail, copies)) <= {Role.VIEW, Role.TRASH}
    is_undo = mail.target == Role.INBOX
    if never_left != is_undo:  # either way it is in the inbox, and not by its owner's hand
        mail.junked, mail.in_review, mail.moved_at = False, False, 0
    if never_left and not is_undo:
        mail.step = NextStep.SCORE if mail.step == NextStep.MOVE else NextStep.WAIT
    else:
        mail.step = NextStep.NOTHING
    mail.originals = []


def resume(mail: Mail, copies: list[Copy], renumbered: bool) -> None:
    """Ends an earlier run's move, unless a copy has been made and an original remains."""
    if renumbered:
        keys = [copy.key for copy in copies if copy.role in sources(mail)]
        mail.originals = (keys + [""] * len(mail.originals))[: len(mail.originals)]
        mail.step = NextStep.CONFIRM  # one in the inbox may have been rescued, so none is sent
    if not (roles_of(_others(mail, copies)) & ROLES and originals(mail, copies)):
        end(mail, copies)


def sources(mail: Mail) -> set[Role]:
    """Returns the roles of the folders that the mail's move takes it out of."""
    return ROLES - {Role.INBOX} if mail.target == Role.INBOX else {Role.INBOX}


def originals(mail: Mail, copies: list[Copy]) -> list[Copy]:
    return [copy for copy in copies if copy.role in sources(mail) and copy.key in mail.originals]


def _others(mail: Mail, copies: list[Copy]) -> list[Copy]:
    return [copy for copy in copies if not copy.deleted and copy not in originals(mail, copies)]
