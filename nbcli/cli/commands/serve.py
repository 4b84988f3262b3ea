"""`nbcli serve` scores mail for spamd's clients until it is stopped."""

import ipaddress
import re
import socket
from functools import partial
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.exit_codes import Exit
from nbcli.cli.help import Command
from nbcli.cli.model_access import correctable_settings
from nbcli.cli.output import complain
from nbcli.cli.process_setup import prepare_to_stay
from nbcli.cli.signals import exit_code
from nbcli.model.store import Store
from nbcli.serve.commands import Answers, teach
from nbcli.serve.scorer import Scorer
from nbcli.serve.server import Server, on_path, on_port


def _address(
    context: click.Context, option: click.Parameter, value: str | None
) -> tuple[str, int] | None:
    if value is None:
        return None
    found = re.fullmatch(r"(?:\[([^\]]+)\]|([^:\[\]]+)):([0-9]{1,5})", value)
    if not found or int(found[3]) > 65535:
        raise click.BadParameter("write it as HOST:PORT, as in 127.0.0.1:783 or [::1]:783")
    return found[1] or found[2], int(found[3])


@click.command("serve", cls=Command)
@shared.model
@click.option("--socket", "path", type=shared.PATH, help="Listen on this socket file.")
@click.option(
    "--listen",
    "address",
    callback=_address,
    metavar="HOST:PORT",
    help="Listen on this TCP address. There is no login.",
)
@click.option("--allow-learning", is_flag=True, help="Let any client teach the model.")
@shared.verdicts
@shared.lock_timeout
def command(
    model_path: str,
    path: str | None,
    address: tuple[str, int] | None,
    allow_learning: bool,
    lock_timeout: float,
    **policy: Any,
) -> int:
    """Score mail for spamc, Exim and milters, as spamd would.

    It is cautious by default, follows the model's file, and runs until it is stopped.

    \b
    Example:
      nbcli serve -m spam.npz --socket nbcli.sock &
      spamc -U nbcli.sock -R < sample_data/mail/spam/prize.eml
    """
    if bool(path) == bool(address):
        raise click.UsageError("give either --socket PATH or --listen HOST:PORT")
    if policy["cautious"] is None:
        policy["cautious"] = True
    if allow_learning:
        correctable_settings(Store(model_path))
    prepare_to_stay()
    scorer = Scorer(Store(model_path), policy, complain)
    teacher = partial(teach, model_path, lock_timeout, complain) if allow_learning else None
    server = Server(Answers(scorer, teacher, complain), complain)
    try:
        with on_port(*address) if address else on_path(str(path)) as listener:
            _announce(listener)
            server.run(listener)
    except KeyboardInterrupt as stop:
        server.finish()
        if exit_code(stop) != Exit.TERMINATED:  # which is how a service is meant to end
            raise
    return Exit.DONE


def _announce(listener: socket.socket) -> None:
    if listener.family == socket.AF_UNIX:
        complain(f"listening on {listener.getsockname()}")
        return
    host, port = listener.getsockname()[:2]
    complain(f"listening on {f'[{host}]' if ':' in host else host}:{port}")
    if not ipaddress.ip_address(host).is_loopback:
        complain("there is no login and no encryption, so let only your mail servers reach it")
