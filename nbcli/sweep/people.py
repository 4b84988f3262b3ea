"""Remembers whom the owner has written to, kept, rescued or junked, and what follows for a sender.

Addresses, sites, names and message ids are kept only as hashes.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from nbcli.sweep import names
from nbcli.sweep.sender_list import SenderList
from nbcli.sweep.senders import (
    Checks,
    Mailbox,
    Sender,
    addresses,
    canonical,
    is_automatic,
    is_open_to_all,
    mailboxes,
    message_ids,
    origin_of,
    site_in,
    untagged,
)

_JUNKINGS = 2  # one may be a slip, or one bad mail from a good sender


class Standing(NamedTuple):
    """What the rules hold about one mail's sender. Each field is a reason, or ""."""

    trusted: str = ""  # its mail is never set aside
    blocked: str = ""  # its mail always goes to Junk
    familiar: str = ""  # its mail goes to Junk only on overwhelming evidence
    verified: str = ""  # its mail is at most unsure
    imitates: str = ""  # its mail is at least unsure
    forged: str = ""  # it would be trusted or familiar, but for the checks
    welcome: str = ""  # its mail comes back from a provider's Junk


@dataclass
class People:
    own: set[str] = field(default_factory=set)  # the owner's addresses
    written_to: set[str] = field(default_factory=set)
    sent: set[str] = field(default_factory=set)  # message ids
    kept: set[str] = field(default_factory=set)  # addresses whose mail was learned as ham
    # By person, the fingerprints of the mails that the owner has moved.
    rescued: dict[str, set[str]] = field(default_factory=dict)
    junked: dict[str, set[str]] = field(default_factory=dict)
    junked_origins: set[str] = field(default_factory=set)  # see `origin_of`
    passing: set[str] = field(default_factory=set)  # addresses whose mail usually passes the checks
    # What an impostor might imitate: known origins, and those under which each name is known.
    origins: set[str] = field(default_factory=set)
    names: dict[str, set[str]] = field(default_factory=dict)

    def add_own(self, address: str) -> None:
        self.own.add(_person(address))
        self.origins.add(_origin_key(address))

    def is_own(self, address: str) -> bool:
        return not self.own.isdisjoint([_hashed(address), _person(address)])

    def is_own_mail(self, fields: Mapping[str, bytes], sender: Sender) -> bool:
        """Whether the owner sent a mail that is not in Sent. Any spammer can write their address,
        but cannot deliver a mail without a Received field, or pass their site's checks."""
        is_genuine = "received" not in fields or sender.checks == Checks.PASSED
        return is_genuine and self.is_own(sender.address)

    def add_sent(self, fields: Mapping[str, bytes]) -> None:
        """Notes a mail that the owner sent. An automatic one goes to spammers too."""
        # A forwarded invitation keeps its organiser in From, as a redirected mail does its author.
        authors = addresses(fields, "from")
        senders = addresses(fields, "resent-from") or addresses(fields, "sender") or authors
        if senders != authors:
            self.own.difference_update(map(_hashed, authors))
        for address in senders:
            self.add_own(address)
        if is_automatic(fields):
            return
        ids = {*map(_hashed, message_ids(fields, "message-id"))}
        is_new_act = self.sent.isdisjoint(ids)  # a folder that is renumbered is read again
        self.sent |= ids
        for recipient in mailboxes(fields, "to", "cc", "bcc"):
            self.written_to.add(_person(recipient.address))
            self._add_known(recipient)
            if is_new_act:
                self.junked.pop(_hashed(canonical(recipient.address)), None)

    def add_received(self, sender: Sender) -> None:
        """Notes that a known address passes the checks, so that a forgery of it will show."""
        if sender.checks == Checks.PASSED and self._is_known(sender):
            self.passing.add(_address_key(sender))

    def add_kept(self, sender: Sender) -> None:
        if sender.address and not self._junkings(sender) and sender.checks != Checks.REFUTED:
            self.kept.add(_address_key(sender))
            self._add_real(sender)

    def add_rescue(self, sender: Sender, fingerprint: str) -> None:
        self.junked_origins.discard(_origin_key(sender.address))
        if keys := self._keys(sender):
            self.rescued.setdefault(keys[0], set()).add(fingerprint)
            self._add_real(sender)
        for key in keys:
            self.junked.pop(key, None)

    def add_junking(self, sender: Sender, fingerprint: str) -> None:
        """Notes that the owner has junked a mail, which takes back a rescue of that same mail."""
        keys = self._keys(sender)
        if sender.checks == Checks.PASSED:
            self.junked_origins.add(_origin_key(sender.address))
        may_be_forged = self._is_forged(sender) or (
            sender.checks == Checks.FAILED and self._is_known(sender)
        )
        if keys and not may_be_forged:
            self.junked.setdefault(keys[0], set()).add(fingerprint)
            self.kept.difference_update(keys)
        for key in self.rescued.keys() & keys:
            self.rescued[key].discard(fingerprint)
            if not self.rescued[key] or len(self.junked.get(key, ())) >= _JUNKINGS:
                del self.rescued[key]

    def standing(self, sender: Sender, listed: SenderList) -> Standing:
        """Applies the owner's list, and then the rules on people."""
        entry = listed.entry_for(sender.address)
        if entry and not entry.allows:
            return Standing(blocked=f"your list blocks {entry.name}")
        is_forged = self._is_forged(sender)
        if entry and not is_forged and sender.checks != Checks.FAILED:
            why = f"your list allows {entry.name}"
            return Standing(trusted=why, welcome=why if sender.checks == Checks.PASSED else "")
        invited, answers = self._why_invited(sender), self._why_answer(sender)
        familiar = self._why_familiar(sender)
        blocked = "" if answers or invited else self._why_blocked(sender)
        imitates = self._why_imitation(sender)
        if is_forged:
            failed = "DMARC" if sender.checks == Checks.REFUTED else "their usual checks"
            claim = f"it claims to be from someone you know, but {failed} failed"
            forged = claim if entry or invited or answers or familiar else ""
            return Standing(blocked=blocked, imitates=imitates, forged=forged)
        verified = "" if imitates else self._why_verified(sender)
        welcome = invited if verified else ""
        return Standing(invited or answers, blocked, familiar, verified, imitates, "", welcome)

    def facts_about(self, address: str, listed: SenderList) -> list[str]:
        """Returns all that the rules hold about an address, for a person to read."""
        sender = Sender("", address, Checks.ABSENT, [], True, "", False)
        entry, junkings = listed.entry_for(address), self._junkings(sender)
        facts = [
            entry and f"your list {'allows' if entry.allows else 'blocks'} {entry.name}",
            self.is_own(address) and "it is yours, which proves nothing, as anybody can write it",
            self._why_invited(sender) and f"{self._why_invited(sender)}, so its mail stays",
            self._why_familiar(sender) and f"{self._why_familiar(sender)}, so a move takes 99.99%",
            junkings == 1 and f"you have junked one mail from {address}",
            self._why_blocked(sender) and f"{self._why_blocked(sender)}, so its mail goes to Junk",
            junkings >= _JUNKINGS
            and self._is_written_to(sender)
            and f"you have junked mail from {address} twice since you wrote to it",
            _origin_key(address) in self.junked_origins
            and f"you have junked mail from {origin_of(address)}, so passing the checks is no help",
            _address_key(sender) in self.passing
            and "its mail usually passes the checks, so one that does not is taken as forged",
            self._why_imitation(sender),
        ]
        return [fact for fact in facts if isinstance(fact, str) and fact]

    def _why_invited(self, sender: Sender) -> str:
        """The owner's last act wins: writing to an address clears junkings, as a rescue does."""
        if self._is_written_to(sender) and self._junkings(sender) < _JUNKINGS:
            return f"you have written to {sender.address}"
        if self.rescued.keys() & self._keys(sender):
            return f"you have rescued mail from {sender.address}"
        return ""

    def _why_answer(self, sender: Sender) -> str:
        is_answer = not self.sent.isdisjoint(map(_hashed, sender.answers))
        if is_answer and self._junkings(sender) < _JUNKINGS:
            return "it answers a mail that you sent"
        return ""

    def _why_familiar(self, sender: Sender) -> str:
        is_kept = not self.kept.isdisjoint(self._keys(sender))
        return f"you have kept mail from {sender.address}" if is_kept else ""

    def _why_blocked(self, sender: Sender) -> str:
        # A friend whose account was stolen for a day is left to the model.
        is_friend = self._is_written_to(sender) and not sender.is_bulk
        if self._junkings(sender) < _JUNKINGS or is_friend:
            return ""
        return f"you have junked mail from {sender.address} twice"

    def _why_verified(self, sender: Sender) -> str:
        if sender.checks != Checks.PASSED or self._junkings(sender):
            return ""
        if not self._is_written_to(sender):
            origin = _origin_key(sender.address)
            is_usual_name = origin in self.names.get(_hashed(names.name_key(sender.name)), ())
            fits = is_usual_name or names.name_fits(sender.name, sender.address)
            if origin in self.junked_origins or not fits:
                return ""
        return f"your server verified that it is from {origin_of(sender.address)}"

    def _why_imitation(self, sender: Sender) -> str:
        address = sender.address
        if not address or self._is_known(sender) or self.is_own(address):
            return ""
        origin = _origin_key(address)
        if origin not in self.origins and not is_open_to_all(address):
            for site in sorted(names.look_alikes(site_in(address))):
                if _hashed(site) in self.origins:
                    return f"{site_in(address)} looks like {site}, which you know"
        if self._why_answer(sender):  # people do answer from their other addresses
            return ""
        for shown in re.findall(r"[\w.+-]+@[\w.-]+\w", sender.name[:300].lower()):
            if _person(shown) in self.written_to and _origin_key(shown) != origin:
                return f"it shows the address {shown}, but is from {address}"
        known_under = self.names.get(_hashed(names.name_key(sender.name)), {origin})
        if origin in known_under or names.is_name_of_site(sender.name, address):
            return ""
        return f"you know {sender.name} by another address than {address}"

    def _is_forged(self, sender: Sender) -> bool:
        if sender.checks in (Checks.FAILED, Checks.UNPROVEN):
            return _address_key(sender) in self.passing
        return sender.checks == Checks.REFUTED

    def _is_written_to(self, sender: Sender) -> bool:
        keys = self._keys(sender)
        return bool(keys) and not self.written_to.isdisjoint([*keys, _person(sender.address)])

    def _is_known(self, sender: Sender) -> bool:
        is_kept = _address_key(sender) in self.kept or bool(self._why_familiar(sender))
        return is_kept or bool(self._why_invited(sender))

    def _junkings(self, sender: Sender) -> int:
        return max((len(self.junked.get(key, ())) for key in self._keys(sender)), default=0)

    def _add_real(self, sender: Sender) -> None:
        """Notes a mail that the owner has shown to be real."""
        if sender.checks == Checks.PASSED:
            self.passing.add(_address_key(sender))
        elif sender.checks != Checks.ABSENT:
            self.passing.discard(_address_key(sender))
        if sender.is_personal:
            self._add_known(Mailbox(sender.name, sender.address))

    def _add_known(self, mailbox: Mailbox) -> None:
        if self.is_own(mailbox.address):
            return
        origin = _origin_key(mailbox.address)
        self.origins.add(origin)
        if names.is_distinctive(*mailbox):
            self.names.setdefault(_hashed(names.name_key(mailbox.name)), set()).add(origin)

    def _keys(self, sender: Sender) -> list[str]:
        """Returns the hashes under which a sender may be known, the most exact first.

        There is none for an address that many share, or for the owner's, which anybody can write.
        """
        if not sender.is_personal or self.is_own(sender.address):
            return []
        keys = [_address_key(sender), _hashed(sender.address)]  # the second is as 1.2 saved it
        if sender.reply_to:
            keys.insert(0, _hashed(f"{canonical(sender.address)} {canonical(sender.reply_to)}"))
        return keys


def _address_key(sender: Sender) -> str:
    return _hashed(canonical(sender.address))


def _person(address: str) -> str:
    """Returns the hash of an address without its plus tag."""
    return _hashed(canonical(untagged(address)))


def _origin_key(address: str) -> str:
    return _hashed(origin_of(address))


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
