"""A move that is cut short anywhere loses nothing, doubles nothing and teaches nothing."""

import imaplib
import socket
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest
from imapclient import IMAPClient

from nbcli.errors import InputError
from nbcli.sweep import maildir_account
from nbcli.sweep.account_files import AccountFiles
from servers import JUNK
from support import write
from sweeping import SERVERS, MaildirOwner, PrizeIsSpam, Sweeper, checked, ham, spam

CHANGES = [(IMAPClient, name) for name in ("move", "copy", "delete_messages", "uid_expunge")]
CHANGES += [(maildir_account.os, "rename"), (AccountFiles, "save"), (PrizeIsSpam, "learn")]
COMMANDS = [(imaplib.IMAP4, "_command")]
without_move = pytest.mark.parametrize("owner", [*SERVERS][1:], indirect=True)


class Killed(BaseException):
    pass


@contextmanager
def after_call(number, calls, then):
    """Runs `then` on the first argument of the call with this number, once that has returned."""
    numbers, happened = count(1), []

    def counting(function):
        def call(*arguments, **options):
            result = function(*arguments, **options)
            if next(numbers) == number:
                happened.append(number)
                then(arguments[0])
            return result

        return call

    with pytest.MonkeyPatch.context() as patch:
        write = AccountFiles.save
        patch.setattr(AccountFiles, "save", lambda run: (happened and then is kill) or write(run))
        for holder, name in calls:
            patch.setattr(holder, name, counting(getattr(holder, name)))
        yield happened


def kill(_):
    """As SIGKILL, it leaves the sweep no chance to save."""
    raise Killed


def drop(connection):
    connection.sock.shutdown(socket.SHUT_RD)
    connection.file.read1()
    connection.sock.shutdown(socket.SHUT_WR)


def killed_after(sweep, holder, name):
    with after_call(1, [(holder, name)], kill), pytest.raises(Killed):
        sweep()


@pytest.fixture(params=[*SERVERS, "Maildir"])
def new_sweeper(request, server_for, tmp_path_factory):
    @contextmanager
    def new_sweeper():
        folder = tmp_path_factory.mktemp("account")
        if request.param == "Maildir":
            yield Sweeper(MaildirOwner(folder / "Maildir"), folder)
        else:
            with server_for(request.param).new_owner() as owner:
                yield Sweeper(owner, folder)

    return new_sweeper


def interrupt_everywhere(new_sweeper, calls, then, failure):
    """How many places there were."""
    for number in count(1):
        with new_sweeper() as sweep:
            owner = sweep.owner
            owner.receive(spam(0), folder=JUNK)
            owner.receive(ham(9), flags=[r"\Deleted"])
            sweep()
            owner.move(spam(0), JUNK, "INBOX")
            owner.receive(spam(1), spam(2), spam(2), ham())
            with after_call(number, calls, then) as happened, suppress(failure):
                sweep()
            assert {*owner.mails(), *owner.mails(JUNK)} == {ham(), spam(0), spam(1), spam(2)}
            sweep()
            assert sweep() == (0, 0, 0)
            assert owner.mails() == [ham(), spam(0)]
            assert owner.mails(JUNK) == [spam(1), spam(2), spam(2)]
            assert ham(9) in [data for _, data, _ in owner.listing("INBOX")]
            assert sweep.known == {"prize 0": "ham"} and not sweep.warnings
            totals = sweep.journal.totals()
            assert (totals["scored"], totals["moved"], totals["rescued"]) == (3, 2, 1)
        if not happened:
            return number - 1


def test_a_kill_after_each_change(new_sweeper):
    assert interrupt_everywhere(new_sweeper, CHANGES, kill, Killed) >= 6


@pytest.mark.parametrize("new_sweeper", ["no MOVE"], indirect=True)
def test_a_connection_that_drops_while_each_command_is_under_way(new_sweeper):
    assert interrupt_everywhere(new_sweeper, COMMANDS, drop, InputError) > 20


