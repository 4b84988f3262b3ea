"""A sweep that runs by itself: remembered accounts, --watch, and the manual's unit."""

import re
import shlex
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from servers import JUNK, PASSWORD, TRASH, dovecot, program, wait_until
from serving import save_model
from support import NBCLI, ROOT, mail, record, records, run, write
from sweeping import MaildirOwner

FOLDERS = "--junk", JUNK, "--trash", TRASH
(UNIT,) = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/mailbox.md").read_text("utf-8"), re.S)


def spam(number):
    return mail(f"{'claim prize cash ' * 4}{'x' * number}q")


def ham(number):
    return mail(f"lunch meeting notes {'x' * number}q")


@pytest.fixture
def model(tmp_path):
    save_model(tmp_path / "mail.npz")
    return tmp_path / "mail.npz"


@pytest.fixture
def boxes(model, tmp_path):
    found = [MaildirOwner(tmp_path / name) for name in ("first", "second")]
    for owner in found:
        run("sweep", "-m", model, owner.url, *FOLDERS)
    return found


@contextmanager
def watching(command, env=None):
    log = Path("log")
    with log.open("wb") as file, subprocess.Popen(command, stderr=file, env=env) as process:
        try:
            yield log
            process.send_signal(signal.SIGTERM)
            assert process.wait(20) == 0
        finally:
            process.kill()


def moves(owner, number):
    owner.receive(spam(number))
    wait_until(lambda: spam(number) in owner.mails(JUNK), "the move")


def test_all_accounts_are_swept_and_undone_without_naming_them(model, boxes):
    for number, owner in enumerate(boxes):
        owner.receive(spam(number), ham(number))
    assert [done["moved"] for done in records("sweep", "-m", model)] == [1, 1]
    assert [done["undone"] for done in records("sweep", "-m", model, "--undo")] == [1, 1]
    assert b"several accounts" in run("sweep", "-m", model, "--junk", JUNK, expect=2).stderr


def test_one_account_s_trouble_stops_no_other_and_its_line_drops_it(model, boxes):
    first, second = boxes
    first.maildir.rename("gone")
    second.receive(spam(1))
    assert b"first" in run("sweep", "-m", model, expect=1).stderr
    assert second.mails(JUNK) == [spam(1)]
    listed = Path(f"{model}.accounts")
    kept = [line for line in listed.read_text().splitlines() if first.url not in line]
    listed.write_text("\n".join(kept))
    assert run("sweep", "-m", model).stderr == b""


def test_one_password_never_goes_to_two_hosts(model):
    write(Path(f"{model}.accounts"), "imaps://me@a.invalid\nimaps://me@b.invalid\n")
    done = run("sweep", "-m", model, env={"NBCLI_PASSWORD": "secret"}, expect=1)
    assert b"would go to each of a.invalid, b.invalid" in done.stderr


def test_a_maildir_is_polled_with_no_lock_held_and_a_new_model_is_noticed(model, boxes):
    first, second = boxes
    with watching([NBCLI, "sweep", "-m", model, "--watch"]) as log:
        moves(first, 1)
        run("sweep", "-m", model, first.url, "--lock-timeout", 5)
        run("relabel", "-m", model, "spam=ham", "ham=spam")
        second.receive(mail("lunch meeting notes " * 4))
        wait_until(lambda: second.mails(JUNK), "the move")
    assert log.read_bytes() == b""


def test_the_manual_s_unit_is_sound_and_outlasts_a_dropped_connection(model, tmp_path):
    unit = write(tmp_path / "nbcli-sweep.service", UNIT.replace("%h", str(tmp_path)))
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/nbcli").symlink_to(NBCLI)
    done = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True)
    assert done.returncode == 0 and b"nbcli" not in done.stderr, done.stderr

    write(tmp_path / ".mail-password", f"{PASSWORD}\n")
    command = shlex.split(re.search("ExecStart=(.*)", unit.read_text())[1])
    with dovecot() as server, server.new_owner() as owner:
        run("sweep", "-m", model, owner.url, env=owner.env)
        with watching(command, owner.env | {"NBCLI_PASSWORD": ""}) as log:
            moves(owner, 1)
            moves(owner, 2)
            drop_latest_connection(server)
            moves(owner, 3)
        assert b"next try in 2 seconds" in log.read_bytes()
    saved = b"".join(path.read_bytes() for path in tmp_path.glob("mail.npz*") if path.is_file())
    assert b"mail-password" not in saved and PASSWORD.encode() not in saved


def drop_latest_connection(server):
    master = psutil.Process(server.pid)
    sessions = [p for p in master.children(recursive=True) if p.name() == "imap"]
    max(sessions, key=lambda process: process.create_time()).kill()


def test_explain_says_what_a_sweep_did_and_that_the_mail_was_learned_since(model, boxes):
    owner = boxes[0]
    owner.receive(spam(1))
    run("sweep", "-m", model)
    moved = record("explain", "-m", model, owner.pick(spam(1), JUNK))["moved"]
    assert (moved["folder"], moved["learned_as"]) == (JUNK, None)
    owner.move(spam(1), JUNK, "INBOX")
    run("sweep", "-m", model)
    shown = run("explain", "-m", model, owner.pick(spam(1), "INBOX")).stdout.decode()
    assert "It has since been learned as ham" in " ".join(shown.split())


def test_status_gives_the_rules_on_an_address_and_what_waits_for_review(model, boxes):
    owner = boxes[0]
    write(Path(f"{model}.senders"), "block example.net\n")
    owner.receive(ham(1), folder="Review")
    run("sweep", "-m", model, owner.url, "--unsure", "Review")
    assert b"Waiting for your review: 1 mail" in run("status", "-m", model).stdout
    rules = record("status", "-m", model, "--find", "News@mail.example.net")["rules"]
    assert [each["facts"] for each in rules] == [["your list blocks example.net"]] * 2
