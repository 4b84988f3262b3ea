"""Verified senders, impostors, shared addresses and the owner's list.

A sweep returns (scored, moved, learned).
"""

from pathlib import Path

import pytest

from nbcli.sweep import names
from nbcli.sweep.people import People
from nbcli.sweep.sender_list import Entry, SenderList
from nbcli.sweep.senders import Checks, canonical, sender_of
from servers import JUNK
from sweeping import MaildirOwner, checked, ham, letter, spam

SHOP, EVE = "Lampworks <billing@lampworks.net>", "Eve Marsh <eve@marshandco.net>"
READ = [r"\Seen"]


@pytest.fixture
def owner(tmp_path):
    found = MaildirOwner(tmp_path / "Maildir")
    found.create("Review")
    return found


def failed(sender):
    return checked(sender, "fail", "none", "none")


def write_to(owner, recipient, more="", author="me@example.org", folder="Sent", subject="hi"):
    number = next(owner.numbers)
    header = f"From: {author}\nTo: {recipient}\nSubject: {subject}\nMessage-ID: <{number}@x.org>\n"
    owner.receive(f"{header}{more}\nhello\n".encode(), folder=folder, flags=READ, days_ago=3)


def place_of(owner, sweep, mail, folder="INBOX"):
    """Where a new mail is after a sweep."""
    owner.receive(mail, folder=folder)
    sweep(unsure="Review")
    (found,) = [name for name in ("INBOX", JUNK, "Review") if mail in owner.mails(name)]
    return found


def junk(owner, sweep, *mails):
    for mail in mails:
        owner.move(mail, place_of(owner, sweep, mail), JUNK)
    sweep()


@pytest.mark.parametrize(
    ("sender", "checks", "expected"),
    [
        (SHOP, checked(SHOP), "Review"),
        (SHOP, checked(SHOP, dmarc="none"), "Review"),
        (SHOP, checked("x@mailer.net", dmarc="none"), JUNK),
        (SHOP, failed(SHOP), JUNK),
        (SHOP, "", JUNK),
        ("Your Bank <billing@lampworks.net>", checked(SHOP), JUNK),
        ("Any Name <a17@gmail.com>", checked("a17@gmail.com"), "Review"),
    ],
)
def test_a_verified_sender_is_at_most_unsure(owner, sweep, sender, checks, expected):
    assert place_of(owner, sweep, spam(1, sender, checks)) == expected


def test_doubt_alone_sets_aside_no_verified_mail(owner, sweep):
    assert place_of(owner, sweep, letter("an offer", SHOP, checked(SHOP))) == "INBOX"
    assert place_of(owner, sweep, letter("an offer", SHOP)) == "Review"


def test_a_site_is_verified_until_the_owner_junks_its_mail_and_again_after_a_rescue(owner, sweep):
    other = "Lampworks <news@mail.lampworks.net>"
    junk(owner, sweep, ham(1, SHOP, checked(SHOP)))
    mail = spam(2, other, checked(other))
    assert place_of(owner, sweep, mail) == JUNK
    owner.move(mail, JUNK, "INBOX")
    third = "Lampworks <help@lampworks.net>"
    assert place_of(owner, sweep, spam(3, third, checked(third))) == "Review"


def test_one_user_of_a_large_provider_says_nothing_of_another(owner, sweep):
    junk(owner, sweep, ham(1, "a@gmail.com", checked("a@gmail.com")))
    assert place_of(owner, sweep, spam(2, "b@gmail.com", checked("b@gmail.com"))) == "Review"


def test_verified_mail_that_was_read_and_kept_is_ham_however_it_looks(owner, sweep):
    owner.receive(spam(1, SHOP, checked(SHOP)), spam(2, "x@lampworks.org"), flags=READ, days_ago=8)
    assert sweep() == (0, 0, 1) and sweep.known == {"prize 1": "ham"}


def test_a_provider_s_mistake_is_listed_and_never_learned(owner, sweep):
    sweep()
    owner.receive(spam(1, SHOP, checked(SHOP)), spam(2), folder=JUNK)
    sweep()
    assert sweep(days_later=15) == (0, 0, 1) and sweep.known == {"prize 2": "spam"}
    assert [action.sender for action in sweep.journal.maybe_real] == [SHOP]


