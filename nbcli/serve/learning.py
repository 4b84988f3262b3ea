"""Learning for a server, in a process of its own. There it takes neither the interpreter's lock
from the threads that score, nor memory that would stay taken."""

import json
import subprocess
import sys
from collections.abc import Callable
from typing import IO

from nbcli.serve.spamd_protocol import RefusalError, Status


def teach(model_path: str, warn: Callable[[str], None], mail: IO[bytes], label: str | None) -> bool:
    """Learns the mail, or forgets it if there is no label. Says whether the model has changed."""
    command = [sys.executable, "-P", "-m", "nbcli"]
    command += ["forget"] if label is None else ["learn", "--recalibrate"]
    command += [f"--model={model_path}", "--input-format=mail", "--format=json", "--"]
    command += ["-" if label is None else f"{label}=-"]
    try:
        done = subprocess.run(command, input=mail.read(), capture_output=True)
    except OSError as error:
        why = f"learning cannot be started ({error.strerror})"
        raise RefusalError(Status.EX_TEMPFAIL, why) from error
    for line in done.stderr.decode(errors="replace").splitlines():
        warn(line.removeprefix("nbcli: "))
    if done.returncode:
        raise RefusalError(Status.EX_TEMPFAIL, "the model was not corrected; see the server's log")
    result = json.loads(done.stdout)
    return any(result.get(count) for count in ("added", "moved", "forgotten"))
