"""`nbcli explain` shows why each document got its verdict."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.model_access import with_options
from nbcli.cli.output import check_output, output_file
from nbcli.errors import InputError
from nbcli.explaining.breakdown import Breakdown, breakdowns, highlights
from nbcli.explaining.counterfactual import find_counterfactual
from nbcli.explaining.reasons import BY
from nbcli.model.counting import with_read_errors
from nbcli.model.model import BayesModel
from nbcli.model.store import Store
from nbcli.render.explanation import ExplanationReport, explanation_report, step_name
from nbcli.render.plain_text import json_line
from nbcli.render.table_writers import Style, delimited
from nbcli.render.verdict_records import error_record
from nbcli.sources.document import Document
from nbcli.sweep.journal import journal_paths
from nbcli.sweep.moved_mail import MovedMail, last_move_of

_MOST_ON_A_PAGE = 50


@click.command("explain", cls=Command)
@shared.model
@shared.sources
@click.option(
    "--by",
    type=click.Choice(BY),
    help="What a bar stands for. [default: word, or passage for a mail or a long text]",
)
@click.option(
    "--top",
    type=click.IntRange(0),
    default=12,
    metavar="N",
    help="How many reasons to show; 0 for all. [default: 12]",
)
@click.option(
    "--against",
    metavar="LABEL",
    help="The class to compare with, or the tag to ask about. [default: the runner-up]",
)
@click.option("--highlight", is_flag=True, help="Print the message, coloured by evidence.")
@shared.html
@shared.verdicts
@shared.output_format
def command(
    model_path: str,
    by: str | None,
    top: int,
    against: str | None,
    highlight: bool,
    html_path: str | None,
    output_format: str | None,
    **options: Any,
) -> int:
    """Show why a document got its verdict, in its own words.

    \b
    Example:
      nbcli explain -m spam.npz --highlight sample_data/mail/spam/prize.eml
    """
    inputs = Inputs(options)
    if html_path:
        check_output("--html", html_path, inputs.paths())
    model = with_options(Store(model_path).model(), options)
    inputs.follow(model.settings)
    is_swept = bool(journal_paths(model_path))
    if is_swept:  # a mail that has moved is known by its identity
        inputs.reading = inputs.reading.changed(for_learning=True)
    if output_format == "csv":
        label = ["label"] if model.has_tags else []
        sys.stdout.write(delimited([("id", "kind", "name", "value", *label)], Style("csv")))
    table = Style(str(output_format)) if output_format in ("tsv", "csv") else None
    paged: list[list[ExplanationReport]] = []
    for number, document in enumerate(_readable(model, inputs, output_format)):
        if html_path and number == _MOST_ON_A_PAGE:
            raise InputError(
                f"--html has a limit of {_MOST_ON_A_PAGE} documents on a page; give fewer"
            )
        found = breakdowns(model, document, against)
        if table:
            sys.stdout.writelines(_steps(each, top, table, model.has_tags) for each in found)
            if not html_path:
                continue
        reports = [_report(each, top, by, highlight or bool(html_path)) for each in found]
        if is_swept and document.is_mail and (moved := last_move_of(model, model_path, document)):
            reports = [_with_move(report, moved) for report in reports]
            if moved.filing_model and output_format != "json" and not (against or html_path):
                filing = breakdowns(Store(moved.filing_model).model(), document, None)
                reports += [_report(each, top, by, highlight) for each in filing]
        if html_path:
            paged.append(reports)
        if not table:
            shown = reports if highlight else [each._replace(highlights=None) for each in reports]
            _show(shown, output_format, is_first=number == 0)
    if html_path and paged:
        from nbcli.render.html_pages import explanation_page

        with output_file(html_path) as file:
            file.write(explanation_page(paged).encode())
    return inputs.exit_code


def _readable(model: BayesModel, inputs: Inputs, output_format: str | None) -> Iterator[Document]:
    """Yields the documents that can be explained, and names the others."""
    for found in inputs.documents():
        (document,) = with_read_errors(model.channels, [found])
        inputs.report([document])
        if not document.error:
            yield document
        elif output_format == "json":
            sys.stdout.write(json_line(error_record(document)))


def _steps(breakdown: Breakdown, top: int, style: Style, has_tags: bool) -> str:
    """Returns a line of TSV or CSV for each step. With tags, it ends in the side explained."""
    why = breakdown.explanation(top)
    label = [why.label] if has_tags else []
    rows = ((why.id, s.kind, step_name(s), f"{s.value:.6f}", *label) for s in why.steps)
    return delimited(rows, style)


def _report(breakdown: Breakdown, top: int, by: str | None, shaded: bool) -> ExplanationReport:
    return explanation_report(breakdown, top, by)._replace(
        counterfactual=find_counterfactual(breakdown),
        highlights=highlights(breakdown) if shaded else None,
    )


def _with_move(report: ExplanationReport, moved: MovedMail) -> ExplanationReport:
    """Adds what a sweep did with the mail, as the model may have changed since."""
    notes = [f"A sweep moved it to {moved.folder} on {moved.time:%Y-%m-%d}: {moved.why}."]
    if moved.learned_as:
        notes.append(
            f"It has since been learned as {moved.learned_as}, so these are no longer the reasons "
            "for that move."
        )
    record = {
        "folder": moved.folder,
        "time": moved.time.isoformat(),
        "why": moved.why,
        "learned_as": moved.learned_as,
    }
    return report._replace(
        cautions=[*notes, *report.cautions], more={**report.more, "moved": record}
    )


def _show(reports: list[ExplanationReport], output_format: str | None, is_first: bool) -> None:
    """Writes one document's reports, as JSON or under one heading."""
    if output_format == "json":
        sys.stdout.writelines(json_line(report.record()) for report in reports)
        return
    from nbcli.render.terminal import console
    from nbcli.render.terminal_waterfall import draw_explanation

    for number, report in enumerate(reports):
        if number or not is_first:
            sys.stdout.write("\n")
        draw_explanation(console(), report, heading=number == 0)
