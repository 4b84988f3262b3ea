"""Single-file HTML pages. The templates escape everything but the charts."""

import logging
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nbcli.render import facts
from nbcli.render.plain import printable
from nbcli.render.story import Story


def explanation_page(stories: Sequence[Story]) -> str:
    return _page("explanation.html", stories=stories)


def evaluation_page(data: facts.Data) -> str:
    return _page("evaluation.html", data=data, say=facts)


def _page(template: str, **values: Any) -> str:
    # With no home folder, matplotlib logs where it keeps its cache instead.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    from nbcli.render import curves, figure, heat_map, waterfall_chart

    environment = Environment(
        loader=PackageLoader("nbcli.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    values |= {
        "curves": curves,
        "heat_map": heat_map.heat_map,
        "waterfall": waterfall_chart.waterfall_chart,
    }
    with figure.chart_style():
        page = environment.get_template(template).render(**values)
    return printable(page, keep="\r\n\t")
