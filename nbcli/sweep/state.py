"""The state that one sweep leaves for the next, in a file beside the model. It holds no mail text.

A mail is known by a fingerprint of its bytes, since its key changes whenever it is moved. A place
is where mail can be moved from and to: see `folder_roles.place_of`.
"""

import hashlib
import os
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from nbcli.sweep.folder_roles import SET_ASIDE, Role
from nbcli.sweep.json_files import read_json, typed, write_json
from nbcli.sweep.people import People

_FORMAT = 3


class NextStep(StrEnum):
    """The next thing that a sweep does with a mail, once any move of it has ended."""

    NOTHING = "nothing"
    SCORE = "score"
    WAIT = "wait"  # to learn it as ham, once it has been read and kept
    CHECK_JUNK = "check junk"  # a filter put it in Junk, and it may be real
    WAIT_IN_JUNK = "wait in junk"  # to learn it as spam, once its owner has left it there
    LEARN_SPAM = "learn spam"
    LEARN_HAM = "learn ham"


@dataclass
class Move:
    """A move under way. It is saved before the first command, so any part may have happened."""

    source: str
    target: str
    originals: list[str]  # the keys that it began with
    began: float
    is_undo: bool = False
    is_sent: bool = False  # then it is never sent again


@dataclass
class Mail:
    """A mail that sweeps are following."""

    arrived: float
    noted: float  # when it was first seen, last moved, or last seen set aside
    step: NextStep = NextStep.NOTHING
    place: str = Role.INBOX.value  # where it was first seen, or last moved to, but never Trash
    came_from: str = ""  # its place before that move
    moved_at: float = 0  # the time of the sweep that made that move, if a sweep did
    move: Move | None = None
    unread_at: float = 0  # when it was last seen unread
    found_in_junk: float = 0  # when it was first seen, if that was in Junk and not nbcli's doing
    filed_as: str = ""  # the class under which the filing model has learned it
    gmail_id: str = ""

    @property
    def is_set_aside(self) -> bool:
        return self.place in SET_ASIDE


@dataclass
class Contents:
    """A folder as it was last listed."""

    role: Role
    validity: int
    fingerprints: dict[str, str]  # by key; empty for a mail that is not followed


@dataclass
class Sighting:
    """A mail that has been downloaded, and that the rules have yet to see."""

    fingerprint: str
    arrived: float
    marked_by: str = ""  # "nbcli" or "server", if it carries that filter's verdict of spam
    gmail_id: str = ""
    learned: bool = False  # a first model was made of it
    spared: bool = False  # it is in Junk, and a first model left it out as maybe real


@dataclass
class Failure:
    """The failed attempts to fetch, read or move one mail."""

    first: float
    last: float
    count: int = 0


@dataclass
class State:
    account: str = ""
    swept: float | None = None
    folders: dict[str, Contents] = field(default_factory=dict)  # by name
    mails: dict[str, Mail] = field(default_factory=dict)  # by fingerprint
    people: People = field(default_factory=People)
    last_move: float = 0  # the time of the last sweep that moved anything
    calibrated_spams: int | None = None  # how many the model held when last recalibrated in full
    sightings: dict[str, Sighting] = field(default_factory=dict)  # by folder, validity and key
    failures: dict[str, Failure] = field(default_factory=dict)  # by the same, or by fingerprint
    is_upgraded: bool = False  # from a format that took less from Sent, which is read again
    learned_folders: set[str] = field(default_factory=set)  # the filing model has their old mail
    # By fingerprint, the places where sweeps have filed mail. It outlasts `mails`.
    filed: dict[str, str] = field(default_factory=dict)


def state_path(model_path: str, account: str) -> str:
    """Returns the state file of one of a model's accounts, which is the same by TLS or STARTTLS."""
    name = os.fsencode(account.removeprefix("imaps://").removeprefix("imap://").lower())
    return f"{os.path.realpath(model_path)}.sweep-{hashlib.sha256(name).hexdigest()[:12]}.json"


def filing_path(model_path: str, account: str) -> str:
    """Returns the file of the model whose classes are the account's folders."""
    return state_path(model_path, account).removesuffix(".json") + ".filing.npz"


def read_state(path: str) -> State:
    fix = "delete it, and the next sweep starts afresh"
    return read_json(path, State, _FORMAT, fix, _migrate) or State()


def write_state(path: str, state: State, model_path: str) -> None:
    write_json(path, state, _FORMAT, model_path, private=False)


def _migrate(format: int, saved: dict[str, Any]) -> None:
    if format < 2:
        for contents in saved["folders"].values():
            del contents["next_uid"]
    if format < 3:
        old_mails = typed(saved.get("mails", {}), dict[str, _MailOfFormat2])
        saved["mails"] = {fingerprint: old.upgraded() for fingerprint, old in old_mails.items()}
        saved["people"] = people = typed(saved.get("people", {}), People)
        # Writing to an address used to outweigh any junking, before or after.
        people.junked = {key: v for key, v in people.junked.items() if key not in people.written_to}
        saved["is_upgraded"] = True


@dataclass
class _MailOfFormat2:
    """Then a mail that was on its way to Junk or to review counted as being there."""

    arrived: float
    noted: float
    step: str = "nothing"  # or "move" or "confirm", during a move
    junked: bool = False
    unread_at: float = 0
    originals: list[str] = field(default_factory=list)
    target: Role = Role.JUNK
    in_review: bool = False
    moved_at: float = 0
    found_in_junk: float = 0
    gmail_id: str = ""

    def upgraded(self) -> Mail:
        mail = Mail(self.arrived, self.noted, unread_at=self.unread_at, gmail_id=self.gmail_id)
        mail.found_in_junk, is_sent = self.found_in_junk, self.step == "confirm"
        if self.originals and self.target != Role.INBOX:
            mail.step = NextStep.SCORE
            mail.move = Move(Role.INBOX, self.target, self.originals, self.moved_at, False, is_sent)
            return mail
        if self.junked:
            mail.place = Role.JUNK
        elif self.in_review and self.step != NextStep.LEARN_HAM:
            mail.place = Role.UNSURE
        if self.moved_at:
            mail.came_from, mail.moved_at = Role.INBOX, self.moved_at
        elif self.in_review and mail.place != Role.UNSURE:
            mail.came_from = Role.UNSURE
        if self.originals:
            mail.move = Move(mail.place, Role.INBOX, self.originals, 0, True, is_sent)
        else:
            mail.step = NextStep(self.step)
        return mail
