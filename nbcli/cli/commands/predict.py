"""`nbcli predict` gives each document a verdict, or counts them by class."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from nbcli.cli import options as shared
from nbcli.cli.exit_codes import VerdictExit
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.model_access import with_options
from nbcli.cli.output import check_output, check_standard_output, complain
from nbcli.cli.parallel_setup import working
from nbcli.cli.predict_output import Output, output_for
from nbcli.errors import InputError, SettingsError
from nbcli.evaluation.drift import drift_warning, sampled_familiarity
from nbcli.model.counting import prepare_channels
from nbcli.model.model import BayesModel, require_one_label
from nbcli.model.store import Store
from nbcli.model.verdict_policy import required_positive
from nbcli.sources.document import Document
from nbcli.sources.read import Batch, documents_in, no_larger_than
from nbcli.sources.streams import is_pipe

if TYPE_CHECKING:
    from nbcli.cli.predict_summary import Summary

_MANY_LINES = 5


class _Scored(NamedTuple):
    """One batch's output, and what the command must know of it to give its warnings."""

    sections: Any  # for the writer of the same output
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
    "path",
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
@click.option("--summary", is_flag=True, help="Estimate each class's count, and give no verdicts.")
@click.option(
    "--per",
    metavar="COLUMN[:PERIOD]",
    help="Split --summary by a column, or by a date's day, week or month.",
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
    path: str | None,
    keep_columns: bool,
    reasons: int,
    only: tuple[str, ...],
    prints: bool,
    summary: bool,
    per: str | None,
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
      nbcli predict -m spam.npz inbox.mbox --summary --per date:week
    """
    inputs = Inputs(options)
    if per is not None and not summary:
        raise SettingsError("--per splits the counts of --summary; add that")
    if summary and (
        flag := shared.first_set(
            keep_columns=keep_columns, reasons=reasons, print=prints, exit_verdict=exit_verdict
        )
    ):
        raise SettingsError(f"--summary counts documents, and {flag} is for each; choose one")
    path = None if path == "-" else path
    output = output_for(output_format, path, keep_columns, prints, reasons)
    if path:
        check_output("--output", path, [model_path, *inputs.paths()])
    else:
        check_standard_output(inputs.paths())
    model = with_options(Store(model_path).scorer(), options)
    output = output.keeping(only, model)
    inputs.follow(model.settings)
    needs = {"keep_rows": keep_columns, "keep_originals": prints, "for_learning": output.comes_back}
    if exit_verdict:
        return _one_verdict(model, output, inputs, inputs.batches(**needs, split_mailboxes=False))
    written: Output | Summary = output
    if summary:
        from nbcli.cli.predict_summary import summary_for

        written = summary_for(output, per, inputs.reading.by_columns)
        if written.grouping:
            needs = {"keep_rows": True, "for_learning": written.grouping.needs_arrival}
    batches = no_larger_than(prepare_channels(model.channels), inputs.batches(**needs))
    # A bar would garble verdicts that go to the terminal, or to a pipe that ends there.
    show_progress = summary or bool(path) or not is_pipe(1)
    with written.writer(model) as write, working(jobs, scheduler, show_progress) as work:
        total, familiarities = 0, []
        scoring = partial(_score, model, written)
        for scored in inputs.measured(work).map(scoring, _numbered(batches), "Scoring"):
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


def _score(model: BayesModel, output: "Output | Summary", numbered: tuple[int, Batch]) -> _Scored:
    number, batch = numbered
    documents, verdicts = model.judge(documents_in(batch))
    troubled = [Document(d.id, note=d.note, error=d.error) for d in documents if d.error or d.note]
    piped = next((d for d in documents[:1] if d.id == "-" and not d.is_mail), None)
    lines = sum(map(bool, map(str.strip, piped.text.split("\n")))) if piped else 0
    sample = sampled_familiarity(model, documents, number)
    return _Scored(
        output.sections(model, documents, verdicts), troubled, lines, len(documents), sample
    )


def _one_verdict(
    model: BayesModel, output: Output, inputs: Inputs, batches: Iterable[Batch | None]
) -> VerdictExit:
    """Writes the verdict on the only document, and returns it as an exit code."""
    prepare_channels(model.channels)
    require_one_label(model, "--exit-verdict")
    if len(model.labels) > 1:  # or else every verdict is unsure
        required_positive(model.settings.policy.positive, model.counts, "--exit-verdict")
    found = list(islice((d for batch in batches for d in documents_in(batch or [])), 2))
    if len(found) != 1:
        raise InputError(
            f"--exit-verdict takes one document, and there are {'several' if found else 'none'}"
        )
    documents, verdicts = model.judge(found)
    inputs.report(documents)
    with output.writer(model) as write:
        write(output.sections(model, documents, verdicts))
    if documents[0].error:
        return VerdictExit.ERROR
    if verdicts.unsure[0]:
        return VerdictExit.UNSURE
    return VerdictExit.SPAM if verdicts.chosen[0] == model.positive else VerdictExit.HAM
