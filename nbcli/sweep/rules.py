"""What a survey means. These functions touch no account, model, file or clock."""

from collections.abc import Collection, Mapping

from nbcli.sweep import moves
from nbcli.sweep.findings import Copy, Survey, roles_of
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.state import Contents, Mail, MoveStep, State

DAY = 86_400
KEPT_DAYS = 7  # time enough to junk or delete a spam that was opened
_NEW_DAYS = 14  # providers purge Junk by age, so older mail might not be there to rescue
_FOLLOWED_DAYS = 30
_OLD_MAILS = 500  # of those that were kept before a sweep saw them; `train` is for more


def worth_reading(
    arrivals: Mapping[str, float], unread: Collection[str], role: Role, state: State, now: float
) -> list[str]:
    """Of a folder's new keys: all of Junk, recent mail, what may be a followed mail in a new
    place, and the latest of the old mail that was read and kept."""
    followed, horizon = {mail.arrived for mail in state.mails.values()}, _horizon(state, now)
    wanted = {
        k for k, at in arrivals.items() if role == Role.JUNK or at >= horizon or at in followed
    }
    if role in (Role.INBOX, Role.ARCHIVE):
        kept = [key for key in arrivals if key not in wanted and key not in unread]
        wanted.update(sorted(kept, key=arrivals.__getitem__)[-_OLD_MAILS:])
    return [key for key in arrivals if key in wanted]


def notice(state: State, survey: Survey, now: float) -> None:
    """Brings `state` up to date, and gives each mail its next step."""
    replaced = {
        old.role for name, old in state.folders.items() if not _same(old, survey.folders.get(name))
    }
    added = {
        name for name, new in survey.folders.items() if not _same(state.folders.get(name), new)
    }
    for fingerprint, mail in state.mails.items():
        if mail.originals:
            moves.resume(mail, survey.copies.get(fingerprint, []), Role.INBOX in replaced)
        if mail.originals:
            continue
        copies = survey.shown(fingerprint)
        filed = {copy.folder for copy in copies if copy.role in (Role.OTHER, Role.ARCHIVE)}
        if Role.JUNK in replaced and filed & added and Role.JUNK not in roles_of(copies):
            mail.junked = False  # Junk was renamed, which rescues nothing
        _follow(mail, copies, survey, now)
    _meet_strangers(state, survey, now)
    state.swept, state.folders = now, survey.folders
    for fingerprint, mail in list(state.mails.items()):
        if max(mail.noted, mail.arrived) < now - _FOLLOWED_DAYS * DAY and not mail.originals:
            del state.mails[fingerprint]
    for fingerprint in survey.copies.keys() - state.mails.keys():
        survey.let_go(survey.copies[fingerprint])


def is_kept_long_enough(mail: Mail, copies: list[Copy], now: float) -> bool:
    since = max(mail.arrived, mail.unread_at)
    return mail.step == MoveStep.WAIT and _kept(roles_of(copies)) and since <= now - KEPT_DAYS * DAY


def _follow(mail: Mail, copies: list[Copy], survey: Survey, now: float) -> None:
    roles = roles_of(copies)
    if Role.JUNK in roles:
        if not mail.junked:
            mail.junked, mail.step = True, MoveStep.LEARN_SPAM
            survey.let_go([copy for copy in copies if copy.role != Role.JUNK and not copy.fresh])
        mail.noted = now
    elif mail.junked and _kept(roles):
        mail.junked, mail.step, mail.noted = False, MoveStep.LEARN_HAM, now
    elif mail.step == MoveStep.SCORE and copies and not _is_unread_in_inbox(copies):
        mail.step = MoveStep.WAIT
    if mail.step == MoveStep.WAIT and any(copy.unread for copy in copies):
        mail.unread_at = now


def _meet_strangers(state: State, survey: Survey, now: float) -> None:
    """A mail that is first seen in Junk is a filter's verdict, unless something shows that it has
    been elsewhere: it is old, it has been read, or that many have passed through the inbox."""
    horizon, passed = _horizon(state, now), _passed_through_inbox(state, survey)
    unexplained = []
    for fingerprint, (arrived, filtered) in survey.sightings.items():
        copies = survey.shown(fingerprint)
        roles = roles_of(copies)
        if fingerprint in state.mails or roles <= {Role.VIEW}:
            continue
        mail = state.mails[fingerprint] = Mail(arrived, now)
        if junk := next((copy for copy in copies if copy.role == Role.JUNK), None):
            mail.junked = True
            survey.let_go([copy for copy in copies if copy.role != Role.JUNK])
            if filtered or not _same(state.folders.get(junk.folder), survey.folders[junk.folder]):
                continue
            if junk.unread and arrived >= horizon:
                unexplained.append(mail)
                continue
            mail.step = MoveStep.LEARN_SPAM
        elif roles & {Role.INBOX, Role.ARCHIVE}:
            is_new = arrived >= horizon and _is_unread_in_inbox(copies)
            mail.step = MoveStep.SCORE if is_new else MoveStep.WAIT
            mail.unread_at = now if any(copy.unread for copy in copies) else 0
        passed -= Role.INBOX not in roles and arrived >= horizon
    if len(unexplained) <= passed:
        for mail in unexplained:
            mail.step = MoveStep.LEARN_SPAM


def _passed_through_inbox(state: State, survey: Survey) -> int:
    """How many UIDs the inbox has given out since the last sweep to mails that are not there."""
    name, new = next(item for item in survey.folders.items() if item[1].role == Role.INBOX)
    old = state.folders.get(name)
    if not (old and _same(old, new) and old.next_uid and new.next_uid):
        return 0
    return new.next_uid - old.next_uid - len(new.fingerprints.keys() - old.fingerprints.keys())


def _horizon(state: State, now: float) -> float:
    """Mail that arrived after this is new, however long ago the last sweep was."""
    return min(now - _NEW_DAYS * DAY, (state.swept or now) - DAY)


def _same(old: Contents | None, new: Contents | None) -> bool:
    return bool(old and new and (old.role, old.validity) == (new.role, new.validity))


def _kept(roles: set[Role]) -> bool:
    """A folder of everything may show Trash too."""
    return Role.INBOX in roles or (bool(roles) and Role.TRASH not in roles)


def _is_unread_in_inbox(copies: list[Copy]) -> bool:
    return {copy.unread for copy in copies if copy.role == Role.INBOX} == {True}
