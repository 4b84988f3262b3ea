"""Habits of hosted servers that Dovecot lacks, imitated by changing its replies as they arrive."""

import imaplib
import re

import pytest

from nbcli.sources.imap import client as imap
from nbcli.sources.imap.client import connected
from nbcli.sources.imap.url import parse_url
from nbcli.sources.read import batches, documents_in
from nbcli.sources.read_options import ReadOptions
from servers import changed_replies
from support import mail


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(imap.time, "sleep", (taken := []).append)
    return taken


@pytest.fixture
def read(owner, monkeypatch, pauses):
    """Reads the inbox, and returns each mail's text or error, and then the warnings."""
    for name in ("NBCLI_PASSWORD", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, owner.env[name])
    owner.receive(*(mail(str(number)) for number in range(1, 9)))

    def read(change):
        warnings = []
        with changed_replies(change):
            found = list(batches([owner.url], ReadOptions(warn=warnings.append)))
        return [d.error or d.text.strip() for b in found for d in documents_in(b)] + warnings

    return read


ALL = [*"12345678"]


def asks_for(uid, command):
    found = re.match(r"UID FETCH (\S+)", command)
    return bool(found) and str(uid) in found[1].split(",")


def test_the_client_names_itself_before_it_opens_a_folder(read):
    commands = []
    assert read(lambda command, responses: commands.append(command)) == ALL
    verbs = [command.split()[0] for command in commands]
    assert '"nbcli"' in commands[verbs.index("ID")] and verbs.index("ID") < verbs.index("EXAMINE")
    assert read(lambda command, responses: command.startswith("ID") and "BAD Unknown") == ALL


def test_a_throttled_command_is_repeated_after_the_time_that_the_server_names(read, pauses):
    def exchange(command, responses):
        if "BODY" in command and len(pauses) < 2:
            return "BAD Request is throttled. Suggested Backoff Time: 1500 milliseconds"

    assert read(exchange) == ALL and pauses == [1.5, 1.5]


@pytest.mark.parametrize(
    ("refusal", "most_requests"),
    [
        ("BAD Request is throttled. Suggested Backoff Time: 10 milliseconds", 4),
        ("BAD Request is throttled. Suggested Backoff Time: 299000 milliseconds", 1),
        ("NO [UNAVAILABLE] Service is temporarily not available", 7),
    ],
)
def test_a_server_that_stays_busy_is_left_in_peace(read, refusal, most_requests):
    asked = []
    said = read(lambda command, responses: "BODY" in command and not asked.append(1) and refusal)
    assert "the server is busy" in said[-1] and refusal.split()[1] in said[-1]
    assert len(asked) == most_requests


@pytest.mark.parametrize(
    "status", ["NO [UNAVAILABLE] Server error", "NO It no longer exists", "OK Done", None]
)
def test_a_mail_that_fails_every_command_is_named_and_costs_only_itself(read, status):
    def lose_the_third(command, responses):
        if asks_for(3, command):
            if not status:
                raise imaplib.IMAP4.abort("socket error: EOF")
            responses.pop("FETCH", None)
            return status

    found = read(lose_the_third)
    assert re.search(r"\.3: the server cannot give this mail", found.pop(2))
    assert found == [*"1245678"]


def test_a_mail_that_is_deleted_during_the_run_is_no_error(read, owner):
    def exchange(command, responses):
        if asks_for(3, command):
            owner.client.select_folder("INBOX")
            owner.client.delete_messages([3])
            owner.client.expunge()
            return "NO Some of the requested messages no longer exist."

    assert read(exchange) == [*"1245678"]


def test_mails_without_sizes_are_read(read):
    def unsized(command, responses):
        if "RFC822.SIZE" in command:
            responses["FETCH"] = [re.sub(rb"SIZE \d+", b"SIZE NIL", r) for r in responses["FETCH"]]

    assert read(unsized) == ALL


def test_a_search_is_answered_in_several_lines_and_pages(read):
    def yahoo(command, responses):
        if "SEARCH" in command:
            uids = responses["SEARCH"][0].split()
            responses["SEARCH"] = uids[-3:]
            if len(uids) > 3:
                responses["MESSAGELIMIT"] = [b"3 " + uids[-3]]

    assert read(yahoo) == ALL


def test_part_of_a_folder_is_not_taken_for_all(read):
    def window(command, responses):
        if "UNDELETED" in command:
            responses["SEARCH"] = [b"7 8"]

    *found, warning = read(window)
    assert found == ["7", "8"] and "lists only 2 of its 8 mails" in warning


def test_folder_names_in_every_spelling(read, owner):
    def odd_names(command, responses):
        if command.startswith("LIST"):
            responses["LIST"] = [
                rb'(\HasNoChildren) "/" To	do',
                rb'() "\\" "a\\b \"c\""',
                rb"() NIL 007",
                (rb'(\Junk) "." {6}', b"x.y(z)"),
                b"",
                rb'(\Noselect) "/" Parent',
                b"nonsense",
            ]

    with changed_replies(odd_names), connected(parse_url(owner.url).login, None) as server:
        folders = server.folders()
    assert [folder.name for folder in folders] == ["To\tdo", 'a/b "c"', "007", "x/y(z)"]
    assert folders[-1].uses == {"junk"}
