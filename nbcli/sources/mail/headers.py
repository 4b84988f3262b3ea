"""Splits a mail's header into fields, decodes them, and tells a mail from a plain note."""

import binascii
import codecs
import re

from nbcli.sources import limits
from nbcli.sources.decoding import codec_for, is_plain, mail_text
from nbcli.sources.mail.transfer_encoding import lenient_base64

_FIELD = re.compile(rb"([!-9;-~]{1,200}+)[ \t]*+:([^\n]*+(?>\n[ \t][^\n]*+)*+)\n?")
_FIELD_OR_REST = re.compile(_FIELD.pattern + rb"|(?s:.+)")
_FIELDS = re.compile(
    rb"(?>[!-9;-~]{1,200}+[ \t]*+:[^\n]*+(?>\n[ \t][^\n]*+)*+\n?){0,%d}+" % limits.HEADER_FIELDS
)
# The last word of a field that was cut off has no end mark.
_ENCODED_WORD = re.compile(rb"=\?([^?\s]{1,60})\?([bBqQ])\?([^?]*+)(?:\?=|\??\Z)(?:\s+(?==\?))?")
# Envelope lines, and the tail of a folded field whose start was cut off.
_ABOVE_HEADER = re.compile(rb"(?>From (?![ \t]*:)[^\n]*\n)*+((?>[ \t][^\n]*\n)*+)")
_BANNER = rb"(?>(?![!-9;-~]+:)[^\n]{0,200}\n){1,10}+"
_MOST_STRAY_LINES = 100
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


def without_preamble(data: bytes) -> bytes:
    """Returns the mail with LF line ends, and no byte order mark or empty lines on top."""
    data = data.removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")
    if b"\r" not in data:
        return data
    return data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")


def split_header(data: bytes) -> tuple[dict[str, bytes], bytes]:
    """Returns each field's first value by lower-case name, and the body. Lines end in LF."""
    end = data.find(b"\n\n", 0, limits.HEADER_FIELDS) + 1
    found: list[tuple[bytes, bytes]] = _FIELD_OR_REST.findall(data, 0, end)
    if not (found and found[-1][0]):
        found, end = _fields_of_odd_header(data)
    fields = {}
    if found:
        names, values = zip(*reversed(found), strict=True)
        # All names are decoded in one step, which is faster than one by one.
        fields = dict(zip(b" ".join(names).decode().lower().split(), values, strict=True))
    return fields, data[end + data.startswith(b"\n", end) :]


def _fields_of_odd_header(data: bytes) -> tuple[list[tuple[bytes, bytes]], int]:
    """Returns the fields and the end of a header that is very long, broken or never closed."""
    found: list[tuple[bytes, bytes]] = []
    position = 0
    for _ in range(_MOST_STRAY_LINES):
        run = _FIELDS.match(data, position)
        assert run
        found += _FIELD.findall(data, position, run.end())
        position = run.end()
        if not 0 < len(found) < limits.HEADER_FIELDS:
            break
        if not (resumed := _after_stray_line(data, position)):
            break
        position = resumed
    return found, position


def _after_stray_line(data: bytes, position: int) -> int | None:
    """Returns where the header goes on, if a stray line interrupts it before a MIME field."""
    end = data.find(b"\n\n", position - 1, position + 10_000)
    if end > position and b"\ncontent-type:" in data[position:end].lower():
        return data.index(b"\n", position) + 1
    return None


def split_mail(data: bytes) -> tuple[dict[str, bytes], bytes]:
    """Returns a whole mail's fields and body. Indented lines above its header count as text."""
    above = _ABOVE_HEADER.match(data)
    assert above
    fields, body = split_header(data[above.end() :])
    return fields, body + b"\n" + above[1] if above[1] and "content-type" not in fields else body


def split_banner(data: bytes) -> tuple[bytes, bytes]:
    """Returns any lines that an archive or a printer put above the header, and the mail."""
    above = _ABOVE_HEADER.match(data)
    assert above
    if not _FIELD.match(data, above.end()) and (banner := re.match(_BANNER, data)):
        fields = split_header(data[banner.end() :])[0]
        if "from" in fields and not _TECHNICAL.isdisjoint(fields):
            return banner[0], data[banner.end() :]
    return b"", data


def starts_like_mail(head: bytes, named_so: bool) -> bool:
    """Returns whether this is mail. A plain note that is read as one would lose lines."""
    first = _FIELD.match(head)
    if first and (named_so or first[1].decode().lower() in _TECHNICAL):
        return True
    banner, mail = split_banner(head)
    if banner:
        return named_so or b"\n\n" not in banner  # else a note that quotes a mail
    fields = split_mail(mail)[0]
    if (named_so and fields) or not _TECHNICAL.isdisjoint(fields):
        return True
    if any(b"@" in fields.get(name, b"") for name in ("from", "to", "received")):
        return True
    # Delivery adds X- fields, and that must not turn a mail into text.
    return "subject" in fields and all(name in _EVERYDAY or name[:2] == "x-" for name in fields)


def encoded_word(data: bytes, charset: bytes = b"utf-8") -> bytes:
    """Returns the bytes as an RFC 2047 word, which is safe in any header field."""
    return b"=?%s?b?%s?=" % (charset, binascii.b2a_base64(data, newline=False))


def header_text(value: bytes, codec: str | None) -> str:
    """Decodes a field's value. `codec` is for raw 8-bit bytes, outside encoded words."""
    if b"=?" not in value and is_plain(value):
        return " ".join(value.decode().split())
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
