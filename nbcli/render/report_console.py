"""Draws the parts of a report in a terminal or as plain text: facts, tables, headings and bars.

Reports draw through this class, so that they can be imported without rich, which is slow to load.
"""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.text import Text

from nbcli.render import terminal
from nbcli.render.excerpts import shortened, wrapped
from nbcli.render.plain_text import percent, printable
from nbcli.render.terminal import COOL, WARM, fitted
from nbcli.settings import UNSURE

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
        self._console.print(terminal.heading(text))

    def facts(self, rows: Iterable[tuple[str, str]]) -> None:
        """Draws names in bold, each beside its value."""
        self._console.show(terminal.facts(rows))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
        """Draws a table whose first `left` columns are text, and the others numbers."""
        self._console.show(terminal.table(header, rows, left))

    def _text(self, spans: Iterable[Span]) -> Text:
        pairs = ((span, "") if isinstance(span, str) else span for span in spans)
        return Text.assemble(
            *((printable(text), _COLOURS.get(style, style)) for text, style in pairs)
        )


class VerdictTable:
    """Draws the verdicts of `predict` a batch at a time, so its columns have fixed widths."""

    def __init__(self, labels: Sequence[str], positive: str | None) -> None:
        self.console, self.positive, self.started = terminal.console(), positive, False
        self.width = max(cell_len(printable(label)) for label in (*labels, "verdict"))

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
            width = max(self.width, cell_len(verdict))
            lines.append(fitted(verdict, width), f"bold {colour}")
            lines.append(f"  {percent(float(share)) if share else '':>11}  {printable(name)}")
            room = self.console.width - width - cell_len(printable(name)) - 17
            if room > 8:
                lines.append("  " + fitted(" ".join(excerpt.split()), room).rstrip(), "dim")
            lines.append("\n")
            if any(why):
                reasons, runner_up = why
                said = f"{reasons or 'no word speaks for it'}; runner-up {runner_up}"
                lines.append(" " * 2 + printable(said) + "\n", "italic")
        self.console.print(lines, end="", soft_wrap=True)