def test_reading_mail_in_junk_blocks_nobody(owner, sweep):
    sweep()
    owner.receive(spam(1, SHOP), spam(2, SHOP), folder=JUNK, flags=READ)
    sweep()
    assert place_of(owner, sweep, ham(3, SHOP)) == "INBOX"


@pytest.mark.parametrize(
    ("impostor", "named"),
    [
        ("Eve Marsh <eve.marsh77@gmail.com>", "Eve Marsh"),
        ('"Marsh, Eve" <eve@elsewhere.net>', "Marsh, Eve"),
        ("Billing <eve@rnarshandco.net>", "marshandco.net"),
        ("Billing <eve@marshandc0.net>", "marshandco.net"),
        ('"eve@marshandco.net" <x@elsewhere.net>', "eve@marshandco.net"),
    ],
)
def test_an_impostor_is_never_verified_and_is_named(owner, sweep, impostor, named):
    write_to(owner, EVE)
    assert place_of(owner, sweep, ham(1, impostor, checked(impostor))) == "Review"
    assert named in sweep.actions[-1].why
    assert place_of(owner, sweep, spam(2, impostor, checked(impostor))) == JUNK


@pytest.mark.parametrize(
    "stranger", ["Support <support@elsewhere.net>", "Eve <e@x.net>", "Eve Marsh <e@marshandco.net>"]
)
def test_a_generic_name_a_first_name_and_a_colleague_imitate_nobody(owner, sweep, stranger):
    write_to(owner, f"{EVE}, Support <support@lampworks.net>, Eve <eve@example.com>")
    assert place_of(owner, sweep, ham(1, stranger)) == "INBOX"


def test_an_address_vouches_for_nothing_when_its_usual_checks_fail(owner, sweep):
    write_to(owner, EVE)
    assert place_of(owner, sweep, spam(1, EVE, failed(EVE))) == "INBOX"  # it may never pass
    assert place_of(owner, sweep, ham(2, EVE, checked(EVE))) == "INBOX"
    assert place_of(owner, sweep, spam(3, EVE, failed(EVE))) == JUNK
    assert "usual checks failed" in sweep.actions[-1].why
    junk(owner, sweep, ham(4, EVE, failed(EVE)), ham(5, EVE, failed(EVE)))
    assert place_of(owner, sweep, spam(6, EVE, checked(EVE))) == "INBOX"


@pytest.mark.parametrize(
    ("sender", "headers"),
    [
        ("MAILER-DAEMON@mx.example.org", lambda n: ""),
        ("form@site.net", lambda n: f"Reply-To: visitor{n}@example.com\n"),
        ("Bo via Talk <talk@lists.net>", lambda n: "List-Id: <talk.lists.net>\n"),
    ],
)
def test_an_address_that_many_share_is_never_blocked_whole(owner, sweep, sender, headers):
    junk(owner, sweep, ham(1, sender, headers(1)), ham(2, sender, headers(2)))
    assert place_of(owner, sweep, ham(3, sender, headers(3))) == "INBOX"


def test_gmail_s_spellings_are_one_person(owner, sweep):
    write_to(owner, "eve.marsh+work@googlemail.com")
    assert place_of(owner, sweep, spam(1, "evemarsh@gmail.com")) == "INBOX"
    assert canonical("a.b+c@example.org") == "a.b+c@example.org"


def test_the_owner_s_alias_proves_nothing_but_an_organiser_is_not_the_owner(owner, sweep):
    write_to(owner, "alias@example.org")
    write_to(owner, "x@example.com", author="alias@example.org")
    write_to(owner, EVE)
    write_to(owner, "y@example.com", "Sender: me@example.org\n", author=EVE)
    assert place_of(owner, sweep, spam(1, "alias@example.org")) == JUNK
    assert place_of(owner, sweep, spam(2, EVE)) == "INBOX"


def test_the_owner_s_mail_counts_wherever_it_is_kept(owner, sweep):
    write_to(owner, "x@example.com")
    write_to(owner, EVE, folder="Projects")
    write_to(owner, SHOP, "Received: from a.test by mx.example.org\n", folder="Projects")
    assert place_of(owner, sweep, spam(1, EVE)) == "INBOX"
    assert place_of(owner, sweep, spam(2, SHOP)) == JUNK


