import re
import signal
import subprocess
import sys

import pytest

from servers import JUNK, PASSWORD, TRASH, dovecot
from support import NBCLI, ROOT, mail, record, run, write
from sweeping import SERVERS, MaildirOwner

SPAM, HAM = "claim your free cash prize winner", "shall we meet for lunch at noon"
# The program, but killed as the server's answer to one kind of command comes in.
KILLED_AFTER = """
import os, sys, imapclient
from nbcli.__main__ import main
command = getattr(imapclient.IMAPClient, name := sys.argv.pop(1))
setattr(imapclient.IMAPClient, name, lambda *a, **k: (command(*a, **k), os.kill(os.getpid(), 9)))
main()
"""


def spam(number):
    return mail(f"{SPAM} {'x' * number}q", "You have won")


def ham(number):
    return mail(f"{HAM} {'x' * number}q", "Lunch")


@pytest.fixture(scope="module")
def server():
    with dovecot(SERVERS["no MOVE"]) as started:
        yield started


@pytest.fixture(scope="module")
def trained(server, tmp_path_factory):
    path = tmp_path_factory.mktemp("swept") / "mail.npz"
    with server.new_owner() as owner:
        owner.receive(*map(ham, range(10, 40)))
        owner.receive(*map(spam, range(10, 40)), folder=JUNK)
        run("train", "-m", path, f"ham={owner.url}", f"spam={owner.url}/{JUNK}", env=owner.env)
    return path.read_bytes()


@pytest.fixture
def model(trained, tmp_path):
    return write(tmp_path / "mail.npz", trained)


@pytest.fixture
def owner(server):
    with server.new_owner() as new:
        yield new


@pytest.fixture
def arguments(owner, model):
    """Sixty mails are too few for a cautious verdict."""
    return "sweep", "-m", model, owner.url, "--no-cautious"


def counts(summary):
    return summary["scored"], summary["moved"], summary["learned"]


def test_it_moves_spam_in_silence_and_learns_from_its_owner(owner, model, arguments, tmp_path):
    owner.receive(spam(1), spam(2), ham(1))
    quiet = run(*arguments, env=owner.env)
    assert quiet.stdout + quiet.stderr == b"" and owner.mails() == [ham(1)]
    owner.move(spam(1), JUNK, "INBOX")
    owner.move(spam(2), JUNK, TRASH)
    owner.move(ham(1), "INBOX", JUNK)
    assert counts(record(*arguments, env=owner.env)) == (0, 0, {"ham": 1, "spam": 1})
    assert record("learn", "-m", model, "ham=-", stdin=spam(1))["skipped"] == 1
    (state,) = tmp_path.glob("mail.npz.sweep-*.json")
    assert not re.search(f"prize|won|{re.escape(PASSWORD[-3:])}", state.read_text())
    state.write_text('{"format": 1, "swe')
    assert b"is damaged; delete it" in run(*arguments, env=owner.env, expect=1).stderr
    state.unlink()
    (action,) = record(*arguments, env=owner.env)["actions"]
    assert action["why"] == "it was learned as ham" and owner.mails() == [spam(1)]


def test_a_dry_run_foretells_the_run_and_changes_nothing(owner, model, arguments, tmp_path):
    owner.receive(mail(SPAM, "You have won \x1b[2J"), ham(1))
    owner.receive(ham(2), flags=[r"\Seen"], days_ago=8)
    before = owner.listing("INBOX"), model.read_bytes()
    shown = run(*arguments, "--dry-run", env=owner.env).stdout.decode()
    assert f"move to {JUNK}: You have won" in shown and "most like spam, by: " in shown
    assert "would learn 1 ham" in shown and "\x1b" not in shown
    foretold = record(*arguments, "--dry-run", env=owner.env)
    assert (owner.listing("INBOX"), model.read_bytes()) == before
    assert [*tmp_path.iterdir()] == [model]
    done = record(*arguments, env=owner.env)
    (moved,) = [action for action in done["actions"] if action["action"] == "move"]
    assert record("explain", "-m", model, moved["id"], env=owner.env)["label"] == "spam"
    for action in (*foretold["actions"], *done["actions"]):
        del action["id"], action["folder"]
    assert done == foretold | {"dry_run": False}
    assert counts(foretold) == (2, 1, {"ham": 1, "spam": 0})


