"""The recipes of docs/mail-server.md, with a temporary folder written in place of the root."""

import os
import pwd
import re
import shlex
import smtplib
import socket
import struct
import subprocess
import time
from contextlib import contextmanager
from email import message_from_bytes

import pytest

import nbcli
from servers import HOST, TRASH, dovecot, free_ports, listens, program, wait_until
from serving import DOUBTFUL, HAM, SPAM, save_model, serving, short_folder
from support import NBCLI, ROOT, mail, write

PAGE = (ROOT / "docs/mail-server.md").read_text(encoding="utf-8")
FILES = {
    name: text for text, name in re.findall(r"```\w+\n((?:#!.*\n)?# (/\S+)\n(?s:.*?))```", PAGE)
}
UNIT = "etc/systemd/system/nbcli.service"
FORGED_HAM = b"X-Spam-Flag: YES\nX-Spam-Status: Yes, score=99\n" + HAM
FORGED_SPAM = b"X-Spam-Flag: NO\n" + SPAM
# Mail servers do not work as root.
USER = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
AS_GROUP = {} if os.getuid() else {"group": USER.pw_gid}
AS_USER = {} if os.getuid() else {"user": USER.pw_uid, "extra_groups": [], **AS_GROUP}


def own_folder(path):
    path.mkdir(exist_ok=True, parents=True)
    os.chown(path, USER.pw_uid, USER.pw_gid)
    return path


@pytest.fixture
def root():
    with short_folder() as folder:
        own_folder(folder)
        for path in "run/nbcli", "var/lib/nbcli", "opt/nbcli/bin":
            own_folder(folder / path)
        (folder / "opt/nbcli/bin/nbcli").symlink_to(NBCLI)
        save_model(folder / "var/lib/nbcli/mail.npz")
        for name, text in FILES.items():
            text = re.sub(r"(?=/(?:etc|opt|run|var)/)", str(folder), text)
            write(folder / name[1:], text)
        yield folder


def setting(path, name):
    return re.search(f"(?m)^{name}=(.*)", path.read_text())[1]


def service(root):
    """As the unit starts it, in the mail server's group."""
    _, command, flag, *options = setting(root / UNIT, "ExecStart").split()
    assert (command, flag) == ("serve", "-m")
    return serving(*options, **AS_GROUP)


@contextmanager
def daemon(command, is_ready):
    with subprocess.Popen(command, **AS_USER) as process:
        try:
            wait_until(lambda: process.poll() or is_ready(), command[0])
            assert process.poll() is None
            yield
        finally:
            process.kill()


def test_the_unit_is_sound(root):
    done = subprocess.run([program("systemd-analyze"), "verify", root / UNIT], capture_output=True)
    assert done.returncode == 0 and b"nbcli" not in done.stderr, done.stderr
    with service(root) as server:
        assert server.is_spam(SPAM) and not server.is_spam(DOUBTFUL)


EXIM = """
exim_user = {user.pw_uid}
exim_group = {user.pw_gid}
primary_hostname = example.org
spool_directory = {root}/spool
log_file_path = {root}/%slog
keep_environment =
tls_advertise_hosts =
deliver_drop_privilege
acl_smtp_rcpt = accept
acl_smtp_data = data
.include {root}/etc/exim4/exim4.conf.localmacros

begin acl
data:
  .include CHECK_DATA_LOCAL_ACL_FILE
  warn   condition = ${{if def:spam_report}}
         add_header = Report: $spam_report
  accept

begin routers
all:
  driver = accept
  transport = maildir

begin transports
maildir:
  driver = appendfile
  directory = {root}/Maildir
  maildir_format
  user = {user.pw_uid}
  group = {user.pw_gid}
"""


def test_exim_marks_spam_and_delivers_while_nbcli_is_down(root):
    def through_exim(message):
        with smtplib.SMTP(HOST, port, "example.org", timeout=60) as client:
            client.sendmail("a@example.org", "b@example.org", message.replace(b"\n", b"\r\n"))
        wait_until(lambda: [*root.glob("Maildir/new/*")], "the delivery")
        (path,) = root.glob("Maildir/new/*")
        delivered = path.read_bytes()
        path.unlink()
        assert delivered.endswith(message.partition(b"\n\n")[2])
        return message_from_bytes(delivered)

    (port,) = free_ports(1)
    settings = write(root / "exim.conf", EXIM.format(root=root, user=USER))
    command = [program("exim4"), "-C", settings, "-bdf", "-oX", f"{HOST}.{port}"]
    if b"Content_Scanning" not in subprocess.run([command[0], "-bV"], capture_output=True).stdout:
        pytest.skip("exim4-daemon-heavy is not installed")
    with daemon(command, lambda: listens(port)):
        with service(root):
            spam, ham, doubtful = map(through_exim, (FORGED_SPAM, FORGED_HAM, DOUBTFUL))
        unscored = through_exim(FORGED_HAM)
    assert spam.get_all("X-Spam-Flag") == ["YES"] and "prize" in str(spam["Report"])
    assert spam["X-Spam-Status"].startswith("Yes, score=")
    for kept in ham, doubtful:
        (status,) = kept.get_all("X-Spam-Status")
        assert status.startswith("No, score=") and "X-Spam-Flag" not in kept
    assert not [name for name in unscored if name.startswith("X-Spam")]


