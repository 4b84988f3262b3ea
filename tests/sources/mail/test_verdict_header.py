import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources.mail.verdict_header import stamped, unstamped

ENVELOPE = b"From a@example.org Mon Jan  1 00:00:00 2024\n"


@pytest.mark.parametrize(
    ("above", "newline"),
    [(b"", b"\n"), (b"", b"\r\n"), (b"", b"\r"), (ENVELOPE, b"\n"), (ENVELOPE, b"\r\n")],
)
def test_the_header_comes_first_in_the_mails_own_line_ends(above, newline):
    rest = b"Subject: hi\n\nbody\n".replace(b"\n", newline)
    assert stamped(above + rest, "ham") == above + b"X-Nbcli: ham" + newline + rest


def test_old_verdicts_leave_the_header_but_not_the_body():
    mail = b"x-nbcli: ham,\n folded\nX-Nbcli-Other: 1\nX-NBCLI : ham\n\nX-Nbcli: quoted\n"
    assert unstamped(mail) == b"X-Nbcli-Other: 1\n\nX-Nbcli: quoted\n"


fragments = [ENVELOPE, b"Subject: hi", b"X-Nbcli: ham", b"\n", b"\r\n", b" ", b"\xef\xbb\xbf"]
mails = st.lists(st.sampled_from(fragments) | st.binary(max_size=4), max_size=12).map(b"".join)


@given(mails)
def test_every_other_byte_is_kept(mail):
    above, _, below = stamped(mail, "the verdict").partition(b"X-Nbcli: the verdict")
    assert mail in [above + below.removeprefix(newline) for newline in (b"\n", b"\r\n", b"\r")]


@given(mails)
def test_stamping_twice_leaves_one_header(mail):
    once = stamped(unstamped(mail), "the verdict")
    assert stamped(unstamped(once), "the verdict").count(b"the verdict") == 1
