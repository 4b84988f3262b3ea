"""Adds and removes the verdict's header fields, leaving every other byte as it was."""

import re
from collections.abc import Iterable, Mapping

_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?(?:From (?![ \t]*:)[^\n]*\n)?(?:[ \t][^\n]*\n)*")


def unstamped(mail: bytes, others: Iterable[str] = ()) -> bytes:
    """Returns the mail without its X-Nbcli fields, and those named in `others`."""
    start, newline = _layout(mail)
    mark, end, names = newline[-1:], header_end(mail), "|".join(["X-Nbcli", *others]).encode()
    value = rb"[^%s]*+(?>%s[ \t][^%s]*+)*+%s?" % ((mark,) * 4)
    field = rb"(?i)(?:\A|(?<=%s))(?:%s)[ \t]*:%s" % (mark, names, value)
    return mail[:start] + re.sub(field, b"", mail[start:end]) + mail[end:]


def stamped(mail: bytes, value: str, others: Mapping[str, str] = {}) -> bytes:
    start, newline = _layout(mail)
    fields = {"X-Nbcli": value, **others}
    lines = b"".join(f"{name}: {text}".encode() + newline for name, text in fields.items())
    return mail[:start] + lines + mail[start:]


def header_end(mail: bytes) -> int:
    """Returns the offset after the first empty line, as delivery agents find it."""
    start, newline = _layout(mail)
    mark = newline[-1:]
    blank = re.search(rb"(?:\A|%s)(?:%s|%s)" % (mark, newline, mark), memoryview(mail)[start:])
    return start + blank.end() if blank else len(mail)


def _layout(mail: bytes) -> tuple[int, bytes]:
    """Returns where the first field starts, after any envelope line, and how its line ends."""
    skipped = _FIRST_LINE.match(mail)
    start = skipped.end() if skipped else 0
    end = mail.find(b"\n", start)
    if end < 0:
        return start, b"\r" if b"\r" in mail and b"\n" not in mail else b"\n"
    return start, b"\r\n" if mail[start:end].endswith(b"\r") else b"\n"
