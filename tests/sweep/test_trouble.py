"""Trouble stays with its mail, and passes. A sweep returns (scored, moved, learned)."""

import bz2
import gzip
import imaplib
import re
import time
from email.utils import formatdate

import pytest

from nbcli.errors import InputError, ModelError
from nbcli.sources.imap import client as imap
from nbcli.sources.mail import readers
from nbcli.sweep import survey
from servers import JUNK, changed_replies, dovecot
from support import write
from sweeping import PrizeIsSpam, Sweeper, ham, spam

on_imap = pytest.mark.parametrize("owner", ["modern"], indirect=True)
on_maildir = pytest.mark.parametrize("owner", ["Maildir"], indirect=True)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(imap, "_PAUSES", (0.001,))


def refusing(text):
    """A server that refuses any download with this text in it."""

    def change(command, responses):
        if "BODY" in command and text in repr(responses.get("FETCH")):
            del responses["FETCH"]
            return "NO [UNAVAILABLE] Try again later"

    return changed_replies(change)


@on_maildir
@pytest.mark.parametrize(
    ("holder", "name"), [(readers, "read_mail"), (PrizeIsSpam, "judge"), (PrizeIsSpam, "learn")]
)
def test_a_bug_that_one_mail_meets_costs_only_that_mail(owner, sweep, monkeypatch, holder, name):
    original = getattr(holder, name)

    def buggy(*arguments, **options):
        if "poison" in repr(arguments):
            raise ZeroDivisionError("oops")
        return original(*arguments, **options)

    owner.receive(ham(1), ham("poison"), ham(2), flags=[r"\Seen"], days_ago=8)
    owner.receive(spam())
    with monkeypatch.context() as patch:
        patch.setattr(holder, name, buggy)
        assert (sweep(), sweep()) == ((1, 1, 2), (0, 0, 0))
    (warning,) = sweep.warnings
    assert re.search(r"cur/1\.host:2,S: met a bug in nbcli \(ZeroDivisionError", warning)
    assert sweep() == (0, 0, 1)


@on_imap
def test_a_refused_mail_is_tried_for_a_week_and_named_twice(owner, sweep):
    owner.receive(spam(1), spam(2))
    with refusing("prize 1"):
        assert [sweep(days) for days in (0, 1, 6)] == [(1, 1, 0), (0, 0, 0), (0, 0, 0)]
        assert len(sweep.warnings) == 1 and "try it again" in sweep.warnings[0]
        sweep(8)
    assert len(sweep.warnings) == 2 and "after 4 tries it is left alone" in sweep.warnings[1]
    assert sweep(9) == (0, 0, 0)


@on_imap
def test_a_rescue_and_a_spam_that_come_while_the_server_refuses_are_not_lost(owner, sweep):
    owner.receive(spam(1))
    sweep()
    owner.move(spam(1), JUNK, "INBOX")
    owner.receive(spam(2))
    with refusing("prize"):
        assert sweep() == (0, 0, 0)
    assert sweep() == (1, 1, 1) and sweep.known == {"prize 1": "ham"}


@on_imap
def test_many_damaged_mails_do_not_pass_for_a_busy_server_for_ever(owner, sweep):
    owner.receive(*map(ham, range(8)), spam())
    with refusing("lunch"):
        with pytest.raises(InputError, match="busy"):
            sweep()
        assert sweep() == (1, 1, 0)
    assert sweep() == (8, 0, 0)


@on_imap
def test_what_a_filter_junked_is_not_the_owner_s_word_for_being_fetched_late(owner, sweep):
    sweep()
    owner.receive(ham(), folder=JUNK)
    with refusing("lunch"):
        sweep()
    owner.read(ham(), JUNK)
    assert sweep() == (0, 0, 0)


@on_imap
def test_a_first_sweep_that_is_cut_off_downloads_nothing_twice(owner, sweep, monkeypatch):
    monkeypatch.setattr(imap, "_BYTES_PER_FETCH", 1)
    owner.receive(*map(spam, range(1, 6)), folder=JUNK, days_ago=20)
    owner.receive(spam())
    given = []

    def allowance(most):
        def change(command, responses):
            if "BODY" in command and len(given) >= most:
                raise imaplib.IMAP4.abort("Account exceeded command or bandwidth limits")
            given.extend(re.findall(r"prize (\d)", repr(responses)))

        return changed_replies(change)

    with allowance(3), pytest.raises(InputError, match="bandwidth"):
        sweep()
    with allowance(99):
        assert sweep() == (1, 1, 0)
    assert given == [*"1234500"]  # the last is the copy in Junk


