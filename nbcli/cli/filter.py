"""nbcli filter

The scoring code is imported only once the mail is in hand, so that even a broken installation
passes it on.
"""

import os
import sys
from contextlib import suppress
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.exits import Exit
from nbcli.cli.output import complain
from nbcli.errors import NbcliError


class _PassesMailOn(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if ctx.resilient_parsing or sys.stdin.isatty():
                raise
            ctx.exit(_pass_on(sys.stdin.buffer.read(), error.format_message()))


@click.command("filter", cls=_PassesMailOn)
@shared.model
@shared.verdicts
def command(model_path: str, **options: Any) -> int:
    """Copy one mail from standard input to standard output, adding an X-Nbcli header.

    On any failure the mail goes out unchanged, and the exit code is 75.

    \b
    Example:
      nbcli filter -m spam.npz < sample_data/mail/spam/prize.eml
    """
    mail = sys.stdin.buffer.read()
    try:
        stamped = _stamp(mail, model_path, options)
    except BaseException as error:
        return _pass_on(mail, str(error) if isinstance(error, NbcliError) else repr(error))
    try:
        _send(stamped)
    except OSError as error:
        return _pass_on(b"", f"standard output: {error.strerror}")
    return Exit.DONE


def _stamp(mail: bytes, model_path: str, options: dict[str, Any]) -> bytes:
    from nbcli.cli.models import scorer_for
    from nbcli.model.verdicts import judge
    from nbcli.render.plain import header_word
    from nbcli.sources.read import one_message
    from nbcli.sources.stamp import stamped, unstamped

    scorer = scorer_for(model_path, options)
    clean = unstamped(mail)
    (document,), verdicts = judge(scorer, [one_message(clean)])
    if document.error:
        raise NbcliError(document.error)
    note = f" ({document.note})" if document.note else ""
    verdict, probability = header_word(verdicts.names()[0]), verdicts.own_probabilities()[0]
    return stamped(clean, f"{verdict}, probability={probability:.6f}{note}")


def _pass_on(mail: bytes, problem: str) -> int:
    with suppress(OSError):
        _send(mail)
    complain(problem)
    return Exit.TRY_LATER


def _send(mail: bytes) -> None:
    """Unbuffered, so that a failed write leaves nothing for Python to retry as it exits."""
    unsent = memoryview(mail)
    while unsent:
        unsent = unsent[os.write(sys.stdout.fileno(), unsent) :]
