"""What the commands answer, to the real spamc where its reading matters."""

import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.model.store import Store
from nbcli.serve.commands import Answers
from nbcli.serve.scorer import Scorer, SpamModel, points
from nbcli.serve.spamd_protocol import read_request
from nbcli.sources import limits
from serving import DOUBTFUL, HAM, SPAM, request, serving
from support import mail, run

FORGED = b"X-Spam-Flag: YES\nx-spam-status: Yes,\n score=50\nX-Nbcli: spam, probability=1\n"
OURS = rb"(?m)^X-(?:Nbcli|Spam-Flag|Spam-Status): .*\n"


def test_ping_and_skip(server):
    assert server.send(b"PING SPAMC/1.5\r\n\r\n") == b"SPAMD/1.5 0 PONG\r\n"
    assert server.send(b"PING SPAMC/1.2\r\n") == b"SPAMD/1.5 0 PONG\r\n"
    assert server.send(b"SKIP SPAMC/1.5\r\n\r\n") == b""


@pytest.mark.parametrize(
    ("message", "code", "symbol"),
    [(SPAM, 1, b"NBCLI_SPAM"), (HAM, 0, b"NBCLI_HAM"), (DOUBTFUL, 0, b"NBCLI_UNSURE")],
    ids=["spam", "ham", "doubtful"],
)
def test_spamc_reads_each_kind_of_reply(server, message, code, symbol):
    check = server.spamc("-c", message=message)
    score, threshold = map(float, check.stdout.split(b"/"))
    assert (check.returncode, score >= 5, threshold) == (code, code, 5)
    assert server.spamc("-y", message=message).stdout == symbol
    report = server.spamc("-R", message=message).stdout
    assert report.startswith(check.stdout) and re.search(b"prize|lunch", report)
    if_spam = server.spamc("-r", message=message)
    assert (if_spam.returncode, if_spam.stdout) == (0, report * code)


def test_caution_can_be_turned_off(model):
    with serving(model, "--no-cautious") as server:
        assert server.is_spam(DOUBTFUL)


def test_the_verdict_field_is_the_filters(server, model):
    filtered = run("filter", "-m", model, "--cautious", stdin=DOUBTFUL).stdout
    assert filtered.splitlines()[0] in server.send(request("PROCESS", DOUBTFUL)).splitlines()


