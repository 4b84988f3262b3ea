"""Draws the screen of `label` and `sort`: the document above the prompt, and classes below."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from nbcli.explaining.breakdown import Breakdown, Highlights, highlights
from nbcli.explaining.document_kinds import TextKind
from nbcli.labelling.class_menu import Choice, choices, with_group_names
from nbcli.labelling.finding import LIKELIEST
from nbcli.labelling.session import LabellingSession, Question
from nbcli.render.excerpts import wrapped
from nbcli.render.highlighting import shaded
from nbcli.render.label_progress import progress_sentences
from nbcli.render.plain_text import printable
from nbcli.render.terminal import COOL, WARM, fitted
from nbcli.render.terminal_waterfall import SHADES, shaded_text
from nbcli.sheets.cells import CELL_CHARACTERS
from nbcli.sheets.columns import DOUBTFUL, RANDOM, SKIPPED, TYPICAL
from nbcli.sources.document import label_key

PROMPT = " Class: "
_WIDEST = 110  # cells; longer lines are hard to read
_ROOMY = 74  # cells, for the longer help on the keys
_MOST_CHOICES, _FEWEST_TEXT_LINES, _BAR = 9, 5, 12
_FIXED_LINES = 5  # the title, the prompt and three rules
_MAIL_FIELDS = ("from", "subject", "")
_PICKED = {
    RANDOM: "drawn at random",
    TYPICAL: "a typical text",
    DOUBTFUL: "a doubtful text",
    LIKELIEST: "the likeliest text",
    SKIPPED: "skipped",
}


class ShadedDocument(NamedTuple):
    text: Text
    sides: tuple[str, ...] = ()  # the classes that warm and cool words speak for


def plain_document(question: Question) -> ShadedDocument:
    """Returns the document as it stands until its evidence is worked out."""
    document = question.document
    texts = dict(document.headers).get("from"), document.subject, document.text[:CELL_CHARACTERS]
    fields = zip(_MAIL_FIELDS, texts, strict=True)
    return ShadedDocument(_text([(name, [(text, 0.0)]) for name, text in fields if text]))


def shaded_document(question: Question) -> ShadedDocument:
    if not (model := question.model):
        return plain_document(question)
    document = question.document
    breakdown = Breakdown(model, document._replace(text=document.text[:CELL_CHARACTERS]))
    fields = [(name, spans) for name, spans in highlights(breakdown) if name in _MAIL_FIELDS]
    sides = model.labels[breakdown.label], model.labels[breakdown.against]
    return ShadedDocument(_text(fields), sides)


def _text(fields: Highlights) -> Text:
    shown = (f for f in shaded(fields, TextKind()) if any(span.text for span in f.spans))
    text = shaded_text(shown)
    text.plain = text.plain.replace("\t", " ")
    text.rstrip()
    return text


class LabelScreen:
    """What is on the screen. The keys change its attributes."""

    def __init__(self, session: LabellingSession) -> None:
        self.session, self.typed = session, ""
        self.notice = Text()  # what the last key did
        self.show_question()

    def show_question(self) -> None:
        self.question = question = self.session.question
        self.document = plain_document(question) if question else ShadedDocument(Text())
        self.typed, self.selected, self.scrolled, self.page = "", 0, 0, 1
        self._wrapped: tuple[ShadedDocument, int, list[Text]] | None = None
        self._classes = self.session.offered

    def choices(self) -> list[Choice]:
        if not (question := self.question):
            return []
        offered = choices(self._classes, question.chances, self.session.pool.classes, self.typed)
        return with_group_names(offered, question.own_group, question.other_groups, self.typed)

    def lines(self, width: int, height: int) -> tuple[list[Text], list[Text]]:
        """Returns the lines above the prompt, and those below it."""
        width = max(min(width, _WIDEST) - 2, 20)
        footer = [*self._progress(width), self._status(), self._key_help(width)]
        room = height - _FIXED_LINES - len(footer)
        names = len(self._classes)
        if self.question:
            names += bool(self.question.own_group) + len(self.question.other_groups)
        listed = max(min(names, _MOST_CHOICES, room - _FEWEST_TEXT_LINES), 2)
        above = [self._title(width), _rule(width), *self._document(width, max(room - listed, 1))]
        below = [*self._menu(width, listed), *footer]
        return [_within(line, width) for line in above], [_within(line, width) for line in below]

    def _title(self, width: int) -> Text:
        session = self.session
        title = Text(printable(os.path.basename(session.sheet.path)), "bold")
        title.append(f"  {session.labelled:,} labelled", "not bold")
        if self.question:
            row = self.question.row
            place = f"{session.steps_back:,} back" if session.steps_back else ""
            parts = place, _PICKED.get(row.picked.partition(" ")[0]), os.path.basename(row.source)
            about = fitted(
                " · ".join(filter(None, parts)), max(width - title.cell_len - 2, 2), True
            )
            title.append("  " + about, "dim not bold")
        return title

    def _document(self, width: int, most: int) -> list[Text]:
        """Returns the lines that are scrolled to, and under them a rule with the colours' key."""
        if not self._wrapped or self._wrapped[0] is not self.document or self._wrapped[1] != width:
            self._wrapped = self.document, width, list(self.document.text.wrap(Console(), width))
        lines = self._wrapped[2] if self.question else [Text("Every text has been asked.", "bold")]
        self.page, self.scrolled = most, max(min(self.scrolled, len(lines) - most), 0)
        shown = lines[self.scrolled : self.scrolled + most]
        shown += [Text()] * (min(_FEWEST_TEXT_LINES, most) - len(shown))
        more = len(lines) - self.scrolled - most
        key, end = Text(), f" PgDn: {more:,} more " if more > 0 else ""
        for name, shade in zip(self.document.sides, (2, -2), strict=False):
            name = fitted(name, max((width - len(end) - 4) // 2 - 7, 2)).rstrip()
            key.append(" " if key else "").append(f" for {name} ", SHADES[shade])
        return [*shown, _rule(width, key, end)]

    def _menu(self, width: int, most: int) -> list[Text]:
        """Returns `most` lines of choices, and a rule that says how many others there are."""
        offered = self.choices()
        first = max(self.selected - most + 1, 0)
        widest = max((cell_len(printable(name)) for name in self._classes), default=0)
        lines = [
            self._choice(choice, number == self.selected, min(widest, width - _BAR - 10))
            for number, choice in enumerate(offered[first : first + most], first)
        ]
        if self.question and not offered:
            lines = [Text("  Type a name for this text's class, and press Enter.", "dim")]
        others = f" {len(offered) - most:,} more: type to find " if len(offered) > most else ""
        return [*lines, *[Text()] * (most - len(lines)), _rule(width, end=others)]

    def _choice(self, choice: Choice, is_selected: bool, width: int) -> Text:
        line = Text("› " if is_selected else "  ")
        line.append(f"{choice.key:1} ", "dim")
        style = "bold reverse" if is_selected else ""
        if choice.is_new:
            return line.append(f" {printable(choice.name)} ", style).append(" new class", "green")
        line.append(f" {fitted(choice.name, max(width, 2))} ", style)
        halves = round(choice.chance * 2 * _BAR)
        bar = "━" * (halves // 2) + ("╸" if halves % 2 else "")
        assert self.question
        colours = dict(zip(self.document.sides, (WARM, COOL), strict=False))
        line.append(f" {bar:{_BAR}} ", colours.get(choice.name, "dim"))
        if label_key(choice.name) == label_key(self.question.row.label):
            line.append("your answer ", "green")
        return line.append(printable(choice.description), "dim")

    def _progress(self, width: int) -> list[Text]:
        """Returns at least two lines, so that the screen stays still as the sentences arrive."""
        progress = self.session.progress
        sentences = progress_sentences(progress) if progress else []
        lines = [Text(line) for sentence in sentences for line in wrapped(sentence, width)]
        return lines + [Text()] * (2 - len(lines))

    def _status(self) -> Text:
        if self.session.problem and self.notice.style != "red":
            problem = self.session.problem.replace(f"{self.session.sheet.path}:", "The sheet")
            return Text(printable(f"Answers are kept aside. {problem}"), "yellow")
        return self.notice

    def _key_help(self, width: int) -> Text:
        keys: Sequence[tuple[str, str]] = ("←", "back"), ("^C", "end")
        if self.typed:
            keys = ("Enter", "take"), ("↑↓", "choose"), ("Esc", "clear")
        elif self.question:
            digits = sorted(choice.key for choice in self.choices() if choice.key)
            span = "-".join(dict.fromkeys(digits[:1] + digits[-1:]))
            picking = [("Enter", "accept"), (span, "pick")] if digits else [("Enter", "accept")]
            onward = "next" if self.question.row.label else "skip"
            typing = "type", "to find or add" if width >= _ROOMY else "find"
            keys = [*picking, typing, ("→", onward), *keys]
        line, gap = Text(), "   " if width >= _ROOMY else "  "
        for key, effect in keys:
            line.append(key, "bold").append(f" {effect}{gap}", "dim")
        line.rstrip()
        return line


def _rule(width: int, start: Text | None = None, end: str = "") -> Text:
    start = Text.assemble(("─ ", "dim"), start, " ") if start else Text()
    return start.append("─" * max(width - start.cell_len - len(end) - 1, 0) + end + "─", "dim")


def _within(line: Text, width: int) -> Text:
    line = Text.assemble(" ", line)
    line.rstrip_end(width + 1)
    line.truncate(width + 1, overflow="ellipsis")
    return line
