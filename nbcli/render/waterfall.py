"""The waterfall and the highlighted message, in a terminal."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.text import Text

from nbcli.render.plain import percent, printable
from nbcli.render.story import Story, signed, step_name
from nbcli.render.terminal import COOL, WARM, Terminal, fitted

_FOR, _AGAINST, _SLIVER, _AXIS = "█", "▒", "▏", "┊"
_VALUE = 8
_SHADES = {
    3: "bold #000000 on #f08a3c",
    2: "#000000 on #f7b987",
    1: WARM,
    0: "",
    -3: "bold #000000 on #56b4e9",
    -2: "#000000 on #a8d7f3",
    -1: COOL,
}


def draw_story(console: Terminal, story: Story) -> None:
    console.print(Text(printable(story.why.id), "dim"), soft_wrap=True)
    console.print(Text(printable(story.sentence()) + "\n", "bold"))
    if story.highlights is not None:
        console.show(
            _message(story, coloured=console.color_system is not None and not console.no_color)
        )
    for line in _Waterfall(story, min(console.width, 100)).lines():
        line.rstrip()
        console.print(line, soft_wrap=True)
    console.print(Text("\n" + printable(story.turning_sentence())))


def _message(story: Story, coloured: bool) -> Text:
    """Without colour, the stronger words are marked with the sign of their evidence."""
    message = Text()
    for field, pieces in story.shaded():
        message.append(f"{printable(field)}: " if field else "\n" * bool(message), "dim")
        for text, shade in pieces:
            if not coloured and abs(shade) > 1:
                text = f"[{'+' if (shade > 0) == story.label_is_warm else '-'}{text}]"
            message.append(printable(text, keep="\n\t"), _SHADES[shade])
        message.rstrip()
        message.append("\n")
    return message


class _Waterfall:
    def __init__(self, story: Story, width: int) -> None:
        self.story, self.why = story, story.why
        self.colours = (WARM, COOL) if story.label_is_warm else (COOL, WARM)
        self.sides = self.why.label, self.why.against
        self.counted = any(step.seen for step in self.why.steps) and width >= 60
        sizes = (f"of {self.why.documents[side]:,}" for side in self.sides)
        widest = max(map(cell_len, (*self.sides, *sizes)))
        self.count_width = min(widest, 11) + 2 if self.counted else 0
        names = (cell_len(printable(step_name(s))) for s in self.why.steps if s.kind != "absent")
        self.name_width = min(max(*names, 12), width * 3 // 10)
        self.left_width = self.name_width + 2 * self.count_width
        self.bar_width = max(width - self.left_width - _VALUE - 3, 4)
        ends = [0.0, *(end for _, _, end in story.bars())]
        self.low, self.span = min(ends), (max(ends) - min(ends)) or 1.0

    def lines(self) -> Iterator[Text]:
        why = self.why
        yield from self._header()
        for step, start, end in self.story.bars():
            name = step_name(step)
            if step.seen and self.counted:
                counts = self._counts(f"{step.seen[side]:,}" for side in self.sides)
                yield self._row(Text(fitted(name, self.name_width)) + counts, start, end)
            elif step.kind == "absent" and cell_len(name) > self.left_width:
                title, _, words = name.partition(" ")
                yield self._row(self._name(title, "italic"), start, end)
                yield Text("  " + fitted(words, self.left_width + self.bar_width), "italic")
            else:
                yield self._row(self._name(name, "italic" * (step.kind != "term")), start, end)
        yield Text("─" * (self.left_width + _VALUE + 2 + self.bar_width), "dim")
        yield self._row(self._name("log odds", "bold"), 0.0, why.log_odds)
        probability = f"{percent(why.probability):>{_VALUE}}"
        yield self._name(f"probability of {why.label}", "bold") + probability

    def _header(self) -> Iterator[Text]:
        half = self.bar_width // 2
        against = fitted(f"◀ {_AGAINST} {self.why.against}", half - 1) + " "
        label = fitted(self.why.label, self.bar_width - half - 4, True) + f" {_FOR} ▶"
        key = Text.assemble(
            " " * (_VALUE + 2), (against, self.colours[1]), (label, self.colours[0])
        )
        if not self.counted:
            yield self._name("") + key
            return
        names = (" " + fitted(side, self.count_width - 1, True) for side in self.sides)
        title = fitted("seen in", self.name_width, True), "dim"
        yield Text.assemble(title, *zip(names, self.colours, strict=True))
        sizes = self._counts(f"of {self.why.documents[side]:,}" for side in self.sides)
        yield Text.assemble(" " * self.name_width, sizes, key)

    def _name(self, name: str, style: str = "") -> Text:
        return Text(fitted(name, self.left_width), style)

    def _counts(self, cells: Iterable[str]) -> Text:
        return Text.assemble(*((fitted(cell, self.count_width, True), "dim") for cell in cells))

    def _row(self, left: Text, start: float, end: float) -> Text:
        colour = self.colours[end < start]
        first, last = sorted(map(self._cell, (start, end)))
        cells = [(" ", "")] * (self.bar_width + 1)
        cells[self._cell(0.0)] = (_AXIS, "dim")
        if first == last and start != end:
            cells[first] = (_SLIVER, colour)
        cells[first:last] = [(_FOR if end > start else _AGAINST, colour)] * (last - first)
        return Text.assemble(left, (f"{signed(end - start):>{_VALUE}}  ", colour), *cells)

    def _cell(self, value: float) -> int:
        return min(max(round((value - self.low) / self.span * self.bar_width), 0), self.bar_width)
