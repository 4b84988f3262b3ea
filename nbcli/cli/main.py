"""The command group, and the one error boundary."""

import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module

import click

from nbcli.cli.exit_codes import Exit, VerdictExit
from nbcli.cli.output import complain, diagnosing
from nbcli.cli.process_setup import discard_output
from nbcli.cli.signals import exit_code
from nbcli.errors import NbcliError, SettingsError
from nbcli.version import __version__

_GROUPS = {
    "Keep a mailbox clean": ("sweep", "status"),
    "Sort a sheet": ("sort",),
    "Train and classify": ("train", "predict", "label", "filter", "serve"),
    "Understand a model": ("explain", "evaluate", "inspect", "tokens"),
    "Change a model": ("learn", "forget", "relabel", "merge", "prune", "undo"),
}
COMMANDS = tuple(name for names in _GROUPS.values() for name in names)


class _Commands(click.Group):
    """The group of commands. It imports only the one that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return import_module(f"nbcli.cli.commands.{cmd_name}").command
        if not ctx.resilient_parsing and (near := get_close_matches(cmd_name.lower(), COMMANDS, 1)):
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _GROUPS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{n:8}", c.get_short_help_str(100)) for n, c in commands.items() if c]
                )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="nbcli")
def nbcli() -> None:
    """Keep a mailbox clean or sort a sheet with naive Bayes, and see why.

    \b
    Each job has one command:
      nbcli sweep --create -m mail.npz ~/Maildir
      nbcli sort tickets.xlsx -o sorted.xlsx

    The other commands are the toolbox that those two are built from.
    """


def run(arguments: Sequence[str]) -> int:
    """Runs a command line, turns any failure into a message, and returns the exit code."""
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
    """Runs the command without click's `main`, which has its own codes for Ctrl-C and pipes."""
    if os.environ.get("_NBCLI_COMPLETE"):
        nbcli.main(prog_name="nbcli")
    try:
        with nbcli.make_context("nbcli", list(arguments)) as context:
            code = nbcli.invoke(context)
    except click.exceptions.Exit as early:
        code = early.exit_code
    sys.stdout.flush()
    return int(code or Exit.DONE)
