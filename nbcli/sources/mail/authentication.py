"""The receiving server's SPF, DKIM and DMARC results.

A sender can write such fields too, but only below those that are added on arrival. The border is
the topmost Received field that took the mail from another site. Fields above it are the receiver's.
Some servers put theirs just below it, and those count if they name the receiver.
"""

import re
from collections.abc import Iterator
from itertools import islice

_METHODS = ("spf", "dkim", "dmarc")
_RESULTS = (
    *("pass", "fail", "softfail", "neutral", "none", "policy", "temperror", "permerror"),
    "bestguesspass",
)
_FIELD = r"(?m)^(received|received-spf|authentication-results)[ \t]*:(.*+(?:\n[ \t].*+)*+)"
_RESULT = r"(?:^|;)\s*+(spf|dkim|dmarc)(?:/\d)?\s*+=\s*+([a-z]+)"
_ADDRESS = r"[\[(](?:ipv6:)?(\d+\.\d+\.\d+\.\d+|[\da-f]*:[\da-f:.]+)[\])]"
_PRIVATE = r"127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|::1$|f[cde][\da-f]{2}:"
_NAMELESS_SITES = {"outlook.com", "office365.com"}  # their results do not name the server
_FIELD_CHARACTERS = 4_000
_MOST_FIELDS = 100


def checks_in(header: bytes) -> tuple[tuple[str, str], ...]:
    results: dict[str, str] = {}
    spf = ""
    for name, value in _receivers_fields(header.decode("latin-1").lower()):
        if name == "received-spf":
            spf = spf or "".join(_bare(value).split()[:1])
            continue
        found = [pair for pair in re.findall(_RESULT, _bare(value)) if pair[1] in _RESULTS]
        # One good signature among several is enough.
        for method, result in sorted(found, key=lambda pair: pair != ("dkim", "pass")):
            results.setdefault(method, result)
    if spf in _RESULTS:
        results.setdefault("spf", spf)
    return tuple((method, results[method]) for method in _METHODS if method in results)


def came_from_outside(header: bytes) -> bool:
    fields = _fields(header.decode("latin-1").lower())
    return any(name == "received" and _hop(value)[1] for name, value in fields)


def _fields(header: str) -> list[tuple[str, str]]:
    """The topmost ones. Servers refuse a mail long before it has made so many hops."""
    found = islice(re.finditer(_FIELD, header), _MOST_FIELDS)
    return [(field[1], field[2][:_FIELD_CHARACTERS]) for field in found]


def _receivers_fields(header: str) -> Iterator[tuple[str, str]]:
    fields = _fields(header)
    sites: set[str] = set()
    border = None
    for index, (name, value) in enumerate(fields):
        if name == "received":
            site, is_border = _hop(value)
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
    sites = sites - {""} | ({""} if sites & _NAMELESS_SITES else set())
    for name, value in fields[border + 1 :]:
        if name == "received":
            return
        if name == "received-spf":
            if any(site in value for site in sites):
                yield name, value
        elif _server(value) in sites:
            yield name, value


def _hop(received: str) -> tuple[str, bool]:
    """The site that wrote a Received field, and whether it had the mail from another."""
    received = " ".join(received.split())
    by = re.search(r"(?:^| )by ([\w.-]+)", _bare(received))
    site = _site(by[1]) if by else ""
    source = re.match(r"from (\S+).*?(?= by |$)", received)
    if not source or re.search(r" with (?:lmtp|pop3|imap|spamassassin)", _bare(received)):
        return site, False
    addresses = re.findall(_ADDRESS, source[0])
    if all(re.match(_PRIVATE, a) for a in addresses) and (addresses or source[1] == "localhost"):
        return site, False
    return site, _site(source[1]) != site


def _server(results: str) -> str:
    """The site that an Authentication-Results field names as its author."""
    name = "".join(_bare(results).partition(";")[0].split()[:1])
    return "" if "=" in name else _site(name)


def _site(host: str) -> str:
    labels = host.rstrip(".").split(".")
    is_shared = len(labels[-1]) == 2 and "".join(labels[-2:-1]) in (
        "co",
        "com",
        "net",
        "org",
        "ac",
        "edu",
        "gov",
        "ne",
    )
    return ".".join(labels[-3 if is_shared else -2 :])


def _bare(value: str) -> str:
    """Without comments and quoted strings, which may hold the sender's words."""
    kept, depth = [], 0
    for piece in re.findall(r'"(?:[^"\\]|\\.)*+"?|\\.|[()]|[^"\\()]+', value):
        if piece in ("(", ")"):
            depth = max(depth + (1 if piece == "(" else -1), 0)
        elif not depth and piece[0] not in '"\\':
            kept.append(piece)
    return "".join(kept)
