"""The rules on senders. A sweep returns (scored, moved, learned)."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sweep.people import People
from nbcli.sweep.sender_list import SenderList
from nbcli.sweep.senders import sender_of
from servers import JUNK, changed_replies
from sweeping import MaildirOwner, Sweeper, ham, spam

EVE = "eve@example.net"
FORGED = "Authentication-Results: mx.example.org; dmarc=fail\n"
FORGED += "Received: from relay.example.com by mx.example.org\n"
READ = [r"\Seen"]


@pytest.fixture
def owner(tmp_path):
    return MaildirOwner(tmp_path / "Maildir")


def write_to(owner, recipients, more="", number=1, folder="Sent"):
    header = (
        f"From: Me <me@example.org>\nTo: {recipients}\nMessage-ID: <{number}@example.org>\n{more}"
    )
    owner.receive(f"{header}\nsecret\n".encode(), folder=folder, flags=READ, days_ago=300)


def junk(owner, sweep, *mails):
    owner.receive(*mails)
    sweep()
    for mail in mails:
        owner.move(mail, "INBOX", JUNK)
    sweep()


def test_who_was_written_to_is_never_moved_unless_forged(owner, sweep):
    write_to(owner, '"Doe, Eve" <Eve@Example.NET>; me@example.org;', "Cc: (Bo) bo@example.net\n")
    stay = [
        spam(1, f"Doe, Eve <{EVE}>"),
        spam(2, "BO@example.net"),
        spam(3, headers="In-Reply-To: <1@example.org>\n"),
        spam(4, headers="References: <0@example.org>\n <1@example.org>\n"),
    ]
    owner.receive(*stay, spam(5, EVE, FORGED), spam(6, "me@example.org"))
    owner.receive(spam(7, f'"{EVE}" <x@example.com>'), spam(8, f"{EVE} <x@example.com>"))
    owner.receive(spam(9, f"{EVE}, x@example.com"), spam(10, f"x@example.com ({EVE})"))
    assert sweep() == (10, 6, 0) and owner.mails() == sorted(stay)
    whys = [action.why for action in sweep.actions]
    assert f"you have written to {EVE}" in whys and "it answers a mail that you sent" in whys
    assert sum("DMARC failed" in why for why in whys) == 1


def test_an_automatic_reply_vouches_for_nobody(owner, sweep):
    write_to(owner, EVE, "Auto-Submitted: auto-replied\n")
    owner.receive(spam(1, EVE, "In-Reply-To: <1@example.org>\n"))
    assert sweep() == (1, 1, 0)


def test_a_rescue_protects_its_sender_until_it_is_taken_back(owner, sweep):
    owner.receive(spam(1, EVE))
    sweep()
    owner.move(spam(1, EVE), JUNK, "INBOX")
    owner.receive(spam(2, EVE))
    assert sweep() == (1, 0, 1) and sweep.actions[-1].why == f"you have rescued mail from {EVE}"
    owner.move(spam(1, EVE), "INBOX", JUNK)
    owner.receive(spam(3, EVE))
    assert sweep() == (1, 1, 1)


def test_two_junkings_block_an_address_until_a_rescue(owner, sweep):
    junk(owner, sweep, ham(1, EVE))
    junk(owner, sweep, ham(2, EVE))
    owner.receive(ham(3, EVE))
    assert sweep() == (1, 1, 0) and sweep.actions[0].why == f"you have junked mail from {EVE} twice"
    owner.move(ham(3, EVE), JUNK, "INBOX")
    owner.receive(ham(4, EVE))
    assert sweep() == (1, 0, 1)


@pytest.mark.parametrize(
    "headers", [FORGED, f"List-Post: <mailto:{EVE}>\n", f"Delivered-To: {EVE}\n"]
)
def test_a_forged_address_a_list_s_and_the_owner_s_are_never_blocked(owner, sweep, headers):
    junk(owner, sweep, ham(1, EVE, headers), ham(2, EVE, headers))
    owner.receive(ham(3, EVE))
    assert sweep() == (1, 0, 0)


def test_the_owner_s_last_act_wins_though_sent_is_read_again(owner, sweep):
    write_to(owner, EVE)
    junk(owner, sweep, ham(1, EVE), ham(2, EVE))
    owner.renumber("Sent")
    owner.receive(spam(3, EVE), ham(3, EVE))
    assert sweep() == (2, 1, 0) and owner.mails() == [ham(3, EVE)]
    write_to(owner, EVE, number=2)
    owner.receive(spam(4, EVE))
    assert sweep() == (1, 0, 0)


def test_mail_from_a_sender_of_kept_mail_moves_only_on_overwhelming_evidence(owner, sweep):
    owner.receive(ham(1, EVE), flags=READ, days_ago=8)
    owner.receive(spam("small", EVE), spam("small"), spam("small", EVE, FORGED), spam(2, EVE))
    assert sweep() == (4, 3, 1) and owner.mails() == [ham(1, EVE), spam("small", EVE)]
    junk(owner, sweep, ham(2, EVE))
    owner.receive(spam("small too", EVE))
    assert sweep() == (1, 1, 0)


def test_a_friend_s_mail_that_is_opened_in_junk_is_no_spam_and_is_pointed_out(owner, sweep):
    write_to(owner, EVE)
    sweep()
    owner.receive(spam(1, EVE), folder=JUNK, flags=READ)
    assert sweep() == sweep(days_later=15) == (0, 0, 0)
    assert [action.why for action in sweep.journal.maybe_real] == [f"you have written to {EVE}"]
    owner.move(spam(1, EVE), JUNK, "INBOX")
    assert sweep(days_later=15) == (0, 0, 1) and not sweep.journal.maybe_real


def test_only_the_headers_of_sent_are_read_and_only_once(server_for, tmp_path):
    with server_for("modern").new_owner() as owner:
        sweep, fetched = Sweeper(owner, tmp_path), []
        write_to(owner, EVE)
        with changed_replies(lambda command, responses: fetched.append(repr(responses))):
            sweep()
            owner.receive(spam(1, EVE), spam(2, owner.user))
            assert sweep() == (2, 1, 0)
    assert sum("<1@example.org>" in each for each in fetched) == 1
    assert not any("secret" in each for each in fetched)
    assert "example.net" not in next(tmp_path.glob("*.json")).read_text()


@given(st.lists(st.sampled_from([*(bytes([c]) for c in b'<>"\\(),;: @a\xff'), b"\n "])))
def test_no_header_makes_a_friend_of_a_stranger(parts):
    people, value = People(), b"".join(parts)
    people.add_sent({"to": EVE.encode(), "cc": value.replace(b"@", b"")})
    header = b"".join(b"%s: %s\n" % (name, value) for name in (b"From", b"References", b"Reply-To"))
    assert not people.standing(sender_of(header), SenderList()).trusted