@pytest.mark.parametrize(
    ("more", "subject", "expected"),
    [
        ("Auto-Submitted: auto-generated\n", "hi", JUNK),
        ("Auto-Submitted: no\n", "hi", "INBOX"),
        ("", "unsubscribe", JUNK),
        ("", "Automatic reply: hi", JUNK),
    ],
)
def test_only_what_the_owner_wrote_vouches(owner, sweep, more, subject, expected):
    write_to(owner, EVE, more, subject=subject)
    assert place_of(owner, sweep, spam(1, EVE)) == expected


def test_the_list_comes_first_and_its_closest_line_counts(owner, sweep):
    lines = "allow Lampworks.net  # the shop\nblock news@lampworks.net\nblock marshandco.net\nhm\n"
    Path(f"{sweep.model}.senders").write_text(lines, "utf-8-sig")
    write_to(owner, EVE)
    assert place_of(owner, sweep, spam(1, "x@mail.lampworks.net")) == "INBOX"
    assert place_of(owner, sweep, spam(2, SHOP, failed(SHOP))) == JUNK
    assert place_of(owner, sweep, spam(3, "x@notlampworks.net")) == JUNK
    assert place_of(owner, sweep, ham(4, "news@lampworks.net")) == JUNK
    assert place_of(owner, sweep, ham(5, EVE, checked(EVE))) == JUNK
    assert "line 4 cannot be read" in sweep.warnings[0]


def test_a_friend_s_verified_mail_comes_back_once(owner, sweep):
    write_to(owner, EVE)
    sweep()
    assert place_of(owner, sweep, spam(1, EVE), JUNK) == JUNK
    assert place_of(owner, sweep, spam(2, SHOP, checked(SHOP)), JUNK) == JUNK
    mail = spam(3, EVE, checked(EVE))
    assert place_of(owner, sweep, mail, JUNK) == "INBOX"
    assert sweep() == (0, 0, 0) and sweep.journal.totals()["brought_back"] == 1
    owner.move(mail, "INBOX", JUNK)
    assert sweep() == (0, 0, 1) and sweep() == (0, 0, 0) and mail in owner.mails(JUNK)


def test_undo_takes_back_a_return_and_teaches_nothing(owner, sweep):
    Path(f"{sweep.model}.senders").write_text("allow lampworks.net\n")
    sweep()
    mail = spam(1, SHOP, checked(SHOP))
    assert place_of(owner, sweep, mail, JUNK) == "INBOX"
    assert sweep(undo=True) == (0, 1, 0)
    assert sweep() == sweep(days_later=15) == (0, 0, 0) and owner.mails(JUNK) == [mail]


def test_mail_that_the_owner_has_read_in_junk_stays_there(owner, sweep):
    write_to(owner, EVE)
    owner.receive(mail := ham(1, EVE, checked(EVE)), folder=JUNK, flags=READ)
    assert sweep() == (0, 0, 0) and owner.mails(JUNK) == [mail]


@pytest.mark.parametrize(
    ("name", "address", "fits"),
    [
        ("Lampworks Billing", "noreply@mail.lampworks.net", True),
        ("Zoë Müller", "z.muller@example.net", True),
        ("North Star Bank", "alerts@nsb.example", True),
        ("灯具商店", "news@example.net", True),
        ("Lampworks Billing", "billing@example.net", False),
        ("Support", "x@example.net", False),
    ],
)
def test_whether_a_name_fits_its_address(name, address, fits):
    assert names.name_fits(name, address) == fits


def test_look_alikes():
    labels = "1ampworks", "larnpworks", "lampwork", "lаmpworks"
    for fake in ("lampworks.co", *(f"{label}.com" for label in labels)):
        assert "lampworks.com" in names.look_alikes(fake)
    assert "ups.com" not in names.look_alikes("usps.com")


def test_icloud_s_results_stand_below_its_hop():
    header = (
        "Received: from out.lampworks.net by ms11p00im-qufo1.me.com\n"
        "Authentication-Results: dmarc.icloud.com; dmarc=pass header.from=lampworks.net\n"
    )
    assert sender_of(ham(1, SHOP, header)).checks == Checks.PASSED
    assert sender_of(ham(1, SHOP, header.replace("me.com", "example.org"))).checks == Checks.ABSENT


