"""Answers each of spamd's commands."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from threading import Lock, Semaphore
from typing import IO

from nbcli.render.waterfall import explanation_lines
from nbcli.serve.scorer import THRESHOLD, Scorer, Verdict, cause_of, header_value, unscored
from nbcli.serve.spamd_protocol import PONG, RefusalError, SpamdRequest, Status, accepted
from nbcli.sources import limits
from nbcli.sources.mail.verdict_header import header_end, stamped, unstamped

# Learns a mail under a label, or forgets it for None, and says whether the model has changed.
Teach = Callable[[IO[bytes], str | None], bool]

_FIELDS = ("X-Spam-Flag", "X-Spam-Status")
_LARGE_BYTES = 200_000
_BLOCK_BYTES = 1 << 16
_HEADER_END_FOR_SPAMC = re.compile(rb"\n\n|\r\n\r\n")


class Answers:
    """Called with a request, it returns the blocks of the reply."""

    def __init__(self, scorer: Scorer, teach: Teach | None, warn: Callable[[str], None]) -> None:
        self._scorer, self._teach, self._warn = scorer, teach, warn
        # These bound the memory, and keep small mails from queueing behind large ones.
        self._small, self._large, self._teaching = Semaphore(4), Semaphore(1), Lock()

    def __call__(self, request: SpamdRequest) -> Iterable[bytes]:
        if request.command == "SKIP":
            return []
        if request.command == "PING":
            return [PONG]
        if request.command == "TELL":
            return [accepted(self._told(request))]
        with self._large if request.size > _LARGE_BYTES else self._small:
            mail = request.mail.read(limits.MESSAGE_BYTES + 1)
            verdict = self._judged(mail)
            if request.command in ("PROCESS", "HEADERS"):
                return _marked(request, mail, verdict)
            return self._described(request, verdict)

    def _judged(self, mail: bytes) -> Verdict:
        """Returns a verdict even on failure, as an error makes some servers bounce the mail."""
        try:
            return self._scorer.current().judge(unstamped(mail, _FIELDS))
        except Exception as error:  # bugs too
            self._warn(f"a mail goes on unscored: {cause_of(error)}")
            return unscored("see the server's log")

    def _described(self, request: SpamdRequest, verdict: Verdict) -> list[bytes]:
        fields = _spam_field(verdict)
        if request.command == "CHECK":
            return [accepted(fields)]
        body = b""
        if request.command == "SYMBOLS":
            body = _symbols(verdict).encode()
        elif request.command == "REPORT" or verdict.kind == "spam":
            body = self._report(verdict).encode(errors="replace")
        # Exim speaks 1.2, and can read the reply only if Spam is its one field.
        if request.version >= (1, 3):
            fields = {"Content-length": len(body), **fields}
        return [accepted(fields) + body]

    def _report(self, verdict: Verdict) -> str:
        head = f"nbcli: {verdict.kind}, {verdict.score:.1f} points; spam takes {THRESHOLD}\n"
        if not verdict.scored:
            return f"{head}{verdict.note}\n"
        try:
            lines = explanation_lines(*verdict.scored)
            # Mail servers fold the report into a header, which an empty line would end.
            return head + "".join(f"{line}\n" for line in lines if line.strip())
        except Exception as error:  # the verdict stands without its reasons
            self._warn(f"a verdict goes unexplained: {cause_of(error)}")
            return head

    def _told(self, request: SpamdRequest) -> dict[str, object]:
        """Carries out TELL, and returns the reply's fields. There is no "remote" database."""
        if not self._teach:
            raise RefusalError(Status.EX_UNAVAILABLE, "TELL needs nbcli serve --allow-learning")
        learn, forget = (
            "local" in re.split(r"[,\s]+", request.fields.get(name, ""))
            for name in ("set", "remove")
        )
        kind = request.fields.get("message-class")
        if learn and (forget or kind not in ("spam", "ham")):
            why = "Set: local needs a Message-class of spam or ham, and no Remove: local"
            raise RefusalError(Status.EX_PROTOCOL, why)
        if not (learn or forget):
            return {}
        with self._teaching:
            loaded = self._scorer.current()
            label = None if forget else loaded.spam if kind == "spam" else loaded.ham
            changed = self._teach(request.mail, label)
            self._scorer.current(wait=True)
        return {"DidSet" if learn else "DidRemove": "local"} if changed else {}


def teach(
    model_path: str,
    lock_timeout: float,
    warn: Callable[[str], None],
    mail: IO[bytes],
    label: str | None,
) -> bool:
    """Learns the mail, or forgets it if there is no label. Returns whether the model changed.

    It runs in a process of its own, where it takes neither the interpreter's lock from the threads
    that score, nor memory for good.
    """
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


def _marked(request: SpamdRequest, mail: bytes, verdict: Verdict) -> Iterable[bytes]:
    """Returns the reply to PROCESS or HEADERS. The body stays on disk while a client reads."""
    if request.command == "PROCESS":
        end, size = header_end(mail), request.size
    else:  # the client adds the body that it sees
        blank = _HEADER_END_FOR_SPAMC.search(mail)
        end = size = blank.end() if blank else len(mail)
    header = _stamped(unstamped(mail[:end], _FIELDS), verdict)
    head = accepted({"Content-length": len(header) + size - end, **_spam_field(verdict)})
    request.mail.seek(end)
    body = iter(partial(request.mail.read, _BLOCK_BYTES), b"") if size > end else ()
    return chain([head + header], body)


def _stamped(header: bytes, verdict: Verdict) -> bytes:
    is_spam = verdict.kind == "spam"
    # spamass-milter takes any X-Spam-Flag for a yes, even one that says NO.
    fields = {"X-Spam-Flag": "YES"} if is_spam else {}
    fields["X-Spam-Status"] = (
        f"{'Yes' if is_spam else 'No'}, score={verdict.score:.1f} required={THRESHOLD} "
        f"tests={_symbols(verdict)}"
    )
    return stamped(header, header_value(verdict.name, verdict.probability, verdict.note), fields)


def _spam_field(verdict: Verdict) -> dict[str, object]:
    return {"Spam": f"{verdict.kind == 'spam'} ; {verdict.score:.1f} / {THRESHOLD}"}


def _symbols(verdict: Verdict) -> str:
    symbols = [verdict.kind.upper()]
    if verdict.note:
        symbols.append("READ_IN_PART" if verdict.scored else "NOT_SCORED")
    return ",".join(f"NBCLI_{symbol}" for symbol in symbols)
