"""Shows what one sweep has done, or would do."""

import shlex
import textwrap
from collections import Counter
from typing import Any

from nbcli.cli.output import show_summary
from nbcli.cli.status_output import reason_line
from nbcli.render.plain_text import counted, listed, printable
from nbcli.sweep.account_sample import FirstModel
from nbcli.sweep.classifier import LEAST_CATCH
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.journal import Action
from nbcli.sweep.rules import NEW_DAYS
from nbcli.sweep.run import Outcome, Request
from nbcli.sweep.stages import Sweep

_VERBS = {
    "move": "move to",
    "file": "file in",
    "bring_back": "bring back to",
    "undo": "move back to",
}


def show_outcome(outcome: Outcome, request: Request, output_format: str | None) -> None:
    sweep, created = outcome
    data = _record(sweep, created, request.dry_run)
    if output_format not in (None, "table"):
        show_summary(data, output_format, "")
        return
    for action in sweep.followed.actions:
        if action.is_move:
            print(_described(action))
    line = _undo_line(data, request.dry_run) if request.undo else _sweep_line(sweep, data)
    print(printable(f"{data['account']}: {line}"))
    for folder, hindrance in sweep.followed.files.journal.filing.items():
        if hindrance and not request.undo:
            print(printable(f"Nothing is filed in {folder} yet: {hindrance}."))
    if created:
        print(_introduction(created, request.model_path, data["junk"], request.dry_run))


def _record(sweep: Sweep, created: FirstModel | None, dry_run: bool) -> dict[str, Any]:
    followed, classifier = sweep.followed, sweep.followed.classifier
    learned = Counter(action.label for action in followed.actions if action.action == "learn")
    moved: Counter[str] = Counter()  # by target
    for move, copies in sweep.moved:
        moved["undone" if move.is_undo else move.target] += copies
    return {
        "account": followed.surveyor.account.name,
        "junk": sweep.layout.targets[Role.JUNK].name,
        "dry_run": dry_run,
        "scored": sum("scored" in action.counts_as for action in followed.actions),
        "moved": moved[Role.JUNK],
        "learned": {label: learned[label] for label in (classifier.ham, classifier.spam)},
        "actions": [action.shown() for action in followed.actions],
        "moved_for_review": moved[Role.UNSURE],
        "undone": moved["undone"],
        "too_old": followed.surveyor.too_old,
        "created": created and created._asdict(),
        "brought_back": moved[Role.INBOX],
        "filed": {name: moved[place] for name, place in sweep.layout.filing.items()},
    }


def _undo_line(data: dict[str, Any], dry_run: bool) -> str:
    if not data["actions"]:
        return "nothing to undo: no mail is still where the last sweep moved it"
    return f"{'would move' if dry_run else 'moved'} {counted(data['undone'], 'mail')} back"


def _sweep_line(sweep: Sweep, data: dict[str, Any]) -> str:
    """Says what was moved, and counts the rest."""

    def verb(done: str, planned: str) -> str:
        return f"would {planned}" if data["dry_run"] else done

    set_aside = [f"{data['moved']:,} to {data['junk']}"]
    if review := sweep.layout.targets.get(Role.UNSURE):
        set_aside.append(f"{data['moved_for_review']:,} to {review.name}")
    parts = [f"scored {counted(data['scored'], 'new mail')}"]
    parts.append(f"{verb('moved', 'move')} {listed(set_aside)}")
    if data["filed"]:
        parts.append(f"{verb('filed', 'file')} {sum(data['filed'].values()):,}")
    if data["brought_back"]:
        parts.append(f"{verb('brought', 'bring')} back {data['brought_back']:,}")
    left = Counter(action.label for action in sweep.followed.actions if action.action == "leave")
    if left:
        kinds = [f"{number:,} {label}" for label, number in sorted(left.items())]
        parts.append(f"{verb('left', 'leave')} {listed(kinds)} in the inbox")
    if any(data["learned"].values()):
        classes = [f"{number:,} {label}" for label, number in data["learned"].items()]
        parts.append(f"{verb('learned', 'learn')} {listed(classes)}")
    if data["too_old"]:
        parts.append(f"left {data['too_old']:,} unread alone, as dated over {NEW_DAYS} days ago")
    return "; ".join(parts)


def _described(action: Action) -> str:
    subject = " ".join(action.subject.split()) or "(no subject)"
    lines = (
        f"{_VERBS[action.action]} {action.target}: {subject[:100]}",
        f"  from {' '.join(action.sender.split())[:100] or 'nobody'}",
        f"  {reason_line(action.shown())}",
        f"  {action.id}",
    )
    return "\n".join(map(printable, lines))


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
    elif not made.expected_catch or made.expected_catch < LEAST_CATCH:
        outlook = (
            "That is too little to be sure of any spam, so expect it to move little or nothing "
            "at first. It improves as it learns."
        )
    else:
        outlook = (
            f"Tested on that mail, it caught about {min(int(made.expected_catch * 10), 9)} in 10 "
            "spams. New spam is harder, so expect fewer at first."
        )
    advice = f"Teach it from any mail app: move missed spam to {junk}, and real mail out of it."
    paragraphs = [textwrap.fill(printable(text), 72) for text in (f"{first} {outlook}", advice)]
    model = printable(shlex.quote(model_path))
    commands = (
        f"  nbcli sweep -m {model} --watch  # keep sweeping as mail comes\n"
        f"  nbcli status -m {model}         # see what it has done\n"
        f"  nbcli sweep -m {model} --undo   # take back its last moves"
    )
    return "\n" + "\n\n".join(paragraphs if dry_run else [*paragraphs, commands])
