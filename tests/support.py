"""Running the real program, and the project's sample data."""

import json
import os
import subprocess
import sys
from pathlib import Path

from python_calamine import CalamineWorkbook

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "sample_data"
NBCLI = str(Path(sys.executable).with_name("nbcli"))
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "NBCLI_MODEL"}


def run(*arguments, stdin=b"", expect=0, env=ENVIRONMENT, **options):
    command = [NBCLI, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, env=env, **options)
    said = done.stderr.decode(errors="replace")
    assert "Traceback" not in said, said
    assert done.returncode == expect, f"exit {done.returncode}: {said}"
    return done


def records(*arguments, **options):
    output = run(*arguments, "--format", "json", **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def record(*arguments, **options):
    (only,) = records(*arguments, **options)
    return only


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def sheet_rows(path):
    book = CalamineWorkbook.from_path(path)
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


def mail(body, subject="hello", headers=""):
    return (
        f"From: a@example.org\nTo: b@example.org\nSubject: {subject}\n{headers}\n{body}\n".encode()
    )
