"""`nbcli relabel` renames, merges and drops a model's classes."""

import click

from nbcli.bayes.counts import class_numbers
from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.model_access import store_to_change
from nbcli.cli.output import complain, show_summary
from nbcli.errors import SettingsError, some_of
from nbcli.model.model import BayesModel
from nbcli.render.plain_text import counted
from nbcli.training.relabelling import ClassMap, class_map, relabel


@click.command("relabel", cls=Command)
@click.argument("renames", nargs=-1, metavar="OLD=NEW...")
@shared.model
@click.option(
    "--drop", multiple=True, metavar="CLASS", help="Take out a class, with all its documents."
)
@shared.lock_timeout
@shared.output_format
def command(
    renames: tuple[str, ...],
    model_path: str,
    drop: tuple[str, ...],
    lock_timeout: float,
    output_format: str | None,
) -> None:
    """Rename, merge or drop a model's classes, with no documents.

    Classes that get the same name are merged. `nbcli undo` takes the change back.

    \b
    Example:
      nbcli relabel -m tickets.npz refunds=billing invoices=billing --drop test
    """
    if not renames and not drop:
        raise click.UsageError("say what to change, as in OLD=NEW or --drop CLASS")
    store = store_to_change(model_path, lock_timeout)
    store.labels()  # a mistyped path must not leave a lock file
    with store.locked():
        old = store.model()
        classes = class_map(old.labels, [_pair(each, old.labels) for each in renames], drop)
        with store.named():
            new, warnings = relabel(old, classes)
        if changes := _in_words(classes, old):
            store.write(new)
    for warning in warnings:
        complain(f"{model_path}: {warning}")
    targets = dict(zip(classes.old, classes.numbers.tolist(), strict=True))
    data = {
        "model": model_path,
        "renamed": {
            k: classes.new[n] for k, n in targets.items() if n >= 0 and classes.new[n] != k
        },
        "dropped": [label for label, number in targets.items() if number < 0],
        "documents": dict(zip(new.labels, new.documents.tolist(), strict=True)),
    }
    show_summary(data, output_format, f"{model_path}: {'; '.join(changes) or 'nothing to change'}")


def _pair(rename: str, labels: tuple[str, ...]) -> tuple[str, str]:
    """Splits OLD=NEW. A label may hold "=" too, so the longest OLD that is a class is taken."""
    pairs = [(rename[:n], rename[n + 1 :]) for n, letter in enumerate(rename) if letter == "="]
    if not pairs:
        raise SettingsError(f"{rename}: write it as OLD=NEW, in quotes if a name has a space")
    known = [pair for pair in pairs if class_numbers(pair[:1], labels)[0] >= 0]
    return known[-1] if known else pairs[0]


def _in_words(classes: ClassMap, old: BayesModel) -> list[str]:
    changes = []
    for label, own in zip(classes.new, classes.members(), strict=True):
        names = [classes.old[number] for number in own]
        if len(names) > 1:
            changes.append(f"merged {some_of(names)} into {label}")
        elif names != [label]:
            changes.append(f"renamed {names[0]} to {label}")
    for label, number, size in zip(classes.old, classes.numbers, old.documents, strict=True):
        if number < 0:
            how = "from" if old.has_tags else "with"
            changes.append(f"dropped {label}, {how} {counted(size, 'document')}")
    return changes
