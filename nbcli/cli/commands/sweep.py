"""nbcli sweep"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.output import complain, show_summary
from nbcli.cli.workers import working
from nbcli.errors import SettingsError
from nbcli.files import locked
from nbcli.model.store import Store
from nbcli.render.plain_text import counted, percent, printable
from nbcli.sources.imap.client import connected
from nbcli.sources.imap.url import parse_url
from nbcli.sweep.account import Account
from nbcli.sweep.classifier import StoredClassifier
from nbcli.sweep.folder_roles import Role, layout_of
from nbcli.sweep.imap_account import ImapAccount
from nbcli.sweep.maildir_account import Maildir
from nbcli.sweep.run import Action, Sweep
from nbcli.sweep.state import State, read_state, state_path, write_state

_VERBS = {"learn": "learn as {}", "move": "move to Junk", "leave": "leave as {}"}


@click.command("sweep", cls=Command)
@shared.model
@click.argument("name", type=shared.PATH, metavar="ACCOUNT")
@click.option("--dry-run", is_flag=True, help="List what it would do and why, and change nothing.")
@click.option("--junk", metavar="FOLDER", help="Where spam goes. [default: the account's own]")
@click.option("--trash", metavar="FOLDER", help="Holds deleted mail. [default: the account's own]")
@shared.password_command
@shared.verdicts
@shared.lock_timeout
@shared.output_format
def command(
    model_path: str,
    name: str,
    dry_run: bool,
    junk: str | None,
    trash: str | None,
    password_command: str | None,
    lock_timeout: float,
    output_format: str | None,
    **policy: Any,
) -> None:
    """Move a mailbox's new spam to Junk, and learn from your moves.

    ACCOUNT is an IMAP URL or a Maildir. Under cron it prints nothing but trouble.

    \b
    Example:
      nbcli sweep -m mail.npz imaps://me@example.org@imap.example.org --dry-run
      nbcli sweep -m mail.npz ~/Maildir
    """
    if policy["cautious"] is None:
        policy["cautious"] = True
    shows = bool(output_format) or dry_run or sys.stdout.isatty()
    classifier = StoredClassifier(Store(model_path, lock_timeout), policy, complain, dry_run, shows)
    with ExitStack() as stack:
        account = stack.enter_context(_opened(name, password_command))
        layout = layout_of(account.folders(), account.name, junk, trash)
        path = state_path(model_path, account.name)
        if not dry_run:
            stack.enter_context(locked(path, lock_timeout))

        def save(state: State) -> None:
            if not dry_run:
                write_state(path, state, account.name, model_path)

        state, roles = read_state(path), layout.roles.values()
        if state.swept is None and Role.OTHER in roles and Role.TRASH not in roles:
            complain(f"{name}: found no Trash; name it with --trash, or binned spam counts as ham")
        progress = stack.enter_context(working(jobs=1)).progress
        sweep = Sweep(account, layout, classifier, state, save, complain, progress)
        sweep.decide()
        if not dry_run:
            sweep.move()
    if shows:
        _show(sweep, dry_run, output_format)


@contextmanager
def _opened(name: str, password_command: str | None) -> Iterator[Account]:
    if "://" not in name:
        yield Maildir(name)
        return
    url = parse_url(name)
    if url.folder.upper() != "INBOX" or url.uid is not None:
        raise SettingsError(f"{name}: a sweep takes the whole account; give {url.login}")
    with connected(url.login, password_command) as server:
        yield ImapAccount(server)


def _show(sweep: Sweep, dry_run: bool, output_format: str | None) -> None:
    done = Counter(action.action for action in sweep.actions)
    lessons = Counter(action.label for action in sweep.actions if action.action == "learn")
    learned = {label: lessons[label] for label in (sweep.classifier.ham, sweep.classifier.spam)}
    pending = sum(len(mail.originals) for mail in sweep.state.mails.values())
    scored, moved = done["move"] + done["leave"], pending if dry_run else sweep.moved
    data = {
        "account": sweep.account.name,
        "junk": sweep.layout.junk.name,
        "dry_run": dry_run,
        "scored": scored,
        "moved": moved,
        "learned": learned,
        "actions": [action._asdict() for action in sweep.actions],
    }
    if output_format in (None, "table"):
        for action in sweep.actions:
            if dry_run or action.action == "move":
                print(_described(action))
    learn, move = ("would learn", "would move") if dry_run else ("learned", "moved")
    classes = " and ".join(f"{number:,} {label}" for label, number in learned.items())
    line = f"{learn} {classes}, scored {counted(scored, 'new mail')}, {move} {moved:,}"
    show_summary(data, output_format, f"{data['account']}: {line} to {data['junk']}")


def _described(action: Action) -> str:
    subject = " ".join(action.subject.split()) or "(no subject)"
    odds = "" if action.probability is None else f"{percent(action.probability)} spam: "
    lines = (
        f"{_VERBS[action.action].format(action.label)}: {subject[:100]}",
        f"  from {' '.join(action.sender.split())[:100] or 'nobody'}",
        f"  {odds}{action.why}",
        f"  {action.id}",
    )
    return "\n".join(map(printable, lines))