def test_kept_mail_does_not_overrule_a_label(owner, model, arguments):
    owner.receive(spam(10), ham(10), flags=[r"\Seen"], days_ago=8)
    assert record(*arguments, env=owner.env)["learned"] == {"ham": 0, "spam": 0}
    assert record("inspect", "-m", model)["documents"] == {"ham": 30, "spam": 30}


def test_runs_at_once_move_each_mail_once(owner, arguments, start):
    owner.receive(*map(spam, range(9)))
    runs = [start(*arguments, env=owner.env) for _ in range(3)]
    assert [(*each.communicate(), each.returncode) for each in runs] == [(b"", b"", 0)] * 3
    assert (owner.mails(), owner.mails(JUNK)) == ([], sorted(map(spam, range(9))))


@pytest.mark.parametrize("command", ["copy", "delete_messages"])
def test_the_run_after_a_kill_finishes_the_move(owner, model, trained, arguments, command):
    owner.receive(spam(1), ham(1))
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_AFTER, command, *arguments], env=owner.env
    )
    assert killed.returncode == -signal.SIGKILL
    assert counts(record(*arguments, env=owner.env)) == (0, 1, {"ham": 0, "spam": 0})
    assert [data for _, data, _ in owner.listing("INBOX")] == [ham(1)]
    assert owner.mails(JUNK) == [spam(1)] and model.read_bytes() == trained


def test_a_maildir_from_nothing_is_cautious(tmp_path):
    owner = MaildirOwner(tmp_path / "Maildir")
    run("learn", "-m", "m.npz", "--create", "ham=-", stdin=ham(1))
    owner.receive(spam(1), b"\0\xff" * 50, b"")
    arguments = "sweep", "-m", "m.npz", "Maildir", "--junk", f".{JUNK}"
    assert b"--trash" in run(*arguments).stderr
    owner.move(spam(1), "INBOX", JUNK)
    owner.receive(spam(2))
    assert counts(record(*arguments)) == (1, 0, {"ham": 0, "spam": 1})


def test_no_class_is_guessed_to_be_spam(tmp_path):
    owner = MaildirOwner(tmp_path / "Maildir")
    write(tmp_path / "t.csv", "label,text\n" + f"good,{HAM}\nbad,{SPAM}\n" * 9)
    run("train", "t.csv", "-m", "m.npz")
    owner.receive(spam(1))
    arguments = "sweep", "-m", "m.npz", "Maildir", "--junk", JUNK, "--no-cautious"
    assert b"--positive" in run(*arguments, expect=1).stderr
    assert counts(record(*arguments, "--positive", "bad")) == (1, 1, {"good": 0, "bad": 0})


