"""Fits a quotation into a few columns, whatever its script."""

import re
from bisect import bisect_right

_HAN = "\u2e80-\ud7a3\uf900-\ufaff"  # and the scripts beside it, which wrap anywhere too
_UNBREAKABLE = re.compile(f" *(?:[{_HAN}][，。、；：！？”）》:,!?]{{0,3}}|[^ {_HAN}]+)")
_CUT_WORD = re.compile(r"^(?:[!-~]* |[^，、；：]*[，、；：])")
_MOST_IN_A_CELL = 8  # characters, with accents and joiners


def cell_width(text: str) -> int:
    """Returns how many cells of a terminal the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # which a run that draws nothing should not wait for

    return cell_len(text)


def head(text: str, width: int) -> str:
    """Returns as much of the text's start as fits in `width` cells."""
    sizes = range(1, min(len(text), _MOST_IN_A_CELL * width) + 1)
    return text[: bisect_right(sizes, width, key=lambda size: cell_width(text[:size]))]


def shortened(text: str, width: int) -> str:
    """Cuts a text to `width` cells with an ellipsis, but keeps the site that a link leads to."""
    if 2 * len(text) <= width or cell_width(text) <= width:
        return text
    shown, arrow, site = text.rpartition(" → ")
    if arrow and " " not in site:
        site = site if len(site) <= width - 6 else "…" + site[7 - width :]
        return shortened(shown, max(width - len(site) - 3, 1)) + arrow + site
    return head(text, width - 1).rstrip() + "…"


def wrapped(text: str, width: int) -> list[str]:
    """Breaks a text into lines, at spaces or between Chinese characters."""
    lines = [""]
    for run in _UNBREAKABLE.findall(text):
        if cell_width(lines[-1] + run) > width and cell_width(run.lstrip()) <= width:
            lines.append("")
        run = run if lines[-1] else run.lstrip()
        while cell_width(lines[-1] + run) > width:
            part = head(run, width - cell_width(lines[-1]))
            lines[-1:], run = [(lines[-1] + part).rstrip(), ""], run[len(part) :].lstrip()
        lines[-1] += run
    return lines


def excerpt(title: str, quote: str, keep: str, width: int, height: int) -> list[str]:
    """Returns at most `height` lines. A quote that is too long starts late, to show `keep`."""
    if title and " → " in quote:
        quote = shortened(quote, max((height - 1) * width, width - cell_width(title) - 1))
    opening, close = ("“", "”") if quote[:1] + quote[-1:] == "“”" else ("", "")
    place = max(quote.find(keep), 0)
    lines = wrapped(f"{title} {quote[: 2 * width * height]}", width)
    through = wrapped(
        f"{title} {quote[:place][-2 * width * height :]}{keep[: width // 2]} …”", width
    )
    if len(lines) > height and len(through) > height:
        room = width * height * 3 // 4 - cell_width(title) - cell_width(head(quote[place:], width))
        before = head(quote[:place][::-1], max(room, 0))[::-1]
        quote = f"{opening}…{_CUT_WORD.sub('', before)}{quote[place:]}"
        lines = wrapped(f"{title} {quote[: 2 * width * height]}", width)
    if len(lines) > height:
        last = lines[height - 1]
        if cell_width(last) < width // 2:
            last += " " + lines[height]
        lines[height - 1] = head(last, width - 1 - len(close)).rstrip() + "…" + close
    return lines[:height]
