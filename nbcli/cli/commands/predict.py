"""nbcli predict"""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, islice
from typing import Any, NamedTuple

import click

from nbcli.cli import options as shared
from nbcli.cli.exit_codes import VerdictExit
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.model_access import with_options
from nbcli.cli.output import check_output, complain
from nbcli.cli.predict_output import Output, Sections, output_for
from nbcli.cli.workers import working
from nbcli.errors import InputError
from nbcli.evaluation.drift import drift_warning, sampled_familiarity
from nbcli.model.counting import prepared
from nbcli.model.model import BayesModel
from nbcli.model.policy import required_positive
from nbcli.model.store import Store
from nbcli.sources.document import Document
from nbcli.sources.read import Batch, documents_in, no_larger_than
from nbcli.sources.streams import is_pipe

_MANY_LINES = 5


class _Scored(NamedTuple):
    sections: Sections
    troubled: list[Document]
    piped_lines: int  # in standard input, if that was one text
    size: int
    familiarities: list[float]  # of a sample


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
    help="Write to a .csv, .tsv, .jsonl, .xlsx or .parquet file.",
)
@click.option("--keep-columns", is_flag=True, help="Give each row back, with its verdict added.")
@click.option(
    "--reasons",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Add each verdict's N strongest words, and the runner-up.",
)
@click.option(
    "--only", multiple=True, metavar="VERDICT", help="Keep only this class, or unsure. Repeatable."
)
@click.option(
    "--print", "prints", is_flag=True, help="Write the documents themselves, and no verdicts."
)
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
    reasons: int,
    only: tuple[str, ...],
    prints: bool,
    exit_verdict: bool,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> int:
    """Give each document a verdict, in input order.

    \b
    Example:
      nbcli predict -m spam.npz --text "Claim your free prize"
      nbcli predict -m spam.npz inbox.xlsx --keep-columns --reasons 3 -o scored.xlsx
      nbcli predict -m spam.npz inbox.mbox --only ham --print > clean.mbox
    """
    inputs = Inputs(options)
    output = None if output == "-" else output
    wanted = output_for(output_format, output, keep_columns, prints, reasons)
    if output:
        check_output("--output", output, [model_path, *inputs.paths()])
    model = with_options(Store(model_path).scorer(), options)
    wanted = wanted.keeping(only, model.labels)
    inputs.follow(model.settings)
    batches = inputs.batches(
        keep_rows=keep_columns, keep_originals=prints, split_mailboxes=not exit_verdict
    )
    batches = no_larger_than(prepared(model.channels), batches)
    total = 0
    familiarities: list[float] = []
    with wanted.writer(model) as write:
        if exit_verdict:
            sections, code = _one_verdict(model, wanted, batches, inputs)
            write(sections)
            return code
        # A bar would garble verdicts that go to the terminal, or to a pipe that ends there.
        with working(jobs, scheduler, show_progress=bool(output) or not is_pipe(1)) as work:
            for scored in inputs.measured(work).map(
                partial(_score, model, wanted), _numbered(batches), "Scoring"
            ):
                total += scored.size
                familiarities += scored.familiarities
                write(scored.sections)
                inputs.report(scored.troubled)
                if scored.piped_lines >= _MANY_LINES and not inputs.reading.input_format:
                    _hint_at_lines(scored.piped_lines)
    if warning := drift_warning(familiarities, total):
        complain(warning)
    return inputs.exit_code


def _numbered(batches: Iterable[Batch | None]) -> Iterator[tuple[int, Batch] | None]:
    numbers = count(1)
    return (None if batch is None else (next(numbers), batch) for batch in batches)


def _hint_at_lines(lines: int) -> None:
    if os.isatty(1) or os.isatty(2):
        complain(f"scored {lines:,} lines as one document; add --lines to score each")


def _score(model: BayesModel, wanted: Output, numbered: tuple[int, Batch]) -> _Scored:
    number, batch = numbered
    documents, verdicts = model.judge(documents_in(batch))
    troubled = [Document(d.id, note=d.note, error=d.error) for d in documents if d.error or d.note]
    piped = next((d for d in documents[:1] if d.id == "-" and not d.is_mail), None)
    lines = sum(map(bool, map(str.strip, piped.text.split("\n")))) if piped else 0
    sample = sampled_familiarity(model, documents, number)
    return _Scored(
        wanted.sections(model, documents, verdicts), troubled, lines, len(documents), sample
    )


def _one_verdict(
    model: BayesModel, wanted: Output, batches: Iterable[Batch | None], inputs: Inputs
) -> tuple[Sections, VerdictExit]:
    if len(model.labels) > 1:  # or else every verdict is unsure
        required_positive(model.settings.policy.positive, model.counts, "--exit-verdict")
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
        code = VerdictExit.SPAM if verdicts.chosen[0] == model.positive else VerdictExit.HAM
    return wanted.sections(model, documents, verdicts), code
