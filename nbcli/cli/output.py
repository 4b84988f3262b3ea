"""Results go to standard output or a file, and diagnostics to standard error."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

from nbcli.errors import NbcliError
from nbcli.files import replacing
from nbcli.render.plain import flattened, json_line, printable


def complain(message: str) -> None:
    print(f"nbcli: {printable(message)}", file=sys.stderr)


def show_report(data: Mapping[str, Any], output_format: str | None, drawing: str) -> None:
    """`drawing` names the function of `render.reports` that draws the data for people."""
    if output_format == "json":
        sys.stdout.write(json_line(data))
    elif output_format in ("tsv", "csv"):
        from nbcli.render.records import Style, delimited

        sys.stdout.write(delimited(flattened(data), Style(output_format)))
    else:
        from nbcli.render import reports, terminal

        getattr(reports, drawing)(terminal.console(), data)


def show_summary(data: Mapping[str, Any], output_format: str | None, line: str) -> None:
    if output_format in (None, "table"):
        print(printable(line))
    else:
        show_report(data, output_format, "")


@contextmanager
def output_file(path: str) -> Iterator[BinaryIO]:
    """It appears only once it is whole, so it may be one of the inputs."""
    try:
        with replacing(path, f"{os.getpid()}.tmp") as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise NbcliError(
            f"{path}: cannot be written ({error.strerror}); check its folder and free space"
        ) from error
