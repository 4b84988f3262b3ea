"""`nbcli forget` takes documents out of a model."""

import shlex
from functools import partial
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.exit_codes import Exit
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.model_access import correct, correctable_settings, store_to_change
from nbcli.cli.output import complain, show_summary
from nbcli.cli.parallel_setup import working
from nbcli.model import corrections
from nbcli.model.history import History


@click.command("forget", cls=Command)
@shared.model
@shared.sources
@shared.lock_timeout
@shared.output_format
def command(model_path: str, lock_timeout: float, output_format: str | None, **options: Any) -> int:
    """Take away exactly what some documents added to a model.

    \b
    Example:
      nbcli forget -m mail.npz private.eml
    """
    inputs = Inputs(options)
    store = store_to_change(model_path, lock_timeout)
    inputs.follow(correctable_settings(store))
    with working() as work:
        corpus = inputs.corpus(work, need_labels=False, may_be_empty=True)
        _, done = correct(store, partial(corrections.forget, corpus=corpus, work=work))
    forgotten, unknown = done.result
    for name in unknown:
        complain(f"{name}: is not in the model, so there is nothing to forget")
    data = {
        "model": model_path,
        "forgotten": forgotten,
        "unknown": len(unknown),
        "unknown_ids": unknown,
    }
    line = f"{model_path}: forgot {forgotten:,}, unknown {len(unknown):,}"
    if forgotten:
        folder = shlex.quote(History(model_path).folder)
        line += f". Earlier versions still hold the words; to clear them, run: rm -r {folder}"
    show_summary(data, output_format, line)
    return Exit.FAILED if done.stuck else inputs.exit_code
