"""`nbcli filter` adds a header with the verdict to one mail in a pipe.

The scoring code is imported only once the mail is in hand, so that even a broken installation
passes it on.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import click

from nbcli.cli import options as shared
from nbcli.cli.exit_codes import Exit
from nbcli.cli.help import Command
from nbcli.cli.output import complain
from nbcli.cli.signals import stoppable
from nbcli.errors import NbcliError


class _PassesMailOn(Command):
    """A command that passes the mail on even if its own options are wrong."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if ctx.resilient_parsing or os.isatty(0):
                raise
            ctx.exit(_relay(partial(_refuse, error.format_message())))


@click.command("filter", cls=_PassesMailOn)
@shared.model
@shared.verdicts
def command(model_path: str, **options: Any) -> int:
    """Add an X-Nbcli header with the verdict to one mail.

    The mail goes from standard input to standard output. On any failure it goes out unchanged,
    and the exit code is 75. With a model of spam, it is cautious by default.

    \b
    Example:
      nbcli filter -m spam.npz < sample_data/mail/spam/prize.eml
    """
    return _relay(partial(_stamp, model_path, options))


def _relay(change: Callable[[bytes], bytes]) -> int:
    """Copies standard input to standard output through `change`, or unchanged if that fails."""
    problem = None
    try:
        with open(0, "rb", closefd=False) as stream:
            mail = stream.read()
        try:
            with stoppable():
                changed = change(mail)
            mail = changed
        except KeyboardInterrupt:
            problem = "stopped by a signal; the mail goes on unchanged"
        except BaseException as error:  # bugs too
            problem = str(error) if isinstance(error, NbcliError) else repr(error)
        with open(1, "wb", closefd=False) as stream:
            stream.write(mail)
    except OSError as error:
        problem = f"the mail cannot be passed on ({error.strerror}); check the pipe or the disk"
    if problem:
        complain(problem)
    return Exit.TRY_LATER if problem else Exit.DONE


def _refuse(problem: str, mail: bytes) -> NoReturn:
    raise NbcliError(problem)


def _stamp(model_path: str, options: dict[str, Any], mail: bytes) -> bytes:
    from nbcli.cli.model_access import with_options
    from nbcli.model.mail_classes import cautious_about_spam
    from nbcli.model.model import require_one_label
    from nbcli.model.store import Store
    from nbcli.serve.scorer import header_value, score_mail
    from nbcli.sources.mail.verdict_header import stamped, unstamped

    clean = unstamped(mail)
    model = Store(model_path).scorer()
    require_one_label(model, "filter")
    model = with_options(model, cautious_about_spam(model, options))
    document, verdicts = score_mail(model, clean)
    probability = verdicts.own_probabilities()[0]
    return stamped(clean, header_value(verdicts.names()[0], probability, document.note))
