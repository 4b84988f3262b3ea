"""Fits a quotation into a few columns, whatever its script."""

import re
from bisect import bisect_right

_HAN = "\u2e80-\ud7a3\uf900-\ufaff"  # and the scripts beside it, which wrap anywhere too
_UNBREAKABLE = re.compile(f" *(?:[{_HAN}][，。、；：！？”）》:,!?]{{0,3}}|[^ {_HAN}]+)")
_CUT_WORD = re.compile(r"^(?:[!-~]* |[^，、；：]*[，、；：])")
_ARROW = " → "  # between what a link shows and where it leads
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
    shown, arrow, site = text.rpartition(_ARROW)
    if not arrow or " " in site:
        return head(text, width - 1).rstrip() + "…"
    longest_site = width - 2 * len(_ARROW)
    if len(site) > longest_site:
        site = "…" + site[1 - longest_site :]
    return shortened(shown, max(width - len(site) - len(arrow), 1)) + arrow + site


def wrapped(text: str, width: int) -> list[str]:
    """Breaks a text into lines, at spaces or between Chinese characters."""
    lines, line = [], ""
    for run in _UNBREAKABLE.findall(text):
        fits_on_its_own = cell_width(run.lstrip()) <= width
        if cell_width(line + run) > width and fits_on_its_own:
            lines.append(line)
            line = ""
        if not line:
            run = run.lstrip()
        while cell_width(line + run) > width:  # it is longer than a line, and is cut anywhere
            part = head(run, width - cell_width(line))
            lines.append((line + part).rstrip())
            line, run = "", run[len(part) :].lstrip()
        line += run
    return [*lines, line]


def excerpt(title: str, quote: str, keep: str, width: int, height: int) -> list[str]:
    """Returns at most `height` lines. A quote that is too long starts late, to show `keep`."""
    if title and _ARROW in quote:
        quote = shortened(quote, max((height - 1) * width, width - cell_width(title) - 1))
    opening, close = ("“", "”") if quote[:1] + quote[-1:] == "“”" else ("", "")
    plenty = 2 * width * height  # characters; more could never be shown
    lines = wrapped(f"{title} {quote[:plenty]}", width)
    if len(lines) <= height:
        return lines

    place = max(quote.find(keep), 0)
    before, onward = quote[:place], quote[place:]
    up_to_keep = f"{title} {before[-plenty:]}{keep[: width // 2]} …”"
    if len(wrapped(up_to_keep, width)) > height:
        room = width * height * 3 // 4 - cell_width(title) - cell_width(head(onward, width))
        lead_in = _CUT_WORD.sub("", _tail(before, max(room, 0)))
        quote = f"{opening}…{lead_in}{onward}"
        lines = wrapped(f"{title} {quote[:plenty]}", width)
    if len(lines) > height:
        last = lines[height - 1]
        if cell_width(last) < width // 2:
            last += " " + lines[height]
        lines[height - 1] = head(last, width - 1 - len(close)).rstrip() + "…" + close
    return lines[:height]


def _tail(text: str, width: int) -> str:
    return head(text[::-1], width)[::-1]
