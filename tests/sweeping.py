"""A sweep in the test's own process, with a classifier whose every answer is known."""

import os
import time
from contextlib import contextmanager
from itertools import count
from unittest import mock

from nbcli.sources.imap.client import connected
from nbcli.sources.imap.url import parse_url
from nbcli.sweep.account_files import locked_files
from nbcli.sweep.classifier import Judgement
from nbcli.sweep.folder_roles import Role, layout_of
from nbcli.sweep.imap_account import ImapAccount
from nbcli.sweep.maildir_account import Maildir
from nbcli.sweep.run import Sweep
from nbcli.sweep.survey import Surveyor
from servers import JUNK, TRASH
from support import write

SERVERS = {
    "modern": "",
    "no MOVE": "imap_capability = IMAP4rev1 UIDPLUS",
    "no MOVE or UIDPLUS": "imap_capability = IMAP4rev1",
}
LETTERS = {r"\Seen": "S", r"\Deleted": "T", r"\Answered": "R", r"\Flagged": "F"}
LETTERS |= {"$Junk": "a", "Junk": "b", "$NotJunk": "c"}


def letter(body, sender, headers=""):
    return f"From: {sender}\nTo: me@example.org\nSubject: hello\n{headers}\n{body}\n".encode()


def spam(number=0, sender=None, headers=""):
    return letter(f"prize {number}", sender or f"a{number}@example.net", headers)


def ham(number=0, sender=None, headers=""):
    return letter(f"lunch {number}", sender or f"a{number}@example.com", headers)


class PrizeIsSpam:
    """It stays as wrong as it was, so only the sweep's own memory can protect a rescued mail."""

    spam, ham, tokenizer = "spam", "ham", 3

    def __init__(self):
        self.known = {}

    def learn(self, examples, overrule):
        news = []
        for mail, is_spam in examples:
            old = self.known.get(text := mail.document(self.tokenizer).text.strip())
            label = "spam" if is_spam else "ham"
            news.append(old != label and (overrule or not old))
            self.known[text] = label if news[-1] else old
        return news

    def judge(self, mails):
        def judged(text):
            if "prize" in text:
                return Judgement("spam", 1.0, "a prize", True, "small" not in text)
            if "offer" in text:
                return Judgement("unsure", 0.8, "an offer", False)
            return Judgement("ham", 0.0, "no prize", False)

        return [judged(mail.document(self.tokenizer).text) for mail in mails]


def run_sweep(account, layout, classifier, run, undo=False, meanwhile=lambda: None):
    sweep = Sweep(Surveyor(account, run, lambda *_: None), layout, classifier)
    sweep.look()
    if undo:
        sweep.undo()
    else:
        sweep.learn()
        sweep.score()
    meanwhile()
    sweep.move()
    sweep.check_junk()
    return sweep


class Sweeper:
    def __init__(self, owner, folder):
        self.owner, self.model = owner, str(folder / "mail.npz")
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

    def __call__(self, days_later=0, unsure=None, **options):
        """Sweeps, and returns (scored, moved, learned)."""
        with (
            locked_files(self.model, "account", 1, False, self.warnings.append) as run,
            self.account() as account,
        ):
            run.now += days_later * 86_400
            run.begin(account.user)
            reviewed = [
                name for name, each in run.state.folders.items() if each.role == Role.UNSURE
            ]
            layout = layout_of(account.folders(), account.name, JUNK, TRASH, unsure, reviewed)
            sweep = run_sweep(account, layout, self.classifier, run, **options)
        self.actions, self.journal = sweep.actions, run.journal
        done = [action.action for action in sweep.actions]
        return done.count("move") + done.count("leave"), sweep.moved.total(), done.count("learn")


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
        write(path / "dovecot-keywords", "0 $Junk\n1 Junk\n2 $NotJunk\n")
        return path

    def receive(self, *mails, folder="INBOX", flags=(), days_ago=0):
        letters = "".join(sorted(LETTERS[flag] for flag in flags))
        for data in mails:
            name = f"{next(self.numbers)}.host"
            path = self.create(folder) / (f"cur/{name}:2,{letters}" if flags else f"new/{name}")
            os.utime(write(path, data), (time.time() - days_ago * 86_400,) * 2)

    def listing(self, folder):
        names = {letter: flag.encode() for flag, letter in LETTERS.items()}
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