@pytest.mark.parametrize("option", ["-f", "--headers"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_forged_fields_go_and_every_other_byte_stays(server, option, newline):
    ham = (HAM + b"X-Spam-Flag: quoted\n\xff\n").replace(b"\n", newline)
    marked = server.spamc(option, message=FORGED.replace(b"\n", newline) + ham).stdout
    verdict, status, rest = marked.split(newline, 2)
    assert verdict.startswith(b"X-Nbcli: ham, ") and rest == ham
    assert re.fullmatch(rb"X-Spam-Status: No, score=-\d+\.\d required=5.0 tests=NBCLI_HAM", status)


def test_a_large_spam_is_flagged_below_its_envelope(server):
    envelope = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
    spam = envelope + SPAM + b"prize cash\n" * 100_000
    marked = server.spamc(message=spam).stdout
    assert re.match(rb"From .*\nX-Nbcli: spam.*\nX-Spam-Flag: YES\nX-Spam-Status: Yes, ", marked)
    assert re.sub(OURS, b"", marked) == spam


fragments = [b"Subject: hi", b"From a\n", b"prize", b"\n", b"\r\n", b" ", b"\0", b"\xff"]


@given(st.lists(st.sampled_from(fragments), max_size=10).map(b"".join))
def test_any_bytes_come_back(server, message):
    head, _, marked = server.send(request("PROCESS", message)).partition(b"\r\n\r\n")
    assert f"Content-length: {len(marked)}\r\n".encode() in head
    assert re.subn(rb"X-Nbcli: .*\n(?:X-Spam-.*\n)+", b"", marked) == (message, 1)


def test_headers_end_where_spamc_begins_the_body(server):
    mixed = b"Received: here\n" + HAM.replace(b"\n", b"\r\n") + b"\n\nmore\n"
    assert re.sub(OURS, b"", server.spamc("--headers", message=mixed).stdout) == mixed


def test_exim_gets_the_one_form_that_it_can_read(server):
    reply = server.send(request("REPORT", SPAM, "User: nobody", version="1.2"))
    assert re.match(rb"SPAMD/1.1 0 EX_OK\r\nSpam: True ; \d+\.\d / 5.0\r\n\r\n\S", reply)


def test_a_report_can_be_folded_into_a_header(server):
    reply = server.send(request("REPORT", mail("prize \x1b[2J\0 " + "a" * 5000, "\x1b[2J")))
    lines = reply.partition(b"\r\n\r\n")[2].decode().splitlines()
    assert len(lines) > 2 and all(s.strip() and s.isprintable() and len(s) < 200 for s in lines)


@given(st.floats(allow_nan=False), st.floats(-30, 30), st.booleans())
def test_the_printed_score_is_on_the_verdicts_side(log_odds, needed, is_spam):
    score = float(f"{points(log_odds, needed, is_spam):.1f}")
    assert (score >= 5) == is_spam and abs(score) < 100


def test_a_point_is_a_unit_of_log_odds():
    assert [points(odds, 8, odds >= 8) for odds in (0, 7.99, 8, 10.5)] == [-3, 4.9, 5, 7.5]


def fail(*_):
    raise MemoryError


def answer(model, data):
    warnings = []
    answers = Answers(Scorer(Store(model), {}, warnings.append), None, warnings.append)
    reply = answers(read_request(io.BufferedReader(io.BytesIO(data)), io.BytesIO()))
    return b"".join(reply), warnings


def test_a_mail_that_cannot_be_scored_goes_on_without_its_forgeries(model, monkeypatch):
    judge = SpamModel.judge
    monkeypatch.setattr(SpamModel, "judge", lambda self, m: fail() if m == SPAM else judge(self, m))
    reply, warnings = answer(model, request("PROCESS", FORGED + SPAM))
    head, _, marked = reply.partition(b"\r\n\r\n")
    assert head.endswith(b"Spam: False ; 0.0 / 5.0") and re.sub(OURS, b"", marked) == SPAM
    assert marked.startswith(b"X-Nbcli: unsure") and b"NBCLI_NOT_SCORED" in marked
    assert b"YES" not in marked and warnings == ["a mail goes on unscored: MemoryError()"]


def test_a_verdict_outlives_its_explanation(model, monkeypatch):
    monkeypatch.setattr("nbcli.serve.commands.explanation_lines", fail)
    reply, warnings = answer(model, request("REPORT", SPAM))
    assert b"Spam: True" in reply and warnings == ["a verdict goes unexplained: MemoryError()"]


def test_a_mail_past_the_reading_limit_comes_back_whole(model, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1000)
    long = SPAM + b"prize\n" * 1000
    marked = answer(model, request("PROCESS", long))[0].partition(b"\r\n\r\n")[2]
    assert b"tests=NBCLI_SPAM,NBCLI_READ_IN_PART" in marked and re.sub(OURS, b"", marked) == long


def test_a_small_mail_does_not_queue_behind_large_ones(model, monkeypatch):
    def ask(message):
        data = io.BufferedReader(io.BytesIO(request("CHECK", message)))
        return b"".join(answers(read_request(data, io.BytesIO())))

    def slow_if_large(self, message):
        assert message == SPAM or released.wait(60)
        return judge(self, SPAM)

    answers = Answers(Scorer(Store(model), {}, print), None, print)
    judge, released = SpamModel.judge, Event()
    monkeypatch.setattr(SpamModel, "judge", slow_if_large)
    with ThreadPoolExecutor(9) as clients:
        large = [clients.submit(ask, bytes(300_000)) for _ in range(8)]
        try:
            assert b"Spam: True" in clients.submit(ask, SPAM).result(30)
            assert not any(each.done() for each in large)
        finally:
            released.set()


SIDE_BY_SIDE = """
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from nbcli.lazy import lazy

class Mail:
    @lazy
    def tokens(self):
        return [both_at_work.wait(10)]

both_at_work, mails = Barrier(2), [Mail(), Mail()]
found = [*ThreadPoolExecutor(2).map(lambda mail: mail.tokens, mails)]
assert all(mail.tokens is tokens for mail, tokens in zip(mails, found))
"""


def test_two_mails_can_be_cut_into_tokens_at_once():
    assert subprocess.run([sys.executable, "-c", SIDE_BY_SIDE]).returncode == 0
