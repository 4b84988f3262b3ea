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
ICLOUD = (
    "Received: from p00-smtpin-7 by p12-mailgateway-3 (mailgateway 1) with SMTP id 1; date\n"
    + results("spf=fail", "spf.icloud.com;")
    + BORDER.replace("mx.home.test", "p00-smtpin-7 (Postfix)")
    + FORGED
)
MICROSOFT = (
    "Received: from a.prod.exchangelabs.com (2603:10b6::1) by b.prod.exchangelabs.com; date\n"
    "Received: from c.prod.outlook.com (2603:10b6::2) by a.prod.exchangelabs.com; date\n"
    "Received: from d.prod.outlook.com (2603:10b6::3) by c.outlook.office365.com; date\n"
    + results("spf=fail", "")
    + "Received: from x.outlook.com (203.0.113.5) by d.mail.protection.outlook.com; date\n"
    + results("dmarc=pass", "")
    + SENDERS
)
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
    "a neighbour under a public suffix": (
        BORDER.replace("home.test", "home.or.jp") + results("dmarc=pass", "sender.or.jp;"),
        (),
    ),
    "an inner hop with a verified name": (
        "Received: from a (mx.home.test [198.51.100.2]) by store.home.test; date\n" + OURS + BORDER,
        FAILED,
    ),
    "an inner hop at Exim": (
        "Received: from mx.home.test ([198.51.100.2]) by in.home.test with esmtp (Exim 4.96)\n"
        + LOCAL
        + OURS
        + BORDER,
        FAILED,
    ),
    "iCloud": (ICLOUD, FAILED),
    "a Microsoft tenant": (MICROSOFT, FAILED),
    "the sender's Received-SPF": (BORDER + "Received-SPF: pass (sender.test)\n", ()),
}


@pytest.mark.parametrize("case", CASES)
def test_only_the_receiving_server_is_believed(case):
    fields, checks = CASES[case]
    assert one_message(fields.encode() + mail("hello")).checks == checks


@pytest.mark.parametrize(
    "source",
    [
        "mx.home.test (out.sender.test [203.0.113.5])",
        "mx.home.test (unknown [203.0.113.5])",
        "mx.home.test ([203.0.113.5])",
        "mx.home.test (in.home.test [203.0.113.5] (may be forged))",
        "localhost by mx.home.test with LMTP (out.sender.test [203.0.113.5])",
        "dotless (unknown [203.0.113.5])",
        "[203.0.113.5] (helo=mx.home.test)",
        "unknown (HELO mx.home.test) (203.0.113.5)",
        "unknown (HELO [10.0.0.1]) (user@203.0.113.5)",
        "203.0.113.5 (EHLO [10.0.0.1])",
    ],
)
def test_a_helo_name_does_not_move_the_border(source):
    fields = f"Received: from {source} by mx.home.test; date\n" + SENDERS + FORGED + BORDER
    assert one_message(fields.encode() + mail("hello")).checks == ()


@pytest.mark.parametrize("fields", [ICLOUD, MICROSOFT])
def test_an_older_model_finds_the_border_where_it_did(fields):
    assert one_message(fields.encode() + mail("hello"), tokenizer=2).checks == ()


def test_a_body_holds_no_results():
    assert one_message(OURS.encode() + mail(FORGED)).checks == FAILED
