"""Reads from a mail's header who it is from, and whether the receiving server vouches for that."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from nbcli.settings import TOKENIZERS
from nbcli.sources import limits
from nbcli.sources.mail.authentication import Check, all_checks_in
from nbcli.sources.mail.headers import header_text, split_mail, without_preamble
from nbcli.sources.mail.links import site_of

_START_BYTES = 200_000
_NAME_OR_COMMENT = re.compile(rb'"(?:[^"\\]|\\.)*"?|\([^()]*\)')
_WORD = re.compile(rb'<?[^\s<>,;:()"]+')
_MESSAGE_ID = re.compile(rb"<([^<>\s]+)>")
_RETURNED_ID = re.compile(rb"(?im)^message-id:\s{0,9}<([^<>\s]{1,998})>")
_DELIVERED_TO = re.compile(rb"(?im)^(?:delivered-to|x-original-to|envelope-to):(.*)")
# Anybody can have an address at these, so one user says nothing of another.
_OPEN_TO_ALL = re.compile(
    r"(?:gmail|googlemail|icloud|me|mac|msn|aol|ymail|rocketmail|mail|email|protonmail|fastmail"
    r"|zoho|hey|tuta|tutanota|qq|foxmail|163|126|sina|sohu|aliyun|139|naver|rediffmail)\.com"
    r"|(?:outlook|hotmail|live|yahoo|gmx|yandex)\.(?:com|net|(?:com?\.)?[a-z]{2})"
    r"|(?:proton|pm)\.me|(?:web|t-online|freenet|posteo)\.de|(?:mail|bk|list|inbox|rambler)\.ru"
    r"|(?:orange|free|sfr|wanadoo)\.fr|(?:libero|virgilio)\.it|(?:wp|onet|interia|o2)\.pl"
    r"|(?:uol|bol)\.com\.br|seznam\.cz|mailbox\.org|btinternet\.com|(?:sina|189)\.cn"
    r"|(?:yeah|daum|hanmail|laposte|ukr|comcast|att|verizon|sbcglobal)\.net"
)
_AUTOMATIC_FIELDS = ("x-autoreply", "x-autorespond", "x-apple-unsubscribe")
_AUTOMATIC_SUBJECT = re.compile(
    r"(?i)(?:auto(?:matic)?[ -]?(?:reply|response)|out of (?:the )?office|automatische antwort"
    r"|réponse automatique|respuesta automática|自动回复|自動回覆) ?[:：]"
    r"|(?:re: ?)?(?:please )?(?:unsubscribe|abmelden|désinscription|désabonnement|退订)"
)
_UNSUBSCRIBING = re.compile(r"(?:^|[-_.+@])(?:unsub|opt-?out)|^leave-|-leave@")


class Checks(Enum):
    """What the receiving server's SPF, DKIM and DMARC checks say of the site in From."""

    ABSENT = auto()  # it noted none, or could not finish them
    PASSED = auto()
    UNPROVEN = auto()  # none failed, but none passed for that site
    FAILED = auto()  # SPF or DKIM failed, as they also do when real mail is forwarded
    REFUTED = auto()  # DMARC failed, so the site itself disowns the mail


class Mailbox(NamedTuple):
    """One entry of From or To."""

    name: str
    address: str


class Sender(NamedTuple):
    """Who a mail says that it is from, and what it answers."""

    name: str
    address: str  # empty unless From has exactly one
    checks: Checks
    answers: list[str]  # message ids
    is_personal: bool  # False for a bounce, a list's own address and the recipient's own
    reply_to: str  # if that is at another site, as when a contact form speaks for a visitor
    is_bulk: bool  # it offers a way to unsubscribe

    @property
    def domain(self) -> str:
        return self.address.rpartition("@")[2]


def sender_of(data: bytes) -> Sender:
    start = without_preamble(data[:_START_BYTES])
    fields, body = split_mail(start)
    header = start[: max(len(start) - len(body), 0)]
    authors = mailboxes(fields, "from")
    name, address = authors[0] if len(authors) == 1 else ("", "")
    answers = message_ids(fields, "in-reply-to", "references")
    is_bounce = _is_bounce(fields, address)
    if is_bounce:
        answers += [found.decode("latin-1") for found in _RETURNED_ID.findall(body)]
    recipients = _mailboxes_in(b",".join(_DELIVERED_TO.findall(header)))
    is_recipient = any(canonical(each.address) == canonical(address) for each in recipients)
    is_shared = is_bounce or _is_list(fields, name, address)
    replies = [each.address for each in mailboxes(fields, "reply-to")]
    elsewhere = [each for each in replies if site_in(each) != site_in(address)]
    return Sender(
        name,
        address,
        _checks_on(site_in(address), all_checks_in(header, TOKENIZERS[-1])),
        answers,
        is_personal=bool(address) and not is_shared and not is_recipient,
        reply_to=elsewhere[0] if elsewhere else "",
        is_bulk="list-unsubscribe" in fields,
    )


