"""What a sweep makes of an owner's doings. It returns (scored, moved, learned)."""

import pytest

from nbcli.sweep import rules
from servers import JUNK, TRASH, dovecot
from support import mail
from sweeping import Sweeper, ham, letter, spam

READ = [r"\Seen"]


def test_only_new_unread_spam_moves_and_no_flag_changes(owner, sweep):
    owner.receive(spam(1), flags=READ)
    owner.receive(spam(2), flags=[r"\Deleted"])
    owner.receive(spam(3), days_ago=20)
    owner.receive(spam(4), folder="Lists")
    owner.receive(ham())
    before = [(data, flags - {rb"\Recent"}) for _, data, flags in owner.listing("INBOX")]
    owner.receive(spam(), spam())
    assert sweep() == (2, 2, 0)
    after = [(data, flags - {rb"\Recent"}) for _, data, flags in owner.listing("INBOX")]
    assert [pair for pair in after if pair != (spam(), {rb"\Deleted"})] == before
    assert [(d, f - {rb"\Recent"}) for _, d, f in owner.listing(JUNK)] == [(spam(), set())] * 2
    assert sweep() == sweep() == (0, 0, 0)


def test_its_own_verdicts_are_never_learned(owner, sweep):
    owner.receive(spam(1), spam(2), ham())
    sweep()
    owner.read(spam(1), JUNK)
    owner.move(spam(2), JUNK, TRASH)
    sweep()
    sweep(days_later=10)
    assert sweep.known == {}


def test_nor_are_they_learned_once_the_state_is_deleted(owner, sweep, tmp_path):
    owner.receive(spam())
    sweep()
    next(tmp_path.glob("*.json")).unlink()
    assert sweep() == sweep(days_later=15) == (0, 0, 0)


def test_a_mail_that_goes_back_and_forth_is_what_its_last_place_says(owner, sweep):
    owner.receive(spam())
    sweep()
    for source, target, label in [(JUNK, "INBOX", "ham"), ("INBOX", JUNK, "spam")] * 2:
        owner.move(spam(), source, target)
        assert (sweep(), sweep()) == ((0, 0, 1), (0, 0, 0))
        assert sweep.known == {"prize 0": label} and owner.mails(target) == [spam()]


def test_out_of_junk_to_anywhere_but_trash_is_ham(owner, sweep):
    owner.receive(spam(1), spam(2), spam(3), spam(4))
    owner.receive(spam(5), folder=JUNK, days_ago=200)
    sweep()
    for number, target in enumerate(("Bills", TRASH, "Deleted Items", "Spam", "Bills"), 1):
        owner.move(spam(number), JUNK, target)
    sweep()
    assert sweep.known == {"prize 1": "ham", "prize 5": "ham"}
    owner.move(spam(2), TRASH, "INBOX")
    assert sweep() == (0, 0, 1) and sweep.known["prize 2"] == "ham"


def test_a_spam_that_is_sent_again_is_no_rescue(owner, sweep):
    first, second = (mail("prize", headers=f"Received: by mx id {n}\n") for n in (1, 2))
    owner.receive(first)
    sweep()
    owner.move(first, JUNK, "Deleted Items")
    owner.receive(second)
    assert sweep() == (1, 1, 0)


def test_a_copy_that_stayed_behind_is_no_rescue(owner, sweep):
    owner.receive(spam())
    owner.receive(spam(), folder="Backup")
    assert sweep() == (1, 1, 0)
    owner.move(spam(), JUNK, "Bin")
    (path,) = owner.maildir.glob(".Bin/[cn]*/*")
    path.unlink()
    assert sweep() == (0, 0, 0)


def test_what_a_filter_put_in_junk_is_not_learned_but_its_rescue_is(owner, sweep):
    owner.receive(spam(1), folder=JUNK, flags=READ)
    sweep()
    owner.receive(spam(2), folder=JUNK)
    owner.receive(mail("prize", headers="X-Nbcli: spam, probability=1\n"), folder=JUNK, flags=READ)
    assert sweep() == (0, 0, 0)
    owner.move(spam(2), JUNK, "INBOX")
    assert sweep() == (0, 0, 1) and sweep.known == {"prize 2": "ham"}


def test_mail_that_no_sweep_saw_is_learned_if_it_went_to_junk_read_or_old(owner, sweep):
    owner.receive(ham(1), days_ago=100)
    sweep()
    owner.receive(ham(2), flags=READ)
    for data in (ham(1), ham(2)):
        owner.move(data, "INBOX", JUNK)
    sweep()
    assert sweep.known == {"lunch 1": "spam", "lunch 2": "spam"}


def test_a_gap_in_the_inbox_s_numbers_proves_nothing(owner, sweep):
    sweep()
    owner.receive(ham(1))
    owner.move(ham(1), "INBOX", JUNK)
    assert sweep() == (0, 0, 0)


