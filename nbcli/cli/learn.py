"""nbcli learn"""

from functools import partial
from typing import Any

import click

from nbcli.analysis.summary import retraining_advice
from nbcli.cli import options as shared
from nbcli.cli.inputs import Inputs
from nbcli.cli.models import correct, correctable_settings
from nbcli.cli.output import complain, show_summary
from nbcli.cli.working import working
from nbcli.model import corrections


@click.command("learn")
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
    inputs.follow(correctable_settings(model_path))
    with working() as work:
        corpus = inputs.corpus(work, may_be_empty=True)
        contents, learned = correct(
            model_path, lock_timeout, partial(corrections.learn, corpus=corpus, work=work)
        )
    data = {"model": model_path, **learned._asdict(), **inputs.described()}
    line = "{model}: added {added:,}, moved {moved:,}, skipped {skipped:,}".format(**data)
    if advice := retraining_advice(contents):
        data["advice"] = advice
        complain(f"{model_path}: {advice}")
    show_summary(data, output_format, line)
    return inputs.exit_code
