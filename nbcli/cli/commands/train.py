"""nbcli train"""

from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.model_access import store_to_change, with_options
from nbcli.cli.output import check_folder, complain, show_report
from nbcli.cli.workers import working
from nbcli.errors import SettingsError
from nbcli.evaluation.model_summary import describe
from nbcli.model.store import Store
from nbcli.render.terminal_reports import draw_training
from nbcli.settings import flag
from nbcli.training import fit
from nbcli.training.requested_settings import request_of
from nbcli.training.warnings import about_meaning


@click.command("train", cls=Command)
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
    store = store_to_change(model_path, lock_timeout)
    store.check_replaceable()
    old = with_options(Store(like).model(), options) if like else None
    if old and (given := [name for name, value in options.items() if value is not None]):
        raise SettingsError(f"--like takes its settings from {like}; leave out {flag(given[0])}")
    request = request_of(options)
    inputs.follow(
        old.settings if old else request.draft(), bool(old), classes=old.labels if old else ()
    )
    with working(jobs, scheduler) as work:
        corpus = inputs.corpus(work)
        inputs.require_two_classes(corpus)
        if old:
            trained = fit.train_like(corpus, old, work)
        else:
            trained = fit.train(corpus, request.found_in(inputs.layout()), work)
    store.save(trained.model)
    for message in (*trained.warnings, *about_meaning(trained.model, trained.accuracy)):
        complain(message)
    summary = {**trained._asdict(), **describe(trained.model), **inputs.described()}
    show_report(summary | {"model": model_path}, output_format, draw_training)
    return inputs.exit_code
