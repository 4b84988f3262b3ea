"""`nbcli learn` adds labelled documents to a model."""

import os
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
from nbcli.errors import some_of
from nbcli.evaluation.model_summary import retraining_advice
from nbcli.sources.labels import nearest_class
from nbcli.training.learning import empty_model, learn
from nbcli.training.requested_settings import request_of

_MOST_COMPARED = 20  # new classes, each with all the old ones


@click.command("learn", cls=Command)
@shared.model
@shared.sources
@click.option("--create", is_flag=True, help="Start a cautious model if there is none.")
@click.option("--recalibrate", is_flag=True, help="Also fit the probabilities afresh.")
@shared.lock_timeout
@shared.output_format
def command(
    model_path: str,
    create: bool,
    recalibrate: bool,
    lock_timeout: float,
    output_format: str | None,
    **options: Any,
) -> int:
    """Add labelled documents to a model, in place.

    A document that the model knows is skipped, or moved if its label has changed, so running
    this again is safe.

    \b
    Example:
      nbcli learn -m mail.npz spam=Maildir/.Junk ham=Maildir/.Archive
    """
    inputs = Inputs(options)
    store = store_to_change(model_path, lock_timeout)
    is_new = create and not os.path.exists(model_path)
    if not is_new:
        inputs.follow(correctable_settings(store), classes=store.labels())
    inputs.expect_corrections(() if is_new else (*store.labels(), *store.settings().names.renamed))
    with working() as work:
        corpus = inputs.corpus(work, may_be_empty=not is_new)
        request = request_of({"cautious": True}).found_in(inputs.layout())
        start = empty_model(corpus, request) if is_new else None
        learning = partial(learn, corpus=corpus, work=work, recalibrate=recalibrate)
        old, done = correct(store, learning, start)
    if done.why_not and corpus:  # a job that finds nothing to learn has nothing to report
        complain(f"{model_path}: learned, but not recalibrated: {done.why_not}")
    new = [label for label in done.model.labels if label not in old.labels]
    data = {
        "model": model_path,
        **done.result._asdict(),
        "new_classes": new,
        "recalibrated": done.recalibrated,
        "why_not_recalibrated": done.why_not,
        **inputs.described(),
    }
    line = "{model}: added {added:,}, moved {moved:,}, skipped {skipped:,}".format(**data)
    if new:
        line += f"; new {'classes' if new[1:] else 'class'}: {some_of(new)}"
    if done.recalibrated:
        line += "; recalibrated"
    for label in new[:_MOST_COMPARED]:
        if meant := nearest_class(label, old.labels):
            fix = shlex.join(["nbcli", "relabel", "-m", model_path, f"{label}={meant}"])
            complain(f"the new class {label} is nearly {meant}; if they are one, run: {fix}")
    if not recalibrate and (advice := retraining_advice(done.model)):
        data["advice"] = advice
        complain(f"{model_path}: {advice}")
    show_summary(data, output_format, line)
    return Exit.FAILED if done.stuck else inputs.exit_code
