"""A first model from an account, and its recalibration as spam comes."""

import random
import time

import pytest

from nbcli.errors import InputError
from nbcli.model.store import Store
from nbcli.sweep import account_sample
from nbcli.sweep.account_files import AccountFiles
from nbcli.sweep.classifier import SpamClassifier
from nbcli.sweep.folder_roles import FolderChoices, layout_of
from nbcli.sweep.followed_mail import FollowedMail
from nbcli.sweep.journal import Journal
from nbcli.sweep.maildir_account import Maildir
from nbcli.sweep.sender_list import SenderList
from nbcli.sweep.state import State
from nbcli.sweep.stored_model import RawMail
from nbcli.sweep.survey import Surveyor
from servers import JUNK, TRASH
from sweeping import MaildirOwner, checked, letter

READ = [r"\Seen"]
WORDS = {
    "ham": ["agenda", "lunch", "minutes", "review", "draft", "budget", "notes", "team"],
    "spam": ["prize", "cash", "winner", "casino", "bonus", "claim", "lottery", "free"],
}


def mails(kind, numbers, headers=""):
    bodies = (" ".join(random.Random(n).choices(WORDS[kind], k=20)) for n in numbers)
    return [letter(body, f"{kind}@example.net", headers) for body in bodies]


@pytest.fixture
def owner(tmp_path):
    return MaildirOwner(tmp_path / "Maildir")


@pytest.fixture
def parts(owner, tmp_path):
    def parts():
        account = Maildir(owner.url)
        files = AccountFiles(State(), Journal(""), lambda files: None, print, time.time())
        classifier = SpamClassifier(Store(tmp_path / "m.npz"), {"cautious": True}, print, False)
        followed = FollowedMail(Surveyor(account, files, lambda *_: None), classifier, SenderList())
        return followed, layout_of(account.folders(), "", FolderChoices(JUNK, TRASH))

    return parts


def test_read_and_kept_mail_is_ham_and_junk_is_spam(owner, parts):
    owner.receive(*mails("ham", range(3)), flags=READ)
    owner.receive(*mails("ham", range(2, 5)), folder="Bills", flags=READ, days_ago=400)
    owner.receive(*mails("ham", [5]))
    owner.receive(*mails("ham", [6]), flags=[*READ, "$Junk"])
    owner.receive(*mails("ham", [7]), folder=TRASH, flags=READ)
    owner.receive(*mails("ham", [8]), folder="Drafts", flags=READ)
    owner.receive(b"From: me@example.org\nTo: ham@example.net\n\nhi\n", folder="Sent", flags=READ)
    owner.receive(*mails("spam", range(2)), *mails("ham", [9]), folder=JUNK)
    owner.receive(*mails("spam", [3], "X-Nbcli: spam\n"), folder=JUNK)
    assert account_sample.create_model(*parts()) == (5, 2, False, None)


def test_a_large_account_gives_its_latest_mail(owner, parts, monkeypatch):
    monkeypatch.setattr(account_sample, "_FIRST_HAMS", 2)
    hams = mails("ham", range(4))
    for mail, folder, age in zip(hams, ["INBOX", "Bills"] * 2, (9, 1, 2, 8), strict=True):
        owner.receive(mail, folder=folder, flags=READ, days_ago=age)
    followed, layout = parts()
    assert account_sample.create_model(followed, layout)[:3] == (2, 0, True)
    classifier = followed.classifier
    news = classifier.learn([(RawMail("", mail), False) for mail in hams], overrule=False)
    assert news == [True, False, False, True]


def test_spam_that_was_opened_and_left_stays_out_of_the_first_model(owner, parts):
    owner.receive(*mails("ham", range(60)), *mails("spam", [98, 99]), flags=READ)
    owner.receive(*mails("spam", range(30)), folder=JUNK)
    assert account_sample.create_model(*parts())[:2] == (60, 30)


def test_the_provider_s_mistakes_stay_out_of_the_first_model(owner, parts):
    shop = "Lampworks <billing@lampworks.test>"
    owner.receive(*mails("ham", range(3)), letter("prize 1", shop, checked(shop)), flags=READ)
    strays = [*mails("ham", [4]), letter("prize 2", "a@lampworks.test", checked(shop))]
    unverified = letter("prize 3", "Your Bank <x@lampworks.test>", checked(shop))
    owner.receive(*mails("spam", range(2)), *strays, unverified, folder=JUNK, days_ago=50)
    followed, layout = parts()
    assert account_sample.create_model(followed, layout)[:2] == (4, 3)
    assert sum(sighting.spared for sighting in followed.state.sightings.values()) == 2


def test_a_download_that_is_cut_off_still_makes_a_model(owner, parts, monkeypatch, tmp_path):
    def cut_off(account, folder, keys, mails=Maildir.mails):
        yield from mails(account, folder, keys[:2])
        if keys[2:]:
            raise InputError("lost the connection")

    with pytest.raises(InputError, match="no read mail and no spam"):
        account_sample.create_model(*parts())
    owner.receive(*mails("ham", range(5)), flags=READ)
    monkeypatch.setattr(Maildir, "mails", cut_off)
    with pytest.raises(InputError, match="made from the 2 mails"):
        account_sample.create_model(*parts())
    assert Store(tmp_path / "m.npz").documents() == 2


def test_hams_from_before_the_first_spam_are_held_out_once_spams_come(owner, parts):
    owner.receive(*mails("ham", range(40)), flags=READ)
    followed, layout = parts()
    account_sample.create_model(followed, layout)
    classifier = followed.classifier
    held_out = []
    for numbers in (range(4), [4]):
        owner.receive(*(spams := mails("spam", numbers)), folder=JUNK)
        classifier.learn([(RawMail("", spam), True) for spam in spams], overrule=True)
        account_sample.recalibrate_if_due(followed, layout)
        held_out.append(len(trials.digests) if (trials := classifier.model().trials) else 0)
    assert held_out[0] <= 4 and held_out[1] == 45
