"""nbcli learn"""

from functools import partial
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.exits import Exit
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.models import correct, correctable_settings
from nbcli.cli.output import complain, show_summary
from nbcli.cli.working import working
from nbcli.errors import some_of
from nbcli.evaluation.summary import retraining_advice
from nbcli.model import corrections
from nbcli.model.store import Store


@click.command("learn", cls=Command)
@shared.model
@shared.sources
@shared.lock_timeout
@shared.output_format
def command(model_path: str, lock_timeout: float, output_format: str | None, **options: Any) -> int:
    """Add labelled documents to a model, in place.

    A document that the model knows is skipped, or moved if its label has changed, so running
    this again is safe.

    \b
    Example:
      nbcli learn -m mail.npz spam=Maildir/.Junk ham=Maildir/.Archive
    """
    inputs = Inputs(options)
    store = Store(model_path, lock_timeout)
    inputs.follow(correctable_settings(store))
    with working() as work:
        corpus = inputs.corpus(work, may_be_empty=True)
        old, done = correct(store, partial(corrections.learn, corpus=corpus, work=work))
    new = [label for label in done.model.labels if label not in old.labels]
    data = {"model": model_path, **done.result._asdict(), "new_classes": new, **inputs.described()}
    line = "{model}: added {added:,}, moved {moved:,}, skipped {skipped:,}".format(**data)
    if new:  # which may be a mistyped label
        line += f"; new {'classes' if new[1:] else 'class'}: {some_of(new)}"
    if advice := retraining_advice(done.model):
        data["advice"] = advice
        complain(f"{model_path}: {advice}")
    show_summary(data, output_format, line)
    return Exit.FAILED if done.stuck else inputs.exit_code
