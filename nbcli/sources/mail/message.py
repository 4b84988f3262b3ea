"""Turns the bytes of one mail into a document."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain

from nbcli.settings import TOKENIZERS
from nbcli.sources import limits, versions
from nbcli.sources.document import Document, Link, within_limit
from nbcli.sources.mail.authentication import came_from_outside, checks_in
from nbcli.sources.mail.body import Body
from nbcli.sources.mail.headers import split_banner, split_mail, without_preamble
from nbcli.sources.mail.identity import identity_of
from nbcli.sources.mail.links import has_wrapper, unwrapped
from nbcli.sources.mail.spam_filter_marks import untagged, wrapped_original

# Routing fields and dates tell where and when mail was collected, not what it is, and status
# and verdict fields change after delivery. So only these are read.
_FIELDS = (
    *("from", "to", "cc", "reply-to", "message-id", "organization", "keywords", "summary"),
    *("mime-version", "content-type", "content-transfer-encoding"),
    *("x-mailer", "user-agent", "x-priority"),
)
_QUOTED_FROM = re.compile(rb"^>+(?=From )", re.MULTILINE)
_RUN_OR_MARK = re.compile(r"([A-Za-z0-9]+)|(.)")
_SHAPE_MARKS = dict(zip("<>.$-_@", "lrosbut", strict=True))
_MOST_WRAPPERS = 5
# After any list's name. The others are German, Nordic, Dutch, Polish and Chinese.
_REPLY = re.compile(
    r"(?i)(?>(?:\[[^\]]{1,40}\] ?)?(?:re|aw|sv|antw|odp|回复|回覆|答复)(?:\[\d+\])? ?[:：] ?)++"
)
_QUOTATION = (
    r"(?m)^[ \t]{0,8}(?:>|: |-{2,9} ?(?i:original message|原始邮件)|(?:From|发件人) ?[:：])"
    r"|(?:wrote|写道|提到)[:：]"
)


def read_mail(
    data: bytes,
    name: str,
    label: str | None,
    codec: str | None,
    for_learning: bool = False,
    tokenizer: int = TOKENIZERS[-1],
    identity: int = 0,
) -> list[Document]:
    """Returns the mail as a list of one document. `codec` and `identity` override its own."""
    mail = Body(codec, tokenizer)
    if len(data) > limits.MESSAGE_BYTES:
        data, mail.note = data[: limits.MESSAGE_BYTES], limits.passed(limits.MESSAGE_BYTES, "bytes")
    if for_learning and not identity:
        identity = identity_of(data)
    data = without_preamble(data)
    # Undone in all mail, so that a copy that went through an mbox is the same document.
    if b">From" in data:
        data = _QUOTED_FROM.sub(b"", data)
    banner, data = split_banner(data)
    if banner:
        mail.unread.append("the text above the header")
    fields, body = split_mail(data)
    time = arrival_time(data, fields) if for_learning else None
    header = data[: max(len(data) - len(body), 0)]
    if len(header) >= limits.HEADER_FIELDS and header.count(b"\n") >= limits.HEADER_FIELDS:
        mail.note = limits.passed(limits.HEADER_FIELDS, "header fields")
    checks = checks_in(fields, header, tokenizer)
    for _ in range(_MOST_WRAPPERS):
        if not (original := wrapped_original(fields, body)):
            break
        # A report that came from outside may be the sender's work, and so may all that is in it.
        is_foreign = came_from_outside(header, tokenizer)
        if is_foreign and tokenizer >= versions.FOREIGN_REPORTS:
            break
        mail.unread.append("SpamAssassin's report")
        original = without_preamble(original)
        fields, body = split_mail(original)
        if not (checks or is_foreign):
            header = original[: max(len(original) - len(body), 0)]
            checks = checks_in(fields, header, tokenizer)
    mail.read(fields, body)
    present = [field for field in _FIELDS if field in fields]
    subject, *values = mail.fields([fields.get("subject", b""), *[fields[f] for f in present]])
    headers = dict(zip(present, values, strict=True))
    if "message-id" in headers:
        headers["message-id-shape"] = _shape(headers["message-id"])
    subject, text, links = untagged(subject), "\n".join(mail.texts), mail.html.links
    if tokenizer >= versions.UNWRAPPED_LINKS:
        text = unwrapped(text)
        if links and has_wrapper(" ".join(chain(*links))):
            links = tuple([Link(unwrapped(shown), unwrapped(target)) for shown, target in links])
    false_reply = _false_reply(subject, fields, text) if tokenizer >= versions.FALSE_REPLIES else ""
    document = Document(
        name,
        text,
        label,
        subject,
        (*headers.items(), *mail.parts),
        note=mail.note or mail.html.note,
        identity=identity,
        links=links,
        checks=checks,
        unread=tuple(mail.unread),
        time=time,
        false_reply=false_reply,
    )
    return [within_limit(document)]


def _false_reply(subject: str, fields: dict[str, bytes], text: str) -> str:
    """Returns the subject's "Re:" if the mail neither names nor quotes an earlier one.

    Quoting is enough, as some programs and exports leave out the fields of a thread.
    """
    if fields.get("in-reply-to", b"").strip() or fields.get("references", b"").strip():
        return ""
    prefix = _REPLY.match(subject)
    return prefix[0] if prefix and not re.search(_QUOTATION, text) else ""


def _shape(message_id: str) -> str:
    """Returns the pattern of a Message-ID, which marks the program that made it, as one word."""
    runs = _RUN_OR_MARK.findall(message_id.partition("@")[0])[:40]
    return "".join(
        [_SHAPE_MARKS.get(mark, "x") if mark else "ad"[run.isdigit()] for run, mark in runs]
    )


_ENVELOPE_DATE = rb"From [^\n]{0,300}?\b((?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [^\n]{1,80})"


def arrival_time(mail: bytes, fields: dict[str, bytes]) -> float | None:
    """Returns when the mail arrived, by the last server's clock if possible, as a Date may lie."""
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
    """Moves the zone behind the year. Google's envelopes have it before."""
    return re.sub(r"([+-]\d{4}) (\d{4})\s*$", r"\2 \1", date)
