"""Reads the receiving server's SPF, DKIM and DMARC results.

A sender can write such fields too, but only below those that are added on arrival. The border is
the topmost Received field that took the mail from another site. Fields above it are the receiver's.
Some servers put theirs just below it, and those count if they name the receiver.
"""

import re
from collections.abc import Container, Iterator
from itertools import islice
from typing import NamedTuple

from nbcli.sources import versions
from nbcli.sources.mail.links import site_of

_METHODS = ("spf", "dkim", "dmarc")
_RESULTS = (
    *("pass", "fail", "softfail", "neutral", "none", "policy", "temperror", "permerror"),
    "bestguesspass",
)
_FIELD = r"(?m)^(received|received-spf|authentication-results)[ \t]*:(.*+(?>\n[ \t].*+)*+)"
_RESULT = r"(?:^|;)\s*+(spf|dkim|dmarc)(?:/\d)?\s*+=\s*+([a-z]+)([^;]*)"
_CHECKED = r"\b(?:smtp\.mailfrom|smtp\.mail|envelope-from|header\.(?:d|i|from))="
_DOMAIN = r'"?(?:[^\s;]*@)?([\w.-]+)'
_ADDRESS = r"[\[(@](?:ipv6:)?(\d+\.\d+\.\d+\.\d+|[\da-f]*:[\da-f:.]+)[\])]"
_PRIVATE = r"127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|::1$|f[cde][\da-f]{2}:"
_HELO = r"\bhelo=\S*?(?=\)?(?: |$))|\((?:helo|ehlo) \S*\)"  # as Exim and qmail note it
_REVERSE_NAME = r"\((?:\S*@)?([\w.-]+) \[[^ ]*\](?::\d+)?\)"  # as Postfix and Sendmail note it
_MICROSOFT = {"outlook.com", "office365.com", "exchangelabs.com"}  # its results name no server
_MICROSOFT_GATEWAY = ".mail.protection.outlook.com"
_ICLOUD_SERVER = r"me\.com|p\d+-[\w-]+|[\w-]*icloud[\w-]*"  # its results name icloud.com
_FIELD_CHARACTERS = 4_000
_MOST_FIELDS = 100


class Check(NamedTuple):
    """The result of one check, as in ("dkim", "pass", "example.org")."""

    method: str
    result: str
    domain: str  # what was checked, or "" if the receiver does not say


def checks_in(names: Container[str], header: bytes, tokenizer: int) -> tuple[tuple[str, str], ...]:
    """Returns the receiver's result of each check that it made, as in ("spf", "pass")."""
    if "authentication-results" not in names and "received-spf" not in names:
        return ()
    results: dict[str, str] = {}
    for method, result, _ in all_checks_in(header, tokenizer, with_domains=False):
        results.setdefault(method, result)
    return tuple((method, results[method]) for method in _METHODS if method in results)


def all_checks_in(header: bytes, tokenizer: int, with_domains: bool = True) -> list[Check]:
    """Returns every result that the receiver noted. The first of each method counts most."""
    checks: list[Check] = []
    received_spf: list[Check] = []
    for name, value in _receivers_fields(_fields(header), tokenizer):
        bare = _bare(value)
        if name == "received-spf":
            domain = _checked_domain(value, bare) if with_domains else ""
            received_spf += [Check("spf", word, domain) for word in bare.split()[:1]]
            continue
        found = []
        for match in re.finditer(_RESULT, bare):
            rest = value[match.start(3) : match.end(3)]
            domain = _checked_domain(rest, match[3]) if with_domains else ""
            found.append(Check(match[1], match[2], domain))
        # One good signature among several is enough.
        checks += sorted(found, key=lambda check: check[:2] != ("dkim", "pass"))
    return [check for check in checks + received_spf[:1] if check.result in _RESULTS]


def _checked_domain(text: str, bare: str) -> str:
    """Returns the domain that one result is about. `bare` is the text as `_bare` gives it."""
    key = re.search(_CHECKED, bare)
    if not key:
        return ""
    # A quoted local part, which is the sender's work, may hold an "@" of its own.
    domain = re.match(r" *@([\w.-]+)", bare[key.end() :]) or re.match(_DOMAIN, text[key.end() :])
    return domain[1] if domain else ""


