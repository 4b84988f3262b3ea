"""An explanation as lines of plain text, for where nothing can be drawn."""

from nbcli.explaining.steps import Breakdown
from nbcli.model.model import BayesModel
from nbcli.render.excerpts import excerpt, shortened, wrapped
from nbcli.render.explanation import story_of
from nbcli.render.plain_text import printable
from nbcli.render.waterfall_rows import rows_of, signed
from nbcli.sources.document import Document

_VALUE = 8


def explanation_lines(
    model: BayesModel, document: Document, top: int = 8, width: int = 76
) -> list[str]:
    """The verdict and its reasons. No line is wider than `width` or holds a control character."""
    story = story_of(Breakdown(model, document), top)
    opening = [story.sentence, *story.cautions]
    if story.has_sides:
        opening.append(
            f"Plus is evidence for {story.why.label}, and minus for {story.why.against}."
        )
    lines = [line for sentence in opening for line in wrapped(printable(sentence), width)]
    if not story.has_sides:
        return lines
    lines.append("")
    room, indent = width - _VALUE - 2, " " * (_VALUE + 2)
    for row in rows_of(story):
        quote = printable(row.quote + f" ({row.remark.strip('()')})" * bool(row.remark))
        keep = row.words[0].text if row.words else ""
        first, *others = excerpt(printable(row.title), quote, keep, room, 2)
        lines += [f"{signed(row.value):>{_VALUE}}  {first}", *(indent + line for line in others)]
        if words := [f"{shortened(printable(w.text), 28)} {signed(w.value)}" for w in row.words]:
            lines += [f"{indent}  {line}" for line in wrapped(", ".join(words), room - 2)]
    return [*lines, f"{signed(story.why.log_odds):>{_VALUE}}  Total, in log odds"]
