"""The verdict header that `filter` puts on a mail, leaving every other byte as it was."""

import re

_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?(?:From (?![ \t]*:)[^\n]*\n)?(?:[ \t][^\n]*\n)*")


def unstamped(mail: bytes) -> bytes:
    """The mail without any X-Nbcli field in its header."""
    start, newline = _layout(mail)
    mark = newline[-1:]
    # Delivery agents end the header at the first empty line in the mail's own line ends.
    blank = re.compile(rb"(?:\A|%s)(?:%s|%s)" % (mark, newline, mark)).search(mail[start:])
    end = start + blank.end() if blank else len(mail)
    field = rb"(?i)(?:\A|(?<=%s))x-nbcli[ \t]*:[^%s]*+(?:%s[ \t][^%s]*+)*+%s?" % ((mark,) * 5)
    return mail[:start] + re.sub(field, b"", mail[start:end]) + mail[end:]


def stamped(mail: bytes, value: str) -> bytes:
    start, newline = _layout(mail)
    return mail[:start] + b"X-Nbcli: " + value.encode() + newline + mail[start:]


def _layout(mail: bytes) -> tuple[int, bytes]:
    """Where the first header field starts, after any envelope line, and how its line ends."""
    skipped = _FIRST_LINE.match(mail)
    start = skipped.end() if skipped else 0
    end = mail.find(b"\n", start)
    if end < 0:
        return start, b"\r" if b"\r" in mail and b"\n" not in mail else b"\n"
    return start, b"\r\n" if mail[start:end].endswith(b"\r") else b"\n"
