"""Draws the parts of a report in a terminal or as plain text: facts, tables, headings and bars.

Reports draw through this class, so that they can be imported without rich, which is slow to load.
"""

from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from nbcli.render import terminal
from nbcli.render.excerpts import shortened, wrapped
from nbcli.render.plain_text import percent, printable
from nbcli.render.terminal import COOL, WARM, fitted
from nbcli.settings import UNSURE, Settings

Span = str | tuple[str, str]  # text, perhaps with a style of rich's or "warm" or "cool"
_COLOURS = {"warm": WARM, "cool": COOL}


class ReportConsole:
    """Standard output. Whatever it is given stays text, and never acts as markup or an escape."""

    def __init__(self) -> None:
        self._console = terminal.console()
        self.width = self._console.width

    def width_of(self, text: str) -> int:
        """Returns the number of terminal cells that the text takes."""
        return cell_len(printable(text))

    def shortened(self, text: str, width: int) -> str:
        return shortened(printable(text), width)

    def fitted(self, text: str, width: int) -> str:
        """Returns the text cut or padded to exactly `width` cells."""
        return fitted(text, width)

    def line(self, *spans: Span) -> None:
        """Draws one line, which is never broken. With no spans it is empty."""
        text = self._text(spans)
        text.rstrip()
        self._console.print(text, soft_wrap=True)

    def paragraph(self, *spans: Span) -> None:
        """Draws text that is wrapped to the width."""
        self._console.show(self._text(spans))

    def indented(self, text: str) -> None:
        for line in wrapped(printable(text), max(self.width - 2, 20)):
            self.line("  " + line)

    def heading(self, text: str) -> None:
        self._console.print(Text("\n" + printable(text), "bold"))

    def facts(self, rows: Iterable[tuple[str, str]]) -> None:
        """Draws names in bold, each beside its value."""
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="bold", overflow="fold", max_width=28)
        grid.add_column(overflow="fold")
        self._fill(grid, rows)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
        """Draws a table whose first `left` columns are text, and the others numbers."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for number, name in enumerate(header):
            table.add_column(
                Text(printable(name)), justify="left" if number < left else "right", overflow="fold"
            )
        self._fill(table, rows)

    def _fill(self, table: Table, rows: Iterable[Sequence[str]]) -> None:
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        self._console.show(table)

    def _text(self, spans: Iterable[Span]) -> Text:
        pairs = ((span, "") if isinstance(span, str) else span for span in spans)
        return Text.assemble(
            *((printable(text), _COLOURS.get(style, style)) for text, style in pairs)
        )


class VerdictTable:
    """Draws the verdicts of `predict` a batch at a time, so its columns have fixed widths."""

    def __init__(self, labels: Sequence[str], settings: Settings) -> None:
        self.console, self.positive = terminal.console(), settings.policy.positive
        self.started = False
        self.width = max(cell_len(printable(label)) for label in (*labels, "verdict"))
        if settings.features.tags:  # a longer set of tags gets lines of its own
            self.width = min(3 * self.width, max(self.console.width // 3, len("(no tag)")))

    def start(self, names: Sequence[str], schema: bytes = b"") -> None:
        """Does nothing, as this table has a header of its own."""

    def add(self, rows: Iterable[Sequence[str]]) -> None:
        lines = Text()
        if not self.started:
            lines.append(f"{fitted('verdict', self.width)}  probability  document\n", "bold")
            self.started = True
        for name, verdict, share, *why, excerpt in rows:
            colour = {UNSURE: "yellow", "error": "red", self.positive: WARM}.get(verdict, COOL)
            verdict = printable(verdict) or "(no tag)"
            if cell_len(verdict) > self.width:
                lines.append(self._wrapped(verdict), f"bold {colour}")
                verdict = ""
            lines.append(fitted(verdict, self.width), f"bold {colour}")
            lines.append(f"  {percent(float(share)) if share else '':>11}  {printable(name)}")
            room = self.console.width - self.width - cell_len(printable(name)) - 17
            if room > 8:
                lines.append("  " + fitted(" ".join(excerpt.split()), room).rstrip(), "dim")
            lines.append("\n")
            if any(why):
                reasons, runner_up = why
                said = f"{reasons or 'no word speaks for it'}; runner-up {runner_up}"
                lines.append(self._wrapped(printable(said), "  "), "italic")
        self.console.print(lines, end="", soft_wrap=True)

    def _wrapped(self, text: str, indent: str = "") -> str:
        """Returns the text in whole lines. In a pipe it stays on one, for grep's sake."""
        width = max(self.console.width - len(indent), 20)
        lines = wrapped(text, width) if self.console.is_terminal else [text]
        return "".join(f"{indent}{line}\n" for line in lines)