def interrupt_filing_and_returning(new_sweeper, calls, then, failure):
    """How many places there were."""
    bill, stray = ham("Bills"), spam(1, "eve@friends.test", checked("eve@friends.test"))
    for number in count(1):
        with new_sweeper() as sweep:
            owner = sweep.owner
            write(Path(f"{sweep.model}.senders"), "allow friends.test")
            owner.create("Bills")
            sweep(file_into=("Bills",))
            owner.receive(bill)
            owner.receive(stray, folder=JUNK)
            with after_call(number, calls, then) as happened, suppress(failure):
                sweep()
            sweep()
            assert sweep() == (0, 0, 0) and not sweep.known and not sweep.filer.known
            assert [*map(owner.mails, ("INBOX", JUNK, "Bills"))] == [[stray], [], [bill]]
            totals = sweep.journal.totals()
            assert (totals["filed"], totals["brought_back"], totals["rescued"]) == (1, 1, 0)
        if not happened:
            return number - 1


def test_a_kill_after_each_change_while_filing_and_bringing_back(new_sweeper):
    assert interrupt_filing_and_returning(new_sweeper, CHANGES, kill, Killed) >= 5


@pytest.mark.parametrize("new_sweeper", ["no MOVE"], indirect=True)
def test_a_connection_that_drops_while_filing_and_bringing_back(new_sweeper):
    assert interrupt_filing_and_returning(new_sweeper, COMMANDS, drop, InputError) > 20


def test_an_undo_that_is_killed_anywhere_can_be_repeated(new_sweeper):
    for number in count(1):
        with new_sweeper() as sweep:
            sweep.owner.receive(spam(1), spam(2))
            sweep()
            with after_call(number, CHANGES, kill) as happened, suppress(Killed):
                sweep(undo=True)
            sweep()
            sweep(undo=True)
            assert sweep() == (0, 0, 0) and not sweep.known
            assert (sweep.owner.mails(), sweep.owner.mails(JUNK)) == ([spam(1), spam(2)], [])
        if not happened:
            break


def test_a_mail_that_is_rescued_before_its_move_was_saved_stays(new_sweeper):
    with new_sweeper() as sweep:
        sweep.owner.receive(spam())
        with after_call(1, CHANGES[:5], kill), pytest.raises(Killed):
            sweep()
        sweep.owner.move(spam(), JUNK, "INBOX")
        sweep()
        sweep()
        assert (sweep.owner.mails(), sweep.owner.mails(JUNK)) == ([spam()], [])
        assert sweep.known == {"prize 0": "ham"}


@without_move
def test_renumbering_between_the_copy_and_the_removal(owner, sweep):
    owner.receive(spam(), ham(1), ham(2))
    killed_after(sweep, IMAPClient, "copy")
    owner.renumber("INBOX")
    owner.renumber(JUNK)
    assert sweep() == (0, 1, 0)
    assert (owner.mails(), owner.mails(JUNK)) == ([ham(1), ham(2)], [spam()])


@without_move
def test_renumbering_during_a_sweep_stops_it(owner, sweep):
    owner.receive(spam(), ham())
    with pytest.raises(InputError, match="renumbered"):
        sweep(meanwhile=lambda: owner.renumber("INBOX"))
    assert sweep() == (0, 0, 0) and owner.mails() == [ham(), spam()]


@without_move
@pytest.mark.parametrize("kept", [[], [spam()[:-3]]], ids=["lost", "cut short"])
def test_the_original_stays_unless_its_copy_is_whole(owner, sweep, monkeypatch, kept):
    owner.receive(spam())
    monkeypatch.setattr(IMAPClient, "copy", lambda *_: owner.receive(*kept, folder=JUNK))
    assert (sweep(), sweep(), sweep()) == ((1, 0, 0), (0, 0, 0), (0, 0, 0))
    assert (owner.mails(), owner.mails(JUNK), len(sweep.warnings)) == ([spam()], kept, 1)


@without_move
def test_a_copy_that_was_deleted_confirms_nothing(owner, sweep):
    owner.receive(spam())
    killed_after(sweep, IMAPClient, "copy")
    owner.client.delete_messages(owner.pick(spam(), JUNK))
    assert sweep() == (1, 1, 0) and owner.mails(JUNK) == [spam()]


@pytest.mark.parametrize("owner", ["modern"], indirect=True)
def test_a_server_that_offers_move_is_not_asked_to_copy(owner, sweep, monkeypatch):
    monkeypatch.delattr(IMAPClient, "copy")
    owner.receive(spam())
    assert sweep() == (1, 1, 0)
