"""The words of an invitation."""

import re

_SHOWN = r'(?im)^(?:summary|description|location|comment|url)(?:;(?:[^":\n]|"[^"\n]*+")*+)?:(.*)'


def calendar_text(calendar: str) -> str:
    """What a calendar program shows of an iCalendar file. Anything else stays as it is."""
    if "BEGIN:VCALENDAR" not in calendar[:1000].upper():
        return calendar
    shown = "\n".join(re.findall(_SHOWN, re.sub(r"\r?\n[ \t]", "", calendar)))
    return re.sub(r"\\([nN,;\\])", lambda escape: "\n" if escape[1] in "nN" else escape[1], shown)
