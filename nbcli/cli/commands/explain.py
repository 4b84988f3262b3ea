"""nbcli explain"""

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
from nbcli.explaining.breakdown import Breakdown, StepList, breakdowns, highlights
from nbcli.explaining.counterfactual import find_counterfactual
from nbcli.explaining.reasons import BY
from nbcli.model.counting import checked
from nbcli.model.model import BayesModel
from nbcli.model.store import Store
from nbcli.render.explanation import ExplanationReport, explanation_report, step_name
from nbcli.render.plain_text import json_line
from nbcli.render.table_writers import Style, delimited
from nbcli.render.verdict_records import error_record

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
    has_tags = model.settings.features.tags
    if output_format == "csv":
        header = ("id", "kind", "name", "value", *(["label"] if has_tags else []))
        sys.stdout.write(delimited([header], Style("csv")))
    is_table = output_format in ("tsv", "csv")
    paged: list[ExplanationReport] = []
    for number, breakdown in enumerate(_breakdowns(model, inputs, against, output_format)):
        if is_table:
            _write_steps(breakdown.explanation(top), Style(str(output_format)), has_tags)
            if not html_path:
                continue
        report = explanation_report(breakdown, top, by)._replace(
            counterfactual=find_counterfactual(breakdown),
            highlights=highlights(breakdown) if highlight or html_path else None,
        )
        if html_path and len(paged) == _MOST_ON_A_PAGE:
            raise InputError(
                f"--html has a limit of {_MOST_ON_A_PAGE} documents on a page; give fewer"
            )
        paged += [report] if html_path else []
        if not is_table:
            shown = report if highlight else report._replace(highlights=None)
            _show(shown, output_format, first=not number)
    if html_path and paged:
        from nbcli.render.html_pages import explanation_page

        with output_file(html_path) as file:
            file.write(explanation_page(paged).encode())
    return inputs.exit_code


def _breakdowns(
    model: BayesModel, inputs: Inputs, against: str | None, output_format: str | None
) -> Iterator[Breakdown]:
    """Yields each readable document's breakdowns, and names the other documents."""
    for found in inputs.documents():
        (document,) = checked(model.channels, [found])
        inputs.report([document])
        if not document.error:
            yield from breakdowns(model, document, against)
        elif output_format == "json":
            sys.stdout.write(json_line(error_record(document)))


def _write_steps(why: StepList, style: Style, with_label: bool) -> None:
    label = [why.label] if with_label else []
    rows = ((why.id, s.kind, step_name(s), f"{s.value:.6f}", *label) for s in why.steps)
    sys.stdout.write(delimited(rows, style))


def _show(report: ExplanationReport, output_format: str | None, first: bool) -> None:
    if output_format == "json":
        sys.stdout.write(json_line(report.record()))
    else:
        from nbcli.render.terminal import console
        from nbcli.render.terminal_waterfall import draw_explanation

        sys.stdout.write("" if first else "\n")
        draw_explanation(console(), report)
