"""`MODEL.accounts`: the accounts that a model has swept, one a line, each with its folders.

A line is written as on the command line, and its owner may edit or delete it.
"""

import glob
import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from nbcli.errors import InputError, NbcliError, SettingsError
from nbcli.files import locked
from nbcli.sources.imap.url import Login, parse_url
from nbcli.sweep.folder_roles import FolderChoices, choices_behind
from nbcli.sweep.json_files import write_beside_model
from nbcli.sweep.state import read_state, state_path

_HEADING = (
    "# The accounts that `nbcli sweep` takes when it is given none. Delete a line to drop one."
)
_FLAGS = {"--junk": "junk", "--trash": "trash", "--unsure": "unsure"}


class Listed(NamedTuple):
    name: str  # a URL, or a Maildir's full path
    folders: FolderChoices = FolderChoices()

    @property
    def login(self) -> Login | None:
        return parse_url(self.name).login if "://" in self.name else None


def account_name(given: str) -> str:
    """Returns the one spelling of an account's URL or path."""
    if "://" not in given:
        return os.path.realpath(given)
    url = parse_url(given)
    if url.folder.upper() != "INBOX" or url.uid is not None:
        raise SettingsError(f"{given}: a sweep takes the whole account; give {url.login}")
    return str(url.login)


def list_path(model_path: str) -> str:
    return f"{os.path.realpath(model_path)}.accounts"


def read_accounts(model_path: str, warn: Callable[[str], None]) -> list[Listed]:
    """Returns the accounts, and warns of each line that it skips."""
    accounts = {}
    for number, line in enumerate(_lines(model_path), 1):
        try:
            if account := _parsed(line):
                accounts[state_path(model_path, account.name)] = account
        except (ValueError, NbcliError) as error:
            warn(f"{list_path(model_path)}: line {number} cannot be read, and is skipped ({error})")
    return [*accounts.values()]


def remembered_folders(model_path: str, name: str) -> FolderChoices:
    accounts = read_accounts(model_path, warn=lambda message: None)
    same = (each for each in accounts if _is_same(model_path, each.name, name))
    return next(same, Listed(name)).folders


def remember(model_path: str, account: Listed, lock_timeout: float) -> None:
    """Adds or replaces an account's line, and leaves the others as they are."""

    def is_its_line(line: str) -> bool:
        with suppress(ValueError, NbcliError):
            found = _parsed(line)
            return found is not None and _is_same(model_path, found.name, account.name)
        return False

    path = list_path(model_path)
    if os.path.exists(path) and account in read_accounts(model_path, warn=lambda message: None):
        return
    with locked(path, lock_timeout):
        lines = [line for line in _lines(model_path) if not is_its_line(line)]
        text = "".join(f"{line}\n" for line in [*lines, _written(account)])
        write_beside_model(path, os.fsencode(text), model_path, private=False)


def _is_same(model_path: str, name: str, other: str) -> bool:
    return state_path(model_path, name) == state_path(model_path, other)


def _lines(model_path: str) -> list[str]:
    try:
        with open(list_path(model_path), encoding="utf-8-sig", errors="surrogateescape") as file:
            return [line.removesuffix("\n") for line in file]
    except FileNotFoundError:
        return [_HEADING, *map(_written, _swept_before_the_list(model_path))]


def _swept_before_the_list(model_path: str) -> list[Listed]:
    """Returns the accounts whose state a release before 1.3 has written."""
    accounts = []
    for path in sorted(glob.glob(f"{glob.escape(os.path.realpath(model_path))}.sweep-*.json")):
        with suppress(NbcliError, OSError):  # a sweep of that account says what is wrong
            if (state := read_state(path)).is_upgraded and state.account:
                roles = {name: contents.role for name, contents in state.folders.items()}
                accounts.append(Listed(state.account, choices_behind(roles)))
    return accounts


def _parsed(line: str) -> Listed | None:
    if not line.strip() or line.lstrip().startswith("#"):
        return None
    name, *options = shlex.split(line)
    if "://" not in name and not os.path.isabs(name := os.path.expanduser(name)):
        raise InputError("it starts with no URL or full path")
    flags, folders = options[::2], options[1::2]
    if len(flags) != len(folders) or not set(flags) <= {*_FLAGS, "--file-into"}:
        raise InputError("it takes --junk, --trash, --unsure and --file-into, each with a folder")
    pairs = list(zip(flags, folders, strict=True))
    named = {_FLAGS[flag]: folder for flag, folder in pairs if flag in _FLAGS}
    file_into = tuple(folder for flag, folder in pairs if flag == "--file-into")
    return Listed(account_name(name), FolderChoices(**named, file_into=file_into))


def _written(account: Listed) -> str:
    words = [account.name]
    for flag, option in _FLAGS.items():
        if folder := getattr(account.folders, option):
            words += [flag, folder]
    for folder in account.folders.file_into:
        words += ["--file-into", folder]
    return shlex.join(words)
