"""Filing, with a filer that goes by a folder's name. A sweep returns (scored, moved, learned)."""

import random
from functools import partial

import pytest

from nbcli.errors import SettingsError
from nbcli.model.store import Store
from nbcli.sweep.filing import Filer
from nbcli.sweep.stored_model import RawMail
from servers import JUNK
from sweeping import ham, letter, spam

READ = [r"\Seen"]
BILL = ham("Bills")


@pytest.fixture
def file(owner, sweep):
    owner.create("Bills")
    owner.create("Trips")
    return partial(sweep, file_into=("Bills", "Trips"))


def test_only_new_real_mail_is_filed_and_it_stays_unread(owner, sweep, file):
    stay = [ham(1), letter("Bills offer", "a@example.net"), ham("Bills 2"), ham("Bills 3")]
    owner.receive(BILL, spam("Bills"), *stay[:2])
    owner.receive(stay[2], flags=[r"\Flagged"])
    owner.receive(stay[3], flags=[r"\Answered"])
    assert file() == (4, 2, 0)
    assert (owner.mails(), owner.mails(JUNK)) == (sorted(stay), [spam("Bills")])
    ((_, data, flags),) = owner.listing("Bills")
    assert data == BILL and rb"\Seen" not in flags
    assert sweep.journal.totals()["filed"] == 1


def test_it_learns_the_folders_and_the_kept_mail_but_never_its_own_moves(owner, sweep, file):
    owner.receive(ham("old bill"), folder="Bills", flags=READ, days_ago=100)
    owner.receive(ham("kept"), flags=READ, days_ago=20)
    owner.receive(BILL)
    file()
    owner.read(BILL, "Bills")
    file(days_later=10)
    file(days_later=60)
    assert sweep.filer.known == {"lunch old bill": "Bills", "lunch kept": "INBOX"}


@pytest.mark.parametrize("target", ["Trips", "INBOX"])
def test_the_owner_s_correction_teaches_and_stands(owner, sweep, file, target):
    owner.receive(BILL)
    file()
    owner.move(BILL, "Bills", target)
    assert file() == file() == (0, 0, 0) and owner.mails(target) == [BILL]
    assert sweep.filer.known == {"lunch Bills": target} and not sweep.known
    assert sweep.journal.totals()["refiled"] == 1


def test_the_folders_are_remembered_and_undo_teaches_nothing(owner, sweep, file):
    file()
    owner.receive(BILL)
    assert sweep(dry_run=True) == (1, 1, 0) and owner.mails() == [BILL]
    assert sweep() == (1, 1, 0) and owner.mails("Bills") == [BILL]
    assert sweep(undo=True) == (0, 1, 0)
    assert sweep() == (0, 0, 0) and owner.mails() == [BILL] and not sweep.filer.known


def test_a_folder_with_another_use_is_refused(sweep):
    with pytest.raises(SettingsError, match="another use"):
        sweep(file_into=(JUNK,))


def test_the_real_filer_waits_for_examples_and_files_only_what_it_is_sure_of(tmp_path):
    topics = {"Bills": "invoice due amount paid tax total", "INBOX": "lunch walk dog film see soon"}

    def about(words, seed):
        body = " ".join(random.Random(seed).choices(words.split(), k=6))
        return RawMail("", letter(f"{body} n{seed}", "a@example.net"))

    filer = Filer(Store(tmp_path / "filing.npz"), print, dry_run=False)
    filer.learn([(about(topics["Bills"], n), "Bills") for n in range(30)])
    assert "what to leave alone" in filer.hindrances(["Bills"])["Bills"]
    filer.learn([(about(topics["INBOX"], n), "INBOX") for n in range(30)])
    assert filer.hindrances(["Bills", "Trips"]) == {
        "Bills": "",
        "Trips": "it needs 10 mails that you have put there",
    }
    mixed = RawMail("", letter("invoice lunch", "a@example.net"))
    bill, *others = filer.choose([*(about(w, 99) for w in topics.values()), mixed], ["Bills"])
    assert bill.folder == "Bills" and "most like Bills" in bill.why and others == [None, None]
