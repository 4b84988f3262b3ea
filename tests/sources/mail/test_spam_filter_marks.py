import pytest

from nbcli.sources.mail.spam_filter_marks import untagged
from nbcli.sources.read import one_message
from support import mail

TAGS = [
    *("[SPAM]", "*****SPAM*****", "*** SPAM ***", "***SPAM(12.3)***", "[SPAM 7.1/5.0]", "SPAM:"),
    *("{Spam?}", "{Definitely Spam?}", "{Disarmed}", "***UNCHECKED***", "(SPAM? 08.00)", "[BULK]"),
    *("[SUSPECTED SPAM]", "[?? Probable Spam]", "[SPAM:####]", "SPAM-LOW:", "[Junk E-mail]"),
    *("[Spamverdacht]", "[Courrier indésirable]", "[СПАМ]", "【疑似垃圾邮件】", "[迷惑メール]"),
    *("++SPAM++", "--SPAM--", "[Norton AntiSpam]", "[SPAM] {Spam?}"),
]


@pytest.mark.parametrize("tag", TAGS)
def test_a_tag_goes(tag):
    assert untagged(f"{tag} *Big* [news]") == "*Big* [news]"
    assert untagged(f"Re: [club] {tag} lunch") == "Re: [club] lunch"


def test_a_tag_may_come_last():
    assert untagged("lunch {Spam?}") == "lunch"


@pytest.mark.parametrize(
    "subject",
    [
        *("Spam: a short history", "[spam-talk] rules", "[Spambayes] scores", "(not spam) lunch"),
        *("Why is [SPAM] on my mail?", "*** Stop spam now ***", "SPAM fritters", "Eggs (spam)"),
        *("[junk sale] Saturday", "垃圾分类通知 [重要]"),
    ],
)
def test_a_subject_may_speak_of_spam(subject):
    assert untagged(subject) == subject


def report(original, kind="message/rfc822; x-spam-type=original", more=""):
    parts = (
        f"--b\n\nThis looks like spam.\n--b\nContent-Type: {kind}\n\n{original.decode()}\n{more}"
    )
    return mail(parts + "--b--", "[SPAM] x", "Content-Type: multipart/mixed; boundary=b\n")


ORIGINAL = b"Authentication-Results: mx.home.test; spf=pass\n" + mail("win a prize", "today")


@pytest.mark.parametrize("kind", ["message/rfc822", "text/plain"])
@pytest.mark.parametrize("twice", [False, True])
def test_a_report_is_read_as_the_mail_within_it(kind, twice):
    wrapped = report(ORIGINAL, f"{kind}; x-spam-type=original")
    if twice:
        wrapped = report(wrapped.replace(b"--b", b"--c").replace(b"=b\n", b"=c\n"))
    found = one_message(wrapped)
    assert found._replace(unread=()) == one_message(ORIGINAL)
    assert found.unread[0] == "SpamAssassin's report"


def test_a_report_from_outside_brings_no_results_with_it():
    received = b"Received: from a.test ([203.0.113.5]) by mx.home.test; date\n"
    assert one_message(received + report(ORIGINAL)).checks == ()


@pytest.mark.parametrize(
    "data", [report(ORIGINAL, "message/rfc822"), report(ORIGINAL, more="--b\n\nmore\n")]
)
def test_other_mail_with_a_mail_attached_is_read_whole(data):
    assert {"looks", "prize"} <= set(one_message(data).text.split())
