"""nbcli sweep"""

import os
import shlex
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.exit_codes import Exit
from nbcli.cli.help import Command
from nbcli.cli.output import check_folder, complain, show_summary
from nbcli.cli.parallel_setup import working
from nbcli.errors import ModelError, SettingsError
from nbcli.model.store import Store
from nbcli.render.plain_text import counted, percent, printable
from nbcli.settings import UNSURE
from nbcli.sources.imap.client import connected
from nbcli.sources.imap.url import Login, parse_url
from nbcli.sweep.account import Account
from nbcli.sweep.account_files import locked_files
from nbcli.sweep.account_sample import FirstModel, create_model, recalibrate_if_due
from nbcli.sweep.classifier import StoredClassifier
from nbcli.sweep.folder_roles import Role, layout_of
from nbcli.sweep.imap_account import ImapAccount
from nbcli.sweep.journal import Action
from nbcli.sweep.maildir_account import Maildir
from nbcli.sweep.rules import NEW_DAYS
from nbcli.sweep.run import Sweep
from nbcli.sweep.survey import Surveyor

_VERBS = {
    "learn": "learn as {}",
    "skip": "do not learn as {}",
    "move": "move to Junk",
    "leave": "leave as {}",
    "undo": "move back to the inbox",
}


@click.command("sweep", cls=Command)
@shared.model
@click.argument("name", type=shared.PATH, metavar="ACCOUNT")
@click.option("--create", is_flag=True, help="Make the model from the account if there is none.")
@click.option("--dry-run", is_flag=True, help="List what it would do and why, and change nothing.")
@click.option("--undo", is_flag=True, help="Move back what the last sweep moved, and do no more.")
@click.option("--junk", metavar="FOLDER", help="Where spam goes. [default: the account's own]")
@click.option("--trash", metavar="FOLDER", help="Holds deleted mail. [default: the account's own]")
@click.option("--unsure", metavar="FOLDER", help="Where likely spam goes, for you to review.")
@shared.password_command
@shared.verdicts
@shared.lock_timeout
@shared.output_format
def command(
    model_path: str,
    name: str,
    create: bool,
    dry_run: bool,
    undo: bool,
    junk: str | None,
    trash: str | None,
    unsure: str | None,
    password_command: str | None,
    lock_timeout: float,
    output_format: str | None,
    **policy: Any,
) -> int:
    """Move a mailbox's new spam to Junk, and learn from your moves.

    ACCOUNT is an IMAP URL or a Maildir. Under cron it prints nothing but trouble, and
    `nbcli status` shows what it has done.

    \b
    Example:
      nbcli sweep -m mail.npz --create imaps://me@example.org@imap.example.org
      nbcli sweep -m mail.npz ~/Maildir --dry-run
    """
    if policy["cautious"] is None:
        policy["cautious"] = True
    login = _login_of(name)
    is_new = not os.path.exists(model_path)
    if is_new and (undo or not create):
        raise ModelError(
            f"{model_path}: no such model; check the path, or add --create to make one from the "
            "account"
        )
    check_folder(model_path)
    if is_new and login is None:
        Maildir(name)  # a mistyped path must not leave a lock file
    store = Store(model_path, lock_timeout, command="sweep", unattended=True, warn=complain)
    with ExitStack() as stack:
        account_name = str(login) if login else os.path.realpath(name)
        files = stack.enter_context(
            locked_files(model_path, account_name, lock_timeout, dry_run, complain)
        )
        classifier = StoredClassifier(store, policy, files.warn, dry_run)
        if not is_new:
            classifier.model()
        account = stack.enter_context(_opened(name, login, password_command))
        reviewed = [
            n for n, contents in files.state.folders.items() if contents.role == Role.UNSURE
        ]
        layout = layout_of(account.folders(), account.name, junk, trash, unsure, reviewed)
        files.begin(account.user)
        roles = layout.roles.values()
        if files.state.swept is None and Role.OTHER in roles and Role.TRASH not in roles:
            files.warn(
                f"{name}: found no Trash; name it with --trash, or binned spam counts as ham"
            )
        surveyor = Surveyor(account, files, stack.enter_context(working(jobs=1)).progress)
        created = create_model(surveyor, layout, classifier) if is_new else None
        sweep = Sweep(surveyor, layout, classifier)
        sweep.look()
        if undo:
            sweep.undo()
        else:
            sweep.learn()
            recalibrate_if_due(surveyor, layout, classifier)
            sweep.score()
        if not dry_run:
            sweep.move()
            sweep.check_junk()
    if output_format or dry_run or undo or created or sys.stdout.isatty():
        _show(sweep, model_path, created, undo, dry_run, output_format)
    return Exit.FAILED if files.failures else Exit.DONE


def _login_of(name: str) -> Login | None:
    """Returns None for a Maildir."""
    if "://" not in name:
        return None
    url = parse_url(name)
    if url.folder.upper() != "INBOX" or url.uid is not None:
        raise SettingsError(f"{name}: a sweep takes the whole account; give {url.login}")
    return url.login


