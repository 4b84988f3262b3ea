"""A mail's header block: its fields, their text, and whether it is one at all."""

import binascii
import re
from contextlib import suppress

from nbcli.sources import limits
from nbcli.sources.decoding import codec_for, decode

_FIELD = re.compile(rb"([!-9;-~]{1,200})[ \t]*:([^\n]*+(?:\n[ \t][^\n]*+)*+)\n?")
_ENCODED_WORD = re.compile(rb"=\?([^?\s]{1,60})\?([bBqQ])\?([^?]*+)\?=(?:\s+(?==\?))?")
# An envelope line, and the tail of a folded field whose start was cut off.
_ABOVE_HEADER = re.compile(rb"(?:From (?![ \t]*:)[^\n]*\n)?((?:[ \t][^\n]*\n)*+)")
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]+")
# A person may start a note with these.
_EVERYDAY = {
    *("from", "to", "cc", "bcc", "date", "subject", "reply-to", "sender"),
    *("status", "received", "organization", "lines"),
}
# Only software writes these.
_TECHNICAL = {
    *("message-id", "mime-version", "content-type", "content-transfer-encoding"),
    *("return-path", "delivered-to", "dkim-signature", "x-nbcli"),
}


def split_header(data: bytes) -> tuple[dict[str, bytes], bytes]:
    """The first value of each field, by lower-case name, and the body. Lines end in LF."""
    fields: dict[str, bytes] = {}
    position = 0
    for _ in range(limits.HEADER_FIELDS):
        if field := _FIELD.match(data, position):
            fields.setdefault(field[1].decode().lower(), field[2])
            position = field.end()
        elif fields and (resumed := _after_stray_line(data, position)):
            position = resumed
        else:
            break
    return fields, data[position:].removeprefix(b"\n")


def _after_stray_line(data: bytes, position: int) -> int | None:
    """Where the header goes on, if a line that lost its fold interrupts it before a MIME field."""
    end = data.find(b"\n\n", position - 1, position + 10_000)
    if end > position and b"\ncontent-type:" in data[position:end].lower():
        return data.index(b"\n", position) + 1
    return None


def split_mail(data: bytes) -> tuple[dict[str, bytes], bytes]:
    """As `split_header`, for a whole mail. Indented lines above its header count as text."""
    above = _ABOVE_HEADER.match(data)
    assert above
    fields, body = split_header(data[above.end() :])
    return fields, body + b"\n" + above[1] if above[1] and "content-type" not in fields else body


def starts_like_mail(head: bytes, named_so: bool) -> bool:
    """Whether reading this as mail is right, so that no line of a plain note is dropped."""
    fields = split_mail(head)[0]
    if (named_so and fields) or not _TECHNICAL.isdisjoint(fields):
        return True
    if any(b"@" in fields.get(name, b"") for name in ("from", "to", "received")):
        return True
    # Delivery adds X- fields, and that must not turn a mail into text.
    return "subject" in fields and all(name in _EVERYDAY or name[:2] == "x-" for name in fields)


def header_text(value: bytes, codec: str | None) -> str:
    """A field's value as text. `codec` is for raw 8-bit bytes, outside encoded words."""
    runs: list[tuple[str | None, list[bytes]]] = []
    position = 0
    for word in _ENCODED_WORD.finditer(value):
        if word.start() > position:
            runs.append((codec, [value[position : word.start()]]))
        position = word.end()
        charset = codec_for(word[1].decode("latin-1").partition("*")[0])
        if word[2] in b"bB":
            data = lenient_base64(word[3])
        else:
            data = binascii.a2b_qp(re.sub(rb"\n[ \t]*", b"", word[3]), header=True)
        # Mailers cut between the bytes of one character, so neighbours are decoded together.
        if runs and runs[-1][0] == charset:
            runs[-1][1].append(data)
        else:
            runs.append((charset, [data]))
    runs.append((codec, [value[position:]]))
    text = "".join(mail_text(b"".join(parts), charset) for charset, parts in runs)
    return " ".join(text.split())


def mail_text(data: bytes, codec: str | None) -> str:
    """Every mail gets a verdict, so bytes that are no known text are read one by one."""
    text = decode(data, codec)
    return data.decode("latin-1") if text is None else text


def lenient_base64(data: bytes) -> bytes:
    """Decodes despite missing padding, a cut-off end, or several encoded runs in a row."""
    decoded = []
    for run in data.split(b"="):
        letters = _NOT_BASE64.sub(b"", run)
        with suppress(binascii.Error):
            decoded.append(
                binascii.a2b_base64(letters[: -1 if len(letters) % 4 == 1 else None] + b"==")
            )
    return b"".join(decoded)
