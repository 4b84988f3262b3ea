"""Finds the site of a host, and the link inside a gateway's wrapper. Nothing is looked up."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice
from typing import Any
from urllib.parse import unquote

from nbcli.sources.mail.transfer_encoding import lenient_base64

_LONGEST_HOST = 253
_WRAPPER = (
    r"(?i)https?://(?:(?:[\w-]{1,63}\.)?safelinks\.protection\.(?:outlook\.com|office365\.us)"
    r"|urldefense(?:\.proofpoint)?\.(?:com|us))/([!#-;=?-~]++)"
)
_MOST_WRAPPERS = 5
_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"


def site_of(host: str) -> str:
    """Returns the part of a host's name that one owner has, by the public suffix list."""
    return _site_of(host[-_LONGEST_HOST:].rstrip("."))


@lru_cache(4096)
def _site_of(host: str) -> str:
    labels = host.split(".")
    if labels[-1].isdecimal():
        return host
    for index, label in enumerate(labels):
        if label.startswith("xn--"):
            with suppress(UnicodeError):
                name = label[4:].encode().decode("punycode")
                labels[index] = label if name.isascii() else name
    host = ".".join(labels).casefold()
    return str(_public_suffixes().privatesuffix(host) or host)


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=False)  # which takes a fifth of the time


def has_wrapper(text: str) -> bool:
    return "safelinks.protection." in text or "//urldefense." in text


def unwrapped(text: str) -> str:
    """Returns the text with each link of Safe Links or Proofpoint as its sender wrote it."""
    for _ in range(_MOST_WRAPPERS):
        if not has_wrapper(text):
            break
        text = re.sub(_WRAPPER, _inner_link, text)
    return text


def _inner_link(wrapper: re.Match[str]) -> str:
    path = wrapper[1]
    if path.startswith("v3/__") and "__;" in path:
        link, _, tail = path[5:].rpartition("__;")
        return _with_stars_replaced(link, tail.partition("!")[0]) + tail.partition("$")[2]
    if not (query := re.search(r"[?&](?:url|u)=([^&]+)", path)):
        return wrapper[0]
    is_escaped = path.startswith("v2/")
    return unquote(query[1].replace("-", "%").replace("_", "/") if is_escaped else query[1])


def _with_stars_replaced(link: str, encoded: str) -> str:
    """Proofpoint moves some characters to the end. It leaves * for one, and **A for two or more."""
    moved = iter(lenient_base64(encoded.replace("-", "+").replace("_", "/").encode()))

    def restored(stars: re.Match[str]) -> str:
        count = _BASE64.index(stars[1]) + 2 if stars[1] else 1
        return bytes(islice(moved, count)).decode(errors="replace") or stars[0]

    return re.sub(r"\*(?:\*([\w-]))?", restored, link)
