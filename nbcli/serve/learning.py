"""Learns for a server, in a process of its own.

There it takes neither the interpreter's lock from the threads that score, nor memory for good.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from typing import IO

from nbcli.serve.spamd_protocol import RefusalError, Status


def teach(
    model_path: str,
    lock_timeout: float,
    warn: Callable[[str], None],
    mail: IO[bytes],
    label: str | None,
) -> bool:
    """Learns the mail, or forgets it if there is no label. Returns whether the model changed."""
    command = [sys.executable, "-P", "-m", "nbcli"]
    command += ["forget"] if label is None else ["learn", "--recalibrate"]
    command += [f"--model={model_path}", f"--lock-timeout={lock_timeout}", "--input-format=mail"]
    command += ["--format=json", "--", "-" if label is None else f"{label}=-"]
    unattended = {**os.environ, "NBCLI_UNATTENDED": "serve"}
    try:
        done = subprocess.run(command, input=mail.read(), capture_output=True, env=unattended)
    except OSError as error:
        why = f"learning cannot be started ({error.strerror})"
        raise RefusalError(Status.EX_TEMPFAIL, why) from error
    for line in done.stderr.decode(errors="replace").splitlines():
        warn(line.removeprefix("nbcli: "))
    if done.returncode:
        raise RefusalError(Status.EX_TEMPFAIL, "the model was not corrected; see the server's log")
    result = json.loads(done.stdout)
    return any(result.get(count) for count in ("added", "moved", "forgotten"))
