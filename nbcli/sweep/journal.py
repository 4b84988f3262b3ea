"""The bounded record of an account's sweeps that `status` shows, in a file beside the model.

It holds senders and subjects, so only its owner may read it.
"""

import glob
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from nbcli.settings import UNSURE
from nbcli.sweep.json_files import read_json, write_json

COUNTS = ("scored", "moved", "rescued", "missed", "unsure", "brought_back", "filed", "refiled")
COUNT_OF_MOVE = {"move": "moved", "file": "filed", "bring_back": "brought_back"}  # by action
_FORMAT = 2
_MOST_ACTIONS = 2_500  # of moves and corrections, and as many again of all others
_MOST_WEEKS, _MOST_MESSAGES, _MOST_MAYBE_REAL = 104, 20, 200
_WARNING_DAYS = 7
_CHARACTERS = 300  # of a sender, a subject or a reason


@dataclass
class Action:
    """Something that a sweep did with one mail."""

    # move (to Junk or review), file, bring_back, undo, leave, learn, skip (to learn), learn_folder,
    # or notice (in Junk)
    action: str
    label: str
    probability: float | None  # of spam
    why: str
    id: str  # as a source, where the mail was last seen
    sender: str
    subject: str
    folder: str  # where it was last seen; empty once it has gone
    time: datetime
    fingerprint: str
    counts_as: list[str] = field(default_factory=list)  # of COUNTS
    target: str = ""  # the folder that it was moved to; format 1 did not note that
    identity: int = 0  # as its document has it

    @property
    def is_move(self) -> bool:
        return self.action in COUNT_OF_MOVE or self.action == "undo"

    @property
    def target_name(self) -> str:
        if self.target or not self.is_move:
            return self.target
        if self.action == "undo":
            return "INBOX"
        return "the folder for review" if self.label == UNSURE else "Junk"

    def shown(self) -> dict[str, object]:
        """Returns the fields that the commands print."""
        names = "action", "label", "probability", "why", "id", "sender", "subject", "folder"
        return {name: getattr(self, name) for name in names} | {"target": self.target_name or None}


@dataclass
class Trouble:
    message: str
    time: datetime  # of the latest
    count: int = 1


@dataclass
class Journal:
    account: str
    last_run: datetime | None = None  # of the last sweep that ran to its end
    trouble: list[Trouble] = field(default_factory=list)  # what has stopped the sweeps since
    warnings: list[Trouble] = field(default_factory=list)  # what recent sweeps went round
    weeks: dict[str, dict[str, int]] = field(default_factory=dict)  # by the date of the Monday
    actions: list[Action] = field(default_factory=list)  # oldest first
    maybe_real: list[Action] = field(default_factory=list)  # mail in Junk
    in_review: int = 0  # mails in the folder for unsure mail
    # For each folder that mail is filed into, why none is yet, or "".
    filing: dict[str, str] = field(default_factory=dict)

    def add(self, action: Action) -> None:
        """Records an action. A sweep that tries again replaces its entry, and is counted once."""
        index = self._latest(action.fingerprint)
        if index is not None and _kind(self.actions[index]) == _kind(action):
            self._count(self.actions.pop(index), -1)
        self._count(action, 1)
        self.actions.append(action)

    def take_back_move(self, action: Action) -> None:
        """Corrects the entry of a move that did not happen."""
        self._count(action, -1)
        action.action, action.target = "leave", ""
        action.why = f"it was not moved after all; {action.why}"
        action.counts_as = [name for name in action.counts_as if name not in COUNT_OF_MOVE.values()]
        self._count(action, 1)

    def add_maybe_real(self, action: Action) -> None:
        others = [each for each in self.maybe_real if each.fingerprint != action.fingerprint]
        self.maybe_real = [*others, action][-_MOST_MAYBE_REAL:]

    def add_warning(self, message: str, time: datetime) -> None:
        self.warnings = _with_message(self.warnings, message, time)

    def add_trouble(self, message: str, time: datetime) -> None:
        self.trouble = _with_message(self.trouble, message, time)

    def finish(self, time: datetime) -> None:
        """Records that a sweep has run to its end."""
        self.last_run, self.trouble = time, []
        self.warnings = [w for w in self.warnings if w.time > time - timedelta(_WARNING_DAYS)]
        self.weeks.setdefault(_monday(time), {})

    def totals(self) -> dict[str, int]:
        return {name: sum(week.get(name, 0) for week in self.weeks.values()) for name in COUNTS}

    def _latest(self, fingerprint: str) -> int | None:
        indices = reversed(range(len(self.actions)))
        return next((n for n in indices if self.actions[n].fingerprint == fingerprint), None)

    def _count(self, action: Action, change: int) -> None:
        for name in action.counts_as:
            week = self.weeks.setdefault(_monday(action.time), {})
            week[name] = week.get(name, 0) + change


def _kind(action: Action) -> tuple[str, ...]:
    """Returns what two tries at the same thing have in common, whatever came of them."""
    if action.action == "leave" or action.action in COUNT_OF_MOVE:
        return ("judged",)
    return action.action, action.label


def _monday(time: datetime) -> str:
    return (time.date() - timedelta(time.weekday())).isoformat()


def _with_message(messages: list[Trouble], message: str, time: datetime) -> list[Trouble]:
    count = 1 + sum(each.count for each in messages if each.message == message)
    others = [each for each in messages if each.message != message]
    return [*others, Trouble(message, time, count)][-_MOST_MESSAGES:]


def journal_path(state_path: str) -> str:
    return state_path.removesuffix(".json") + ".journal"


def journal_paths(model_path: str) -> list[str]:
    """Returns the journals of all accounts that have been swept with this model."""
    return sorted(glob.glob(f"{glob.escape(os.path.realpath(model_path))}.sweep-*.journal"))


def read_journal(path: str) -> Journal | None:
    return read_json(path, Journal, _FORMAT, "the next sweep begins a new one")


def write_journal(path: str, journal: Journal, model_path: str) -> None:
    """Saves the latest part. Mail that was simply left or kept never crowds out a move."""
    room = {True: _MOST_ACTIONS, False: _MOST_ACTIONS}
    latest = []
    for action in reversed(journal.actions):
        matters = action.is_move or action.counts_as in (["rescued"], ["missed"], ["refiled"])
        room[matters] -= 1
        if room[matters] >= 0:
            latest.append(action)
    bounded = replace(
        journal,
        weeks=dict(sorted(journal.weeks.items())[-_MOST_WEEKS:]),
        actions=_shortened(reversed(latest)),
        maybe_real=_shortened(journal.maybe_real),
    )
    write_json(path, bounded, _FORMAT, model_path, private=True)


def _shortened(actions: Iterable[Action]) -> list[Action]:
    most = _CHARACTERS
    return [
        replace(each, sender=each.sender[:most], subject=each.subject[:most], why=each.why[:most])
        for each in actions
    ]
