"""nbcli predict"""

import os
import sys
from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.exits import VerdictExit
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.models import with_options
from nbcli.cli.output import check_output
from nbcli.cli.working import working
from nbcli.cli.writers import verdict_writer
from nbcli.errors import InputError, SettingsError
from nbcli.model.model import Model
from nbcli.model.policy import required_positive
from nbcli.model.store import Store
from nbcli.render.records import Section, Style, verdict_sections
from nbcli.sources.document import Document
from nbcli.sources.read import Batch, documents_in
from nbcli.sources.streams import is_pipe

_EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".txt": "tsv",
    ".json": "json",
    ".jsonl": "json",
    ".xlsx": "xlsx",
}


@click.command("predict", cls=Command)
@shared.model
@shared.sources
@shared.verdicts
@shared.output_format
@click.option(
    "-o",
    "--output",
    type=shared.PATH,
    metavar="FILE",
    help="Write to a .csv, .tsv, .jsonl or .xlsx file.",
)
@click.option("--keep-columns", is_flag=True, help="Give each row back, with its verdict added.")
@click.option(
    "--exit-verdict",
    is_flag=True,
    help="For one document, exit with 0 spam, 1 ham, 2 unsure, 3 error.",
)
@shared.workers
def command(
    model_path: str,
    output_format: str | None,
    output: str | None,
    keep_columns: bool,
    exit_verdict: bool,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> int:
    """Give each document a verdict, in input order.

    \b
    Example:
      nbcli predict -m spam.npz --text "Claim your free prize"
      nbcli predict -m spam.npz inbox.xlsx --keep-columns -o scored.xlsx
    """
    inputs = Inputs(options)
    output = None if output == "-" else output
    style = _style(output_format, output, keep_columns)
    if output:
        check_output("--output", output, [model_path, *inputs.paths()])
    model = with_options(Store(model_path).scorer(), options)
    inputs.follow(model.settings)
    batches = inputs.batches(keep_rows=keep_columns, split_mailboxes=not exit_verdict)
    with verdict_writer(style, output, model) as write:
        if exit_verdict:
            sections, code = _one_verdict(model, style, batches, inputs)
            write(sections)
            return code
        # A bar would garble verdicts that go to the terminal, or to a pipe that ends there.
        with working(jobs, scheduler, show_progress=bool(output) or not is_pipe(1)) as work:
            for sections, troubled in work.map(partial(_score, model, style), batches, "Scoring"):
                write(sections)
                inputs.report(troubled)
    return inputs.exit_code


def _style(output_format: str | None, output: str | None, keep_columns: bool) -> Style:
    if output and not output_format:
        extension = os.path.splitext(output)[1].lower()
        if not (output_format := _EXTENSIONS.get(extension)):
            raise SettingsError(
                f"--output {output}: end it in one of {', '.join(_EXTENSIONS)}, or add --format"
            )
    if output_format == "table" and (output or keep_columns):
        raise SettingsError(
            "--format table is for reading in a terminal; use tsv, csv or json here"
        )
    default = "table" if sys.stdout.isatty() and not keep_columns else "tsv"
    return Style(
        output_format or default, keep_columns, for_spreadsheet=bool(output or keep_columns)
    )


def _score(model: Model, style: Style, batch: Batch) -> tuple[list[Section], list[Document]]:
    documents, verdicts = model.judge(documents_in(batch))
    troubled = [Document(d.id, note=d.note, error=d.error) for d in documents if d.error or d.note]
    return verdict_sections(documents, verdicts, style), troubled


def _one_verdict(
    model: Model, style: Style, batches: Iterable[Batch | None], inputs: Inputs
) -> tuple[list[Section], VerdictExit]:
    positive = required_positive(model.settings.policy.positive, model.counts, "--exit-verdict")
    found = list(islice((d for batch in batches for d in documents_in(batch or [])), 2))
    if len(found) != 1:
        raise InputError(
            f"--exit-verdict takes one document, and there are {'several' if found else 'none'}"
        )
    documents, verdicts = model.judge(found)
    inputs.report(documents)
    if documents[0].error:
        code = VerdictExit.ERROR
    elif verdicts.unsure[0]:
        code = VerdictExit.UNSURE
    else:
        code = VerdictExit.SPAM if verdicts.chosen[0] == positive else VerdictExit.HAM
    return verdict_sections(documents, verdicts, style), code
