"""Looking at an account: where each mail that matters is now. It changes nothing."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping

from nbcli.sources.imap.folders import Folder, Refusal
from nbcli.sources.mail.headers import split_mail
from nbcli.sources.mail.identity import identity_of
from nbcli.sources.mail.message import without_preamble
from nbcli.sweep.account import Account, Listing
from nbcli.sweep.findings import Copy, Sighting, Survey
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.rules import worth_reading
from nbcli.sweep.state import Contents, State

Progress = Callable[[str, int, int | None], None]
_HEADER_BYTES = 200_000


def survey(
    account: Account,
    roles: Mapping[Folder, Role],
    state: State,
    now: float,
    warn: Callable[[str], None],
    progress: Progress,
) -> Survey:
    """Only a mail whose key is new to its folder is ever downloaded."""
    found = Survey({}, defaultdict(list), {})
    for folder, role in roles.items():
        old = state.folders.get(folder.name)
        try:
            listing = account.listing(folder)
        except Refusal:
            if role in (Role.INBOX, Role.JUNK, Role.TRASH):
                raise
            if old:
                found.folders[folder.name] = old
            continue
        is_same = old and (old.role, old.validity) == (role, listing.validity)
        known = old.fingerprints if old and is_same else {}
        arrivals = dict(account.arrivals(folder, [key for key in listing.keys if key not in known]))
        wanted = worth_reading(arrivals, listing.unread, role, state, now)
        fresh = dict.fromkeys(arrivals.keys() - {*wanted}, "")
        for done, (key, data) in enumerate(account.mails(folder, wanted), 1):
            if data is None:
                warn(f"{account.id_of(folder, key)}: cannot be read, so it is left alone")
                fresh[key] = ""
            else:
                fresh[key], filtered = _identify(data)
                found.sightings[fresh[key]] = Sighting(arrivals[key], filtered)
            if done % 100 == 0:
                progress("Reading", done, len(wanted))
        _add(found, folder, role, listing, known, fresh)
    return found


def _add(
    found: Survey,
    folder: Folder,
    role: Role,
    listing: Listing,
    known: dict[str, str],
    fresh: dict[str, str],
) -> None:
    either = known | fresh
    fingerprints = {key: either[key] for key in listing.keys if key in either}
    found.folders[folder.name] = Contents(role, listing.validity, listing.next_uid, fingerprints)
    for key, fingerprint in fingerprints.items():
        if fingerprint:
            flags = key in listing.unread, key in listing.deleted, key in fresh
            found.copies[fingerprint].append(Copy(folder.name, key, role, *flags))


def _identify(data: bytes) -> tuple[str, bool]:
    """Its fingerprint, and whether a filter has marked it as spam.

    The last Received field tells a spam that was sent again from one that was moved back.
    """
    fields = split_mail(without_preamble(data[:_HEADER_BYTES]))[0]
    delivery = b"".join(fields.get("received", b"").split())
    fingerprint = hashlib.sha256(identity_of(data).to_bytes(8) + delivery).hexdigest()[:20]
    verdicts = (fields.get(name, b"").strip().lower() for name in ("x-nbcli", "x-spam-flag"))
    return fingerprint, any(verdict.startswith((b"spam", b"yes")) for verdict in verdicts)
