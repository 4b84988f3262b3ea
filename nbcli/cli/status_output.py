"""Draws the reports of `nbcli status` for people."""

from collections.abc import Mapping
from datetime import datetime
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from nbcli.render.plain_text import counted, percent
from nbcli.sweep.journal import COUNTS

if TYPE_CHECKING:
    from nbcli.render.report_console import ReportConsole

_WEEKS_DRAWN, _MAILS_DRAWN, _WARNINGS_DRAWN = 8, 10, 5
_DONE = {
    "learn": "learned as {label}",
    "skip": "not learned as {label}",
    "learn_folder": "learned for {label}",
    "move": "moved to {target}",
    "file": "filed in {target}",
    "bring_back": "brought back from Junk",
    "undo": "moved back to {target}",
    "leave": "left as {label}",
    "notice": "in Junk, but may be real",
}
_LEGENDS = {
    "moved": "to Junk by the sweep",
    "rescued": "out of Junk by you",
    "missed": "to Junk by you",
    "brought_back": "out of Junk by the sweep",
    "refiled": "filed by the sweep, and moved by you",
}
_DRAWN_IF_ANY = ("brought_back", "filed", "refiled")


def reason_line(action: Mapping[str, Any]) -> str:
    """Returns why something was done, after the probability of spam if that bears on it."""
    if action["probability"] is None or action["action"] in ("file", "bring_back"):
        return str(action["why"])
    return f"{percent(action['probability'])} spam: {action['why']}"


def draw_accounts(console: "ReportConsole", data: Mapping[str, Any]) -> None:
    if not data["accounts"]:
        console.paragraph(
            f"No sweep with {data['model']} has left a journal yet; the next one will."
        )
    if data["too_little_spam"]:
        console.paragraph(
            (
                f"The model has learned {counted(data['spams'], 'spam')}, too little to act on. ",
                "warm",
            ),
            "Expect it to move little or nothing until you have moved more spam to Junk.",
        )
        console.line()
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
    if account["in_review"]:
        console.line("Waiting for your review: ", (counted(account["in_review"], "mail"), "bold"))
    for folder, hindrance in account["filing"].items():
        if hindrance:
            console.paragraph(f"Nothing is filed in {folder} yet: {hindrance}.")
    if account["weeks"]:
        _draw_weeks(console, account)
    latest_first = sorted(account["recently_brought_back"], key=itemgetter("time"), reverse=True)
    _draw_mails(console, "Brought back from Junk this week", latest_first)
    _draw_mails(console, "In Junk, but may be real", sorted(account["maybe_real"], key=_by_promise))
    if warnings := account["warnings"]:
        console.heading("Warnings of the last week")
        for warning in warnings[-_WARNINGS_DRAWN:]:
            console.paragraph(f"{_minute(warning['time'])}  {warning['message']}")


def _by_promise(mail: Mapping[str, Any]) -> tuple[int, float]:
    """Sorts mail in Junk by its day, latest first, and then the likeliest to be real first."""
    return -datetime.fromisoformat(mail["time"]).toordinal(), mail["probability"] or 0


def _draw_weeks(console: "ReportConsole", account: Mapping[str, Any]) -> None:
    rows = [(week["week"], week) for week in account["weeks"][-_WEEKS_DRAWN:]]
    if len(rows) > 1:
        rows.append(("in all", account))
    titles = {
        key: key.replace("_", " ") for key in COUNTS if account[key] or key not in _DRAWN_IF_ANY
    }
    cells = ([name, *(f"{counts[key]:,}" for key in titles)] for name, counts in rows)
    console.line()
    console.table(["week of", *titles.values()], cells)
    legend = "; ".join(f"{titles[key]}: {text}" for key, text in _LEGENDS.items() if key in titles)
    console.paragraph((legend, "dim"))


def _draw_mails(console: "ReportConsole", heading: str, mails: list[Mapping[str, Any]]) -> None:
    if mails:
        console.heading(f"{heading}: {counted(len(mails), 'mail')}")
    for action in mails[:_MAILS_DRAWN]:
        _draw_action(console, action, "")
    if len(mails) > _MAILS_DRAWN:
        console.line(f"and {len(mails) - _MAILS_DRAWN:,} more, which --format json lists")


def draw_found(console: "ReportConsole", data: Mapping[str, Any]) -> None:
    for rules in data["rules"]:
        console.paragraph((f"{rules['address']} at {rules['account']}", "bold"))
        for fact in rules["facts"] or ["no rule knows this address, so the model decides"]:
            console.indented(fact)
        console.line()
    if not data["actions"]:
        console.paragraph(f"No recent sweep did anything to mail from or about “{data['find']}”.")
    for action in data["actions"]:
        done = _DONE[action["action"]].format_map(action)
        _draw_action(console, action, f"{done}: ")


def _draw_action(console: "ReportConsole", action: Mapping[str, Any], done: str) -> None:
    start = f"{_minute(action['time'])}  {done}"
    subject = console.shortened(action["subject"], max(console.width - len(start), 20))
    console.line(start, (subject or "(no subject)", "bold"))
    console.indented(f"from {action['sender'] or 'nobody'}")
    console.indented(reason_line(action))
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
