"""The edges of single rules, which a whole sweep seldom reaches."""

import pytest

from nbcli.sources.imap.folders import Folder
from nbcli.sweep import rules
from nbcli.sweep.account import Metadata
from nbcli.sweep.folder_roles import Role
from nbcli.sweep.mail_locations import Copy, Survey
from nbcli.sweep.rules import DAY
from nbcli.sweep.state import Failure, Mail, NextStep, State

NOW = 1_000 * DAY


def copy(role, unread=False, name=None):
    name = name or role
    return Copy(Folder(name, name), "1", Role(role), unread, *[False] * 5)


def mail(days_old=10, **fields):
    return Mail(NOW - days_old * DAY, NOW, **fields)


@pytest.mark.parametrize(
    ("roles", "has_stayed"),
    [("inbox", True), ("other", True), ("", False), ("view trash", False), ("inbox trash", True)],
)
def test_a_mail_is_kept_while_it_is_somewhere_and_not_deleted(roles, has_stayed):
    copies = list(map(copy, roles.split()))
    assert rules.has_stayed(mail(step=NextStep.WAIT), copies, NOW) == has_stayed


def test_a_mail_has_never_left_only_while_it_waits_where_it_came():
    waiting = {"step": NextStep.SCORE}
    mails = mail(**waiting), mail(), mail(**waiting, came_from="junk"), mail(**waiting, place="/a")
    assert [rules.has_never_left(each, "inbox") for each in mails] == [True, False, False, False]


def test_only_recent_unread_mail_in_junk_may_come_back():
    assert rules.may_come_back(mail(29), copy("junk", unread=True), NOW)
    assert not rules.may_come_back(mail(31), copy("junk", unread=True), NOW)
    assert not rules.may_come_back(mail(1), copy("trash", unread=True), NOW)


@pytest.mark.parametrize(
    ("followed", "copies", "expected"),
    [
        (mail(), [copy("inbox")], "INBOX"),
        (mail(6), [copy("inbox")], ""),
        (mail(), [copy("inbox", unread=True)], ""),
        (mail(), [copy("archive")], ""),
        (mail(1, filed_as="Bills"), [copy("inbox", unread=True)], "INBOX"),
        (mail(1), [copy("other", name="Bills")], "Bills"),
        (mail(place="junk"), [copy("junk"), copy("other", name="Bills")], ""),
    ],
)
def test_what_the_owner_s_doings_teach_the_filer(followed, copies, expected):
    assert rules.filing_class(followed, copies, "", ["Bills"], NOW) == expected


def test_of_old_mail_only_what_was_read_is_worth_reading():
    ages = {"new": 13, "old": 15, "old and read": 16}
    found = {key: Metadata(NOW - days * DAY) for key, days in ages.items()}
    wanted = rules.worth_reading(found, {"new", "old"}, "INBOX", Role.INBOX, State(), NOW)
    assert wanted == ["new", "old and read"]


def test_the_state_forgets_old_failures_and_the_oldest_filings(monkeypatch):
    monkeypatch.setattr(rules, "_MOST_FILED", 2)
    failures = {"old": Failure(0, NOW - 31 * DAY), "new": Failure(0, NOW - 29 * DAY)}
    state = State(failures=failures, filed=dict.fromkeys("abc", "/Bills"))
    rules.notice(state, Survey({}, {}, {}), NOW)
    assert ([*state.failures], [*state.filed]) == (["new"], ["b", "c"])
