"""Draws the parts of a report in a terminal or as plain text: facts, tables, headings and bars.

Reports draw through this class, so that they can be imported without rich, which is slow to load.
"""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.text import Text

from nbcli.render import terminal
from nbcli.render.excerpts import shortened, wrapped
from nbcli.render.plain_text import printable

Span = str | tuple[str, str]  # text, perhaps with a style of rich's or "warm" or "cool"
_COLOURS = {"warm": terminal.WARM, "cool": terminal.COOL}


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