@contextmanager
def _opened(name: str, login: Login | None, password_command: str | None) -> Iterator[Account]:
    if login is None:
        yield Maildir(name)
        return
    with connected(login, password_command) as server:
        yield ImapAccount(server)


def _show(
    sweep: Sweep,
    model_path: str,
    created: FirstModel | None,
    undo: bool,
    dry_run: bool,
    output_format: str | None,
) -> None:
    labels = Counter(action.label for action in sweep.actions if action.action == "learn")
    learned = {label: labels[label] for label in (sweep.classifier.ham, sweep.classifier.spam)}
    scored = sum(action.action in ("move", "leave") for action in sweep.actions)
    moved = Counter(sweep.moved)
    for mail in sweep.state.mails.values() if dry_run else ():
        moved[mail.target] += len(mail.originals)
    junk, review = sweep.layout.targets[Role.JUNK].name, sweep.layout.targets.get(Role.UNSURE)
    data = {
        "account": sweep.account.name,
        "junk": junk,
        "dry_run": dry_run,
        "scored": scored,
        "moved": moved[Role.JUNK],
        "learned": learned,
        "actions": [action.shown() for action in sweep.actions],
        "moved_for_review": moved[Role.UNSURE],
        "undone": moved[Role.INBOX],
        "too_old": sweep.surveyor.too_old,
        "created": created and created._asdict(),
    }
    if output_format in (None, "table"):
        for action in sweep.actions:
            if dry_run or action.action in ("move", "undo"):
                print(_described(action, review.name if review else ""))
    learn, move = ("would learn", "would move") if dry_run else ("learned", "moved")
    classes = " and ".join(f"{number:,} {label}" for label, number in learned.items())
    line = f"scored {counted(scored, 'new mail')}, "
    if not created or labels:  # a new model's mails are counted below
        line = f"{learn} {classes}, {line}"
    line += f"{move} {moved[Role.JUNK]:,} to {junk}"
    if review:
        line += f" and {moved[Role.UNSURE]:,} to {review.name}"
    if too_old := sweep.surveyor.too_old:
        line += f"; left {too_old:,} unread alone, as dated over {NEW_DAYS} days ago"
    if undo:
        line = f"{move} {counted(moved[Role.INBOX], 'mail')} back to the inbox"
        if not sweep.actions:
            line = f"nothing to undo: no mail that the last sweep moved is still in {junk}"
    show_summary(data, output_format, f"{sweep.account.name}: {line}")
    if created and output_format in (None, "table"):
        print(_introduction(created, model_path, junk, dry_run))


def _introduction(made: FirstModel, model_path: str, junk: str, dry_run: bool) -> str:
    """Returns what a new user is told of their first model."""
    source = "the latest " if made.sampled else ""
    first = (
        f"{'Would make' if dry_run else 'Made'} {model_path} from {source}"
        f"{counted(made.ham, 'mail')} that you have read and kept, and "
        f"{counted(made.spam, 'spam')} in {junk}."
    )
    if not made.ham:
        outlook = "It moves nothing until it has learned real mail, a week after you read it."
    elif not made.spam:
        outlook = (
            f"It has seen no spam, so it moves nothing yet. It starts once you have moved 10 to "
            f"30 spams to {junk}, and improves with each."
        )
    elif not made.expected_catch or made.expected_catch < 0.1:
        outlook = (
            "That is too little to be sure of any spam, so expect it to move little or nothing "
            "at first. It improves as it learns."
        )
    else:
        outlook = (
            f"Tested on that mail, it caught about {min(int(made.expected_catch * 10), 9)} in 10 "
            "spams. New spam is harder, so expect fewer at first. Mail that it is unsure of stays "
            "in the inbox."
        )
    advice = (
        f"Teach it from any mail app: move missed spam to {junk}, and real mail out of it. Run "
        "this same command every few minutes, as from cron. With --undo it takes back its last "
        "moves, and this shows what it has done:"
    )
    paragraphs = (textwrap.fill(printable(text), 72) for text in (f"{first} {outlook}", advice))
    status = f"nbcli status -m {printable(shlex.quote(model_path))}"
    return "\n" + "\n\n".join(paragraphs) + f"\n  {status}"


def _described(action: Action, review: str) -> str:
    subject = " ".join(action.subject.split()) or "(no subject)"
    odds = "" if action.probability is None else f"{percent(action.probability)} spam: "
    verb = _VERBS[action.action].format(action.label)
    if (action.action, action.label) == ("move", UNSURE):
        verb = f"move to {review}"
    lines = (
        f"{verb}: {subject[:100]}",
        f"  from {' '.join(action.sender.split())[:100] or 'nobody'}",
        f"  {odds}{action.why}",
        f"  {action.id}",
    )
    return "\n".join(map(printable, lines))
