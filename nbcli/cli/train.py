"""nbcli train"""

from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.inputs import Inputs
from nbcli.cli.models import contents_for
from nbcli.cli.output import check_folder, complain, show_report
from nbcli.cli.working import working
from nbcli.errors import SettingsError
from nbcli.evaluation.summary import describe
from nbcli.model import file
from nbcli.model.model import Model
from nbcli.settings import flag
from nbcli.training import training


@click.command("train")
@shared.model
@click.option(
    "--like", type=shared.PATH, metavar="OLD", help="Reuse this model's settings and calibration."
)
@shared.sources
@shared.training
@shared.verdicts
@shared.workers
@shared.lock_timeout
@shared.output_format
def command(
    model_path: str,
    like: str | None,
    jobs: int | None,
    scheduler: str | None,
    lock_timeout: float,
    output_format: str | None,
    **options: Any,
) -> int:
    """Fit a new model on labelled documents.

    A SOURCE is a labelled table, a folder with one subfolder per class, or LABEL=PATH.

    \b
    Example:
      nbcli train sample_data/messages.csv -m spam.npz
      nbcli train spam=Maildir/.Junk ham=Maildir -m mail.npz
    """
    inputs = Inputs(options)
    check_folder(model_path)
    file.check_replaceable(model_path)
    old = contents_for(like, options) if like else None
    if old and (given := [name for name, value in options.items() if value is not None]):
        raise SettingsError(f"--like takes its settings from {like}; leave out {flag(given[0])}")
    settings = old.settings if old else training.settings_from(options)
    inputs.follow(settings, trained=bool(old))
    with working(jobs, scheduler) as work:
        corpus = inputs.corpus(work)
        inputs.require_two_classes(corpus)
        if old:
            trained = training.train_like(corpus, settings, old.calibration, work)
        else:
            trained = training.train(corpus, inputs.remembered_in(settings), work)
    Model(trained.contents).save(model_path, lock_timeout)
    for message in (*trained.notes, *trained.warnings):
        complain(message)
    tuning = {"accuracy": trained.accuracy, "held_out": trained.held_out, "alphas": trained.alphas}
    summary = {"model": model_path, **describe(trained.contents), **inputs.described(), **tuning}
    show_report(
        summary | {"warnings": [*trained.notes, *trained.warnings]}, output_format, "draw_training"
    )
    return inputs.exit_code
