"""Gives each mail its next step, from a survey. These functions touch no account, file or clock."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from nbcli.sweep import moves
from nbcli.sweep.account import Metadata
from nbcli.sweep.folder_roles import SET_ASIDE, Role, place_of
from nbcli.sweep.mail_locations import Copy, Survey, places_of, roles_of
from nbcli.sweep.state import Contents, Mail, NextStep, Sighting, State

DAY = 86_400
KEPT_DAYS = 7  # time enough to junk, delete or file a mail that was opened
JUNK_DAYS = 14  # time enough to miss a real mail, and look for it in Junk
NEW_DAYS = 14  # providers purge Junk by age, so older mail might not be there to rescue
LEAVE_ALONE = "INBOX"  # the filing model's class for mail that belongs in none of its folders
FOLLOWED_DAYS = 30
_OLD_MAILS = 500  # of those that were kept before a sweep saw them
_MOST_FILED = 20_000  # that the state remembers
# So many mails that leave Junk for one folder are no rescue: the first if they are half of Junk.
_FEW_AT_ONCE, _MANY_AT_ONCE = 5, 25


def worth_reading(
    found: Mapping[str, Metadata],
    unread: Collection[str],
    folder: str,
    role: Role,
    state: State,
    now: float,
) -> list[str]:
    """Chooses among a folder's new keys: all of Junk, recent mail, what may be a followed mail in
    a new place, and the latest of the old mail that was read and kept."""
    if role in SET_ASIDE:
        return list(found)
    followed, horizon = {mail.arrived for mail in state.mails.values()}, _horizon(state, now)
    wanted = {
        key
        for key, (arrived, file_time, _) in found.items()
        if arrived >= horizon or arrived in followed or file_time in followed
    }
    if role in (Role.INBOX, Role.ARCHIVE) or folder in state.learned_folders:
        kept = [key for key in found if key not in wanted and key not in unread]
        wanted.update(sorted(kept, key=lambda key: found[key].arrived)[-_OLD_MAILS:])
    return [key for key in found if key in wanted]


def notice(state: State, survey: Survey, now: float) -> dict[str, int]:
    """Brings `state` up to date. Returns the folders that much of Junk left for, and how much."""
    replaced_places = {
        place_of(name, old.role)
        for name, old in state.folders.items()
        if not _same(old, survey.folders.get(name))
    }
    for fingerprint, mail in state.mails.items():
        if move := mail.move:
            copies = survey.copies.get(fingerprint, [])
            moves.resume(state, fingerprint, copies, renumbered=move.source in replaced_places)
    settled = {fingerprint: mail for fingerprint, mail in state.mails.items() if not mail.move}
    state.last_move = max([state.last_move, *(mail.moved_at for mail in settled.values())])
    _allow_for_renaming(settled, replaced_places, state, survey)
    emptied = _emptied_junk(settled, survey)
    binned = set().union(*emptied.values())
    for fingerprint, mail in settled.items():
        if fingerprint not in binned:
            _follow(mail, survey.shown(fingerprint), survey, now)
    for fingerprint, sighting in survey.sightings.items():
        if fingerprint not in state.mails and roles_of(survey.shown(fingerprint)) - {Role.VIEW}:
            state.mails[fingerprint] = _first_seen(sighting, state, survey, now)
        if fingerprint in state.mails:
            state.mails[fingerprint].gmail_id = sighting.gmail_id
    state.swept, state.folders, state.sightings = now, survey.folders, {}
    _forget_old(state, survey, now - FOLLOWED_DAYS * DAY)
    return {name: len(fingerprints) for name, fingerprints in emptied.items()}


def has_stayed(mail: Mail, copies: list[Copy], now: float) -> bool:
    """Whether a mail that is waiting has been kept, or left in Junk, long enough to be learned."""
    roles = roles_of(copies)
    if mail.step == NextStep.WAIT_IN_JUNK:
        return Role.JUNK in roles and mail.found_in_junk <= now - JUNK_DAYS * DAY
    # A folder of everything may show Trash too.
    is_kept = Role.INBOX in roles or (bool(roles) and Role.TRASH not in roles)
    is_marked = any(copy.marked_junk for copy in copies)
    return is_kept and not is_marked and _was_read_long_ago(mail, now)


def has_never_left(mail: Mail, place: str) -> bool:
    """Whether a mail is waiting in the place where it was first seen."""
    is_waiting = mail.step != NextStep.NOTHING and not mail.move
    return is_waiting and mail.place == place and not mail.came_from


def may_come_back(mail: Mail, copy: Copy, now: float) -> bool:
    """Whether a mail that a filter has junked is recent, and its owner has yet to look at it."""
    is_recent = mail.arrived >= now - FOLLOWED_DAYS * DAY
    return is_recent and copy.role == Role.JUNK and copy.unread


def is_undoable(mail: Mail, copies: list[Copy], state: State) -> bool:
    """Returns whether the last sweep that moved anything moved this mail, and it is still there."""
    is_there = mail.place in places_of(copies)
    return 0 < mail.moved_at == state.last_move and is_there and not mail.move


def filing_class(
    mail: Mail, copies: list[Copy], filed_in: str, folders: Collection[str], now: float
) -> str:
    """Returns the class that the owner's doings give a mail in the filing model, or "" if none.

    `filed_in` is the place where a sweep has filed it, if one has. That teaches nothing.
    """
    if mail.move or mail.is_set_aside or filed_in in places_of(copies):
        return ""
    holders = [copy.folder.name for copy in _kept_elsewhere(copies) if copy.folder.name in folders]
    if holders:
        return mail.filed_as if mail.filed_as in holders else holders[0]
    in_inbox = [copy for copy in copies if copy.role == Role.INBOX]
    was_taken_out = bool(filed_in) or mail.filed_as in folders
    is_kept = _was_read_long_ago(mail, now) and not any(copy.unread for copy in in_inbox)
    return LEAVE_ALONE if in_inbox and (was_taken_out or is_kept) else ""


def _was_read_long_ago(mail: Mail, now: float) -> bool:
    return max(mail.arrived, mail.unread_at) <= now - KEPT_DAYS * DAY


def _allow_for_renaming(
    mails: Mapping[str, Mail], replaced_places: set[str], state: State, survey: Survey
) -> None:
    """Follows mail whose folder was renamed while it was set aside, which rescues nothing."""
    added = {
        name for name, new in survey.folders.items() if not _same(state.folders.get(name), new)
    }
    for fingerprint, mail in mails.items():
        copies = survey.shown(fingerprint)
        is_gone = mail.place in replaced_places and mail.place not in places_of(copies)
        in_new_folder = [copy for copy in _kept_elsewhere(copies) if copy.folder.name in added]
        if mail.is_set_aside and is_gone and in_new_folder:
            mail.place, mail.moved_at = in_new_folder[0].place, 0


def _follow(mail: Mail, copies: list[Copy], survey: Survey, now: float) -> None:
    """Notices whether the owner has moved a mail into or out of Junk or review."""
    roles = roles_of(copies)
    if roles & SET_ASIDE:
        aside = Role.JUNK if Role.JUNK in roles else Role.UNSURE
        if mail.place != aside:
            step = NextStep.LEARN_SPAM if aside == Role.JUNK else NextStep.NOTHING
            _moved_by_owner(mail, aside, step, now)
            survey.let_go([copy for copy in copies if copy.role != aside and not copy.fresh])
        mail.noted = now
    elif mail.is_set_aside and (Role.INBOX in roles or _kept_elsewhere(copies)):
        _moved_by_owner(mail, Role.INBOX, NextStep.LEARN_HAM, now)
    elif mail.step == NextStep.SCORE and copies and not _may_be_moved(copies):
        mail.step = NextStep.WAIT
    if any(copy.unread for copy in copies):
        mail.unread_at = now


def _moved_by_owner(mail: Mail, place: str, step: NextStep, now: float) -> None:
    mail.came_from, mail.place = mail.place, place
    mail.step, mail.noted = step, now
    mail.moved_at = mail.found_in_junk = 0


def _emptied_junk(mails: Mapping[str, Mail], survey: Survey) -> dict[str, set[str]]:
    """Finds folders of unknown use that much of Junk has gone to at once, with the fingerprints.

    Such a folder is likely a mail client's bin, so these copies are let go.
    """
    left: dict[str, dict[str, list[Copy]]] = defaultdict(dict)
    staying = 0
    for fingerprint, mail in mails.items():
        copies = survey.shown(fingerprint) if mail.place == Role.JUNK else []
        kept = _kept_elsewhere(copies)
        if Role.JUNK in roles_of(copies):
            staying += 1
        elif kept and roles_of(copies) - {Role.VIEW} == {Role.OTHER}:
            left[kept[0].folder.name][fingerprint] = copies
    least = min(max(staying, _FEW_AT_ONCE), _MANY_AT_ONCE)
    emptied = {name: gone for name, gone in left.items() if len(gone) >= least}
    for gone in emptied.values():
        survey.let_go(copy for copies in gone.values() for copy in copies)
    return {name: set(gone) for name, gone in emptied.items()}


def _first_seen(sighting: Sighting, state: State, survey: Survey, now: float) -> Mail:
    """Starts to follow a mail."""
    copies, main = survey.shown(sighting.fingerprint), survey.main_copy(sighting.fingerprint)
    assert main
    mail = Mail(sighting.arrived, now, place=main.place)
    is_new = sighting.arrived >= _horizon(state, now)
    if mail.is_set_aside:
        survey.let_go([copy for copy in copies if copy.role != main.role])
    if sighting.learned:
        return mail
    if main.role == Role.JUNK:
        folder = main.folder.name
        was_watched = _same(state.folders.get(folder), survey.folders[folder]) and not main.late
        mail.found_in_junk = 0 if sighting.marked_by == "nbcli" else now
        mail.step = _first_step_in_junk(sighting, main, is_new, was_watched)
    elif main.role in (Role.INBOX, Role.ARCHIVE):
        mail.step = NextStep.SCORE if is_new and _may_be_moved(copies) else NextStep.WAIT
        mail.unread_at = now if any(copy.unread for copy in copies) else 0
    return mail


def _first_step_in_junk(
    sighting: Sighting, copy: Copy, is_new: bool, was_watched: bool
) -> NextStep:
    """A mail that turns up in Junk is a filter's verdict, unless it is old or has been read, which
    suggests that it was elsewhere at the last sweep."""
    was_elsewhere = not (is_new and copy.unread)
    if was_watched and was_elsewhere and not sighting.marked_by:
        return NextStep.LEARN_SPAM
    if is_new or sighting.spared:
        return NextStep.CHECK_JUNK
    return NextStep.NOTHING if sighting.marked_by == "nbcli" else NextStep.WAIT_IN_JUNK


def _forget_old(state: State, survey: Survey, before: float) -> None:
    for fingerprint, mail in list(state.mails.items()):
        if max(mail.noted, mail.arrived) < before and not mail.move:
            del state.mails[fingerprint]
    for fingerprint in survey.copies.keys() - state.mails.keys():
        survey.let_go(survey.copies[fingerprint])
    state.failures = {name: each for name, each in state.failures.items() if each.last >= before}
    state.filed = dict([*state.filed.items()][-_MOST_FILED:])


def _horizon(state: State, now: float) -> float:
    """Returns the time after which mail counts as new, however long ago the last sweep was."""
    return min(now - NEW_DAYS * DAY, (state.swept or now) - DAY)


def _same(old: Contents | None, new: Contents | None) -> bool:
    return bool(old and new and (old.role, old.validity) == (new.role, new.validity))


def _kept_elsewhere(copies: list[Copy]) -> list[Copy]:
    """Returns the copies that show the owner to be keeping a mail outside the inbox.

    One in All Mail does not, as a mail that a client deletes from Gmail stays there.
    """
    if Role.TRASH in roles_of(copies):
        return []
    return [c for c in copies if c.role in (Role.OTHER, Role.ARCHIVE) and not c.marked_junk]


def _may_be_moved(copies: list[Copy]) -> bool:
    in_inbox = [copy for copy in copies if copy.role == Role.INBOX]
    return bool(in_inbox) and all(copy.unread and not copy.valued for copy in in_inbox)
