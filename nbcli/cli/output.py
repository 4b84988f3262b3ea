"""Writes results to standard output or a file, and diagnostics to standard error."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from nbcli.cli.process_setup import discard_output
from nbcli.errors import NbcliError, SettingsError
from nbcli.files import is_special, naming_write_errors, replacing
from nbcli.render.plain_text import flattened, json_line, printable
from nbcli.sources.mail.maildir import is_maildir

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
    if os.path.isfile(path) and any(_is_read(path, other) for other in inputs):
        raise SettingsError(f"{flag} {path}: is also an input; choose another name")
    check_folder(path)


def check_standard_output(inputs: Iterable[str]) -> None:
    """Refuses a redirect into an input, which would be read again as it grows."""
    with suppress(OSError):
        written = os.fstat(1)
        for path in inputs if stat.S_ISREG(written.st_mode) else ():
            if _is_same(written, path):
                raise SettingsError(f"{path}: is also where the output goes; choose another name")


def _is_read(path: str, source: str) -> bool:
    """Returns whether reading a source would read this file."""
    if not os.path.isdir(source):
        return _is_same(os.stat(path), source)
    folder, file = Path(source).resolve(), Path(path).resolve()
    if not file.is_relative_to(folder):
        return False
    parts = file.relative_to(folder).parts
    if is_maildir(source):
        return parts[0] in ("cur", "new")
    return not any(part.startswith(".") for part in parts)


def _is_same(file: os.stat_result, source: str) -> bool:
    try:
        return os.path.samestat(file, os.fstat(0) if source == "-" else os.stat(source))
    except OSError:
        return False


def check_folder(path: str) -> None:
    if not os.path.isdir(os.path.dirname(os.path.realpath(path))):
        raise NbcliError(f"{path}: its folder does not exist; make it, or choose another path")


@contextmanager
def output_file(path: str) -> Iterator[BinaryIO]:
    """Opens a file for writing, which appears under its name only once it is whole."""
    with naming_write_errors(path), replacing(path, f"{os.getpid()}.tmp") as file:
        yield file


def table_file(path: str, comes_back: bool) -> AbstractContextManager[BinaryIO]:
    """Returns an `output_file` for a table. It refuses to replace a sheet that holds answers, and
    keeps the version of one that a person has saved."""
    from nbcli.sheets.returned import check_replaceable  # which loads the readers of tables
    from nbcli.sheets.saving import SheetFile

    if is_special(path):
        return output_file(path)
    file = SheetFile(path, any_format=True)
    was_sheet = check_replaceable(file)
    return file.replacing() if comes_back or was_sheet else output_file(path)
