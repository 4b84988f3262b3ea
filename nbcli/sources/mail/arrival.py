"""When a mail arrived."""

import re
from collections.abc import Iterator
from contextlib import suppress

_ENVELOPE_DATE = rb"From [^\n]{0,300}?\b((?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [^\n]{1,80})"


def arrival_time(mail: bytes, fields: dict[str, bytes]) -> float | None:
    """By the last server's clock if possible, since a sender may write any Date."""
    from datetime import UTC, datetime
    from email.utils import parsedate_tz

    for written in _dates(mail, fields):
        with suppress(ValueError, OverflowError, IndexError):
            if parts := parsedate_tz(_zone_last(written[:200].decode("latin-1"))):
                return datetime(*parts[:6], tzinfo=UTC).timestamp() - (parts[9] or 0)
    return None


def _dates(mail: bytes, fields: dict[str, bytes]) -> Iterator[bytes]:
    yield fields.get("received", b"").rpartition(b";")[2]
    if envelope := re.match(_ENVELOPE_DATE, mail):
        yield envelope[1]
    yield fields.get("date", b"")


def _zone_last(date: str) -> str:
    """Google's envelopes have the zone before the year."""
    return re.sub(r"([+-]\d{4}) (\d{4})\s*$", r"\2 \1", date)
