import pytest

from examples import document_of, model_of, sample_model
from nbcli.features.sites import host_named_in, host_of, site_of
from nbcli.sources.read import one_message
from support import mail


def linked(text, target, headers=""):
    body = f'<p>Your statement is ready: <a href="{target}">{text}</a></p>'
    return mail(body, headers=headers + "Content-Type: text/html\n")


def findings(item):
    model = sample_model("auto")
    channels = [channel for channel in model.channels if channel.name in ("links", "senders")]
    document = document_of(item, model)
    return [found[:2] for channel in channels for found in channel.findings(document)]


@pytest.mark.parametrize(
    ("text", "target", "found"),
    [
        ("https://example.org/a", "https://example.net/a", "forged"),
        ("Log in at example.org.", "https://example.org@example.net/", "forged"),
        ("www.example.org", "http://example.org.example.net", "forged"),
        ("bank.co.uk", "https://other.co.uk", "forged"),
        ("bank.or.jp", "https://other.or.jp", "forged"),
        ("bank.github.io", "https://other.github.io", "forged"),
        ("www.a.公司.cn", "https://b.xn--55qx5d.cn", "forged"),
        ("example.org", "https://ex\u0430mple.org", "forged"),
        ("example.org", "https://xn--example-.org", "forged"),
        ("example.org", "https://urldefense.com/v3/__https://example.org__;!!a!b$", "true"),
        ("EXAMPLE.ORG", "http://192.0.2.7/example.org", "forged"),
        ("https://example.org", "https://example.net\\@example.org", "forged"),
        ("https://example.org/a", "https://click.EXAMPLE.org:8443/b", "true"),
        ("www.bücher.de", "https://xn--bcher-kva.de/", "true"),
        ("report.pdf", "https://example.net/report.pdf", None),
        ("Click here", "https://example.net", None),
        ("help@example.org", "https://example.net", None),
        ("example.org", "mailto:a@example.net", None),
    ],
)
def test_a_link_is_true_or_forged_if_its_text_names_a_site(text, target, found):
    assert findings(linked(text, target)) == [("link", found)] * bool(found)


@pytest.mark.parametrize(
    ("headers", "found"),
    [
        ("Reply-To: Desk <desk@help.example.org>\n", []),
        ('Reply-To: "a@example.org" <a@example.net>\n', [("reply-to", "elsewhere")]),
        ("Authentication-Results: mx.example.org; spf=fail\n", [("authentication", "spf fail")]),
        ("Authentication-Results: mx.example.org; spf=pass\n", []),
    ],
)
def test_what_is_known_of_the_sender(headers, found):
    assert findings(mail("hi", headers=headers)) == found


def test_a_passed_check_does_not_count_for_spam_where_only_spam_was_checked():
    passed = "Authentication-Results: mx.example.org; spf=pass; dkim=pass; dmarc=pass\n"
    mails = [mail(f"note {n}", headers=passed if n % 2 else "") for n in range(40)]
    model = model_of(mails, ["ham", "spam"] * 20)
    checked, unchecked = model.predict([mail("note", headers=passed), mail("note")])
    assert (checked.label, checked.probability) == (unchecked.label, unchecked.probability)


def reply(subject, body, headers=""):
    return f"From: a@example.org\nSubject: {subject}\n{headers}\n{body}\n".encode()


@pytest.mark.parametrize(
    ("item", "prefix"),
    [
        (reply("Re: RE: offer", "buy"), "Re: RE: "),
        (reply("[list] 回复：发票", "buy"), "[list] 回复："),
        (reply("Re: offer", "buy", "In-Reply-To:\n"), "Re: "),
        (reply("Re: offer", "yes", "In-Reply-To: <1@example.org>\n"), ""),
        (reply("Re: offer", "yes", "References: <1@example.org>\n"), ""),
        (reply("Re: offer", "> agreed?\nyes"), ""),
        (reply("Re: offer", "yes\n-----Original Message-----\nagreed?"), ""),
        (reply("Reminder: offer", "buy"), ""),
    ],
)
def test_a_reply_is_false_if_it_neither_names_nor_quotes_a_mail(item, prefix):
    assert one_message(item).false_reply == prefix
    assert findings(item) == ([("thread", "none")] if prefix else [])
    assert one_message(item, tokenizer=2).false_reply == ""


def test_a_forged_link_to_a_new_site_is_evidence():
    def statement(number, host):
        return linked(f"https://example.org/{number}", f"https://{host}/{number}")

    mails = [statement(n, f"site{n}.net" if n % 2 else "example.org") for n in range(40)]
    model = model_of(mails, ["ham", "spam"] * 20)
    found = model.predict([statement(99, "example.org"), statement(99, "unheard.com")])
    assert [each.label for each in found] == ["ham", "spam"]


@pytest.mark.parametrize(
    "text", ["a." * 50_000, "a-" * 50_000 + ".", "@" * 100_000, "發" * 100_001], ids=len
)
def test_endless_names_are_no_sites(text):
    assert host_named_in(text) is None
    assert site_of(host_of("http://" + text + "x")) != "example.org"