def came_from_outside(header: bytes, tokenizer: int) -> bool:
    """Returns whether any Received field took the mail from another site."""
    return any(name == "received" and _hop(value, tokenizer)[1] for name, value in _fields(header))


def _fields(header: bytes) -> list[tuple[str, str]]:
    """Returns the topmost routing fields. Servers refuse a mail long before it has so many."""
    found = islice(re.finditer(_FIELD, header.decode("latin-1").lower()), _MOST_FIELDS)
    return [(field[1], field[2][:_FIELD_CHARACTERS]) for field in found]


def _receivers_fields(fields: list[tuple[str, str]], tokenizer: int) -> Iterator[tuple[str, str]]:
    sites: set[str] = set()
    border = None
    for index, (name, value) in enumerate(fields):
        if name == "received":
            site, is_border = _hop(value, tokenizer)
            sites.add(site)
            if is_border:
                border = index
                break
    if border is None:  # only the first server that is named can be the receiver
        named = [_server(value) for name, value in fields if name == "authentication-results"]
        yield from (
            (name, value)
            for name, value in fields
            if name == "received-spf" or (name != "received" and _server(value) == named[0])
        )
        return
    above = [field for field in fields[:border] if field[0] != "received"]
    yield from above
    if any(name == "authentication-results" for name, _ in above):
        return
    sites.discard("")
    if sites & _MICROSOFT:
        sites.add("")
    is_icloud = any(re.fullmatch(_ICLOUD_SERVER, site) for site in sites)
    if is_icloud and tokenizer >= versions.ICLOUD_RESULTS:
        sites.add("icloud.com")
    for name, value in fields[border + 1 :]:
        if name == "received":
            return
        if name == "received-spf":
            if any(site in value for site in sites):
                yield name, value
        elif _server(value) in sites:
            yield name, value


def _hop(received: str, tokenizer: int) -> tuple[str, bool]:
    """Returns the site that wrote a Received field, and whether it had the mail from another."""
    received = " " + " ".join(received.split())
    bare = _bare(received)
    # The last "by", as the sender's HELO name comes earlier and may hold one.
    by = re.match(r".* by +([\w.-]+)", bare)
    server, end = (by[1], by.start(1)) if by else ("", len(bare))
    site = site_of(server)
    source = re.match(r" from (\S+)(.*)", received[:end])
    if not source or re.search(r" with (?:lmtp|pop3|imap|spamassassin)", bare[end:]):
        return site, False
    name = source[1]
    notes, has_helo = re.subn(_HELO, "", source[2])
    addresses = re.findall(_ADDRESS, f"{name} {notes}")
    if all(re.match(_PRIVATE, a) for a in addresses) and (addresses or name == "localhost"):
        return site, False
    if tokenizer < versions.VERIFIED_HOPS:
        return site, site_of(name) != site
    if site in _MICROSOFT:  # its inner hops have public addresses, and note no verified name
        return site, server.endswith(_MICROSOFT_GATEWAY) or site_of(name) not in _MICROSOFT
    if not addresses and re.fullmatch(r"[\w-]+ by ", name + notes):  # iCloud's inner hops
        return site, False
    if addresses and not (has_helo or "(exim " in received[end:]):  # so `name` is the HELO name
        name = "".join(re.findall(_REVERSE_NAME, notes)[-1:])
    return site, not name or site_of(name) != site


def _server(results: str) -> str:
    """Returns the site that an Authentication-Results field names as its author."""
    name = "".join(_bare(results).partition(";")[0].split()[:1])
    return "" if "=" in name else site_of(name)


def _bare(value: str) -> str:
    """Blanks out comments and quoted strings, which may hold the sender's words."""
    kept, depth = [], 0
    for token in re.findall(r'"(?>[^"\\]|\\.)*+"?|\\.?|[()]|[^"\\()]+', value):
        if token in ("(", ")"):
            depth = max(depth + (1 if token == "(" else -1), 0)
        kept.append(" " * len(token) if depth or token[0] in '"\\)' else token)
    return "".join(kept)
