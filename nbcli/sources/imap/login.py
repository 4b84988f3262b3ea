"""Reaches a server over verified TLS, logs in with the account's secret, and names any failure."""

import getpass
import imaplib
import os
import re
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from nbcli.errors import InputError
from nbcli.sources.imap.folders import Refusal
from nbcli.sources.imap.url import Login
from nbcli.version import __version__


class ConnectionLost(InputError):
    """The server has closed the connection, or fallen silent."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said  # the server's last words, or the system's


def secret_of(login: Login, command: str | None) -> str:
    if command:
        return _printed_by(command, login)
    return environment_secret() or _typed_in(login)


def environment_secret() -> str:
    return os.environ.get("NBCLI_PASSWORD", "").rstrip("\r\n")


def forget_printed_secrets() -> None:
    """Makes the next login run the password's command again, as a token may have expired."""
    _printed_by.cache_clear()


@cache  # several folders of one account ask once
def _typed_in(login: Login) -> str:
    try:
        open("/dev/tty").close()  # without one, getpass would take a line of the input
        return getpass.getpass(f"Password for {login}: ")
    except (OSError, EOFError):
        raise InputError(
            f"{login}: needs a password; set NBCLI_PASSWORD, or give --password-command"
        ) from None


@cache
def _printed_by(command: str, login: Login) -> str:
    """Returns the command's first line. No message names the command, as it may hold a secret."""
    done = subprocess.run(
        command,
        shell=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        env={**os.environ, "NBCLI_USER": login.user, "NBCLI_HOST": login.host},
    )
    secret = os.fsdecode(done.stdout).partition("\n")[0].removesuffix("\r")
    if done.returncode or not secret:
        what = f"ended with exit code {done.returncode}" if done.returncode else "printed nothing"
        raise InputError(f"{login}: --password-command {what}; try it in a shell")
    return secret


_TIMEOUT_SECONDS = 120
# A search answers on one line, and the library's bound is passed at about 140,000 mails.
imaplib._MAXLINE = 100_000_000  # type: ignore[attr-defined]


def logged_in(login: Login, password_command: str | None) -> IMAPClient:
    """Returns a new connection, which the caller must shut down."""
    method = os.environ.get("NBCLI_AUTH", "").lower()
    if method not in ("", "password", "oauth2"):
        raise InputError("NBCLI_AUTH is neither password nor oauth2; set it to one, or unset it")
    secret = secret_of(login, password_command)
    client = _connect(login)
    try:
        with explained(login):
            _log_in(client, login, secret, method)
        with suppress(Refusal), explained(login):
            if client.has_capability("ID"):  # NetEase opens no folder for a nameless client
                client.id_({"name": "nbcli", "version": __version__})
    except BaseException:
        with suppress(OSError):
            client.shutdown()
        raise
    client.folder_encode = False  # a name goes back exactly as it came
    client.normalise_times = False
    return client


@contextmanager
def explained(name: object) -> Iterator[None]:
    """Turns the library's failures into a ConnectionLost or a Refusal."""
    try:
        yield
    except (OSError, IMAPClient.AbortError) as error:
        said = _cause(error)
        raise ConnectionLost(f"{name}: lost the connection ({said}); try again", said) from error
    except IMAPClient.Error as error:
        raise Refusal(f"{name}: the server refused ({_cause(error)})", _cause(error)) from error


def _connect(login: Login) -> IMAPClient:
    context = ssl.create_default_context()
    implicit = login.scheme == "imaps"
    try:
        client = IMAPClient(
            login.host, login.port, ssl=implicit, ssl_context=context, timeout=_TIMEOUT_SECONDS
        )
        if not implicit:
            if not client.has_capability("STARTTLS"):
                client.shutdown()
                raise InputError(
                    f"{login}: offers no STARTTLS, so the password was not sent; try imaps://"
                )
            client.starttls(context)
    except ssl.SSLCertVerificationError as error:
        raise InputError(
            f"{login}: its certificate is not trusted ({error.verify_message}); check the host's "
            "name, or point SSL_CERT_FILE at the certificate of its issuer"
        ) from error
    except ssl.SSLError as error:
        raise InputError(
            f"{login}: TLS failed ({error.reason}); imaps:// is for port 993, and imap:// for 143"
        ) from error
    except (OSError, UnicodeError, IMAPClient.Error) as error:
        raise InputError(
            f"{login}: cannot be reached ({_cause(error)}); check the host and the port"
        ) from error
    return client


def _log_in(client: IMAPClient, login: Login, secret: str, method: str) -> None:
    offers = client.has_capability
    takes_tokens = offers("AUTH=XOAUTH2") or offers("AUTH=OAUTHBEARER")
    takes_passwords = offers("AUTH=PLAIN") or not offers("LOGINDISABLED")
    is_token = method == "oauth2" or (not method and takes_tokens and not takes_passwords)
    if is_token and not takes_tokens:
        raise InputError(f"{login}: takes no OAuth2 token; unset NBCLI_AUTH, and give a password")
    takes_any_letter = is_token or offers("AUTH=PLAIN")
    if not secret.isprintable() or not (takes_any_letter or (login.user + secret).isascii()):
        raise InputError(f"{login}: the user or password has a character that cannot be sent")
    try:
        if is_token:
            _send_token(client, login.user, secret)
        else:
            _send_password(client, login.user, secret)
    except LoginError as error:
        if isinstance(error.__context__, IMAPClient.AbortError):
            raise error.__context__ from None
        fix = "check it and the user's name"
        if is_token:
            fix = "it may have expired, so let --password-command print a fresh one"
        elif takes_tokens:
            fix += ", or set NBCLI_AUTH=oauth2 if it is a token"
        said = _cause(error).replace(secret, "…")
        raise InputError(
            f"{login}: refused the {'token' if is_token else 'password'} ({said}); {fix}"
        ) from None


def _send_password(client: IMAPClient, user: str, password: str) -> None:
    """Logs in by PLAIN, or else by LOGIN. Sina and QQ offer the first, and take only the second."""
    if client.has_capability("AUTH=PLAIN"):
        try:
            client.plain_login(user, password)
            return
        except LoginError as error:
            is_cut_off = isinstance(error.__context__, IMAPClient.AbortError)
            suits_login = (user + password).isascii() and not client.has_capability("LOGINDISABLED")
            if is_cut_off or not suits_login:
                raise
    escaped = user.replace("\\", "\\\\").replace('"', '\\"')  # the library quotes only the password
    client.login(f'"{escaped}"', password)


def _send_token(client: IMAPClient, user: str, token: str) -> None:
    """Logs in with a token. The library's own calls answer a refusal by sending it again."""
    if client.has_capability("AUTH=XOAUTH2"):
        mechanism, start, give_up = "XOAUTH2", f"user={user}", ""
    else:
        name = user.replace("=", "=3D").replace(",", "=2C")
        mechanism, start, give_up = "OAUTHBEARER", f"n,a={name},", "\1"
    answers = iter([f"{start}\1auth=Bearer {token}\1\1"])
    client.sasl_login(mechanism, lambda challenge: next(answers, give_up))


def _cause(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error)
    text = re.sub(r"\[b(['\"])(.*)\1\]$", r"\2", text)  # the library prints lists and bytes
    return re.sub(r"\bb(['\"])(.*)\1", r"\2", text).strip(". ")
