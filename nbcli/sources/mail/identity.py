"""Gives a mail a number that stays the same wherever it has been delivered, filtered or stored.

Saved models hold these numbers, so nothing here may ever change, and it shares no code with the
readers, which do.
"""

import hashlib
import re

# What the author wrote, and a line that is no field at all. Any other field may be a server's.
_WRITTEN = re.compile(
    rb"\n(?:(from|to|cc|reply-to|date|message-id|in-reply-to|subject)[ \t]*:(.*+(?>\n[ \t].*+)*+)"
    rb"|(?![ \t]|From |[!-9;-~]++[ \t]*+:)(.++))",
    re.IGNORECASE,
)
_FILTER_TAGS = re.compile(
    rb"\A(?>(?:[\[{(<]|[*+#=-]{2,9})[^\]})>*]{0,30}?(?:spam|junk|bulk|phish)[^\]})>*+#]{0,30}?"
    rb"(?:\([\d./]{1,15}\))?(?:[\]})>]|[*+#]{2,9}|[=-]{2,9}):?|spam:)++",
    re.IGNORECASE,
)
_QUOTED_FROM = re.compile(rb"\n>++From ")


def identity_of(mail: bytes) -> int:
    """Returns a 64-bit hash of what the author wrote, never 0."""
    mail = mail.removeprefix(b"\xef\xbb\xbf")
    if b"\r" in mail:
        mail = mail.replace(b"\r", b"" if b"\n" in mail else b"\n")
    head, _, body = _QUOTED_FROM.sub(b"\nFrom ", b"\n" + mail.lstrip(b"\n")).partition(b"\n\n")
    lines = []
    for name, value, stray in _WRITTEN.findall(head):
        name, value = name.lower(), b"".join((value or stray).split())  # servers fold lines anew
        if name == b"subject":
            value = _FILTER_TAGS.sub(b"", value)
        if value:
            lines.append(name + b":" + value)
    digest = hashlib.sha256(b"\n".join(sorted(lines)) + b"\n\n")
    digest.update(body.rstrip())
    return int.from_bytes(digest.digest()[:8]) or 1
