"""Looks at an account and downloads from it, trying a mail that fails again in later sweeps."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from nbcli.errors import InputError
from nbcli.sources.imap.client import ServerBusy
from nbcli.sources.imap.folders import Folder, Refusal
from nbcli.sources.mail.identity import identity_of
from nbcli.sources.open_file import failure_text
from nbcli.sweep.account import Account, Listing, Metadata, fields_of
from nbcli.sweep.account_files import AccountFiles
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.mail_locations import Copy, Survey
from nbcli.sweep.rules import DAY, worth_reading
from nbcli.sweep.senders import addresses, sender_of
from nbcli.sweep.state import Contents, Failure, NextStep, Sighting

Progress = Callable[[str, int, int | None], None]
Fetched = TypeVar("Fetched")
Fetch = Callable[[Folder, Sequence[str]], Iterator[tuple[str, Fetched | InputError]]]

_RETRY_DAYS, _FEWEST_TRIES = 7, 3
_CACHE_BYTES = 50_000_000
_SAVE_SECONDS = 30
_SERVER_MARKS = ("x-spam-flag", "x-spam", "x-spam-status")
_EXCHANGE_SPAM_LEVELS = (b"5", b"6", b"7", b"8", b"9")
_SEARCHED_FOR_OWN_MAIL = 2_000  # of the old mails in each folder


class Surveyor:
    """Reads an account for one sweep, and changes nothing in it."""

    def __init__(self, account: Account, files: AccountFiles, progress: Progress) -> None:
        self.too_old = 0  # unread mails in the inbox that are new to it, but not scored
        self.account, self.files, self.progress = account, files, progress
        self.state, self.now = files.state, files.now
        self.given_up: set[str] = set()  # places and fingerprints
        self._cache: dict[str, bytes] = {}  # by fingerprint, oldest first
        self._cached_bytes = 0
        self._saved_at = time.monotonic()
        self._sent_gmail_ids: set[str] = set()

    def survey(self, roles: Mapping[Folder, Role], last: Mapping[str, Contents]) -> Survey:
        """Lists these folders. Only a mail whose key is not in `last` is ever downloaded."""
        found = Survey({}, defaultdict(list), {})
        for folder, role in roles.items():
            old = last.get(folder.name)
            if not (listing := self.listing(folder, role)):
                found.folders.update({folder.name: old} if old else {})
                continue
            if listing.warning and not old:
                self.files.warn(listing.warning)
            is_same = old and (old.role, old.validity) == (role, listing.validity)
            known = old.fingerprints if old and is_same else {}
            contents = Contents(role, listing.validity, {})
            contents.fingerprints = {key: known[key] for key in listing.keys if key in known}
            found.folders[folder.name] = contents
            if role == Role.SENT:
                self._read_sent(folder, listing, contents)
            else:
                self._read_new(folder, listing, contents, found)
        return found

    def listing(self, folder: Folder, role: Role) -> Listing | None:
        """Returns None for a folder that cannot be opened, if no rule depends on it."""
        try:
            return self.account.listing(folder)
        except Refusal:
            if role in (Role.OTHER, Role.ARCHIVE, Role.VIEW):
                return None
            raise

    def _read_sent(self, folder: Folder, listing: Listing, contents: Contents) -> None:
        self.state.folders[folder.name] = contents  # a sweep that is cut off goes on from here
        new = _places(folder, listing, [k for k in listing.keys if k not in contents.fingerprints])
        for key, header in self._fetched(self.account.headers, folder, new, "Reading"):
            with self.isolating(new[key], self.account.id_of(folder, key)):
                self.state.people.add_sent(fields_of(header))
                contents.fingerprints[key] = ""
        contents.fingerprints |= {key: "" for key in new if new[key] in self.given_up}
        if self.account.is_gmail:
            found = self.metadata(folder, listing, [*new])
            self._sent_gmail_ids.update(each.gmail_id for each in found.values() if each.gmail_id)

    def _read_new(
        self, folder: Folder, listing: Listing, contents: Contents, found: Survey
    ) -> None:
        """Gives each new key a fingerprint, or "" if its mail is not worth following."""
        fingerprints = contents.fingerprints
        new = _places(folder, listing, [key for key in listing.keys if key not in fingerprints])
        late = {key for key in new if new[key] in self.state.failures}
        fingerprints |= dict.fromkeys(self._download_new(folder, listing, contents.role, new), "")
        for key, place in new.items():
            if seen := self.state.sightings.get(place):
                fingerprints[key], found.sightings[seen.fingerprint] = seen.fingerprint, seen
            elif place in self.given_up:
                fingerprints[key] = ""
        flagged = listing.unread, listing.deleted, listing.valued, listing.marked_junk, new, late
        for key in listing.keys:
            if fingerprint := fingerprints.get(key):
                flags = (key in keys for keys in flagged)  # in the order of Copy's fields
                found.copies[fingerprint].append(Copy(folder, key, contents.role, *flags))

    def _download_new(
        self, folder: Folder, listing: Listing, role: Role, new: Mapping[str, str]
    ) -> set[str]:
        """Records a sighting of each new mail that is worth reading. Returns the others' keys."""
        metadata = self.metadata(folder, listing, [*new])
        wanted = worth_reading(metadata, listing.unread, folder.name, role, self.state, self.now)
        if role == Role.VIEW:
            wanted = [key for key in wanted if metadata[key].gmail_id not in self._sent_gmail_ids]
        unwanted = metadata.keys() - {*wanted}
        if role == Role.INBOX:
            self.too_old += len(unwanted & {*listing.unread})
        self._recognise_labels({new[key]: metadata[key] for key in wanted})
        unseen = {key: metadata[key] for key in wanted if new[key] not in self.state.sightings}
        for _, sighting, data in self.download(folder, role, listing, unseen):
            self._remember(sighting.fingerprint, data)
        if self._may_hold_own_mail(role):
            old = sorted(unwanted - {*listing.unread}, key=lambda key: metadata[key].arrived)
            for _, header in self.account.headers(folder, old[-_SEARCHED_FOR_OWN_MAIL:]):
                if not isinstance(header, InputError):
                    self._note_if_own(header)
        return unwanted

    def _may_hold_own_mail(self, role: Role) -> bool:
        """Some mail apps keep a reply beside the mail that it answers. Gmail has it in Sent too."""
        return role in (Role.INBOX, Role.ARCHIVE, Role.OTHER) and not self.account.is_gmail

    def _note_if_own(self, mail: bytes) -> None:
        people, fields = self.state.people, fields_of(mail)
        is_from_owner = any(map(people.is_own, addresses(fields, "from")))
        if is_from_owner and people.is_own_mail(fields, sender_of(mail)):
            people.add_sent(fields)

    def _recognise_labels(self, wanted: Mapping[str, Metadata]) -> None:
        """Records, by place, the mails that Gmail has already given under another label."""
        if not (self.account.is_gmail and wanted):
            return
        known = {m.gmail_id: Sighting(f, m.arrived) for f, m in self.state.mails.items()}
        known |= {sighting.gmail_id: sighting for sighting in self.state.sightings.values()}
        for place, (_, _, gmail_id) in wanted.items():
            if gmail_id and gmail_id in known:
                self.state.sightings[place] = replace(known[gmail_id], gmail_id=gmail_id)

    def metadata(self, folder: Folder, listing: Listing, keys: list[str]) -> dict[str, Metadata]:
        places = _places(folder, listing, keys)
        return dict(self._fetched(self.account.metadata, folder, places, "Listing"))

    def download(
        self, folder: Folder, role: Role, listing: Listing, wanted: Mapping[str, Metadata]
    ) -> Iterator[tuple[str, Sighting, bytes]]:
        """Yields each mail's key, sighting and bytes, and records the sighting in the state."""
        places = _places(folder, listing, [*wanted])
        for key, data in self._fetched(self.account.mails, folder, places, "Reading"):
            with self.isolating(places[key], self.account.id_of(folder, key)):
                self.state.sightings[places[key]] = _sighting(data, wanted[key])
                if key not in listing.unread and self._may_hold_own_mail(role):
                    self._note_if_own(data)
            if sighting := self.state.sightings.get(places[key]):
                yield key, sighting, data

    def mails(self, copies: Mapping[str, Copy], stage: str) -> Iterator[tuple[str, bytes]]:
        """Yields the bytes of mails by fingerprint, from the cache if this sweep has had them."""
        wanted: dict[Folder, dict[str, str]] = defaultdict(dict)
        for fingerprint, copy in copies.items():
            if fingerprint in self._cache:
                yield fingerprint, self._cache[fingerprint]
            else:
                wanted[copy.folder][copy.key] = fingerprint
        for folder, fingerprints in wanted.items():
            for key, data in self._fetched(self.account.mails, folder, fingerprints, stage):
                yield fingerprints[key], data

    def _fetched(
        self, fetch: Fetch[Fetched], folder: Folder, names: Mapping[str, str], stage: str
    ) -> Iterator[tuple[str, Fetched]]:
        """Yields what `fetch` gives for these keys, and records each failure under its name.

        Mails that have failed before come last, and cannot make the server seem busy.
        """

        def attempts() -> Iterator[tuple[str, Fetched | InputError]]:
            failures = self.state.failures
            again = {key: failures[name] for key, name in names.items() if name in failures}
            yield from fetch(folder, [key for key in names if key not in again])
            with suppress(ServerBusy):
                yield from fetch(folder, sorted(again, key=lambda key: again[key].count))

        for done, (key, result) in enumerate(attempts(), 1):
            if isinstance(result, InputError):
                self.failed(names[key], self.account.id_of(folder, key), str(result))
            else:
                yield key, result
            if done % 25 == 0:
                self.progress(f"{stage} {folder.name}", done, len(names))
            if time.monotonic() > self._saved_at + _SAVE_SECONDS:
                self.files.save()
                self._saved_at = time.monotonic()

    @contextmanager
    def isolating(self, name: str, mail_id: str) -> Iterator[None]:
        """Records any exception as that mail's failure, as even a bug must cost only one mail."""
        try:
            yield
        except Exception as error:
            self.failed(name, mail_id, failure_text(error))

    def failed(self, name: str, mail_id: str, why: str) -> None:
        """Records a mail's failure by its place or fingerprint. Reports the first and last."""
        problem = f"{mail_id}: {why.removeprefix(f'{mail_id}: ')}"
        failure = self.state.failures.setdefault(name, Failure(self.now, self.now))
        if failure.count and failure.last == self.now:
            return  # a sweep looks at some folders twice
        failure.last, failure.count = self.now, failure.count + 1
        if failure.count == 1:
            self.files.fail(f"{problem}; sweeps will try it again for {_RETRY_DAYS} days")
        elif failure.count >= _FEWEST_TRIES and failure.first <= self.now - _RETRY_DAYS * DAY:
            self.files.fail(f"{problem}; after {failure.count:,} tries it is left alone")
            del self.state.failures[name]
            self.given_up.add(name)
            if (mail := self.state.mails.get(name)) and not mail.move:
                mail.step = NextStep.NOTHING

    def _remember(self, fingerprint: str, data: bytes) -> None:
        if fingerprint not in self._cache:
            self._cache[fingerprint] = data
            self._cached_bytes += len(data)
        while self._cached_bytes > _CACHE_BYTES:
            self._cached_bytes -= len(self._cache.pop(next(iter(self._cache))))


