import io
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.serve import spamd_protocol
from nbcli.serve.spamd_protocol import RefusalError, Status, read_request
from serving import request


def read(data):
    return read_request(io.BufferedReader(io.BytesIO(data)), io.BytesIO())


@given(st.binary(max_size=30), st.sampled_from([1, 9000]), st.booleans())
def test_a_mail_arrives_whole(piece, copies, compressed):
    mail = piece * copies
    sent = (zlib.compress(mail), "Compress: zlib") if compressed else (mail, "Unknown: field")
    found = read(request("CHECK", *sent) + b"more")
    assert (found.mail.read(), found.size) == (mail, len(mail))


def test_a_mail_with_no_length_ends_with_the_stream():
    assert read(b"PROCESS SPAMC/1.0\n\nSubject: a\n").mail.read() == b"Subject: a\n"


def test_field_names_have_no_case():
    assert read(b"CHECK SPAMC/1.2\r\nCONTENT-LENGTH:  2 \r\n\r\nabc").mail.read() == b"ab"


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"hello\r\n\r\n", "no spamd command"),
        (b"FETCH SPAMC/1.5\r\n\r\n", "no spamd command"),
        (b"CHECK SPAMC/1.5\r\nUser: a", "cut short"),
        (b"CHECK SPAMC/1.5\r\n" + b"User: a\r\n" * 200 + b"\r\n", "malformed"),
        (b"CHECK SPAMC/1.5\r\nUser: " + b"a" * 9000 + b"\r\n\r\n", "malformed"),
        (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", "not a number"),
        (request("CHECK", b"whole")[:-1], "shorter than"),
        (request("CHECK", b"plain", "Compress: gzip"), "only compression"),
        (request("CHECK", b"plain", "Compress: zlib"), "damaged"),
        (request("CHECK", zlib.compress(b"mail")[:-1], "Compress: zlib"), "cut short"),
        (request("CHECK", zlib.compress(b"mail") + b"more", "Compress: zlib"), "damaged"),
    ],
    ids=range(11),
)
def test_a_broken_request_is_told_why(data, why):
    with pytest.raises(RefusalError, match=why) as refusal:
        read(data)
    assert refusal.value.reply().startswith(b"SPAMD/1.0 76 ")


@pytest.mark.parametrize(
    "data",
    [
        b"CHECK SPAMC/1.5\r\nContent-length: 1001\r\n\r\n",
        b"CHECK SPAMC/1.0\r\n\r\n" + bytes(1001),
        request("CHECK", zlib.compress(bytes(1001)), "Compress: zlib"),
    ],
    ids=["declared", "sent", "inflated"],
)
def test_the_limit_holds_however_the_mail_comes(data, monkeypatch):
    monkeypatch.setattr(spamd_protocol, "MOST_BYTES", 1000)
    with pytest.raises(RefusalError, match="limit of 1,000 bytes") as refusal:
        read(data)
    assert refusal.value.status == Status.EX_DATAERR


pieces = [b"CHECK SPAMC/1.5\r\n", b"Content-length: ", b"3", b"\r\n", b"Compress: zlib\r\n"]


@given(st.lists(st.sampled_from(pieces) | st.binary(min_size=1, max_size=4), min_size=1))
def test_any_bytes_are_a_request_or_are_refused_in_one_line(parts):
    try:
        found = read(b"".join(parts))
    except RefusalError as refusal:
        assert refusal.reply().count(b"\n") == 1
    else:
        assert found.size == len(found.mail.read())
