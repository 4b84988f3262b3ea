"""Gives each mail its next step, from a survey. These functions touch no account, file or clock."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from nbcli.sweep import moves
from nbcli.sweep.account import Metadata
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.mail_locations import Copy, Survey, roles_of
from nbcli.sweep.state import Contents, Mail, NextStep, Sighting, State

DAY = 86_400
KEPT_DAYS = 7  # time enough to junk or delete a spam that was opened
JUNK_DAYS = 14  # time enough to miss a real mail, and look for it in Junk
NEW_DAYS = 14  # providers purge Junk by age, so older mail might not be there to rescue
_FOLLOWED_DAYS = 30
_OLD_MAILS = 500  # of those that were kept before a sweep saw them
# So many mails that leave Junk for one folder are no rescue: the first if they are half of Junk.
_FEW_AT_ONCE, _MANY_AT_ONCE = 5, 25
_SET_ASIDE = {Role.JUNK, Role.UNSURE}


def worth_reading(
    found: Mapping[str, Metadata], unread: Collection[str], role: Role, state: State, now: float
) -> list[str]:
    """Chooses among a folder's new keys: all of Junk, recent mail, what may be a followed mail in
    a new place, and the latest of the old mail that was read and kept."""
    followed, horizon = {mail.arrived for mail in state.mails.values()}, _horizon(state, now)
    wanted = {
        key
        for key, (arrived, file_time, _) in found.items()
        if role in _SET_ASIDE or arrived >= horizon or arrived in followed or file_time in followed
    }
    if role in (Role.INBOX, Role.ARCHIVE):
        kept = [key for key in found if key not in wanted and key not in unread]
        wanted.update(sorted(kept, key=lambda key: found[key].arrived)[-_OLD_MAILS:])
    return [key for key in found if key in wanted]


def notice(state: State, survey: Survey, now: float) -> dict[str, int]:
    """Brings `state` up to date. Returns the folders that much of Junk left for, and how much."""
    replaced = {
        old.role for name, old in state.folders.items() if not _same(old, survey.folders.get(name))
    }
    added = {
        name for name, new in survey.folders.items() if not _same(state.folders.get(name), new)
    }
    for fingerprint, mail in state.mails.items():
        if mail.originals:
            renumbered = bool(replaced & moves.sources(mail))
            moves.resume(mail, survey.copies.get(fingerprint, []), renumbered)
    settled = {f: mail for f, mail in state.mails.items() if not mail.originals}
    state.last_move = max([state.last_move, *(mail.moved_at for mail in settled.values())])
    for fingerprint, mail in settled.items():
        copies = survey.shown(fingerprint)
        was_in = Role.UNSURE if mail.in_review else Role.JUNK
        in_new_folder = any(copy.folder.name in added for copy in _filed(copies))
        if was_in in replaced and in_new_folder and was_in not in roles_of(copies):
            mail.junked = mail.in_review = False  # the folder was renamed, which rescues nothing
    emptied = _emptied_junk(settled, survey)
    for fingerprint, mail in settled.items():
        if not any(fingerprint in fingerprints for fingerprints in emptied.values()):
            _follow(mail, survey.shown(fingerprint), survey, now)
    for fingerprint, sighting in survey.sightings.items():
        if fingerprint not in state.mails and roles_of(survey.shown(fingerprint)) - {Role.VIEW}:
            state.mails[fingerprint] = _first_seen(sighting, state, survey, now)
        if fingerprint in state.mails:
            state.mails[fingerprint].gmail_id = sighting.gmail_id
    state.swept, state.folders, state.sightings = now, survey.folders, {}
    _forget_old(state, survey, now - _FOLLOWED_DAYS * DAY)
    return {name: len(fingerprints) for name, fingerprints in emptied.items()}


def is_kept_long_enough(mail: Mail, copies: list[Copy], now: float) -> bool:
    roles = roles_of(copies)  # a folder of everything may show Trash too
    is_kept = Role.INBOX in roles or (bool(roles) and Role.TRASH not in roles)
    return (
        mail.step == NextStep.WAIT
        and is_kept
        and not any(copy.marked_junk for copy in copies)
        and max(mail.arrived, mail.unread_at) <= now - KEPT_DAYS * DAY
    )


def is_left_long_enough(mail: Mail, copies: list[Copy], now: float) -> bool:
    return (
        mail.step == NextStep.WAIT_IN_JUNK
        and Role.JUNK in roles_of(copies)
        and mail.found_in_junk <= now - JUNK_DAYS * DAY
    )


def is_undoable(mail: Mail, copies: list[Copy], state: State) -> bool:
    """Returns whether the last sweep that moved anything moved this mail, and it is still there."""
    is_there = bool(roles_of(copies) & _SET_ASIDE)
    return 0 < mail.moved_at == state.last_move and is_there and not mail.originals


def _follow(mail: Mail, copies: list[Copy], survey: Survey, now: float) -> None:
    roles = roles_of(copies)
    if Role.JUNK in roles:
        if not mail.junked:
            _moved_by_owner(mail, NextStep.LEARN_SPAM, now)
            survey.let_go([copy for copy in copies if copy.role != Role.JUNK and not copy.fresh])
        mail.noted = now
    elif Role.UNSURE in roles:
        if mail.junked or not mail.in_review:
            _moved_by_owner(mail, NextStep.NOTHING, now)
            survey.let_go([copy for copy in copies if copy.role != Role.UNSURE and not copy.fresh])
        mail.in_review, mail.noted = True, now
    elif (mail.junked or mail.in_review) and (Role.INBOX in roles or _filed(copies)):
        _moved_by_owner(mail, NextStep.LEARN_HAM, now)
    elif mail.step == NextStep.SCORE and copies and not _may_be_moved(copies):
        mail.step = NextStep.WAIT
    if mail.step == NextStep.WAIT and any(copy.unread for copy in copies):
        mail.unread_at = now


def _moved_by_owner(mail: Mail, step: NextStep, now: float) -> None:
    mail.step, mail.junked, mail.noted = step, step == NextStep.LEARN_SPAM, now
    mail.moved_at = mail.found_in_junk = 0


def _emptied_junk(mails: Mapping[str, Mail], survey: Survey) -> dict[str, set[str]]:
    """Finds folders of unknown use that much of Junk has gone to at once, with the fingerprints.

    Such a folder is likely a mail client's bin, so these copies are let go.
    """
    left: dict[str, dict[str, list[Copy]]] = defaultdict(dict)
    staying = 0
    for fingerprint, mail in mails.items():
        copies = survey.shown(fingerprint) if mail.junked else []
        if Role.JUNK in roles_of(copies):
            staying += 1
        elif roles_of(copies) - {Role.VIEW} == {Role.OTHER} and (filed := _filed(copies)):
            left[filed[0].folder.name][fingerprint] = copies
    least = min(max(staying, _FEW_AT_ONCE), _MANY_AT_ONCE)
    emptied = {name: gone for name, gone in left.items() if len(gone) >= least}
    for gone in emptied.values():
        survey.let_go(copy for copies in gone.values() for copy in copies)
    return {name: set(gone) for name, gone in emptied.items()}


def _first_seen(sighting: Sighting, state: State, survey: Survey, now: float) -> Mail:
    """Starts to follow a mail. One in Junk is a filter's verdict, unless it is old or has been
    read, which shows that it has been elsewhere since the last sweep."""
    mail, copies = Mail(sighting.arrived, now), survey.shown(sighting.fingerprint)
    is_new = sighting.arrived >= _horizon(state, now)
    if aside := next((copy for copy in copies if copy.role in _SET_ASIDE), None):
        survey.let_go([copy for copy in copies if copy.role != aside.role])
        mail.junked, mail.in_review = aside.role == Role.JUNK, aside.role == Role.UNSURE
        if mail.in_review or sighting.learned:
            return mail
        mail.found_in_junk = 0 if sighting.marked_by == "nbcli" else now
        name = aside.folder.name
        is_watched = _same(state.folders.get(name), survey.folders[name]) and not aside.late
        if is_watched and not sighting.marked_by and not (aside.unread and is_new):
            mail.step = NextStep.LEARN_SPAM
        elif is_new:
            mail.step = NextStep.CHECK_JUNK
        elif mail.found_in_junk:
            mail.step = NextStep.WAIT_IN_JUNK
    elif roles_of(copies) & {Role.INBOX, Role.ARCHIVE} and not sighting.learned:
        mail.step = NextStep.SCORE if is_new and _may_be_moved(copies) else NextStep.WAIT
        mail.unread_at = now if any(copy.unread for copy in copies) else 0
    return mail


def _forget_old(state: State, survey: Survey, before: float) -> None:
    for fingerprint, mail in list(state.mails.items()):
        if max(mail.noted, mail.arrived) < before and not mail.originals:
            del state.mails[fingerprint]
    for fingerprint in survey.copies.keys() - state.mails.keys():
        survey.let_go(survey.copies[fingerprint])
    state.failures = {name: each for name, each in state.failures.items() if each.last >= before}


def _horizon(state: State, now: float) -> float:
    """Returns the time after which mail counts as new, however long ago the last sweep was."""
    return min(now - NEW_DAYS * DAY, (state.swept or now) - DAY)


def _same(old: Contents | None, new: Contents | None) -> bool:
    return bool(old and new and (old.role, old.validity) == (new.role, new.validity))


def _filed(copies: list[Copy]) -> list[Copy]:
    """Returns the copies that show the owner to be keeping a mail outside the inbox.

    One in All Mail does not, as a mail that a client deletes from Gmail stays there.
    """
    if Role.TRASH in roles_of(copies):
        return []
    return [c for c in copies if c.role in (Role.OTHER, Role.ARCHIVE) and not c.marked_junk]


def _may_be_moved(copies: list[Copy]) -> bool:
    in_inbox = [copy for copy in copies if copy.role == Role.INBOX]
    return bool(in_inbox) and all(copy.unread and not copy.valued for copy in in_inbox)
