import pytest

from nbcli.sources.read import one_message
from support import mail

BORDER = "Received: from out.sender.test (out.sender.test [203.0.113.5])\n\tby mx.home.test; date\n"
LOCAL = "Received: from localhost (localhost [127.0.0.1]) by store.home.test; date\n"
FETCHED = "Received: from imap.home.test [198.51.100.1] by laptop with IMAP (fetchmail); date\n"
SENDERS = "Received: from pc ([10.0.0.2]) by out.sender.test; date\n"
FAILED = (("spf", "fail"),)


def results(text, server="mx.home.test;"):
    return f"Authentication-Results: {server}\n\t{text}\n"


OURS, FORGED = results("spf=fail smtp.mailfrom=sender.test"), results("spf=pass; dmarc=pass")
CASES = {
    "above the border": (OURS + BORDER, FAILED),
    "below local hops": (FETCHED + LOCAL + OURS + BORDER, FAILED),
    "just below the border": (LOCAL + BORDER + OURS + SENDERS + FORGED, FAILED),
    "forged below ours": (OURS + BORDER + FORGED, FAILED),
    "forged, with none of ours": (BORDER + SENDERS + FORGED, ()),
    "the sender's own server": (BORDER + results("spf=pass", "out.sender.test;"), ()),
    "no name": (BORDER + results("spf=pass", ""), ()),
    "no name, from Microsoft": (
        BORDER.replace("home.test", "outlook.com") + results("spf=fail", ""),
        FAILED,
    ),
    "a greeting that claims to be local": (
        BORDER.replace("from out.sender.test", "from [127.0.0.1]") + SENDERS + FORGED + BORDER,
        (),
    ),
    "no routing": (OURS + results("dkim=pass", "other.test;"), FAILED),
    "a field for each check": (
        results("dmarc=none") + results("dkim=fail; DKIM=Pass") + OURS + BORDER,
        (("spf", "fail"), ("dkim", "pass"), ("dmarc", "none")),
    ),
    "the sender's words within ours": (
        results('spf=fail (a (b); dkim=pass) smtp.mailfrom="; dmarc=pass"@sender.test') + BORDER,
        FAILED,
    ),
    "Received-SPF": ("Received-SPF: Fail (no)\n" + BORDER + "Received-SPF: pass\n", FAILED),
    "the sender's Received-SPF": (BORDER + "Received-SPF: pass (sender.test)\n", ()),
}


@pytest.mark.parametrize("case", CASES)
def test_only_the_receiving_server_is_believed(case):
    fields, checks = CASES[case]
    assert one_message(fields.encode() + mail("hello")).checks == checks


def test_a_body_holds_no_results():
    assert one_message(OURS.encode() + mail(FORGED)).checks == FAILED
