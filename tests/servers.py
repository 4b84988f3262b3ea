"""Real servers on the loopback address, for the length of a test."""

import grp
import imaplib
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from imapclient import IMAPClient

from support import ENVIRONMENT, write

HOST = "127.0.0.1"
PASSWORD = 'pä"ss w\\ord'
JUNK, TRASH = "Indésirables", "Kosz na śmieci"  # known only by their special use


def program(name):
    """Its path, or the test is skipped."""
    path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


def free_ports(count):
    listeners = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def wait_until(condition, what, seconds=30):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, f"waited in vain for {what}"
        time.sleep(0.02)


def listens(port):
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


class Dovecot:
    """Any user's name logs in with PASSWORD, and has a mailbox of its own."""

    def __init__(self, folder):
        self.folder, self.certificate = folder, folder / "certificate.pem"
        self.tls_port, self.plain_port = free_ports(2)
        self.users, self.pid = 0, None

    def configuration(self, user, group):
        return f"""
            base_dir = {self.folder}/run
            state_dir = {self.folder}/run
            log_path = {self.folder}/log
            protocols = imap
            listen = {HOST}
            ssl_cert = <{self.certificate}
            ssl_key = <{self.folder}/key.pem
            mail_location = maildir:~/Maildir
            mail_fsync = never
            mail_max_userip_connections = 100
            first_valid_uid = 1
            default_login_user = {user}
            default_internal_user = {user}
            default_internal_group = {group}
            auth_failure_delay = 0
            passdb {{
              driver = passwd-file
              args = username_format=anyone {self.folder}/passwords
              mechanisms = plain
            }}
            userdb {{
              driver = static
              args = uid={user} gid={group} home={self.folder}/%u allow_all_users=yes
            }}
            service imap-login {{
              chroot =
              service_count = 0
              inet_listener imaps {{
                port = {self.tls_port}
              }}
              inet_listener imap {{
                port = {self.plain_port}
              }}
            }}
            service anvil {{
              chroot =
              # Without this socket, a wrong password does not slow the next login.
              unix_listener anvil-auth-penalty {{
                mode = 0
              }}
            }}
            namespace inbox {{
              inbox = yes
              mailbox "{JUNK}" {{
                auto = create
                special_use = \\Junk
              }}
              mailbox "{TRASH}" {{
                auto = create
                special_use = \\Trash
              }}
            }}
        """

    @contextmanager
    def new_owner(self):
        self.users += 1
        owner = Owner(self, f"user{self.users}@example.org")
        with owner.client:
            yield owner


@contextmanager
def dovecot(settings="", files=None):
    """Debian's Dovecot 2.3. `settings` end its configuration, and "{folder}" in them is where
    `files`, a text for each name, are put."""
    command = [program("dovecot"), "-F", "-c"]
    # Dovecot keeps no mail as root, and the path of its sockets must be short.
    user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    identity = {} if os.getuid() else {"user": user.pw_uid, "group": user.pw_gid}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        os.chown(name, user.pw_uid, user.pw_gid)
        server = Dovecot(Path(name))
        certify = [program("openssl"), "req", "-x509", "-nodes", "-subj", "/CN=loopback"]
        certify += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", "key.pem"]
        certify += ["-addext", f"subjectAltName=IP:{HOST}", "-out", server.certificate]
        subprocess.run(certify, cwd=name, check=True, capture_output=True, **identity)
        text = server.configuration(user.pw_name, grp.getgrgid(user.pw_gid).gr_name)
        own = {
            "dovecot.conf": f"{text}\n{settings.replace('{folder}', name)}\n",
            "passwords": f"anyone:{{PLAIN}}{PASSWORD}\n",
        }
        for file, content in (own | (files or {})).items():
            write(server.folder / file, content)
        with subprocess.Popen([*command, server.folder / "dovecot.conf"], **identity) as process:
            server.pid = process.pid
            try:
                wait_until(lambda: process.poll() or listens(server.plain_port), "Dovecot")
                assert process.poll() is None, "Dovecot did not start"
                yield server
            finally:
                process.terminate()


