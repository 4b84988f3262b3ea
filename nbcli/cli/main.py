"""The command group, and the one error boundary."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

import click

from nbcli import __version__
from nbcli.cli.exit_codes import Exit, VerdictExit
from nbcli.cli.output import complain, diagnosing
from nbcli.cli.process_setup import discard_output
from nbcli.cli.signals import exit_code
from nbcli.errors import NbcliError, SettingsError

COMMANDS = (
    *("train", "predict", "explain", "evaluate", "inspect", "tokens"),
    *("learn", "forget", "merge", "filter", "sweep", "serve"),
)
COMMANDS += tuple(  # type: ignore[assignment]
    name
    for name in ("status", "relabel", "undo", "prune", "label")
    if find_spec(f"nbcli.cli.commands.{name}")
)


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            import_module(f"nbcli.cli.commands.{cmd_name}").command
            if cmd_name in COMMANDS
            else None
        )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="nbcli")
def nbcli() -> None:
    """Classify mail, text and tables with naive Bayes, and see why.

    \b
    Example:
      nbcli train spam=Junk ham=Archive -m mail.npz
      nbcli explain -m mail.npz message.eml
    """


def run(arguments: Sequence[str]) -> int:
    # bogofilter's 0, 1 and 2 are verdicts, so no failure may end in one of them.
    as_verdict = any(argument.startswith("--exit-verdict") for argument in arguments)
    code: int = Exit.FAILED
    try:
        return _invoke(arguments)
    except KeyboardInterrupt as stop:
        discard_output(1)  # a reader that has stopped must not hold up the exit
        return exit_code(stop)
    except BrokenPipeError:
        code = Exit.DONE
    except click.ClickException as error:
        with diagnosing():
            error.show()
        code = error.exit_code
    except NbcliError as error:
        complain(str(error))
        code = Exit.USAGE if isinstance(error, SettingsError) else Exit.FAILED
    except OSError as error:
        complain(
            f"{error.filename or 'standard output'}: {error.strerror or error}; "
            "check its permissions and free space"
        )
    except MemoryError:
        complain("out of memory; give it a smaller input, or more memory")
    except Exception:
        if not as_verdict:
            raise
        sys.excepthook(*sys.exc_info())
    try:
        sys.stdout.flush()
    except OSError:
        discard_output(1)
    return VerdictExit.ERROR if as_verdict else code


def _invoke(arguments: Sequence[str]) -> int:
    """Not through click's `main`, which has its own exit codes for Ctrl-C and a closed pipe."""
    if os.environ.get("_NBCLI_COMPLETE"):
        nbcli.main(prog_name="nbcli")
    try:
        with nbcli.make_context("nbcli", list(arguments)) as context:
            code = nbcli.invoke(context)
    except click.exceptions.Exit as early:
        code = early.exit_code
    sys.stdout.flush()
    return int(code or Exit.DONE)