def through_milter(path, message):
    """Plays the mail server. Gives the milter's changes to the header, where "" removes a field."""

    def ask(kind, data=b""):
        client.sendall(struct.pack(">I", len(data) + 1) + kind + data)
        while (reply := replies.read(int.from_bytes(replies.read(4))))[:1] in (b"h", b"m"):
            name, value, _ = reply[1 if reply[:1] == b"h" else 5 :].decode().split("\0")
            changes[name] = value
        assert reply[:1] in (b"O", b"c", b"a")

    changes = {}
    header, _, body = message.partition(b"\n\n")
    with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies:
        client.settimeout(60)
        client.connect(str(path))
        ask(b"O", struct.pack(">III", 6, 0x1FF, 0x1FFFFF))
        ask(b"C", b"localhost\0" + b"4" + struct.pack(">H", 25) + HOST.encode() + b"\0")
        ask(b"H", b"example.org\0")
        ask(b"M", b"<a@example.org>\0")
        ask(b"R", b"<b@example.org>\0")
        for line in header.splitlines():
            ask(b"L", line.replace(b": ", b"\0", 1) + b"\0")
        ask(b"N")
        ask(b"B", body.replace(b"\n", b"\r\n"))
        ask(b"E")
    return changes


def test_the_milter_marks_spam_and_unmarks_a_forgery(root):
    (options,) = shlex.split(setting(root / "etc/default/spamass-milter", "OPTIONS"))
    path = root / "milter"
    command = [program("spamass-milter"), "-p", path, *options.split()]
    with daemon(command, path.exists), service(root):
        spam, ham, forged = (through_milter(path, m) for m in (FORGED_SPAM, HAM, FORGED_HAM))
    assert spam["X-Spam-Flag"] == "YES" and spam["X-Spam-Status"].startswith("Yes, score=")
    assert ham.keys() == {"X-Spam-Status"} and ham["X-Spam-Status"].startswith("No, score=-")
    assert forged == ham | {"X-Spam-Flag": ""}


def test_dovecot_learns_what_the_owner_moves_and_nothing_else(root):
    def after_cron():
        command = (root / "etc/cron.d/nbcli").read_text().splitlines()[1].split(maxsplit=6)[6]
        done = subprocess.run(["/bin/sh", "-c", command], env={}, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
        return {label: count - 40 for label, count in nbcli.load(model).documents.items()}

    def deliver(message):
        lda = ["/usr/lib/dovecot/dovecot-lda", "-c", settings, "-d", owner.user]
        subprocess.run(lda, input=message, check=True, **AS_USER)

    sievec, scripts, queue = program("sievec"), root / "etc/dovecot/sieve", root / "var/spool/nbcli"
    model = root / "var/lib/nbcli/mail.npz"
    save_model(model, variant="auto")
    for folder in queue, queue / "spam", queue / "ham":
        own_folder(folder)
    (scripts / "nbcli-queue").chmod(0o755)
    recipe = (root / "etc/dovecot/conf.d/95-nbcli.conf").read_text()
    with dovecot(recipe) as server, server.new_owner() as owner:
        settings = server.folder / "dovecot.conf"
        subprocess.run([sievec, "-c", settings, scripts], check=True)
        caught = [mail(f"prize {n}", headers="X-Spam-Flag: YES\n") for n in range(5)]
        missed, undecided = mail("cheap watches"), mail("newsletter")
        for message in *caught, missed, undecided:
            deliver(message)
        assert owner.mails("Junk") == caught
        for message, folder in zip(caught[1:], ("Trash", "Deleted Messages", TRASH), strict=False):
            owner.move(message, "Junk", folder)
        assert after_cron() == {"ham": 0, "spam": 0}

        owner.move(caught[0], "Junk", "Family")
        for source, target in ("INBOX", "Junk"), ("Junk", "INBOX"):
            owner.move(undecided, source, target)
        owner.move(missed, "INBOX", "Junk")
        assert after_cron() == {"ham": 2, "spam": 1}

        for path in queue.glob("*/*"):
            os.utime(path, (time.time() - 2 * 86_400,) * 2)
        owner.move(missed, "Junk", "INBOX")
        assert after_cron() == {"ham": 3, "spam": 0} and len([*queue.glob("*/*")]) == 1
        assert "Error" not in (server.folder / "log").read_text()
