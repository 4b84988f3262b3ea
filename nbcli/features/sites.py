"""Finds the host that a link, its text or an address names. Nothing here touches the network."""

import re
import unicodedata
from urllib.parse import unquote

from nbcli.features.normalise import INVISIBLE, normalise
from nbcli.settings import TOKENIZERS
from nbcli.sources.mail.links import site_of as site_of

_TARGET = re.compile(r"\s*https?:[/\\]*+(?:[^/\\?#]*@)?([^/\\?#:\s]+)", re.IGNORECASE)
_NAMED = re.compile(r"(?<![\w.@-])(https?://|www\.)?((?:[\w-]{1,63}\.){1,8}(\w{1,24}))(?![\w@])")
_LONGEST_HOST = 253
_DOMAIN = re.compile(r"@([\w.-]+)")
# A bare name such as report.pdf is a site only if it ends in one of these, or in two letters.
_ENDINGS = frozenset(("com", "net", "org", "edu", "gov", "info", "biz"))


def host_of(target: str) -> str | None:
    """Returns where a browser would go: "https://bank.org@other.net" leads to other.net.

    Look-alike letters stay, as they make another host.
    """
    if not (found := _TARGET.match(target)):
        return None
    host = INVISIBLE.sub("", unquote(found[1]))[-_LONGEST_HOST:]
    return unicodedata.normalize("NFKC", host).lower().replace("。", ".").rstrip(".")


def host_named_in(text: str, tokenizer: int = TOKENIZERS[-1]) -> str | None:
    """Returns the first host that a reader sees in a link's text."""
    for start, host, ending in _NAMED.findall(normalise(text, tokenizer)):
        if (
            start
            or ending in _ENDINGS
            or (len(ending) == 2 and ending.isalpha() and ending.isascii())
        ):
            return str(host)
    return None


def domain_of(address: str) -> str | None:
    """Returns the domain of the last address in a header field."""
    domains = _DOMAIN.findall(address)
    return domains[-1].lower().rstrip(".") if domains else None


def is_same_site(host: str, other: str) -> bool:
    return host == other or site_of(host) == site_of(other)
