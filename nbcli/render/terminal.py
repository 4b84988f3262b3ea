"""The console and its progress bars. Users' text goes in as `Text`, never as markup."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nbcli.render.plain_text import printable

# Okabe and Ito's vermilion and blue, which colour-blind readers tell apart.
WARM, COOL = "#d55e00", "#2b8fd0"


class Terminal(Console):
    """A console of rich's that leaves a closed pipe to the program's error boundary."""

    def show(self, drawing: Table | Text) -> None:
        """Prints without the spaces that rich pads lines with."""
        for segments in self.render_lines(drawing, pad=False):
            line = Text.assemble(*((each.text, each.style or "") for each in segments))
            line.rstrip()
            self.print(line, soft_wrap=True)

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def console() -> Terminal:
    """Returns the console, which in a pipe is 80 columns wide unless COLUMNS says otherwise."""
    is_told = sys.stdout.isatty() or os.environ.get("COLUMNS", "").lstrip("0").isdigit()
    return Terminal(markup=False, emoji=False, highlight=False, width=None if is_told else 80)


def fitted(text: str, width: int, right: bool = False) -> str:
    """Cuts or pads a text to exactly `width` cells, whatever the script."""
    text = printable(text)
    if cell_len(text) > width:
        return set_cell_size(set_cell_size(text, width - 1).rstrip() + "…", width)
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int | None], None]]:
    """Yields a function that reports a stage's progress and redraws the bars.

    No thread draws them, as one would not survive the workers' fork.
    """
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    errors = Console(stderr=True, markup=False, highlight=False)
    bars = Progress(
        *columns, console=errors, transient=True, auto_refresh=False, redirect_stdout=False
    )
    tasks: dict[str, TaskID] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)
        for name, task in tasks.items():
            bars.update(task, visible=name in (stage, "Cross-validating"))
        bars.refresh()

    with bars:
        yield report