def _checks_on(site: str, checks: list[Check]) -> Checks:
    dmarc = next((check for check in checks if check.method == "dmarc"), Check("dmarc", "", ""))
    if dmarc.result == "fail":
        return Checks.REFUTED
    passed_sites = {site_of(check.domain) for check in checks if check.result == "pass"}
    if dmarc.result == "pass" and not dmarc.domain:  # it is always about From
        passed_sites.add(site)
    if site and site in passed_sites:
        return Checks.PASSED
    results = {check.result for check in checks}
    if results & {"fail", "softfail"}:
        return Checks.FAILED
    return Checks.UNPROVEN if results and "temperror" not in results else Checks.ABSENT


def _is_bounce(fields: Mapping[str, bytes], address: str) -> bool:
    is_report = b"delivery-status" in fields.get("content-type", b"").lower()
    return is_report or address.partition("@")[0] in ("mailer-daemon", "postmaster")


def _is_list(fields: Mapping[str, bytes], name: str, address: str) -> bool:
    """Whether a list has put its own address in From, as it then does for all its members."""
    if address in addresses(fields, "list-post"):
        return True
    if "list-id" not in fields:
        return False
    # A newsletter may be addressed to itself too, but then nobody else is to get the replies.
    has_author = bool({*addresses(fields, "reply-to", "x-original-from")} - {address})
    return " via " in name or (has_author and address in addresses(fields, "to", "cc"))


def is_automatic(fields: Mapping[str, bytes]) -> bool:
    """Whether a sent mail is an automatic reply, a receipt or an unsubscription."""

    def value(name: str) -> bytes:
        return fields.get(name, b"").strip().lower()

    subject = header_text(fields.get("subject", b"")[: limits.HEADER_BYTES], None)
    return (
        not re.match(rb"$|no\b", value("auto-submitted"))
        or any(name in fields for name in _AUTOMATIC_FIELDS)
        or value("precedence") == b"auto_reply"
        or value("content-type").startswith(b"multipart/report")
        or bool(_AUTOMATIC_SUBJECT.match(subject))
        or any(_UNSUBSCRIBING.search(address) for address in addresses(fields, "to"))
    )


def site_in(address: str) -> str:
    return site_of(address.rpartition("@")[2])


def is_open_to_all(address: str) -> bool:
    """Whether the address is at a large provider, where anybody can have one."""
    return bool(_OPEN_TO_ALL.fullmatch(address.rpartition("@")[2]))


def origin_of(address: str) -> str:
    """Returns what answers for an address: its site or, at a large provider, the address itself."""
    return canonical(address) if is_open_to_all(address) else site_in(address)


def canonical(address: str) -> str:
    """Returns one spelling for all that lead to the same person at a large provider.

    Elsewhere a plus tag may be all that tells two customers of a billing service apart.
    """
    if not is_open_to_all(address):
        return address
    user, _, domain = untagged(address).rpartition("@")
    if domain in ("gmail.com", "googlemail.com"):
        return user.replace(".", "") + "@gmail.com"
    return f"{user}@{domain}"


def untagged(address: str) -> str:
    user, at, domain = address.rpartition("@")
    return user.partition("+")[0] + at + domain


def addresses(fields: Mapping[str, bytes], *names: str) -> list[str]:
    return [mailbox.address for mailbox in mailboxes(fields, *names)]


def mailboxes(fields: Mapping[str, bytes], *names: str) -> list[Mailbox]:
    return [mailbox for name in names for mailbox in _mailboxes_in(fields.get(name, b""))]


def _mailboxes_in(value: bytes) -> list[Mailbox]:
    """Parses a field of addresses. The standard library's parser gives none at all for a field
    with one flaw, such as Outlook's semicolons."""
    value = value[: limits.HEADER_BYTES].replace(b"<mailto:", b"<")
    bare = _NAME_OR_COMMENT.sub(lambda quoted: b" " * len(quoted[0]), value)
    found, start = [], 0
    for entry in re.finditer(rb"[^,;]+", bare):
        words = [word for word in _WORD.findall(entry[0]) if b"@" in word]
        words = [word for word in words if word.startswith(b"<")] or words
        if not words:
            continue  # the first half of a name, as in: Doe, Eve <eve@example.net>
        written_name = value[start : entry.end()].replace(words[0], b"")
        name = header_text(written_name, None).strip(" \"'<>(),;")
        found += [
            Mailbox(name, word.lstrip(b"<").decode(errors="replace").lower()) for word in words
        ]
        start = entry.end()
    return found


def message_ids(fields: Mapping[str, bytes], *names: str) -> list[str]:
    values = (fields.get(name, b"")[: limits.HEADER_BYTES] for name in names)
    return [found.decode("latin-1") for value in values for found in _MESSAGE_ID.findall(value)]
