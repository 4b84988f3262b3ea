"""The recipes of docs/delivery.md, with a temporary folder written in place of $HOME."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import nbcli
from serving import DOUBTFUL, save_model
from support import NBCLI, ROOT, mail, write

PAGE = (ROOT / "docs/delivery.md").read_text(encoding="utf-8")
SPAM = mail("claim prize cash " * 4, headers="X-Nbcli: ham, probability=1\n")
HAM = mail("lunch meeting notes", headers="X-Nbcli: spam, probability=1\n")
AGENTS = {"procmail": ["procmail", "-m"], "maildrop": ["maildrop"]}


@pytest.fixture
def home(tmp_path):
    for folder in "", ".Junk", ".Trash", ".Archive":
        for part in "cur", "new", "tmp":
            (tmp_path / "Maildir" / folder / part).mkdir(parents=True)
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/nbcli").symlink_to(NBCLI)
    save_model(tmp_path / "mail.npz")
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
    return sorted(path.read_bytes() for path in Path("Maildir", folder, "new").iterdir())


def verdicts(folder):
    return [re.findall(rb"X-Nbcli: (\w+)", message) for message in delivered(folder)]


@pytest.mark.parametrize("agent", AGENTS)
def test_mail_is_sorted_with_caution_whatever_its_sender_claims(agent, home):
    for message in SPAM, HAM, DOUBTFUL:
        deliver(agent, home, message)
    assert (verdicts(".Junk"), verdicts("")) == ([[b"spam"]], [[b"ham"], [b"unsure"]])
    assert b"claim prize" in delivered(".Junk")[0] and b"lunch meeting" in delivered("")[0]


@pytest.mark.parametrize("agent", AGENTS)
def test_mail_arrives_when_the_filter_fails(agent, home):
    (home / "mail.npz").unlink()
    deliver(agent, home, DOUBTFUL)
    assert [message.rstrip() for message in delivered("")] == [DOUBTFUL.rstrip()]


def test_cron_learns_in_silence_what_the_owner_moved_and_not_what_the_filter_did(home):
    def after_cron():
        command = recipe("crontab", home).split(maxsplit=5)[5]
        done = subprocess.run(["/bin/sh", "-c", command], env={}, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
        return nbcli.load(home / "mail.npz").documents

    after_cron()
    for message in SPAM, DOUBTFUL:
        deliver("procmail", home, message)
    (caught,) = home.glob("Maildir/.Junk/new/*")
    caught = caught.rename(home / f"Maildir/.Junk/cur/{caught.name}:2,S")  # it is looked at
    assert after_cron() == {"ham": 40, "spam": 40}
    (missed,) = home.glob("Maildir/new/*")
    missed.rename(home / "Maildir/.Junk/new" / missed.name)
    caught.rename(home / "Maildir/cur" / caught.name)
    assert after_cron() == {"ham": 41, "spam": 41}