@on_imap
def test_gmail_gives_a_mail_once_for_all_its_labels_and_moves(owner, sweep, monkeypatch):
    def fetch(server, uids, *items, fetch=imap.ImapConnection.fetch):
        if "X-GM-MSGID" not in items:
            downloads.extend(uids if "BODY.PEEK[]" in items else ())
            return fetch(server, uids, *items)
        found = fetch(server, uids, "INTERNALDATE", "RFC822.SIZE")
        return ((uid, {**each, b"X-GM-MSGID": each[b"RFC822.SIZE"]}) for uid, each in found)

    downloads = []
    monkeypatch.setattr(imap.ImapConnection, "fetch", fetch)
    monkeypatch.setattr(imap.ImapConnection, "offers", lambda server, name: True)
    for folder in ("Work", "All Mail", "INBOX"):
        owner.receive(spam(1), ham(22), folder=folder)
    for folder in ("Sent", "All Mail"):
        owner.receive(ham(333), folder=folder)
    assert (sweep(), sweep()) == ((2, 1, 0), (0, 0, 0)) and len(downloads) == 2


@on_imap
def test_a_mail_without_a_date_is_dated_by_its_header_or_is_new(owner, sweep):
    def undated(command, responses):
        if "INTERNALDATE" in command:
            responses["FETCH"] = [re.sub(rb'"[^"]*"', b"NIL", line) for line in responses["FETCH"]]

    old = spam(1, headers=f"Received: by mx; {formatdate(time.time() - 99 * 86_400)}\n")
    owner.receive(old, spam(2))
    with changed_replies(undated):
        assert sweep() == (1, 1, 0) and owner.mails() == [old]


def test_a_spam_too_large_for_the_quota_holds_back_no_other(tmp_path):
    settings = "imap_capability = IMAP4rev1 UIDPLUS\nmail_plugins = quota\nplugin {\n"
    settings += "quota = maildir\nquota_rule = *:storage=30K\nquota_grace = 0\n}"
    with dovecot(settings) as server, server.new_owner() as owner:
        sweep, large = Sweeper(owner, tmp_path), spam(1) + b"more\n" * 4_500
        owner.receive(large, spam(2))
        assert (sweep(), sweep(1)) == ((2, 1, 0), (1, 0, 0)) and owner.mails() == [large]
        assert len(sweep.warnings) == 1 and "cannot be moved to" in sweep.warnings[0]
        assert [sweep.journal.totals()[name] for name in ("scored", "moved")] == [2, 1]
        assert (sweep(8), sweep(9)) == ((1, 0, 0), (0, 0, 0))


@on_maildir
def test_a_model_that_cannot_be_written_holds_back_no_move(owner, sweep, monkeypatch):
    def full(*_):
        raise ModelError("mail.npz: cannot be written")

    owner.receive(spam(1))
    sweep()
    owner.move(spam(1), JUNK, "INBOX")
    owner.receive(spam(2))
    with monkeypatch.context() as patch:
        patch.setattr(PrizeIsSpam, "learn", full)
        assert sweep() == (1, 1, 0) and "cannot be written" in sweep.warnings[0]
    assert sweep() == (0, 0, 1)


@on_maildir
def test_a_maildir_is_unpacked_and_what_is_encrypted_is_named(owner, sweep, monkeypatch):
    monkeypatch.setattr(survey, "_CACHE_BYTES", 0)
    owner.receive(gzip.compress(spam(1)), bz2.compress(spam(2)), b"CRYPTED\x03\x07 prize")
    owner.receive(gzip.compress(ham()), b"CRYPTED\x03\x07", flags=[r"\Seen"], days_ago=8)
    assert sweep() == (2, 2, 1) and sweep.known == {"lunch 0": "ham"}
    assert ["is encrypted" in warning for warning in sweep.warnings] == [True, True]


@on_maildir
@pytest.mark.parametrize("mark", ":;!")
def test_a_maildir_s_flags_count_and_carry_over_after_any_mark(owner, sweep, mark):
    read = write(owner.maildir / f"cur/1.host{mark}2,S", spam(1))
    write(owner.maildir / f"cur/2.host{mark}2,P", spam(2))
    assert sweep() == (1, 1, 0) and read.exists()
    (moved,) = owner.create(JUNK).glob("cur/*")
    assert moved.name.endswith(f"{mark}2,P")


@on_maildir
def test_a_download_or_a_restore_makes_no_mail_new(owner, sweep):
    old = spam(headers=f"Received: by mx; {formatdate(time.time() - 99 * 86_400)}\n")
    owner.receive(old)
    assert sweep() == (0, 0, 0)
