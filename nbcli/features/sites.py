"""The site that a link, its text or an address names. Nothing here touches the network."""

import re
from contextlib import suppress
from urllib.parse import unquote

from nbcli.features.normalise import normalise

_TARGET = re.compile(r"\s*https?:[/\\]*+(?:[^/\\?#]*@)?([^/\\?#:\s]+)", re.IGNORECASE)
_NAMED = re.compile(r"(?<![\w.@-])(https?://|www\.)?((?:[\w-]{1,63}\.){1,8}(\w{1,24}))(?![\w@])")
_DOMAIN = re.compile(r"@([\w.-]+)")
# A bare name such as report.pdf is a site only if it ends in one of these, or in two letters.
_ENDINGS = frozenset(("com", "net", "org", "edu", "gov", "info", "biz"))
# Under a country's ending, these are shared by many owners, as in co.uk and com.cn.
_SHARED = frozenset((*_ENDINGS, "co", "ac", "or", "ne", "go", "gob", "idv"))


def host_of(target: str) -> str | None:
    """Where a browser would go: "https://bank.org@other.net" leads to other.net."""
    found = _TARGET.match(target)
    return normalise(unquote(found[1])).rstrip(".") if found else None


def host_named_in(text: str) -> str | None:
    for start, host, ending in _NAMED.findall(normalise(text)):
        if (
            start
            or ending in _ENDINGS
            or (len(ending) == 2 and ending.isalpha() and ending.isascii())
        ):
            return str(host)
    return None


def domain_of(address: str) -> str | None:
    domains = _DOMAIN.findall(address)
    return domains[-1].lower().rstrip(".") if domains else None


def site_of(host: str) -> str:
    """The part of a host's name that one owner has."""
    if not host.isascii():
        with suppress(UnicodeError):
            host = host.encode("idna").decode()
    labels = host.split(".")
    if labels[-1].isdecimal():
        return host
    is_shared = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SHARED
    return ".".join(labels[-3:] if is_shared else labels[-2:])
