"""The headers that only software reads, in plain words."""

import re

from nbcli.sources.document import Document

FORMAT = "format"  # the field of the one reason that they make
SUMMARY = "how the mail was sent"
_READABLE = {"from", "to", "cc", "reply-to", "organization", "keywords", "summary", "attachment"}
_PROGRAM = r"(?i)(?!\w+://)[^\W\d][\w.-]*(?: (?!(?:for|to|version|build)\b)[^\W\d]{2,}\b){0,2}"
_PRIORITIES = {"1": "high", "2": "high", "4": "low", "5": "low"}


def is_technical(header: str) -> bool:
    return header not in _READABLE


def aspects(document: Document) -> list[str]:
    """For each header, what it tells of the mail. Several headers may tell one thing."""
    layout = _layout(document)
    return [_aspect(name, value) or layout for name, value in document.headers]


def _aspect(name: str, value: str) -> str | None:
    if name in ("content-type", "mime-version", "part"):
        return None
    if name in ("x-mailer", "user-agent"):
        program = re.match(_PROGRAM, value)
        return (
            f"written in {program[0].removeprefix('Microsoft ')[:30]}"
            if program
            else "its mail program"
        )
    if name == "x-priority":
        return f"{_PRIORITIES.get(value[:1], 'normal')} priority"
    if name == "content-transfer-encoding":
        return "its encoding"
    return "its message ID" if name.startswith("message-id") else name


def _layout(document: Document) -> str:
    types = " ".join(v for name, v in document.headers if name in ("content-type", "part")).lower()
    if "multipart/signed" in types:
        return "signed"
    if "text/html" in types:
        return "text and HTML" if "text/plain" in types else "HTML only"
    return "in several parts" if "multipart/" in types else "plain text"
