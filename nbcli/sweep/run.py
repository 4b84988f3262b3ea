"""Sweeps one account: takes its lock, opens it and the models, and runs the stages."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NamedTuple

from nbcli.errors import InputError, ModelError
from nbcli.model.store import Store
from nbcli.sources.imap.client import connected
from nbcli.sources.imap.folders import find_folder
from nbcli.sweep import account_list
from nbcli.sweep.account import Account
from nbcli.sweep.account_files import AccountFiles, locked_files
from nbcli.sweep.account_list import Listed
from nbcli.sweep.account_sample import FirstModel, create_model
from nbcli.sweep.classifier import SpamClassifier
from nbcli.sweep.filing import Filer
from nbcli.sweep.folder_roles import FolderChoices, FolderRoles, Role, layout_of
from nbcli.sweep.followed_mail import FollowedMail
from nbcli.sweep.imap_account import ImapAccount
from nbcli.sweep.maildir_account import Maildir
from nbcli.sweep.sender_list import read_sender_list
from nbcli.sweep.stages import Sweep
from nbcli.sweep.state import filing_path
from nbcli.sweep.survey import Progress, Surveyor


class Request(NamedTuple):
    """What the command line asks of every account."""

    model_path: str
    policy: Mapping[str, Any]  # the verdict options
    lock_timeout: float
    tell: Callable[[str], None]  # shows a warning
    progress: Progress
    password_command: str | None = None
    folders: FolderChoices = FolderChoices()  # these replace the remembered ones
    create: bool = False
    dry_run: bool = False
    undo: bool = False


class Outcome(NamedTuple):
    sweep: Sweep
    created: FirstModel | None


def require_model(request: Request) -> None:
    if not os.path.exists(request.model_path) and (request.undo or not request.create):
        raise ModelError(
            f"{request.model_path}: no such model; check the path, or add --create to make one "
            "from the account"
        )


@contextmanager
def opened(name: str, password_command: str | None) -> Iterator[Account]:
    if login := Listed(name).login:
        with connected(login, password_command) as server:
            yield ImapAccount(server)
    else:
        yield Maildir(name)


def sweep_account(name: str, opening: AbstractContextManager[Account], request: Request) -> Outcome:
    """Sweeps the account that `opening` gives. Any failure to open it goes into its journal."""
    model_path, dry_run = request.model_path, request.dry_run
    with ExitStack() as stack:
        files = stack.enter_context(
            locked_files(model_path, name, request.lock_timeout, dry_run, request.tell)
        )
        require_model(request)
        classifier = SpamClassifier(
            _store(model_path, request), request.policy, files.warn, dry_run
        )
        filer = Filer(_store(filing_path(model_path, name), request), files.warn, dry_run)
        is_new = not classifier.exists()
        if not is_new:
            classifier.model()  # one that cannot be used is named before a password is asked for
        listed = read_sender_list(model_path, files.warn)
        account = stack.enter_context(opening)
        chosen, layout = _layout(account, name, files, request)
        files.begin(account.user)
        roles = layout.roles.values()
        if files.state.swept is None and Role.OTHER in roles and Role.TRASH not in roles:
            files.warn(
                f"{name}: found no Trash; name it with --trash, or binned spam counts as ham"
            )
        followed = FollowedMail(Surveyor(account, files, request.progress), classifier, listed)
        created = create_model(followed, layout) if is_new else None
        if not dry_run:
            account_list.remember(model_path, Listed(name, chosen), request.lock_timeout)
        sweep = Sweep(followed, layout, filer)
        sweep.run(request.undo, dry_run)
    return Outcome(sweep, created)


def _store(path: str, request: Request) -> Store:
    return Store(path, request.lock_timeout, command="sweep", unattended=True, warn=request.tell)


def _layout(
    account: Account, name: str, files: AccountFiles, request: Request
) -> tuple[FolderChoices, FolderRoles]:
    """Returns the folders to remember, and each folder's role."""
    folders, given = account.folders(), request.folders
    remembered = account_list.remembered_folders(request.model_path, name)

    def if_there(folder: str | None) -> str | None:
        """A remembered folder that has gone must not stop the sweep."""
        try:
            return folder and find_folder(folders, folder, name).name
        except InputError:
            path = account_list.list_path(request.model_path)
            files.warn(f"{name}: has no folder {folder} now; mend its line in {path}")
            return None

    usable = FolderChoices(
        given.junk or if_there(remembered.junk),
        given.trash or if_there(remembered.trash),
        given.unsure or if_there(remembered.unsure),
        given.file_into or tuple(filter(None, map(if_there, remembered.file_into))),
    )
    before = {folder: contents.role for folder, contents in files.state.folders.items()}
    replaced = {option: value for option, value in given._asdict().items() if value}
    return remembered._replace(**replaced), layout_of(folders, account.name, usable, before)
