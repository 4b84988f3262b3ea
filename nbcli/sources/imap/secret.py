"""Where an account's password or token comes from."""

import getpass
import os
import subprocess
from functools import cache

from nbcli.errors import InputError
from nbcli.sources.imap.url import Login


@cache  # several folders of one account ask once
def secret_of(login: Login, command: str | None) -> str:
    if command:
        return _printed_by(command, login)
    if secret := os.environ.get("NBCLI_PASSWORD", "").rstrip("\r\n"):
        return secret
    try:
        open("/dev/tty").close()  # without one, getpass would take a line of the input
        return getpass.getpass(f"Password for {login}: ")
    except (OSError, EOFError):
        raise InputError(
            f"{login}: needs a password; set NBCLI_PASSWORD, or give --password-command"
        ) from None


def _printed_by(command: str, login: Login) -> str:
    """Its first line. No message names the command, which may hold the secret."""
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
