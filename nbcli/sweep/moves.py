"""Works out how far a move has got, and what is left of it. These functions touch no account.

There is one kind of move, from a place to another: junking, setting aside for review, filing,
bringing back and undoing. It may be cut short anywhere, so its progress is never remembered: only
which keys it began with. The rest is read from where the mail's copies are, now or next time.
"""

from typing import NamedTuple

from nbcli.sweep.folder_roles import SET_ASIDE, Role
from nbcli.sweep.mail_locations import Copy, Survey, places_of, roles_of
from nbcli.sweep.state import Mail, Move, NextStep, State


class Remainder(NamedTuple):
    """What is left to do of a move."""

    to_remove: list[Copy]  # originals that have a copy of their own
    to_send: list[Copy]


def begin(mail: Mail, copies: list[Copy], survey: Survey, target: str, now: float) -> None:
    """Starts a move out of the inbox or, if that is the target, out of Junk."""
    source = Role.JUNK if target == Role.INBOX else Role.INBOX
    mail.move = Move(source, target, _keys_in(source, copies), now)
    survey.let_go(copy for copy in copies if copy.place != source)


def begin_undo(mail: Mail, copies: list[Copy], now: float) -> None:
    mail.move = Move(mail.place, mail.came_from, _keys_in(mail.place, copies), now, is_undo=True)


def remainder(move: Move, copies: list[Copy]) -> Remainder:
    left = sorted(originals(move, copies), key=lambda copy: not copy.deleted)
    # If the owner has already moved a copy back, its original is surplus all the same.
    made = [copy for copy in _others(move, copies) if copy.place in (move.target, move.source)]
    already_removed = len(move.originals) - len(left)
    confirmed = max(len(made) - already_removed, 0)
    unsent = [] if move.is_sent else [copy for copy in left[confirmed:] if not copy.deleted]
    if move.source == Role.INBOX and not move.is_undo:  # the owner may have got to it first
        unsent = [copy for copy in unsent if copy.unread and not copy.valued]
    return Remainder(left[:confirmed], unsent)


def end(state: State, fingerprint: str, copies: list[Copy]) -> None:
    """Ends a mail's move, and gives the mail its place and its next step."""
    mail = state.mails[fingerprint]
    move, mail.move = mail.move, None
    assert move
    if _never_left(move, copies):
        if move.is_sent:  # the account lost the copy, and would lose another
            give_up(mail)
        return
    mail.place, mail.came_from = move.target, move.source
    mail.moved_at, mail.found_in_junk = 0 if move.is_undo else move.began, 0
    state.filed.pop(fingerprint, None)
    if move.target in SET_ASIDE:
        mail.step = NextStep.NOTHING  # or the model would learn its own verdicts
    elif not move.is_undo:
        mail.step, mail.unread_at = NextStep.WAIT, move.began
        if move.target != Role.INBOX:
            state.filed[fingerprint] = move.target


def give_up(mail: Mail) -> None:
    """Keeps later sweeps from trying a move again."""
    if mail.step == NextStep.SCORE:
        mail.step = NextStep.WAIT
    elif mail.step == NextStep.CHECK_JUNK:
        mail.step = NextStep.WAIT_IN_JUNK


def resume(state: State, fingerprint: str, copies: list[Copy], renumbered: bool) -> None:
    """Ends an earlier run's move, unless a copy has been made and an original remains."""
    move = state.mails[fingerprint].move
    assert move
    if renumbered:
        keys, count = _keys_in(move.source, copies), len(move.originals)
        move.originals = (keys + [""] * count)[:count]
        move.is_sent = True  # what is in the source now may have been moved back by the owner
    has_copy = places_of(_others(move, copies)) & places_to_watch(move)
    if not (has_copy and originals(move, copies)):
        end(state, fingerprint, copies)


def places_to_watch(move: Move) -> set[str]:
    return {move.source, move.target, Role.INBOX, *SET_ASIDE}


def originals(move: Move, copies: list[Copy]) -> list[Copy]:
    return [copy for copy in copies if copy.place == move.source and copy.key in move.originals]


def _never_left(move: Move, copies: list[Copy]) -> bool:
    """Whether an original is still shown, and no copy is in any folder that keeps mail."""
    stays = any(not copy.deleted for copy in originals(move, copies))
    return stays and roles_of(_others(move, copies)) <= {Role.VIEW, Role.TRASH}


def _others(move: Move, copies: list[Copy]) -> list[Copy]:
    """Returns the copies that are shown, and are not originals."""
    old = originals(move, copies)
    return [copy for copy in copies if not copy.deleted and copy not in old]


def _keys_in(place: str, copies: list[Copy]) -> list[str]:
    return [copy.key for copy in copies if copy.place == place]
