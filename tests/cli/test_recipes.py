"""The recipes of docs/mail.md, with a temporary folder written in place of $HOME."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import nbcli
from support import NBCLI, ROOT, mail, write

PAGE = (ROOT / "docs/mail.md").read_text(encoding="utf-8")
SPAM = mail("claim prize cash", headers="X-Nbcli: ham, probability=1\n")
HAM = mail("lunch meeting notes", headers="X-Nbcli: spam, probability=1\n")
NEITHER = mail("prize lunch")
AGENTS = {"procmail": ["procmail", "-m"], "maildrop": ["maildrop"]}


@pytest.fixture
def home(tmp_path):
    for folder in "", ".Junk", ".Unsure", ".Archive":
        for part in "cur", "new", "tmp":
            (tmp_path / "Maildir" / folder / part).mkdir(parents=True)
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/nbcli").symlink_to(NBCLI)
    texts, labels = ["claim prize cash", "lunch meeting notes"], ["spam", "ham"]
    nbcli.train(texts, labels, variant="multinomial", unsure_below=0.8).save(tmp_path / "mail.npz")
    return tmp_path


def recipe(language, home):
    (text,) = re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)
    assert "~" not in text
    return text.replace("$HOME", str(home))


def deliver(agent, home, message):
    if not shutil.which(agent):
        pytest.skip(f"{agent} is not installed")
    rules = write(home / "rules", recipe(agent, home))
    rules.chmod(0o600)
    subprocess.run([*AGENTS[agent], rules], input=message, check=True, capture_output=True)


def delivered(folder):
    (path,) = Path("Maildir", folder, "new").iterdir()
    return path.read_bytes()


@pytest.mark.parametrize("agent", AGENTS)
def test_mail_is_sorted_whatever_its_sender_claims(agent, home):
    for message in SPAM, HAM, NEITHER:
        deliver(agent, home, message)
    for folder, verdict, body in [
        (".Junk", b"spam", b"claim prize"),
        ("", b"ham", b"lunch meeting"),
        (".Unsure", b"unsure", b"prize lunch"),
    ]:
        assert re.findall(rb"X-Nbcli: (\w+)", delivered(folder)) == [verdict]
        assert body in delivered(folder)


@pytest.mark.parametrize("agent", AGENTS)
def test_mail_arrives_when_the_filter_fails(agent, home):
    (home / "mail.npz").unlink()
    deliver(agent, home, NEITHER)
    assert delivered("").rstrip() == NEITHER.rstrip()


def test_the_cron_line_learns_in_silence(home):
    write(home / "Maildir/.Junk/cur/1.host,S=99:2,S", mail("cheap watches"))
    command = recipe("crontab", home).split(maxsplit=5)[5]
    done = subprocess.run(["/bin/sh", "-c", command], env={}, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert nbcli.load(home / "mail.npz").documents == {"ham": 1, "spam": 2}
