"""The command group, and the one error boundary."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from nbcli import __version__
from nbcli.cli.exits import Exit, VerdictExit
from nbcli.cli.output import complain
from nbcli.errors import NbcliError, SettingsError

COMMANDS = (
    *("train", "predict", "explain", "evaluate", "inspect", "tokens"),
    *("learn", "forget", "merge", "filter"),
)


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"nbcli.cli.{cmd_name}").command if cmd_name in COMMANDS else None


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
    as_verdict = "--exit-verdict" in arguments
    try:
        code = nbcli.main(list(arguments), prog_name="nbcli", standalone_mode=False)
        sys.stdout.flush()
        return int(code or Exit.DONE)
    except (click.Abort, KeyboardInterrupt):
        return Exit.INTERRUPTED
    except (BrokenPipeError, SystemExit) as error:
        # click answers a closed pipe with SystemExit, and so ends shell completion too.
        if not isinstance(error, BrokenPipeError) and not isinstance(
            error.__context__, BrokenPipeError
        ):
            raise
        _discard_output()
        code = Exit.DONE
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except NbcliError as error:
        complain(str(error))
        code = Exit.USAGE if isinstance(error, SettingsError) else Exit.FAILED
    except OSError as error:
        complain(
            f"{error.filename or 'output'}: {error.strerror or error}; "
            "check its folder and free space"
        )
        _discard_output()
        code = Exit.FAILED
    except MemoryError:
        complain("out of memory; use fewer --jobs or a smaller input")
        code = Exit.FAILED
    except Exception:
        if not as_verdict:
            raise
        sys.excepthook(*sys.exc_info())
    return VerdictExit.ERROR if as_verdict else int(code)


def _discard_output() -> None:
    """Or Python would try to flush it again as it exits, and say so."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
