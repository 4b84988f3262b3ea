"""A sweep in the test's own process, with a classifier whose every answer is known."""

import os
import time
from itertools import count
from unittest import mock

from nbcli.sweep import account_files, run
from nbcli.sweep.decisions import Judgement
from nbcli.sweep.filing import Filing
from nbcli.sweep.folder_roles import FolderChoices
from nbcli.sweep.mover import Mover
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


def checked(sender, spf="pass", dkim="pass", dmarc="pass"):
    """The fields by which a receiving server notes its checks on this sender's site."""
    site = sender.rpartition("@")[2].strip(">")
    results = f"spf={spf} smtp.mailfrom={site}; dkim={dkim} header.d={site}; dmarc={dmarc}"
    hop = "Received: from out.sender.test by mx.example.org"
    return f"Authentication-Results: mx.example.org; {results} header.from={site}\n{hop}\n"


def spam(number=0, sender=None, headers=""):
    return letter(f"prize {number}", sender or f"a{number}@example.net", headers)


def ham(number=0, sender=None, headers=""):
    return letter(f"lunch {number}", sender or f"a{number}@example.com", headers)


class PrizeIsSpam:
    """It stays as wrong as it was, so only the sweep's own memory can protect a rescued mail."""

    spam, ham, tokenizer, is_cautious = "spam", "ham", 3, True

    def __init__(self):
        self.known = {}

    def exists(self):
        return True

    def spams(self):
        return 1_000

    def model(self):
        pass

    def save_ordinary_mail(self):
        pass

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
                return Judgement("spam", 0.999 if "small" in text else 1.0, "a prize", True)
            if "offer" in text:
                return Judgement("unsure", 0.8, "an offer", False)
            return Judgement("ham", 0.0, "no prize", False)

        return [judged(mail.document(self.tokenizer).text) for mail in mails]


class FilesByName:
    """It files a mail whose text names a folder, and stays as wrong as it was."""

    tokenizer = 3

    def __init__(self):
        self.known = {}

    def exists(self):
        return True

    def sizes(self):
        return {"inbox": 1} if "INBOX" in self.known.values() else {}

    def hindrances(self, folders):
        return dict.fromkeys(folders, "")

    def learn(self, examples):
        return self.learn_documents([m.document(3)._replace(label=label) for m, label in examples])

    def learn_documents(self, documents):
        news = [self.known.get(each.text.strip()) != each.label for each in documents]
        self.known |= {each.text.strip(): each.label for each in documents}
        return news

    def choose(self, mails, folders):
        texts = [mail.document(3).text for mail in mails]
        return [next((Filing(f, "it says so") for f in folders if f in t), None) for t in texts]


class Sweeper:
    def __init__(self, owner, folder):
        self.owner, self.model = owner, str(write(folder / "mail.npz", ""))
        self.classifier, self.filer, self.warnings = PrizeIsSpam(), FilesByName(), []
        self.known = self.classifier.known

    def __call__(self, days_later=0, unsure=None, file_into=(), meanwhile=None, **options):
        """Sweeps, and returns (scored, moved, learned). `meanwhile` runs just before the moves."""

        def move(mover, move=Mover.move):
            meanwhile()
            return move(mover)

        folders = FolderChoices(JUNK, TRASH, unsure, file_into)
        request = run.Request(
            self.model, {}, 1, self.warnings.append, lambda *_: None, None, folders
        )
        clock = mock.Mock(time=lambda: time.time() + days_later * 86_400)
        with (
            mock.patch.dict(os.environ, self.owner.env),
            mock.patch.object(account_files, "time", clock),
            mock.patch.object(run, "SpamClassifier", lambda *_: self.classifier),
            mock.patch.object(run, "Filer", lambda *_: self.filer),
            mock.patch.object(Mover, "move", move if meanwhile else Mover.move),
        ):
            name = self.owner.url
            sweep, _ = run.sweep_account(name, run.opened(name, None), request._replace(**options))
        self.actions, self.journal = sweep.followed.actions, sweep.followed.files.journal
        scored = sum("scored" in action.counts_as for action in self.actions)
        learned = sum(action.action == "learn" for action in self.actions)
        return scored, sum(copies for _, copies in sweep.moved), learned


class MaildirOwner:
    """As servers.Owner, with a client that keeps a file's name when it moves it."""

    def __init__(self, maildir):
        self.maildir, self.url, self.numbers, self.env = maildir, str(maildir), count(), {}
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
