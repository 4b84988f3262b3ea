"""nbcli learn"""

from functools import partial
from typing import Any

import click

from nbcli.bayes.counts import Counts
from nbcli.cli import options as shared
from nbcli.cli.inputs import Inputs
from nbcli.cli.models import correct, correctable_settings
from nbcli.cli.output import complain, show_summary
from nbcli.cli.working import working
from nbcli.errors import some_of
from nbcli.evaluation.summary import retraining_advice
from nbcli.model import corrections
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.workers import Work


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
        contents, (learned, new) = correct(model_path, lock_timeout, partial(_learn, corpus, work))
    data = {"model": model_path, **learned._asdict(), "new_classes": new, **inputs.described()}
    line = "{model}: added {added:,}, moved {moved:,}, skipped {skipped:,}".format(**data)
    if new:  # which may be a mistyped label
        line += f"; new {'classes' if new[1:] else 'class'}: {some_of(new)}"
    if advice := retraining_advice(contents):
        data["advice"] = advice
        complain(f"{model_path}: {advice}")
    show_summary(data, output_format, line)
    return inputs.exit_code


def _learn(
    corpus: Corpus, work: Work, old: Counts, settings: Settings
) -> tuple[Counts, tuple[corrections.Learned, list[str]]]:
    counts, learned = corrections.learn(old, settings, corpus, work)
    return counts, (learned, [label for label in counts.labels if label not in old.labels])
