import pytest

from examples import document_of, trained
from nbcli.explaining.one_line import one_line_reasons
from support import mail

SPAM = mail("Win free cash now! The rest is to you.", "Big prize", "X-Mailer: Blaster\n")
HAM = mail("See the notes from lunch. The rest is to you.", "Notes", "X-Mailer: Quill\n")


def textbook(items, labels):
    return trained(items, labels, variant="multinomial").model


def line_for(item, model):
    (line,) = one_line_reasons(model, *model.judge([document_of(item, model)]))
    return line


def own_line(spam):
    return line_for(spam, textbook([spam, mail("See you at lunch. " * 20, "Hi")], ["spam", "ham"]))


def test_a_line_quotes_the_strongest_passages_and_only_names_the_subject():
    model = textbook([SPAM, HAM], ["spam", "ham"])
    assert line_for(SPAM, model) == "most like spam, by: “Win free cash now!”; its subject"
    assert line_for("zzz", model).endswith("by: no known word")


def test_a_subject_that_the_body_repeats_is_not_quoted():
    line = own_line(mail("Claim your big prize!\n\nFree cash.", "Fwd: Claim your BIG prize"))
    assert line == "most like spam, by: “Free cash.”; its subject"


@pytest.mark.parametrize(
    ("to", "greeting"),
    [
        ("Ann Marsh <am@example.org>", "Dear Ms Marsh, dear valued friend!"),
        ("ann.marsh@example.org", "Dear ANN, dear valued friend!"),
        ("王小明 <wxm@example.org>", "尊敬的王小明先生您好！"),
    ],
)
def test_the_recipient_is_never_named(to, greeting):
    spam = f"From: a@example.org\nTo: {to}\nSubject: Hi\n\n{greeting}\n\nPlanned prize.\n".encode()
    assert own_line(spam) == "most like spam, by: “Planned prize.”; how it is addressed"


def test_a_long_passage_is_quoted_where_its_evidence_is():
    model = textbook([SPAM, HAM], ["spam", "ham"])
    line = line_for("aaa bbb " * 9 + "win free cash" + " ccc ddd" * 4, model)
    assert "“…" in line and "win free cash" in line and line.endswith("…”") and len(line) < 90


def test_technical_headers_come_last_and_only_if_they_decide():
    model = textbook([SPAM] * 30 + [HAM] * 30, ["spam"] * 30 + ["ham"] * 30)
    line = line_for(mail("Cash. Lunch.", "Zzz", "X-Mailer: Blaster\n"), model)
    assert line == "most like spam, by: “Cash.”; how the mail was sent"


def test_the_message_comes_before_a_stronger_address():
    line = own_line(mail("Free cash.", "Hi", "Reply-To: bulk@many.lists.example\n"))
    assert line == "most like spam, by: “Free cash.”; reply-to “bulk@many.lists.example”"


def test_each_mail_of_a_batch_gets_its_own_line():
    model = textbook([SPAM, HAM], ["spam", "ham"])
    items = [HAM, "free cash", SPAM, mail("Lunch notes.", "", "Organization: Quill\n")]
    documents, verdicts = model.judge([document_of(item, model) for item in items])
    assert one_line_reasons(model, documents, verdicts) == [line_for(i, model) for i in items]
