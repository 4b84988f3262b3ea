"""Reads what a calendar program shows of an invitation in iCalendar's format."""

import re

from nbcli.sources import versions
from nbcli.sources.html.reader import HtmlReader

_SHOWN = "summary|description|location|comment|url"
_SHOWN_AS_HTML = "x-alt-desc|styled-description"  # Outlook's name, and that of RFC 9073
_PARAMETERS = r'(?:;(?>[^":\n]|"[^"\n]*+")*+)?'
# Plain descriptions have angle brackets too, around addresses and links.
_MARKUP = r"(?i)</[a-z]\w*+>|<(?:br|hr|p) ?/?>|<[a-z]\w*+ [a-z-]++="


def unfolded(calendar: bytes) -> bytes:
    """Joins folded lines before they are decoded, as a fold may fall within a character."""
    is_calendar = b"BEGIN:VCALENDAR" in calendar[:1000].upper()
    return re.sub(rb"\r?\n[ \t]", b"", calendar) if is_calendar else calendar


def invitation_text(calendar: str, html: HtmlReader, tokenizer: int) -> str:
    """Returns the shown values, or the whole text if it is no calendar."""
    if "BEGIN:VCALENDAR" not in calendar[:1000].upper():
        return calendar
    calendar = re.sub(r"\r?\n[ \t]", "", calendar)
    texts: list[str] = []
    marked_up: list[str] = []
    for value in _values(_SHOWN, calendar):
        is_html = tokenizer >= versions.EMBEDDED_HTML and re.search(_MARKUP, value)
        (marked_up if is_html else texts).append(value)
    if marked_up:
        texts.append(html.read("\n".join(marked_up).replace("\n", "\n<br>")))
    text = "\n".join(texts)
    if tokenizer >= versions.HTML_INVITATIONS and (pages := _values(_SHOWN_AS_HTML, calendar)):
        styled = html.read("<br>".join(pages))
        # Programs differ in which description they show, and most often the two say the same.
        if not set(styled.split()) <= set(text.split()):
            text += "\n" + styled
    return text


def _values(names: str, calendar: str) -> list[str]:
    """Returns the values of the properties with these names, without their escapes."""
    values = re.findall(rf"(?im)^(?:{names}){_PARAMETERS}:(.*)", calendar)
    return [re.sub(r"\\([nN,;\\])", _unescaped, value) for value in values]


def _unescaped(escape: re.Match[str]) -> str:
    return "\n" if escape[1] in "nN" else escape[1]
