"""Parses and writes imaps://USER@HOST[:PORT]/FOLDER, and the id of one mail in it."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from nbcli.errors import InputError

_PORTS = {"imaps": 993, "imap": 143}
# Not `urlsplit`, which drops line breaks, and cuts a folder's name at "?" or "#".
_URL = re.compile(
    r"(imaps?)://([^/]+)@([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?"
    r"(?:/(.*?)/?(?::(\d{1,10})\.(\d{1,10}))?)?",
    re.IGNORECASE | re.DOTALL,
)


class Login(NamedTuple):
    """A user on a server. As text, it is the account's URL."""

    scheme: str
    user: str
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == _PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{_escaped(self.user)}@{host}{port}"

    def url_of(self, folder: str) -> str:
        return f"{self}/{_escaped(folder, '/')}"

    def id_of(self, folder: str, validity: int, uid: int) -> str:
        """Returns a mail's id. A UID alone may name another mail after a renumbering."""
        return f"{self.url_of(folder)}:{validity}.{uid}"


class Url(NamedTuple):
    login: Login
    folder: str
    validity: int | None = None  # this and `uid` are set in the id of one mail
    uid: int | None = None


def parse_url(text: str) -> Url:
    """Splits a URL. An error never repeats it, as a password may be anywhere in it."""
    found = _URL.fullmatch(text)
    if found and ":" in found[2]:
        raise InputError(
            "an IMAP URL takes no password, as other users can see it there; "
            "set NBCLI_PASSWORD, or give --password-command"
        )
    if not found or int(found[4] or 0) > 65535 or not unquote(found[2]).isprintable():
        raise InputError(
            "an IMAP URL has the form imaps://USER@HOST[:PORT]/FOLDER, without a password, "
            "as in: imaps://me@example.org@imap.example.org/INBOX"
        )
    scheme, user, host, port, folder, validity, uid = found.groups()
    scheme = scheme.lower()
    login = Login(scheme, unquote(user), host.strip("[]").lower(), int(port or _PORTS[scheme]))
    url = Url(login, unquote(folder or "INBOX"))
    return url._replace(validity=int(validity), uid=int(uid)) if uid else url


def _escaped(name: str, safe: str = "") -> str:
    """Percent-encodes what a shell would need quotes for, and keeps letters of any script."""
    return "".join(c if c.isalnum() else quote(c, f"@+{safe}", errors="replace") for c in name)
