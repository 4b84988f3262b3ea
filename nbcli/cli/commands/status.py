"""nbcli status"""

import os
import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.exit_codes import Exit
from nbcli.cli.help import Command
from nbcli.cli.output import complain, show_report
from nbcli.cli.status_output import draw_accounts, draw_found
from nbcli.errors import ModelError, NbcliError
from nbcli.model.store import Store
from nbcli.sweep.classifier import SpamClassifier
from nbcli.sweep.journal import COUNTS, Action, Journal, Trouble, journal_paths, read_journal
from nbcli.sweep.sender_list import read_sender_list
from nbcli.sweep.state import read_state, state_path


@click.command("status", cls=Command)
@shared.model
@click.option(
    "--find",
    metavar="TEXT",
    help="List what was done to mail with this sender or subject, and the rules on an address.",
)
@shared.output_format
def command(model_path: str, find: str | None, output_format: str | None) -> int:
    """Show what the sweeps of each account have done.

    It reads the journals beside the model, and needs no connection or password.

    \b
    Example:
      nbcli status -m mail.npz
      nbcli status -m mail.npz --find invoice
    """
    paths = journal_paths(model_path)
    journals: list[Journal] = []
    if not paths and not os.path.exists(model_path):
        raise ModelError(f"{model_path}: no such model; give the path that `nbcli sweep` is given")
    for path in paths:
        try:
            journals += filter(None, [read_journal(path)])
        except NbcliError as error:
            complain(str(error))
        except OSError as error:
            complain(f"{path}: {error.strerror}; run this as the user who runs the sweep")
    journals.sort(key=lambda journal: journal.account)
    if find is None:
        data = {"model": model_path, "accounts": [*map(_account, journals)], **_spam(model_path)}
        show_report(data, output_format, draw_accounts)
    else:
        rules = _rules(model_path, journals, find.strip().lower())
        data = {"find": find, "actions": _found(journals, find), "rules": rules}
        show_report(data, output_format, draw_found)
    return Exit.FAILED if len(journals) < len(paths) else Exit.DONE


def _spam(model_path: str) -> dict[str, Any]:
    """Says how much spam the model has learned. A sweep names any trouble with the model."""
    with suppress(NbcliError):
        classifier = SpamClassifier(Store(model_path), {"cautious": True}, complain, dry_run=True)
        return {"spams": classifier.spams(), "too_little_spam": not classifier.can_act()}
    return {"spams": None, "too_little_spam": False}


def _rules(model_path: str, journals: list[Journal], address: str) -> list[dict[str, Any]]:
    """Returns what each account's rules hold about an address, or nothing for other text."""
    if not re.fullmatch(r"[^\s@]+@[^\s@.]+(?:\.[^\s@.]+)+", address):
        return []
    listed, found = read_sender_list(model_path, complain), []
    for journal in journals:
        people = read_state(state_path(model_path, journal.account)).people
        facts = people.facts_about(address, listed)
        found.append({"account": journal.account, "address": address, "facts": facts})
    return found


def _account(journal: Journal) -> dict[str, Any]:
    week_ago = datetime.now().astimezone() - timedelta(7)
    brought_back = [a for a in journal.actions if a.action == "bring_back" and a.time > week_ago]
    return {
        "account": journal.account,
        "last_run": journal.last_run and journal.last_run.isoformat(),
        **journal.totals(),
        "trouble": [*map(_trouble, journal.trouble)],
        "warnings": [*map(_trouble, journal.warnings)],
        "weeks": [
            {"week": monday} | {name: counts.get(name, 0) for name in COUNTS}
            for monday, counts in sorted(journal.weeks.items())
        ],
        "maybe_real": [_action(action, journal) for action in journal.maybe_real],
        "recently_brought_back": [_action(action, journal) for action in brought_back],
        "in_review": journal.in_review,
        "filing": journal.filing,
    }


def _trouble(trouble: Trouble) -> dict[str, Any]:
    return {"time": trouble.time.isoformat(), "message": trouble.message, "count": trouble.count}


def _action(action: Action, journal: Journal) -> dict[str, Any]:
    return {"time": action.time.isoformat(), "account": journal.account, **action.shown()}


def _found(journals: list[Journal], text: str) -> list[dict[str, Any]]:
    """Returns the actions on mail whose sender or subject has this text, oldest first."""
    wanted = _folded(text)
    found = [
        (action, journal)
        for journal in journals
        for action in journal.actions + journal.maybe_real
        if wanted in _folded(action.sender) or wanted in _folded(action.subject)
    ]
    return [_action(*pair) for pair in sorted(found, key=lambda pair: pair[0].time)]


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
