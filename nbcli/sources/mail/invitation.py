"""Reads what a calendar program shows of an iCalendar file."""

import re
from collections.abc import Callable

_SHOWN = r'(?im)^(?:summary|description|location|comment|url)(?:;(?:[^":\n]|"[^"\n]*+")*+)?:(.*)'
# Plain descriptions have angle brackets too, around addresses and links.
_MARKUP = r"(?i)</[a-z]\w*+>|<(?:br|hr|p) ?/?>|<[a-z]\w*+ [a-z-]++="


def unfolded(calendar: bytes) -> bytes:
    """Joins folded lines before they are decoded, as a fold may fall within a character."""
    is_calendar = b"BEGIN:VCALENDAR" in calendar[:1000].upper()
    return re.sub(rb"\r?\n[ \t]", b"", calendar) if is_calendar else calendar


def invitation_text(calendar: str, read_html: Callable[[str], str] | None) -> str:
    """Returns the shown values, or the whole text if it is no calendar."""
    if "BEGIN:VCALENDAR" not in calendar[:1000].upper():
        return calendar
    plain: list[str] = []
    marked_up: list[str] = []
    for value in re.findall(_SHOWN, re.sub(r"\r?\n[ \t]", "", calendar)):
        value = re.sub(r"\\([nN,;\\])", lambda m: "\n" if m[1] in "nN" else m[1], value)
        (marked_up if read_html and re.search(_MARKUP, value) else plain).append(value)
    if read_html and marked_up:
        plain.append(read_html("\n".join(marked_up).replace("\n", "\n<br>")))
    return "\n".join(plain)