def by(sender, checks="", headers=""):
    return sender_of(ham(1, sender, checks + headers))


def standing(people, sender, *entries):
    return people.standing(sender, SenderList(entries))


def friends_with(*addresses):
    people = People()
    for address in addresses:
        people.add_sent({"from": b"me@example.org", "to": address.encode(), "message-id": b"<1@x>"})
    return people


def test_only_a_known_address_that_has_passed_is_expected_to_pass():
    people = friends_with(EVE)
    people.add_received(by(EVE))
    people.add_received(by(SHOP, checked(SHOP)))
    assert not people.passing
    people.add_received(by(EVE, checked(EVE)))
    assert standing(people, by(EVE, failed(EVE))).forged
    people.add_rescue(by(EVE, failed(EVE)), "a")  # so its real mail can fail
    assert standing(people, by(EVE, failed(EVE))).trusted


def test_a_refuted_sender_is_named_as_forged_whatever_would_have_protected_it():
    people, refuted = friends_with("x@example.com"), checked(SHOP, "fail", "none", "fail")
    assert not standing(people, by(SHOP, refuted)).forged
    assert standing(people, by(SHOP, refuted, "In-Reply-To: <1@x>\n")).forged
    allowed = standing(people, by(SHOP, refuted), Entry(True, "lampworks.net"))
    assert allowed.forged and not allowed.trusted
    people.add_kept(by(SHOP))
    assert standing(people, by(SHOP, refuted)).forged


def test_two_junkings_outweigh_a_rescue_and_an_answer():
    people, answer = friends_with("x@example.com"), by(SHOP, "", "In-Reply-To: <1@x>\n")
    people.add_rescue(by(SHOP), "a")
    people.add_junking(by(SHOP), "b")
    assert standing(people, by(SHOP)).trusted
    people.add_junking(by(SHOP), "c")
    assert not people.rescued and standing(people, answer).blocked


def test_kept_mail_makes_its_name_and_its_site_known():
    people, odd = People(), "North Star <alerts@lampworks.net>"
    assert not standing(people, by(odd, checked(odd))).verified
    people.add_kept(by(odd))
    assert standing(people, by(odd.replace("alerts", "news"), checked(odd))).verified
    assert standing(people, by("x@larnpworks.net")).imitates


def test_the_author_of_a_redirected_mail_is_not_the_owner():
    people = People()
    people.add_sent({"from": EVE.encode(), "resent-from": b"me@example.org", "to": b"x@y.org"})
    assert people.is_own("me@example.org") and not people.is_own("eve@marshandco.net")


def test_the_facts_about_an_address():
    people, shop = People(), "billing@lampworks.net"
    listed = SenderList([Entry(True, "lampworks.net")])
    people.add_kept(by(SHOP))
    assert people.facts_about(shop, listed) == [
        "your list allows lampworks.net",
        f"you have kept mail from {shop}, so a move takes 99.99%",
    ]
    people.add_junking(by(SHOP), "a")
    assert people.facts_about(shop, SenderList()) == [f"you have junked one mail from {shop}"]
    people.add_junking(by(SHOP), "b")
    assert people.facts_about(shop, SenderList()) == [
        f"you have junked mail from {shop} twice, so its mail goes to Junk"
    ]


def test_kept_mail_shows_the_usual_checks_but_does_not_undo_a_junking():
    people = People()
    people.add_kept(by(SHOP, checked(SHOP)))
    assert standing(people, by(SHOP, failed(SHOP))).forged
    people.add_junking(by(SHOP, checked(SHOP)), "a")
    people.add_kept(by(SHOP, checked(SHOP)))
    assert not standing(people, by(SHOP, checked(SHOP))).familiar


def test_an_organiser_whom_an_earlier_release_took_for_the_owner_is_freed():
    people = People()
    people.add_sent({"from": EVE.encode()})
    people.add_sent({"from": EVE.encode(), "sender": b"me@example.org"})
    assert not people.is_own("eve@marshandco.net")
