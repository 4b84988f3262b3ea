"""The addresses that a mailbox's owner has written to, kept, rescued or junked, and their rules.

Addresses and message ids are kept only as hashes.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from nbcli.sources import limits
from nbcli.sources.document import Document

_JUNKINGS = 2  # one may be a slip, or one bad mail from a good sender
_NAME_OR_COMMENT = re.compile(rb'"(?:[^"\\]|\\.)*+"?|\([^()]*+\)')
_WORD = re.compile(rb'<?[^\s<>,;:()"]+')
_MESSAGE_ID = re.compile(rb"<([^<>\s]++)>")


class Sender(NamedTuple):
    """Who a mail says that it is from, and what it answers."""

    address: str  # empty unless From has exactly one, which is neither a list's nor the recipient's
    answers: list[str]  # message ids
    is_forged: bool  # the receiving server says that DMARC failed


def sender_of(fields: Mapping[str, bytes], document: Document) -> Sender:
    addresses = _addresses(fields, "from")
    # A list may put its own address in From, for all of its members.
    impersonal = _addresses(fields, "list-post", "delivered-to", "x-original-to")
    address = addresses[0] if len(addresses) == 1 and addresses[0] not in impersonal else ""
    answers = _message_ids(fields, "in-reply-to", "references")
    return Sender(address, answers, ("dmarc", "fail") in document.checks)


@dataclass
class People:
    own: set[str] = field(default_factory=set)  # the owner's addresses
    written_to: set[str] = field(default_factory=set)
    sent: set[str] = field(default_factory=set)  # message ids
    kept: set[str] = field(default_factory=set)  # addresses whose mail was learned as ham
    # By address, the fingerprints of the mails that the owner has moved.
    rescued: dict[str, set[str]] = field(default_factory=dict)
    junked: dict[str, set[str]] = field(default_factory=dict)

    def add_own(self, address: str) -> None:
        self.own.add(_hashed(address.lower()))

    def is_own(self, sender: Sender) -> bool:
        return _hashed(sender.address) in self.own

    def add_sent(self, fields: Mapping[str, bytes]) -> None:
        """Notes a mail in Sent. An automatic reply goes to spammers too, so it vouches for none."""
        self.own.update(map(_hashed, _addresses(fields, "from")))
        if not fields.get("auto-submitted", b"").strip().lower().startswith(b"auto-replied"):
            self.written_to.update(map(_hashed, _addresses(fields, "to", "cc", "bcc")))
            self.sent.update(map(_hashed, _message_ids(fields, "message-id")))

    def add_kept(self, sender: Sender) -> None:
        if (key := self._key(sender)) and key not in self.junked:
            self.kept.add(key)

    def add_rescue(self, sender: Sender, fingerprint: str) -> None:
        if key := self._key(sender):
            self.rescued.setdefault(key, set()).add(fingerprint)
            self.junked.pop(key, None)

    def add_junking(self, sender: Sender, fingerprint: str) -> None:
        """Notes that the owner has junked a mail, which takes back a rescue of that same mail."""
        if key := self._key(sender):
            if not sender.is_forged:
                self.junked.setdefault(key, set()).add(fingerprint)
                self.kept.discard(key)
            self.rescued.get(key, set()).discard(fingerprint)
            if not self.rescued.get(key) or len(self.junked.get(key, ())) >= _JUNKINGS:
                self.rescued.pop(key, None)

    def why_trusted(self, sender: Sender) -> str | None:
        """Returns the rule by which this sender's mail is never moved, if one applies."""
        if sender.is_forged:
            return None
        if self._key(sender) in self.written_to:
            return f"you have written to {sender.address}"
        if self._key(sender) in self.rescued:
            return f"you have rescued mail from {sender.address}"
        if not self.sent.isdisjoint(map(_hashed, sender.answers)):
            return "it answers a mail that you sent"
        return None

    def why_familiar(self, sender: Sender) -> str | None:
        """Returns the rule by which only overwhelming evidence moves this sender's mail, if any."""
        is_familiar = self._key(sender) in self.kept and not sender.is_forged
        return f"you have kept mail from {sender.address}" if is_familiar else None

    def why_blocked(self, sender: Sender) -> str | None:
        """Returns the rule by which this sender's mail is always moved, if one applies."""
        if len(self.junked.get(self._key(sender), ())) < _JUNKINGS or self.why_trusted(sender):
            return None
        return f"you have junked mail from {sender.address} twice"

    def _key(self, sender: Sender) -> str:
        """Returns the hash of an address, or "" for the owner's, which every spammer can write."""
        return _hashed(sender.address) if sender.address and not self.is_own(sender) else ""


def _addresses(fields: Mapping[str, bytes], *names: str) -> list[str]:
    """Returns the addresses in these fields. The standard library's parser gives none at all for a
    field with one flaw, such as Outlook's semicolons."""
    found = []
    for name in names:
        value = _NAME_OR_COMMENT.sub(b" ", fields.get(name, b"")[: limits.HEADER_BYTES])
        for mailbox in re.split(rb"[,;]", value.replace(b"<mailto:", b"<")):
            words = [word for word in _WORD.findall(mailbox) if b"@" in word]
            found += [word[1:] for word in words if word.startswith(b"<")] or words
    return [address.decode(errors="replace").lower() for address in found]


def _message_ids(fields: Mapping[str, bytes], *names: str) -> list[str]:
    values = (fields.get(name, b"")[: limits.HEADER_BYTES] for name in names)
    return [found.decode("latin-1") for value in values for found in _MESSAGE_ID.findall(value)]


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
