"""What one sweep leaves for the next, in a file beside the model. It holds no text of any mail.

A mail is known by a fingerprint of its bytes, since its key changes whenever it is moved.
"""

import hashlib
import json
import os
from dataclasses import dataclass, field
from enum import StrEnum

from nbcli.errors import NbcliError
from nbcli.files import copy_access, replacing
from nbcli.sweep.folder_roles import Role

_FORMAT = 1


class MoveStep(StrEnum):
    """What is still to be done with a mail."""

    NOTHING = "nothing"
    SCORE = "score"
    WAIT = "wait"  # to learn it as ham, once it has been read and kept
    LEARN_SPAM = "learn spam"
    LEARN_HAM = "learn ham"
    MOVE = "move"  # saved before the first command, so any part of the move may have happened
    CONFIRM = "confirm"  # it has been sent, and is never sent again


@dataclass
class Mail:
    arrived: float
    noted: float  # when it was first seen, last moved, or last seen in Junk
    step: MoveStep = MoveStep.NOTHING
    junked: bool = False  # it was last in Junk, not counting Trash, or is on its way there
    unread_at: float = 0  # when it was last seen unread
    originals: list[str] = field(default_factory=list)  # its keys in the inbox, during a move


@dataclass
class Contents:
    """A folder as it was last listed."""

    role: Role
    validity: int
    next_uid: int | None
    fingerprints: dict[str, str]  # by key; empty for a mail that is not followed


@dataclass
class State:
    swept: float | None = None
    folders: dict[str, Contents] = field(default_factory=dict)  # by name
    mails: dict[str, Mail] = field(default_factory=dict)  # by fingerprint


def state_path(model_path: str, account: str) -> str:
    """A model may serve several accounts. STARTTLS reaches the same one as TLS does."""
    name = os.fsencode(account.removeprefix("imaps://").removeprefix("imap://").lower())
    return f"{os.path.realpath(model_path)}.sweep-{hashlib.sha256(name).hexdigest()[:12]}.json"


def read_state(path: str) -> State:
    try:
        with open(path, "rb") as file:
            saved = json.load(file)
        if saved["format"] > _FORMAT:
            raise NbcliError(f"{path}: was written by a newer nbcli; upgrade this one")
        return State(
            saved["swept"],
            {n: Contents(**c | {"role": Role(c["role"])}) for n, c in saved["folders"].items()},
            {f: Mail(**m | {"step": MoveStep(m["step"])}) for f, m in saved["mails"].items()},
        )
    except FileNotFoundError:
        return State()
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise NbcliError(
            f"{path}: is damaged; delete it, and the next sweep starts afresh"
        ) from error


def write_state(path: str, state: State, account: str, model_path: str) -> None:
    text = json.dumps({"format": _FORMAT, "account": account, **vars(state)}, default=vars)
    try:
        with replacing(path, "tmp") as file:
            copy_access(model_path, file.fileno(), extra_mode=0o600)
            file.write(text.encode())
    except OSError as error:
        raise NbcliError(
            f"{path}: cannot be written ({error.strerror}); check its folder and free space"
        ) from error
