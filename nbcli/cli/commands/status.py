"""nbcli status"""

import os
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from nbcli.cli import options as shared
from nbcli.cli.exit_codes import Exit
from nbcli.cli.help import Command
from nbcli.cli.output import complain, show_report
from nbcli.errors import ModelError, NbcliError
from nbcli.render.plain_text import counted, percent
from nbcli.settings import UNSURE
from nbcli.sweep.journal import COUNTS, Action, Journal, Trouble, journal_paths, read_journal

if TYPE_CHECKING:
    from nbcli.render.report_console import ReportConsole

_WEEKS_DRAWN, _MAILS_DRAWN, _WARNINGS_DRAWN = 8, 10, 5
_DONE = {
    "learn": "learned as {}",
    "skip": "not learned as {}",
    "move": "moved to Junk",
    "leave": "left as {}",
    "notice": "in Junk, but may be real",
    "undo": "moved back to the inbox",
}


@click.command("status", cls=Command)
@shared.model
@click.option(
    "--find", metavar="TEXT", help="List what was done to mail with this sender or subject."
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
        accounts = [_account(journal) for journal in journals]
        show_report({"model": model_path, "accounts": accounts}, output_format, _draw_accounts)
    else:
        show_report({"find": find, "actions": _found(journals, find)}, output_format, _draw_found)
    return Exit.FAILED if len(journals) < len(paths) else Exit.DONE


def _account(journal: Journal) -> dict[str, Any]:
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


def _draw_accounts(console: "ReportConsole", data: Mapping[str, Any]) -> None:
    if not data["accounts"]:
        console.paragraph(
            f"No sweep with {data['model']} has left a journal yet; the next one will."
        )
    for number, account in enumerate(data["accounts"]):
        if number:
            console.line()
        _draw_account(console, account)


def _draw_account(console: "ReportConsole", account: Mapping[str, Any]) -> None:
    console.line((account["account"], "bold"))
    last = account["last_run"]
    console.line("Last good run: ", f"{_minute(last)} ({_ago(last)})" if last else "none yet")
    for trouble in account["trouble"]:
        failed = (
            f"{counted(trouble['count'], 'run')} failed since, last at {_minute(trouble['time'])}:"
        )
        console.line((failed, "warm"))
        console.indented(trouble["message"])
    if weeks := account["weeks"]:
        rows = [(week["week"], week) for week in weeks[-_WEEKS_DRAWN:]]
        rows += [("in all", account)] if len(weeks) > 1 else []
        console.line()
        cells = ([name, *(f"{counts[key]:,}" for key in COUNTS)] for name, counts in rows)
        console.table(["week of", *COUNTS], cells)
        legend = "moved: to Junk by the sweep; rescued: out of Junk by you; missed: to Junk by you"
        console.paragraph((legend, "dim"))
    if mails := account["maybe_real"]:
        console.heading(f"In Junk, but may be real: {counted(len(mails), 'mail')}")
        for action in sorted(mails, key=lambda each: each["time"], reverse=True)[:_MAILS_DRAWN]:
            _draw_action(console, action, "")
        if len(mails) > _MAILS_DRAWN:
            console.line(f"and {len(mails) - _MAILS_DRAWN:,} more, which --format json lists")
    if warnings := account["warnings"]:
        console.heading("Warnings of the last week")
        for warning in warnings[-_WARNINGS_DRAWN:]:
            console.paragraph(f"{_minute(warning['time'])}  {warning['message']}")


def _draw_found(console: "ReportConsole", data: Mapping[str, Any]) -> None:
    if not data["actions"]:
        console.paragraph(f"No recent sweep did anything to mail from or about “{data['find']}”.")
    for action in data["actions"]:
        done = _DONE[action["action"]].format(action["label"])
        if (action["action"], action["label"]) == ("move", UNSURE):
            done = "moved for review"
        _draw_action(console, action, f"{done}: ")


def _draw_action(console: "ReportConsole", action: Mapping[str, Any], done: str) -> None:
    start = f"{_minute(action['time'])}  {done}"
    subject = console.shortened(action["subject"], max(console.width - len(start), 20))
    console.line(start, (subject or "(no subject)", "bold"))
    console.indented(f"from {action['sender'] or 'nobody'}")
    odds = "" if action["probability"] is None else f"{percent(action['probability'])} spam: "
    console.indented(odds + action["why"])
    place = action["id"] if action["folder"] else "it is no longer in the account"
    console.line("  ", (place, "dim"))


def _minute(time: str) -> str:
    return f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M}"


def _ago(time: str) -> str:
    seconds = (datetime.now().astimezone() - datetime.fromisoformat(time)).total_seconds()
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"
