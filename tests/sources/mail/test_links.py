from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources.mail.links import site_of, unwrapped
from nbcli.sources.read import one_message
from support import mail

LINK = "https://my-bank.test/a_b?c=1#d"


def safe_link(link, host="eur01.safelinks.protection.outlook.com"):
    return f"https://{host}/?url={quote(link, safe='')}&data=05%7C02&reserved=0"


WRAPPED = [
    safe_link(LINK),
    "https://urldefense.proofpoint.com/v1/url?u=https://my-bank.test/a_b?c%3D1%23d&k=x",
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__my-2Dbank.test_a-5Fb-3Fc-3D1-23d&d=x",
    "https://urldefense.com/v3/__https://my-bank.test/a_b?c=1*d__;Iw!!key!mark$",
    "https://urldefense.com/v3/__https://my-bank.test/a_b?c**Bd__;PTEj!!key!mark$",
]


@pytest.mark.parametrize("wrapped", [*WRAPPED, safe_link(WRAPPED[3])])
def test_a_wrapped_link_is_read_as_it_was_sent(wrapped):
    assert one_message(mail(f"see <{wrapped}> now")).text.strip() == f"see <{LINK}> now"
    page = mail(f'<a href="{wrapped}">a.test</a>', headers="Content-Type: text/html\n")
    assert one_message(page).links[0].target == LINK
    assert one_message(page, tokenizer=2).links[0].target == wrapped


@pytest.mark.parametrize(
    "host",
    ["safelinks.protection.outlook.com.other.test", "safelinks.protection.outlook.com@other.test"],
)
def test_only_the_gateways_own_host_is_unwrapped(host):
    assert unwrapped(safe_link(LINK, host)) == safe_link(LINK, host)


@given(st.lists(st.sampled_from(["v3/__", "v2/", "?u=", "*", "__;", "-", "A", "%", "!", "$", "é"])))
def test_a_broken_wrapper_leaves_the_text_around_it(parts):
    found = unwrapped(f"a https://urldefense.com/{''.join(parts)} b")
    assert found.startswith("a ") and found.endswith(" b")


@pytest.mark.parametrize(
    ("host", "site"),
    [
        ("a.b.example.co.uk.", "example.co.uk"),
        ("www.xn--bcher-kva.de", "bücher.de"),
        ("a.xn--!.test", "xn--!.test"),
        ("192.0.2.7", "192.0.2.7"),
        ("localhost", "localhost"),
        ("", ""),
    ],
)
def test_sites(host, site):
    assert site_of(host) == site
