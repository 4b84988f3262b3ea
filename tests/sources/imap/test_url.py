import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.errors import InputError
from nbcli.sources.imap.url import Login, Url, parse_url

ME = Login("imaps", "me", "example.org", 993)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("imaps://me@example.org", Url(ME, "INBOX")),
        ("IMAPS://me@Example.ORG:993/", Url(ME, "INBOX")),
        ("imap://me@[::1]/a/b/", Url(Login("imap", "me", "::1", 143), "a/b")),
        ("imaps://me@a.org@example.org/x@y", Url(ME._replace(user="me@a.org"), "x@y")),
        ("imaps://me%40a.org@example.org/x", Url(ME._replace(user="me@a.org"), "x")),
        ("imaps://me@example.org/Why? #1, 100%", Url(ME, "Why? #1, 100%")),
        ("imaps://me@example.org/%E5%9E%83圾", Url(ME, "垃圾")),
        ("imaps://me@example.org/Old:2024", Url(ME, "Old:2024")),
        ("imaps://me@example.org/Old:17.4", Url(ME, "Old", 17, 4)),
    ],
)
def test_urls_as_people_type_them(text, url):
    assert parse_url(text) == url


@given(
    st.text(min_size=1).filter(str.isprintable),
    st.text(min_size=1).filter(lambda name: not name.endswith("/")),
)
def test_an_id_comes_back_whole_from_a_shell(user, folder):
    login = ME._replace(user=user)
    name = login.id_of(folder, 7, 9)
    assert shlex.split(name) == [name]
    assert parse_url(name) == Url(login, folder, 7, 9)


@pytest.mark.parametrize(
    "text",
    ["me:hunter2@host/x", "me:hunter2/x@host", "me:hunter2", "me%0D%0Ahunter2@host", "me@h:99999"],
)
def test_a_refusal_does_not_repeat_the_url(text):
    with pytest.raises(InputError, match="an IMAP URL") as refusal:
        parse_url(f"imaps://{text}")
    assert "hunter2" not in str(refusal.value)
