"""Renders single-file HTML pages. The templates escape everything but the charts."""

import logging
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nbcli.render import report_rows, waterfall
from nbcli.render.explanation import ExplanationReport
from nbcli.render.highlighting import ShadedField, ShadedSpan, shaded
from nbcli.render.plain_text import printable


def explanation_page(documents: Sequence[Sequence[ExplanationReport]]) -> str:
    """Returns a page for some documents, each with one report or with one for each tag."""
    return _page(
        "explanation.html", documents=documents, say=waterfall, shaded=shaded, linked=_linked
    )


def explanation_fragment(report: ExplanationReport) -> str:
    """Returns the waterfall for a notebook, with styles that touch nothing else."""
    return _page("fragment.html", report=report, say=waterfall)


def evaluation_page(data: report_rows.Data) -> str:
    # With no home folder, matplotlib logs where it keeps its cache instead.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    from nbcli.render import charts

    with charts.chart_style():
        return _page("evaluation.html", data=data, say=report_rows, charts=charts)


def _linked(
    field: ShadedField, bars: Sequence[waterfall.WaterfallRow]
) -> Iterator[tuple[int | None, list[ShadedSpan]]]:
    """Yields a field's spans in runs, each with the number of the bar that quotes it."""
    owners = {
        position: number
        for number, bar in enumerate(bars)
        if bar.place and bar.place[0] == field.number
        for position in range(*bar.place[1:])
    }
    for number, run in groupby(field.spans, lambda span: owners.get(span.start)):
        yield number, list(run)


def _page(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("nbcli.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return printable(environment.get_template(template).render(**values), keep="\r\n\t")
