"""A sweep in the test's own process, with a classifier whose every answer is known."""

import os
import time
from contextlib import contextmanager
from itertools import count
from unittest import mock

from nbcli.sources.imap.client import connected
from nbcli.sources.imap.url import parse_url
from nbcli.sweep.folder_roles import layout_of
from nbcli.sweep.imap_account import ImapAccount
from nbcli.sweep.maildir_account import Maildir
from nbcli.sweep.run import Judgement, Sweep
from nbcli.sweep.state import read_state, write_state
from servers import JUNK, TRASH
from support import mail, write

SERVERS = {
    "modern": "",
    "no MOVE": "imap_capability = IMAP4rev1 UIDPLUS",
    "no MOVE or UIDPLUS": "imap_capability = IMAP4rev1",
}


def spam(number=0):
    return mail(f"prize {number}")


def ham(number=0):
    return mail(f"lunch {number}")


class PrizeIsSpam:
    """It stays as wrong as it was, so only the sweep's own memory can protect a rescued mail."""

    spam, ham, tokenizer = "spam", "ham", 3

    def __init__(self):
        self.known = {}

    def learn(self, documents, overrule):
        news = []
        for document in documents:
            old = self.known.get(text := document.text.strip())
            news.append(old != document.label and (overrule or not old))
            self.known[text] = document.label if news[-1] else old
        return news

    def judge(self, documents):
        found = ("prize" in document.text for document in documents)
        return [Judgement("spam" if is_spam else "ham", 1.0, "", is_spam) for is_spam in found]


class Sweeper:
    def __init__(self, owner, folder):
        self.owner, self.path = owner, str(folder / "state.json")
        self.classifier, self.warnings = PrizeIsSpam(), []
        self.known = self.classifier.known

    @contextmanager
    def account(self):
        if isinstance(self.owner, MaildirOwner):
            yield Maildir(self.owner.url)
            return
        with (
            mock.patch.dict(os.environ, self.owner.env),
            connected(parse_url(self.owner.url).login, None) as server,
        ):
            yield ImapAccount(server)

    def save(self, state):
        write_state(self.path, state, "", self.path)

    def __call__(self, days_later=0, meanwhile=lambda: None):
        """(scored, moved, learned)"""
        with self.account() as account:
            layout = layout_of(account.folders(), account.name, JUNK, TRASH)
            state, now = read_state(self.path), time.time() + days_later * 86_400
            parts = account, layout, self.classifier, state, self.save, self.warnings.append
            sweep = Sweep(*parts, now=now)
            sweep.decide()
            meanwhile()
            sweep.move()
        learned = sum(action.action == "learn" for action in sweep.actions)
        return len(sweep.actions) - learned, sweep.moved, learned


class MaildirOwner:
    """As servers.Owner, with a client that keeps a file's name when it moves it."""

    def __init__(self, maildir):
        self.maildir, self.url, self.numbers = maildir, str(maildir), count()
        for folder in ("INBOX", JUNK, TRASH):
            self.create(folder)

    def create(self, folder):
        path = self.maildir / ("" if folder == "INBOX" else f".{folder}")
        for part in ("cur", "new", "tmp"):
            (path / part).mkdir(parents=True, exist_ok=True)
        return path

    def receive(self, *mails, folder="INBOX", flags=(), days_ago=0):
        letters = "".join(sorted({r"\Seen": "S", r"\Deleted": "T"}[flag] for flag in flags))
        for data in mails:
            name = f"{next(self.numbers)}.host"
            path = self.create(folder) / (f"cur/{name}:2,{letters}" if flags else f"new/{name}")
            os.utime(write(path, data), (time.time() - days_ago * 86_400,) * 2)

    def listing(self, folder):
        names = {"S": rb"\Seen", "T": rb"\Deleted"}
        return [
            (path, path.read_bytes(), {names[flag] for flag in path.name.partition(":2,")[2]})
            for path in sorted(self.create(folder).glob("[cn]*/*"))
        ]

    def mails(self, folder="INBOX"):
        return sorted(data for _, data, flags in self.listing(folder) if rb"\Deleted" not in flags)

    def pick(self, data, folder):
        return next(path for path, held, _ in self.listing(folder) if held == data)

    def read(self, data, folder="INBOX"):
        path = self.pick(data, folder)
        path.rename(self.create(folder) / "cur" / f"{path.name.partition(':')[0]}:2,S")

    def move(self, data, source, target):
        path = self.pick(data, source)
        path.rename(self.create(target) / path.parent.name / path.name)

    def renumber(self, folder):
        for path, _, _ in self.listing(folder):
            path.rename(path.with_name(f"restored{path.name}"))
