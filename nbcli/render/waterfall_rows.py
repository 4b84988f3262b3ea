"""The rows of a waterfall, named as a reader knows them."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from nbcli.explaining.reasons import Reason, Word
from nbcli.explaining.technical_headers import FORMAT
from nbcli.render.explanation import Story
from nbcli.render.plain_text import counted

_VISIBLE = 0.005  # less is shown as 0.00
_WORDS = 3
_TITLES = {"link": "Link", "authentication": "Sender check", "attachment": "Attached"}


class WaterfallRow(NamedTuple):
    value: float
    title: str  # our words
    quote: str = ""  # the document's
    remark: str = ""  # what training saw of it
    words: Sequence[Word] = ()
    place: tuple[int, int, int] | None = None
    start: float = 0.0  # of its bar

    @property
    def end(self) -> float:
        return self.start + self.value


def rows_of(story: Story, names: tuple[str, str] | None = None) -> list[WaterfallRow]:
    """The baseline, what speaks for the label, then what speaks against. `names` can stand in
    for the two classes'."""
    names = names or (story.why.label, story.why.against)
    if any(name[0].isdigit() for name in names):  # or it would run into the count before it
        names = f"“{names[0]}”", f"“{names[1]}”"
    baseline = story.reasons.baseline
    rows = [*_baseline(story, names), *_side(story, "for", names), *_side(story, "against", names)]
    if "calibration" in baseline:
        rows.append(WaterfallRow(baseline["calibration"], "Calibration of the probability"))
    starts = accumulate((row.value for row in rows), initial=0.0)
    return [row._replace(start=start) for row, start in zip(rows, starts, strict=False)]


def _baseline(story: Story, names: tuple[str, str]) -> Iterator[WaterfallRow]:
    why, baseline = story.why, story.reasons.baseline
    sizes = f"{why.documents[why.label]:,} {names[0]} to {why.documents[why.against]:,} {names[1]}"
    yield WaterfallRow(
        baseline["prior"], "Prior: as set" if story.has_own_prior else f"Prior: {sizes}"
    )
    if "offset" in baseline:
        favoured = names[baseline["offset"] < 0]
        yield WaterfallRow(baseline["offset"], f"Head start for {favoured}, fitted in training")
    for step in why.steps:
        if step.kind == "absent":
            examples = step.name.partition(": ")[2]
            yield WaterfallRow(
                step.value, "Words that it lacks" + f", such as {examples}" * bool(examples)
            )


def _side(story: Story, side: str, names: tuple[str, str]) -> Iterator[WaterfallRow]:
    found = story.reasons
    rest, count = found.rest[side], found.left_out[side]
    for reason in found.reasons:
        if (reason.value > 0) != (side == "for"):
            continue
        if abs(reason.value) < _VISIBLE:
            rest, count = rest + reason.value, count + 1
        else:
            yield _row(story, reason, names)
    if abs(rest) >= _VISIBLE:
        noun = "weaker reason" if story.kind == "row" else f"weaker {found.by}"
        yield WaterfallRow(rest, f"{counted(count, noun)} for {names[side != 'for']}")


def _row(story: Story, reason: Reason, names: tuple[str, str]) -> WaterfallRow:
    field, text, value, words, place, shown = reason
    strongest = [word for word in words if abs(word.value) >= _VISIBLE][:_WORDS]
    if story.kind == "mail" and field == FORMAT:
        if len(strongest) == 1:
            return WaterfallRow(value, f"{text.capitalize()}: {strongest[0].text}")
        return WaterfallRow(value, text.capitalize(), words=strongest)
    title = title_of(story, field) + ":" if field != "body" or story.kind == "row" else ""
    quote = f"“{shown or text}”" if story.reasons.by == "passage" and not title else text
    if len(words) == 1 and _letters(words[0].text) == _letters(text):
        remark = _remark(story, reason, names)
        if story.reasons.by == "passage":
            remark = f"({remark})" if words[0].seen or words[0].is_new else ""
        return WaterfallRow(value, title, quote, remark, place=place)
    return WaterfallRow(value, title, quote, words=strongest, place=place)


def title_of(story: Story, field: str) -> str:
    return field if story.kind == "row" else _TITLES.get(field, field.title())


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _remark(story: Story, reason: Reason, names: tuple[str, str]) -> str:
    """A word's counts, unless its evidence comes from elsewhere."""
    (word,) = reason.words
    is_link = story.kind == "mail" and reason.field == "link"
    if word.source and not is_link:
        return f"{'new; ' * word.is_new}from {word.source}"
    if not word.seen:
        return ""
    label, against = word.seen[story.why.label], word.seen[story.why.against]
    return f"{word.source}, as " * is_link + f"in {label:,} {names[0]}, {against:,} {names[1]}"


def word_note(word: Word) -> str:
    return f"(new; from {word.source})" if word.is_new else ""


def signed(value: float) -> str:
    return (
        f"{value:+.2f}"
        if abs(value) < 10_000
        else f"{value:+.1e}".replace("e+0", "e").replace("e+", "e")
    )