def _places(folder: Folder, listing: Listing, keys: list[str]) -> dict[str, str]:
    """Returns for each key a name that no other mail of the account has."""
    return {key: f"{folder.name}:{listing.validity}.{key}" for key in keys}


def _sighting(data: bytes, metadata: Metadata) -> Sighting:
    fields = fields_of(data)
    # The last Received field tells a spam that was sent again from one that was moved back.
    delivery = b"".join(fields.get("received", b"").split())
    fingerprint = hashlib.sha256(identity_of(data).to_bytes(8) + delivery).hexdigest()[:20]
    return Sighting(fingerprint, metadata.arrived, _marked_by(fields), metadata.gmail_id)


def _marked_by(fields: Mapping[str, bytes]) -> str:
    """Returns which filter has called a mail spam: "nbcli", "server" or ""."""

    def is_marked(*names: str) -> bool:
        verdicts = (fields.get(name, b"").strip().lower() for name in names)
        return any(verdict.startswith((b"spam", b"yes", b"true")) for verdict in verdicts)

    if is_marked("x-nbcli"):
        return "nbcli"
    level = fields.get("x-ms-exchange-organization-scl", b"").strip()
    return "server" if is_marked(*_SERVER_MARKS) or level in _EXCHANGE_SPAM_LEVELS else ""
