"""Single-file HTML pages. The templates escape everything but the charts."""

import logging
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nbcli.render import report_rows, waterfall_rows
from nbcli.render.explanation import Story
from nbcli.render.highlighting import Field, Shaded, shaded
from nbcli.render.plain_text import percent, printable

_TELLING = {"say": waterfall_rows, "shaded": shaded, "percent": percent}


def explanation_page(stories: Sequence[Story]) -> str:
    return _page("explanation.html", stories=stories, linked=_linked, **_TELLING)


def explanation_fragment(story: Story) -> str:
    """For a notebook: without the message, and with styles that touch nothing else."""
    return _page("fragment.html", story=story, **_TELLING)


def evaluation_page(data: report_rows.Data) -> str:
    # With no home folder, matplotlib logs where it keeps its cache instead.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    from nbcli.render import charts

    with charts.chart_style():
        return _page(
            "evaluation.html", data=data, say=report_rows, curves=charts, heat_map=charts.heat_map
        )


def _linked(
    field: Field, bars: Sequence[waterfall_rows.WaterfallRow]
) -> Iterator[tuple[int | None, list[Shaded]]]:
    """A field's pieces in runs, each with the number of the bar that quotes it."""
    owners = {
        position: number
        for number, bar in enumerate(bars)
        if bar.place and bar.place[0] == field.number
        for position in range(*bar.place[1:])
    }
    for number, run in groupby(field.pieces, lambda piece: owners.get(piece.start)):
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
