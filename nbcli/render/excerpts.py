"""Fitting a quotation into a few columns, whatever its script."""

import re
import unicodedata

_HAN = "\u2e80-\ud7a3\uf900-\ufaff"  # and the scripts beside it, which wrap anywhere too
_PIECE = re.compile(f" *(?:[{_HAN}][，。、；：！？”）》:,!?]{{0,3}}|[^ {_HAN}]+)")
_CUT_WORD = re.compile(r"^(?:[!-~]* |[^，、；：]*[，、；：])")


def columns(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns_of, text))


def _columns_of(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def head(text: str, width: int) -> str:
    used = 0
    for index, character in enumerate(text):
        if (used := used + _columns_of(character)) > width:
            return text[:index]
    return text


def shortened(text: str, width: int) -> str:
    """It keeps the site that a link leads to."""
    if columns(text) <= width:
        return text
    shown, arrow, site = text.rpartition(" → ")
    if arrow and " " not in site:
        site = site if len(site) <= width - 6 else "…" + site[7 - width :]
        return shortened(shown, max(width - len(site) - 3, 1)) + arrow + site
    return head(text, width - 1).rstrip() + "…"


def wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for piece in _PIECE.findall(text):
        if columns(lines[-1] + piece) > width and columns(piece.lstrip()) <= width:
            lines.append("")
        piece = piece if lines[-1] else piece.lstrip()
        while columns(lines[-1] + piece) > width:
            part = head(piece, width - columns(lines[-1]))
            lines[-1:], piece = [(lines[-1] + part).rstrip(), ""], piece[len(part) :].lstrip()
        lines[-1] += piece
    return lines


def excerpt(title: str, quote: str, keep: str, width: int, height: int) -> list[str]:
    """At most `height` lines. A quote that is too long starts late enough to show `keep`."""
    if title and " → " in quote:
        quote = shortened(quote, max((height - 1) * width, width - columns(title) - 1))
    opening, close = ("“", "”") if quote[:1] + quote[-1:] == "“”" else ("", "")
    place = max(quote.find(keep), 0)
    lines = wrapped(f"{title} {quote[: 2 * width * height]}", width)
    through = wrapped(
        f"{title} {quote[:place][-2 * width * height :]}{keep[: width // 2]} …”", width
    )
    if len(lines) > height and len(through) > height:
        room = width * height * 3 // 4 - columns(title) - columns(head(quote[place:], width))
        before = head(quote[:place][::-1], max(room, 0))[::-1]
        quote = f"{opening}…{_CUT_WORD.sub('', before)}{quote[place:]}"
        lines = wrapped(f"{title} {quote[: 2 * width * height]}", width)
    if len(lines) > height:
        last = lines[height - 1]
        if columns(last) < width // 2:
            last += " " + lines[height]
        lines[height - 1] = head(last, width - 1 - len(close)).rstrip() + "…" + close
    return lines[:height]
