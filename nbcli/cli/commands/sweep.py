"""nbcli sweep"""

import os
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.exit_codes import Exit
from nbcli.cli.help import Command
from nbcli.cli.output import check_folder, complain
from nbcli.cli.parallel_setup import working
from nbcli.cli.signals import exit_code
from nbcli.cli.sweep_output import show_outcome
from nbcli.errors import InputError, NbcliError, SettingsError
from nbcli.sources.imap.login import environment_secret
from nbcli.sources.open_file import failure_text
from nbcli.sweep.account_list import account_name, list_path, read_accounts
from nbcli.sweep.folder_roles import FolderChoices
from nbcli.sweep.maildir_account import Maildir
from nbcli.sweep.run import Outcome, Request, opened, require_model, sweep_account
from nbcli.sweep.watch import watch


@click.command("sweep", cls=Command)
@shared.model
@click.argument("name", type=shared.PATH, metavar="[ACCOUNT]", required=False)
@click.option("--create", is_flag=True, help="Make the model from the account if there is none.")
@click.option("--watch", "stays", is_flag=True, help="Stay running, and sweep as mail comes.")
@click.option("--dry-run", is_flag=True, help="List what it would move and why; change nothing.")
@click.option("--undo", is_flag=True, help="Move back what the last sweep moved, and do no more.")
@click.option("--unsure", metavar="FOLDER", help="Where likely spam goes, for you to review.")
@click.option(
    "--file-into",
    metavar="FOLDER",
    multiple=True,
    help="File new mail into this folder, as you do. Repeatable.",
)
@click.option("--junk", metavar="FOLDER", help="Where spam goes. [default: the account's own]")
@click.option("--trash", metavar="FOLDER", help="Holds deleted mail. [default: the account's own]")
@shared.password_command
@shared.verdicts
@shared.lock_timeout
@shared.output_format
def command(
    model_path: str,
    name: str | None,
    create: bool,
    stays: bool,
    dry_run: bool,
    undo: bool,
    unsure: str | None,
    file_into: tuple[str, ...],
    junk: str | None,
    trash: str | None,
    password_command: str | None,
    lock_timeout: float,
    output_format: str | None,
    **policy: Any,
) -> int:
    """Move a mailbox's new spam to Junk, and learn from your moves.

    ACCOUNT is an IMAP URL or a Maildir. The model remembers it and its folders, and with no ACCOUNT
    sweeps all that it remembers. Unattended, it prints nothing but trouble, and `nbcli status`
    shows what it has done.

    \b
    Example:
      nbcli sweep -m mail.npz --create imaps://me@example.org@imap.example.org
      nbcli sweep -m mail.npz --dry-run
      nbcli sweep -m mail.npz --watch
    """
    if stays and (dry_run or undo):
        raise SettingsError("--watch does not go with --dry-run or --undo; leave one out")
    if policy["cautious"] is None:
        policy["cautious"] = True

    def report(outcome: Outcome) -> None:
        is_wanted = output_format or dry_run or undo or sys.stdout.isatty()
        is_idle_watch = stays and not outcome.sweep.followed.actions
        if outcome.created or (is_wanted and not is_idle_watch):
            show_outcome(outcome, request, output_format)
            sys.stdout.flush()

    with working(jobs=1, show_progress=not stays) as work:
        folders = FolderChoices(junk, trash, unsure, file_into)
        request = Request(
            model_path,
            policy,
            lock_timeout,
            complain,
            work.progress,
            password_command,
            folders,
            create,
            dry_run,
            undo,
        )
        if stays:
            return _watch(name, request, report)
        outcomes, is_whole = _sweep_each(name, request)
    for outcome in outcomes:  # after the progress bars have gone
        report(outcome)
    has_failures = any(outcome.sweep.followed.files.failures for outcome in outcomes)
    return Exit.DONE if is_whole and not has_failures else Exit.FAILED


def _sweep_each(given: str | None, request: Request) -> tuple[list[Outcome], bool]:
    """Returns what each sweep did, and whether no account was left out."""
    problems: list[str] = []
    outcomes, names = [], _accounts(given, request, problems.append)
    for name in names:
        try:
            outcomes.append(sweep_account(name, opened(name, request.password_command), request))
        except Exception as error:  # even a bug must cost only one account
            if len(names) == 1 and not problems:
                raise
            problems.append(f"{name}: {failure_text(error).removeprefix(f'{name}: ')}")
    for problem in problems:
        complain(problem)
    return outcomes, not problems


def _watch(given: str | None, request: Request, report: Callable[[Outcome], None]) -> int:
    complain_once = lru_cache(100)(complain)
    names = _accounts(given, request, complain_once)

    def latest_names() -> list[str]:
        try:
            return names if given else _remembered(request, complain_once)
        except (NbcliError, OSError) as error:
            complain_once(failure_text(error))
            return names

    try:
        watch(latest_names, request, report)
    except KeyboardInterrupt as stop:
        if exit_code(stop) != Exit.TERMINATED:
            raise
        return Exit.DONE  # that is how a service is told to stop


def _accounts(given: str | None, request: Request, warn: Callable[[str], None]) -> list[str]:
    """Returns the names of the accounts to sweep, once the command line has been checked."""
    model_path = request.model_path
    name = None if given is None else account_name(given)
    require_model(request)
    check_folder(model_path)
    if name:
        if given and "://" not in given and not os.path.exists(model_path):
            Maildir(given)  # a mistyped path must not leave a lock file
        return [name]
    names = _remembered(request, warn)
    if not names:
        raise SettingsError(
            f"{model_path}: remembers no account; give an IMAP URL or a Maildir, as in: "
            "imaps://me@example.org@imap.example.org"
        )
    if len(names) > 1 and any(request.folders):
        raise SettingsError(
            f"{model_path}: has several accounts; give the one whose folders these are, or edit "
            f"{list_path(model_path)}"
        )
    return names


def _remembered(request: Request, warn: Callable[[str], None]) -> list[str]:
    accounts = read_accounts(request.model_path, warn)
    hosts = {account.login.host for account in accounts if account.login}
    if len(hosts) > 1 and environment_secret() and not request.password_command:
        raise InputError(
            f"NBCLI_PASSWORD would go to each of {', '.join(sorted(hosts))}; give one account, or "
            "a --password-command that goes by $NBCLI_USER and $NBCLI_HOST"
        )
    return [account.name for account in accounts]
