import pytest

from examples import document_of, trained
from nbcli.explaining.short_reasons import one_line_reasons, strongest_words, verdict_pairs
from support import mail


def textbook(items, labels):
    return trained(items, labels, variant="multinomial").model


def words_for(text, model, **options):
    documents, verdicts = model.judge([document_of(text, model)])
    (found,) = strongest_words(model, documents, verdict_pairs(verdicts), 3, **options)
    return [reason.name for reason in found]


def line_for(item, model):
    (line,) = one_line_reasons(model, *model.judge([document_of(item, model)]))
    return line


@pytest.mark.parametrize(
    ("filler", "content", "other"),
    [(["How", "do", "a"], "refund", "lunch"), (["怎么", "我们", "可以"], "退款", "午饭")],
)
def test_filler_gives_way_to_a_better_word_only_when_asked(filler, content, other):
    model = textbook([", ".join([*filler * 3, content]), f"{other}, " * 10], ["asks", "chats"])
    text = "\n".join([*filler, content]).replace("\n", " x ")
    assert words_for(text, model) == filler
    assert words_for(text, model, skip_filler=True) == [content]
    assert words_for(text.removesuffix(content), model, skip_filler=True) == filler


def test_a_feeble_word_does_not_replace_filler():
    model = textbook(["why " * 50 + "card " * 11, "lunch " * 51 + "card " * 10], ["asks", "chats"])
    assert words_for("why card", model, skip_filler=True) == ["why", "card"]


def test_feeble_filler_is_left_out_even_where_nothing_is_better():
    model = textbook(["why " * 50 + "the " * 11, "lunch " * 51 + "the " * 10], ["asks", "chats"])
    assert words_for("why x the", model) == ["why", "the"]
    assert words_for("why x the", model, skip_filler=True) == ["why"]


def test_a_negation_is_no_filler():
    model = textbook(["not not the the cold", "lunch " * 5], ["bad", "good"])
    assert words_for("not the cold", model, skip_filler=True) == ["not", "cold"]


SPAM = mail("Win free cash now! The rest is to you.", "Big prize", "X-Mailer: Blaster\n")
HAM = mail("See the notes from lunch. The rest is to you.", "Notes", "X-Mailer: Quill\n")


def test_a_line_quotes_the_strongest_passages():
    model = textbook([SPAM, HAM], ["spam", "ham"])
    assert line_for(SPAM, model) == "most like spam, by: “Win free cash now!”; subject “Big prize”"
    assert line_for("zzz", model).endswith("by: no known word")


def test_a_long_passage_is_quoted_where_its_evidence_is():
    model = textbook([SPAM, HAM], ["spam", "ham"])
    line = line_for("aaa bbb " * 9 + "win free cash" + " ccc ddd" * 4, model)
    assert "“…" in line and "win free cash" in line and line.endswith("…”") and len(line) < 90


def test_technical_headers_come_last_and_only_if_they_decide():
    model = textbook([SPAM] * 30 + [HAM] * 30, ["spam"] * 30 + ["ham"] * 30)
    line = line_for(mail("Cash. Lunch.", "Zzz", "X-Mailer: Blaster\n"), model)
    assert line == "most like spam, by: “Cash.”; how the mail was sent"


def test_the_message_comes_before_a_stronger_address():
    spam = mail("Free cash.", "Hi", "Cc: bulk@many.lists.example\n")
    line = line_for(
        spam, textbook([spam, mail("See you at lunch with the others.", "Hi")], ["spam", "ham"])
    )
    assert line == "most like spam, by: “Free cash.”; cc “bulk@many.lists.example”"
