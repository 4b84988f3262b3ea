"""`nbcli undo` brings back a model's previous version."""

import os
from datetime import datetime
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.output import show_summary
from nbcli.errors import ModelError
from nbcli.model.history import History, Version
from nbcli.model.store import Store


@click.command("undo", cls=Command)
@shared.model
@shared.lock_timeout
@shared.output_format
def command(model_path: str, lock_timeout: float, output_format: str | None) -> None:
    """Bring back the model from before the last command that changed it.

    Run it again to go further back. The last few versions are in the folder MODEL.history, with
    any words that were forgotten since. Delete that folder to clear them.

    \b
    Example:
      nbcli undo -m tickets.npz
    """
    store, history = Store(model_path, lock_timeout), History(model_path)
    if not os.path.isdir(history.folder):
        store.labels()  # which names a wrong path as that
    with store.locked():
        if not (versions := history.versions()):
            raise ModelError(f"{model_path}: has no earlier version, so there is nothing to undo")
        *earlier, last = versions
        restored = Store(last.path).model()  # a damaged one must not replace the model
        replaced = store.documents()
        history.restore(last)
    documents = dict(zip(restored.labels, restored.documents.tolist(), strict=True))
    data = {
        "model": model_path,
        "undone": _described(last),
        "documents": documents,
        "next": _described(earlier[-1]) if earlier else None,
    }
    size = int(restored.counts.documents.sum())
    line = f"{model_path}: took back {_in_words(last)}; it has {size:,} documents"
    if len(documents) > 1 and not restored.has_tags:
        line += f" in {len(documents):,} classes"
    if replaced not in (0, size):
        line += f", in place of {replaced:,}"
    if last.unattended:
        line += ". Those mails are not learned again unless you give them to nbcli learn"
    if earlier:
        line += f". Another undo would take back {_in_words(earlier[-1])}"
    show_summary(data, output_format, line)


def _described(version: Version) -> dict[str, Any]:
    time = datetime.fromtimestamp(version.time).astimezone().isoformat()
    return {"command": version.command, "time": time, "unattended": version.unattended}


def _in_words(version: Version) -> str:
    time = f"{datetime.fromtimestamp(version.time):%Y-%m-%d %H:%M}"
    if version.unattended:
        return f"what was learned unattended ({version.command}) from {time} on"
    return f"the {version.command} of {time}"