@contextmanager
def changed_replies(change):
    """Gives each command of the clients made meanwhile, and its untagged responses by name, to
    `change`. That may edit them, raise, or return another status line, such as "NO Busy"."""
    connect, send, complete = (
        getattr(imaplib.IMAP4, name) for name in ("__init__", "_command", "_command_complete")
    )

    def connecting(client, *arguments, **options):
        client.commands = {}
        connect(client, *arguments, **options)

    def sending(client, *words):
        tag = send(client, *words)
        texts = (word.decode() if isinstance(word, bytes) else word for word in words)
        vars(client).get("commands", {})[tag] = " ".join(w for w in texts if isinstance(w, str))
        return tag

    def completing(client, name, tag):
        reply = complete(client, name, tag)
        command = vars(client).get("commands", {}).pop(tag, None)
        if not (command and (line := change(command, client.untagged_responses))):
            return reply
        status, _, text = line.partition(" ")
        if status == "BAD":
            raise client.error(f"{name} command error: BAD {[text.encode()]}")
        return status, [text.encode()]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(imaplib.IMAP4, "__init__", connecting)
        patch.setattr(imaplib.IMAP4, "_command", sending)
        patch.setattr(imaplib.IMAP4, "_command_complete", completing)
        yield


class Owner:
    """A person at a mail client. Mails go in and come out with LF line ends."""

    def __init__(self, server, user):
        self.server, self.user = server, user
        self.url = f"imaps://{user}@{HOST}:{server.tls_port}"
        self.maildir = server.folder / user / "Maildir"
        self.env = {name: value for name, value in ENVIRONMENT.items() if name != "NBCLI_AUTH"}
        self.env |= {"NBCLI_PASSWORD": PASSWORD, "SSL_CERT_FILE": str(server.certificate)}
        trust = ssl.create_default_context(cafile=server.certificate)
        self.client = IMAPClient(HOST, server.tls_port, ssl_context=trust, timeout=60)
        self.client.plain_login(user, PASSWORD)

    def create(self, folder):
        with suppress(IMAPClient.Error):  # it exists
            self.client.create_folder(folder)

    def receive(self, *mails, folder="INBOX", flags=(), days_ago=0):
        self.create(folder)
        for mail in mails:
            self.client.append(folder, mail, flags, datetime.now(UTC) - timedelta(days_ago))

    def listing(self, folder):
        """(uid, mail, flags) for all in a folder, in order."""
        self.client.select_folder(folder, readonly=True)
        found = self.client.fetch(self.client.search(), ["FLAGS", "BODY.PEEK[]"])
        return [
            (uid, item[b"BODY[]"].replace(b"\r\n", b"\n"), set(item[b"FLAGS"]))
            for uid, item in found.items()
        ]

    def mails(self, folder="INBOX"):
        """Those that a client shows, sorted."""
        return sorted(mail for _, mail, flags in self.listing(folder) if rb"\Deleted" not in flags)

    def pick(self, mail, folder):
        uid = max(uid for uid, held, _ in self.listing(folder) if held == mail)
        self.client.select_folder(folder)
        return uid

    def read(self, mail, folder="INBOX"):
        self.client.add_flags(self.pick(mail, folder), [rb"\Seen"])

    def move(self, mail, source, target):
        self.create(target)
        # Dovecot obeys MOVE even where it is set up not to offer it.
        IMAPClient.move.__wrapped__(self.client, self.pick(mail, source), target)

    def renumber(self, folder):
        """As after a restore from backup: a new UIDVALIDITY, and other UIDs."""
        self.create("elsewhere")
        self.client.select_folder("elsewhere")
        update = [program("doveadm"), "-c", self.server.folder / "dovecot.conf", "mailbox"]
        validity = self.client.folder_status(folder)[b"UIDVALIDITY"] + 1000
        for mail in reversed(self.mails(folder)):
            self.move(mail, folder, "elsewhere")
            self.move(mail, "elsewhere", folder)
        self.client.select_folder("elsewhere")
        update += ["update", "-u", self.user, "--uid-validity", str(validity), folder]
        subprocess.run(update, check=True)
        assert self.client.folder_status(folder)[b"UIDVALIDITY"] == validity