def test_ham_is_learned_a_week_after_it_was_read(owner, sweep):
    owner.receive(*map(ham, range(5)))
    sweep()
    sweep(days_later=10)
    for number in range(1, 5):
        owner.read(ham(number))
    owner.move(ham(2), "INBOX", "Bills")
    owner.move(ham(3), "INBOX", TRASH)
    sweep.known["lunch 4"] = "spam"  # which its owner said with `learn`
    assert sweep(days_later=16) == (0, 0, 0)
    assert sweep(days_later=17.1) == (0, 0, 2)
    assert sweep.known == {"lunch 1": "ham", "lunch 2": "ham", "lunch 4": "spam"}


def test_spam_that_was_opened_and_left_is_no_ham_unless_it_is_valued(owner, sweep):
    owner.receive(spam(1), letter("offer", "a@example.com"), flags=READ, days_ago=8)
    owner.receive(spam(2), flags=[*READ, r"\Flagged"], days_ago=8)
    for number, keyword in enumerate(("$Junk", "Junk")):
        owner.receive(ham(number), flags=[*READ, keyword], days_ago=8)
    assert sweep() == (0, 0, 2) and sweep.known == {"prize 2": "ham", "offer": "ham"}
    assert [action.action for action in sweep.actions] == ["skip", "learn", "learn"]


def test_answered_starred_and_not_junk_mail_is_never_moved(owner, sweep):
    for number, flag in enumerate((r"\Answered", r"\Flagged", "$NotJunk")):
        owner.receive(spam(number), flags=[flag])
    assert sweep() == (0, 0, 0)


def test_junk_and_not_junk_together_say_nothing(owner, sweep):
    owner.receive(spam(1), flags=["$Junk", "$NotJunk"])
    owner.receive(ham(2), flags=[r"\Seen", "$Junk", "$NotJunk"], days_ago=8)
    assert sweep() == (1, 1, 1) and sweep.known == {"lunch 2": "ham"}


def test_what_a_filter_junked_is_spam_after_two_weeks_unless_it_looks_real(owner, sweep):
    owner.receive(spam(1), ham(1), folder=JUNK)
    owner.receive(spam(2), folder=JUNK, days_ago=100)
    owner.receive(spam(3, headers="X-Nbcli: spam\n"), spam(4), folder=JUNK)
    owner.receive(spam(5), folder=JUNK, flags=["$NotJunk"])
    owner.receive(spam(6))
    sweep()
    owner.move(spam(4), JUNK, TRASH)
    assert (sweep(13.9), sweep(14.1), sweep(40)) == ((0, 0, 0), (0, 0, 2), (0, 0, 0))
    assert sweep.known == {"prize 1": "spam", "prize 2": "spam"}
    assert {each.sender for each in sweep.journal.maybe_real} == {
        "a1@example.com",
        "a5@example.net",
    }


@pytest.mark.parametrize("mark", ["X-Spam: Yes", "X-Spam-Status: Yes, score=9", "X-Spam-Flag: YES"])
def test_a_server_s_mark_shows_that_read_junk_is_not_the_owner_s_word(owner, sweep, mark):
    sweep()
    owner.receive(ham(1, headers=f"{mark}\n"), folder=JUNK, flags=READ)
    owner.receive(ham(2, headers="X-Spam-Status: No, tests=YES\n"), folder=JUNK, flags=READ)
    assert sweep() == (0, 0, 1) and sweep.known == {"lunch 2": "spam"}


def test_a_few_rescues_from_a_full_junk_teach_wherever_they_go(owner, sweep):
    owner.receive(*map(spam, range(12)))
    owner.create("Odd")
    sweep()
    for number in range(5):
        owner.move(spam(number), JUNK, "Odd")
    assert sweep() == (0, 0, 5)


def test_much_of_junk_leaving_for_an_unknown_folder_teaches_nothing(owner, sweep):
    owner.receive(*map(spam, range(8)))
    owner.create("Odd")
    sweep()
    for number in range(6):
        owner.move(spam(number), JUNK, "Odd")
    assert sweep() == sweep(days_later=10) == (0, 0, 0)
    assert len(sweep.warnings) == 1 and "6 mails left Junk for Odd" in sweep.warnings[0]
    owner.move(spam(0), "Odd", "INBOX")
    assert sweep(days_later=10) == (0, 0, 1)


def test_a_mail_that_is_left_only_in_all_mail_was_not_rescued(owner, sweep):
    owner.receive(spam())
    sweep()
    owner.move(spam(), JUNK, "All Mail")
    assert sweep() == (0, 0, 0)


def test_unsure_mail_waits_in_its_folder_and_teaches_where_it_is_filed(owner, sweep):
    offers = [letter(f"offer {number}", f"a{number}@example.com") for number in range(4)]
    owner.receive(*offers, ham())
    owner.create("Maybe")
    assert sweep(unsure="Maybe") == (5, 4, 0) and owner.mails("Maybe") == offers
    for offer, target in zip(offers, (JUNK, "INBOX", TRASH), strict=False):
        owner.move(offer, "Maybe", target)
    owner.read(offers[3], "Maybe")
    assert (sweep(), sweep(days_later=20)) == ((0, 0, 2), (0, 0, 0))  # even without the option
    assert sweep.known == {"offer 0": "spam", "offer 1": "ham"}
    assert {n: c for n, c in sweep.journal.totals().items() if c} == {"scored": 5, "unsure": 4}


