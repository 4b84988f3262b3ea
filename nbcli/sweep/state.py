"""The state that one sweep leaves for the next, in a file beside the model. It holds no mail text.

A mail is known by a fingerprint of its bytes, since its key changes whenever it is moved.
"""

import hashlib
import os
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from nbcli.sweep.folder_roles import Role
from nbcli.sweep.json_files import read_json, write_json
from nbcli.sweep.people import People

_FORMAT = 2


class NextStep(StrEnum):
    """The next thing that a sweep does with a mail."""

    NOTHING = "nothing"
    SCORE = "score"
    WAIT = "wait"  # to learn it as ham, once it has been read and kept
    CHECK_JUNK = "check junk"  # a filter put it in Junk, and it may be real
    WAIT_IN_JUNK = "wait in junk"  # to learn it as spam, once its owner has left it there
    LEARN_SPAM = "learn spam"
    LEARN_HAM = "learn ham"
    MOVE = "move"  # saved before the first command, so any part of the move may have happened
    CONFIRM = "confirm"  # it has been sent, and is never sent again


@dataclass
class Mail:
    """A mail that sweeps are following."""

    arrived: float
    noted: float  # when it was first seen, last moved, or last seen in Junk
    step: NextStep = NextStep.NOTHING
    junked: bool = False  # it was last in Junk, not counting Trash, or is on its way there
    unread_at: float = 0  # when it was last seen unread
    originals: list[str] = field(default_factory=list)  # during a move, the keys that it began with
    target: Role = Role.JUNK  # of that move
    in_review: bool = False  # as `junked`, for the folder of unsure mail
    moved_at: float = 0  # the time of the sweep that moved it, until its owner moves it
    found_in_junk: float = 0  # when it was first seen, if that was in Junk and not nbcli's doing
    gmail_id: str = ""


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


def state_path(model_path: str, account: str) -> str:
    """Returns the state file of one of a model's accounts, which is the same by TLS or STARTTLS."""
    name = os.fsencode(account.removeprefix("imaps://").removeprefix("imap://").lower())
    return f"{os.path.realpath(model_path)}.sweep-{hashlib.sha256(name).hexdigest()[:12]}.json"


def read_state(path: str) -> State:
    fix = "delete it, and the next sweep starts afresh"
    return read_json(path, State, _FORMAT, fix, _migrate) or State()


def _migrate(format: int, saved: dict[str, Any]) -> None:
    if format == 1:
        for contents in saved["folders"].values():
            del contents["next_uid"]


def write_state(path: str, state: State, model_path: str) -> None:
    write_json(path, state, _FORMAT, model_path, private=False)