def test_the_manual_s_cron_line(owner, model, tmp_path):
    line = re.search(r"^\*/5( \*){4} (.*)", (ROOT / "docs/mailbox.md").read_text("utf-8"), re.M)
    program = write(tmp_path / ".local/bin/keep", "").with_name("nbcli")
    program.symlink_to(NBCLI)
    write(tmp_path / ".mail-password", f"{PASSWORD}\n")
    run("sweep", "-m", model, owner.url, env=owner.env)
    owner.receive(ham(1), flags=[r"\Seen"], days_ago=8)
    env = owner.env | {"HOME": str(tmp_path), "NBCLI_PASSWORD": ""}
    done = subprocess.run(["sh", "-c", line[2]], env=env, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert record("inspect", "-m", model)["documents"]["ham"] == 31


def test_ham_stays_though_it_is_the_positive_class(tmp_path):
    owner = MaildirOwner(tmp_path / "Maildir")
    write(tmp_path / "t.csv", "label,text\n" + f"ham,{HAM}\njunk,{SPAM}\njunk,{SPAM} x\n" * 9)
    run("train", "t.csv", "-m", "m.npz")
    owner.receive(spam(1), ham(1))
    arguments = "sweep", "-m", "m.npz", "Maildir", "--junk", JUNK, "--no-cautious"
    run(*arguments, "--positive", "ham", expect=2)
    run(*arguments)
    assert (owner.mails(), owner.mails(JUNK)) == ([ham(1)], [spam(1)])


def test_one_command_makes_the_model_and_says_what_to_expect(owner, tmp_path):
    owner.receive(*map(ham, range(10, 20)), flags=[r"\Seen"], days_ago=30)
    arguments = "sweep", "-m", "new.npz", owner.url
    assert b"--create" in run(*arguments, env=owner.env, expect=1).stderr
    assert b"Would make" in run(*arguments, "--create", "--dry-run", env=owner.env).stdout
    assert not [*tmp_path.iterdir()]
    said = " ".join(run(*arguments, "--create", env=owner.env).stdout.decode().split())
    assert "from 10 mails that you have read and kept, and 0 spams" in said
    assert "moves nothing yet" in said and "nbcli status -m new.npz" in said
    stranger = spam(1).replace(b"a@example.org", b"b@example.net")
    owner.receive(stranger, folder=JUNK, flags=[r"\Seen"])
    assert run(*arguments, "--create", env=owner.env).stdout == b""
    assert record("inspect", "-m", "new.npz")["documents"] == {"ham": 10, "spam": 1}


def test_status_accounts_for_every_move_and_for_trouble(owner, model, arguments):
    assert record("status", "-m", model)["accounts"] == []
    owner.receive(mail(SPAM, "Ｇroße \x1b[2J Chance"), spam(2), ham(1))
    owner.receive(ham(2), folder=JUNK)
    run(*arguments, env=owner.env)
    owner.move(spam(2), JUNK, "INBOX")
    owner.move(ham(1), "INBOX", JUNK)
    run(*arguments, env=owner.env)
    run(*arguments, env=owner.env | {"NBCLI_PASSWORD": "hunter2"}, expect=1)
    (account,) = record("status", "-m", model)["accounts"]
    expected = {"scored": 3, "moved": 2, "rescued": 1, "missed": 1, "unsure": 0}
    assert expected.items() <= account.items() and account["last_run"]
    shown = run("status", "-m", model).stdout.decode()
    assert "refused the password" in shown and "hunter2" not in shown
    assert "may be real: 1 mail" in shown
    (action,) = record("status", "-m", model, "--find", "grosse")["actions"]
    assert (action["action"], action["folder"]) == ("move", JUNK)
    assert record("explain", "-m", model, action["id"], env=owner.env)["label"] == "spam"
    assert b"\x1b" not in run("status", "-m", model, "--find", "chance").stdout
    assert b"moved 1 mail back" in run(*arguments, "--undo", env=owner.env).stdout
    assert record("status", "-m", model)["accounts"][0]["trouble"] == []


def test_trouble_with_a_mail_or_the_journal_is_said_and_stops_nothing(model, tmp_path):
    owner = MaildirOwner(tmp_path / "Maildir")
    arguments = "sweep", "-m", model, "Maildir", "--no-cautious", "--junk", JUNK, "--trash", TRASH
    owner.receive(b"CRYPTED\x03\x07", spam(1))
    assert b"0.host: is encrypted" in run(*arguments, expect=1).stderr
    write(next(tmp_path.glob("*.journal")), '{"format": 1, "account": 7}')
    assert b"is damaged" in run("status", "-m", model, expect=1).stderr
    owner.receive(spam(2))
    assert b"was damaged" in run(*arguments).stderr and owner.mails(JUNK) == [spam(1), spam(2)]


def test_unread_mail_that_is_too_old_is_counted(model, tmp_path):
    owner = MaildirOwner(tmp_path / "Maildir")
    owner.receive(spam(1), days_ago=20)
    owner.receive(spam(2))
    done = record("sweep", "-m", model, owner.url, "--no-cautious")
    assert (done["too_old"], done["moved"]) == (1, 1)


def test_a_moved_mail_s_id_outlasts_its_being_read(model, tmp_path):
    owner = MaildirOwner(tmp_path / "Maildir")
    owner.receive(spam(1))
    (action,) = record("sweep", "-m", model, owner.url, "--no-cautious")["actions"]
    path = tmp_path / action["id"]
    path.rename(path.parents[1] / "cur" / f"{path.name}:2,S")
    assert record("explain", "-m", model, action["id"])["label"] == "spam"


def test_a_wrong_model_or_path_is_named_as_that(tmp_path):
    run("train", ROOT / "sample_data/tickets.csv", "-m", tmp_path / "tickets.npz")
    owner = MaildirOwner(tmp_path / "Maildir")
    assert (
        b"needs spam and ham"
        in run("sweep", "-m", tmp_path / "tickets.npz", owner.url, expect=1).stderr
    )
    run("sweep", "--create", "-m", tmp_path / "new.npz", tmp_path / "Maildr", expect=1)
    assert not list(tmp_path.glob("new.npz*"))
