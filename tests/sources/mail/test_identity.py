import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources.mail.identity import identity_of
from nbcli.sources.mail.message import read_mail

MAIL = (
    b"From: Ann <ann@example.org>\nTo: bo@example.net\nSubject: Lunch on Friday\n"
    b"Date: Mon, 1 Jan 2024 01:00:00 +0100\nMessage-ID: <1@example.org>\n\n"
    b"Noon?\nFrom the station it is a short walk.\n"
)
ENVELOPE = b"From ann@example.org Tue Jan  2 00:00:00 2024\n"
RECEIVED = b"Received: from a (b; c)\n\tby mx.example.net; Wed, 3 Jan 2024 02:00:00 +0200 (EET)\n"
NEW_YEAR, DAY = 1704067200, 86400
TAGS = [b"[SPAM]", b"****SPAM(7.1)****", b"*** SPAM ***", b"{Spam?}", b"SPAM:", b"[Junk] [spam 5]"]


def test_identities_never_change():
    hashed = (
        b"date:Mon,1Jan202401:00:00+0100\nfrom:Ann<ann@example.org>\nmessage-id:<1@example.org>\n"
        b"subject:LunchonFriday\nto:bo@example.net\n\nNoon?\nFrom the station it is a short walk."
    )
    assert identity_of(MAIL) == int(hashlib.sha256(hashed).hexdigest()[:16], 16)
    assert identity_of(b"") == 0x75A11DA44C802486


@pytest.mark.parametrize(
    "delivered",
    [
        MAIL.replace(b"\n", b"\r\n"),
        MAIL.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf\n" + MAIL + b"\n\n",
        ENVELOPE + b">" + ENVELOPE + MAIL.replace(b"\nFrom the", b"\n>>From the"),
        RECEIVED + b"X-Nbcli: spam\n" + MAIL.replace(b"\n\n", b"\nStatus: RO\nX-UID: 7\n\n"),
        MAIL.replace(b"on Friday", b"on\n\tFriday").replace(b"Message-ID", b"Message-Id"),
        *(MAIL.replace(b"Lunch", tag + b" Lunch") for tag in TAGS),
    ],
)
def test_delivery_changes_nothing(delivered):
    assert identity_of(delivered) == identity_of(MAIL)


@pytest.mark.parametrize("word", [b"Ann", b"bo@", b"Lunch", b"Jan", b"<1", b"Noon", b"walk"])
def test_what_the_author_wrote_counts(word):
    assert identity_of(MAIL.replace(word, word + b"x")) != identity_of(MAIL)


def test_a_body_counts_without_an_empty_line_above_it():
    assert identity_of(b"Subject: a\nyes\n") != identity_of(b"Subject: a\nno\n")


@given(st.binary())
def test_any_bytes_have_an_identity(data):
    assert 0 < identity_of(data) < 2**64


@pytest.mark.parametrize(
    ("mail", "time"),
    [
        (MAIL, NEW_YEAR),
        (ENVELOPE + MAIL, NEW_YEAR + DAY),
        (b"From 17@xxx Tue Jan 02 01:00:00 +0100 2024\n" + MAIL, NEW_YEAR + DAY),
        (ENVELOPE + RECEIVED + RECEIVED.replace(b"3 Jan", b"9 Jan") + MAIL, NEW_YEAR + 2 * DAY),
        (b"Received: by mx; 45 Jan 2024 00:00:00\n" + MAIL, NEW_YEAR),
        (b"Date: soon\n\nhello", None),
    ],
)
def test_a_mail_to_learn_from_has_its_identity_and_its_time_of_arrival(mail, time):
    (document,) = read_mail(mail, "m", None, None, for_learning=True)
    assert (document.identity, document.time) == (identity_of(mail), time)
