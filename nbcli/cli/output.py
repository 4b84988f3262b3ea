"""Writes results to standard output or a file, and diagnostics to standard error."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from nbcli.cli.process_setup import discard_output
from nbcli.errors import NbcliError, SettingsError
from nbcli.files import replacing
from nbcli.render.plain_text import flattened, json_line, printable

if TYPE_CHECKING:
    from nbcli.render.report_console import ReportConsole


@contextmanager
def diagnosing() -> Iterator[None]:
    """Ignores a failure to write to standard error, which must not change the results."""
    try:
        yield
    except OSError:
        discard_output(2)


def complain(message: str) -> None:
    """Writes a warning or an error to standard error."""
    with diagnosing():
        print(f"nbcli: {printable(message)}", file=sys.stderr)


def show_report(
    data: Mapping[str, Any],
    output_format: str | None,
    draw: Callable[["ReportConsole", Mapping[str, Any]], None],
) -> None:
    """Writes a report as JSON or as rows of keys and values, or has `draw` draw it for people."""
    if output_format in (None, "table"):
        from nbcli.render.report_console import ReportConsole

        draw(ReportConsole(), data)
    else:
        _write_data(data, output_format)


def show_summary(data: Mapping[str, Any], output_format: str | None, line: str) -> None:
    """Writes a report as `show_report` does, but gives people only the one line."""
    if output_format in (None, "table"):
        print(printable(line))
    else:
        _write_data(data, output_format)


def _write_data(data: Mapping[str, Any], output_format: str) -> None:
    if output_format == "json":
        sys.stdout.write(json_line(data))
        return
    from nbcli.render.table_writers import Style, delimited

    header = [("key", "value")] if output_format == "csv" else []
    sys.stdout.write(delimited([*header, *flattened(data)], Style(output_format)))


def check_output(flag: str, path: str, inputs: Iterable[str]) -> None:
    """Refuses, before any long work, a file that would cost the user an input."""
    for other in inputs:
        if os.path.isfile(path) and os.path.isfile(other) and os.path.samefile(path, other):
            raise SettingsError(f"{flag} {path}: is also an input; choose another name")
    check_folder(path)


def check_folder(path: str) -> None:
    if not os.path.isdir(os.path.dirname(os.path.realpath(path))):
        raise NbcliError(f"{path}: its folder does not exist; make it, or choose another path")


@contextmanager
def output_file(path: str) -> Iterator[BinaryIO]:
    """Opens a file for writing, which appears under its name only once it is whole."""
    try:
        with replacing(path, f"{os.getpid()}.tmp") as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise NbcliError(
            f"{path}: cannot be written ({error.strerror}); check its folder and free space"
        ) from error
