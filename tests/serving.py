"""A running `nbcli serve`, and a model that is sure enough for it."""

import re
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import nbcli
from servers import program, wait_until
from support import ENVIRONMENT, NBCLI, mail

SPAM, HAM = mail("claim prize cash " * 4), mail("lunch meeting notes " * 4)
DOUBTFUL = mail("prize")  # spam, but not to the cautious


def save_model(path, labels=("spam", "ham"), variant="multinomial"):
    texts = [
        f"{words} {n}" for n in range(40) for words in ("claim prize cash", "lunch meeting notes")
    ]
    nbcli.train(texts, [*labels] * 40, variant=variant).save(path)
    return path


def request(command, message=b"", *fields, version="1.5"):
    lines = [f"{command} SPAMC/{version}", *fields, f"Content-length: {len(message)}", "", ""]
    return "\r\n".join(lines).encode() + message


def reply_to(client):
    with client, client.makefile("rb") as stream:
        return stream.read()


class Serving:
    def __init__(self, process, log):
        self.process, self._log = process, log
        wait_until(lambda: process.poll() or "listening on" in self.log(), "nbcli serve", 60)
        assert process.poll() is None, self.log()
        self.address = re.search("listening on (.*)", self.log())[1]

    def log(self):
        return self._log.read_text()

    def connect(self):
        host, colon, port = self.address.rpartition(":")
        client = socket.socket(socket.AF_INET if colon else socket.AF_UNIX)
        client.settimeout(60)
        client.connect((host, int(port)) if colon else self.address)
        return client

    def send(self, data):
        client = self.connect()
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        return reply_to(client)

    def is_spam(self, message):
        verdict = re.search(rb"Spam: (True|False) ;", self.send(request("CHECK", message)))
        return verdict[1] == b"True"

    def spamc(self, *options, message=b""):
        """Without the fallback that hides a failure."""
        command = [program("spamc"), "-x", "-s", "100000000", "-U", self.address, *options]
        return subprocess.run(command, input=message, capture_output=True, timeout=60)


@contextmanager
def short_folder():
    """A socket's path has room for only about a hundred bytes."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        yield Path(name)


@contextmanager
def serving(model, *options, **popen):
    with short_folder() as folder, open(folder / "log", "w") as log:
        if not {"--socket", "--listen"} & {*options}:
            options += ("--socket", folder / "socket")
        command = [NBCLI, "serve", "-m", model, *options]
        with subprocess.Popen(command, stderr=log, env=ENVIRONMENT, **popen) as process:
            try:
                server = Serving(process, folder / "log")
                yield server
                assert "Traceback" not in server.log(), server.log()
            finally:
                process.kill()