def test_undo_takes_back_the_last_moves_and_teaches_nothing(owner, sweep):
    owner.receive(spam(1))
    sweep()
    offer = letter("offer", "a@example.com")
    owner.receive(spam(2), spam(3), spam(4), offer)
    owner.receive(spam(5), folder=JUNK)
    owner.create("Maybe")
    sweep(unsure="Maybe")
    owner.read(spam(2), JUNK)
    owner.move(spam(4), JUNK, TRASH)
    sweep()
    assert (sweep(undo=True), sweep(undo=True)) == ((0, 3, 0), (0, 0, 0))
    assert sweep() == sweep(days_later=10) == (0, 0, 0)
    assert owner.mails() == sorted([spam(2), spam(3), offer])
    assert owner.mails(JUNK) == [spam(1), spam(5)]
    owner.move(spam(3), "INBOX", JUNK)
    assert sweep(days_later=10) == (0, 0, 1) and sweep.known == {"prize 3": "spam"}


def test_a_first_sweep_learns_only_the_latest_of_the_old_mail(owner, sweep, monkeypatch):
    monkeypatch.setattr(rules, "_OLD_MAILS", 2)
    for number in (1, 3, 2, 4):
        owner.receive(ham(number), flags=READ, days_ago=100 * number)
    owner.receive(ham(5), folder="Sent", flags=READ, days_ago=10)
    assert (sweep(), sweep()) == ((0, 0, 2), (0, 0, 0))
    assert sweep.known == {"lunch 1": "ham", "lunch 2": "ham"}


def test_mail_from_a_long_pause_is_still_new(owner, sweep):
    sweep()
    owner.receive(spam())
    assert sweep(days_later=60) == (1, 1, 0)


def test_a_mail_that_is_read_during_the_sweep_stays(owner, sweep):
    owner.receive(spam())
    assert sweep(meanwhile=lambda: owner.read(spam())) == (1, 0, 0)
    assert sweep() == (0, 0, 0) and owner.mails() == [spam()]


def test_renumbering_changes_nothing_and_hides_no_move(owner, sweep):
    owner.receive(spam(1), spam(2), spam(3), ham(1), ham(2))
    sweep()
    owner.move(spam(1), JUNK, "INBOX")
    sweep()
    owner.move(spam(2), JUNK, "INBOX")
    owner.move(ham(2), "INBOX", JUNK)
    owner.receive(spam(4))
    owner.renumber("INBOX")
    owner.renumber(JUNK)
    assert sweep() == (1, 1, 2)
    assert sweep.known == {"prize 1": "ham", "prize 2": "ham", "lunch 2": "spam"}
    assert owner.mails() == [ham(1), spam(1), spam(2)]


def test_a_rescue_to_another_folder_outlasts_renumbering(owner, sweep):
    owner.receive(spam())
    owner.create("Bills")
    sweep()
    owner.move(spam(), JUNK, "Bills")
    owner.renumber(JUNK)
    assert sweep() == (0, 0, 1)
    owner.move(spam(), "Bills", "INBOX")
    assert sweep() == (0, 0, 0)


def test_renaming_junk_rescues_nothing(owner, sweep):
    owner.receive(spam(), folder="Spam")
    sweep()
    (owner.maildir / ".Spam").rename(owner.maildir / ".Rubbish of last year")
    assert sweep() == sweep(days_later=10) == (0, 0, 0)


def test_malformed_mail_holds_up_nothing(owner, sweep):
    broken = [
        b"\xff\xfe\x01" * 99,
        b"no header",
        b"\n",
        b"Content-Type: multipart/x; boundary=\n\n--",
    ]
    owner.receive(*broken, spam())
    assert sweep()[1:] == (1, 0) and owner.mails() == sorted(broken)


ALL_MAIL = """
mail_plugins = virtual
namespace views {
  prefix = Views.
  separator = .
  location = virtual:{folder}/views:INDEX=~/views
  mailbox Everything {
    special_use = \\All
  }
}
"""


@pytest.mark.parametrize("shows", ["*", "*\n-Ind*\n-Kosz*"], ids=["with Junk", "as Gmail"])
def test_all_mail_is_no_place_of_its_own(shows, tmp_path):
    files = {"views/Everything/dovecot-virtual": f"{shows}\n  all\n"}
    with dovecot(ALL_MAIL, files) as server, server.new_owner() as owner:
        sweep = Sweeper(owner, tmp_path)
        owner.receive(spam(1), spam(2), ham(1))
        owner.receive(ham(2), folder="Sent", flags=READ)
        assert len(owner.mails("Views.Everything")) == 4
        assert (sweep(), sweep()) == ((3, 2, 0), (0, 0, 0))
        owner.move(spam(1), JUNK, TRASH)
        owner.move(spam(2), JUNK, "INBOX")
        owner.move(ham(1), "INBOX", JUNK)
        assert (sweep(), sweep(days_later=10)) == ((0, 0, 2), (0, 0, 0))
        assert sweep.known == {"prize 2": "ham", "lunch 1": "spam"}
