import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import MAILS, ROWS, TABULAR, TEXTS, document_of, sample_model, trained
from nbcli.explaining.attribution import verdict_pairs
from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.document_kinds import Part
from nbcli.explaining.reasons import reasons_of
from nbcli.explaining.sentence_splitting import on_one_line, passage_starts
from nbcli.explaining.short_reasons import strongest_words
from nbcli.explaining.technical_headers import describe_header
from nbcli.features.normalise import normalise
from nbcli.sources.document import Document
from support import mail

LETTERS = st.characters(max_codepoint=0x2000)
AWKWARD = st.text("aB1 \n.,!-/$%>“免費费★😀ﬁ½İ\u200b\u0301กา", max_size=30)
TEXT = st.lists(st.sampled_from(TEXTS) | st.text(LETTERS, max_size=8) | AWKWARD, max_size=3).map(
    " ".join
)
MESSAGES = TEXT | st.sampled_from(MAILS) | st.builds(mail, TEXT, st.sampled_from(["!!!", *TEXTS]))
MODELS = [
    ("auto", 2, {}),
    ("auto", 6, {"calibrate": "platt", "stopwords": "english,chinese", "ngrams": 3}),
    ("bernoulli", 4, {"calibrate": "isotonic"}),
    ("multinomial", 2, {"ngrams": 2, "char_ngrams": "1-3"}),
    ("mixed", 2, {}),
]
each_model = pytest.mark.parametrize(("variant", "class_count", "controls"), MODELS, ids=str)
NOTES = ["win cash win", "cash now", "lunch now"], ["spam", "spam", "ham"]


def explained(item, core, by=None, top=0):
    return reasons_of(Breakdown(core, document_of(item, core)), top, by)


def texts_of(item, core, by="word"):
    return {reason.text for reason in explained(item, core, by).reasons}


@each_model
@settings(max_examples=40)
@given(data=st.data(), top=st.integers(0, 6), by=st.sampled_from(["word", "passage"]))
def test_reasons_quote_the_document_and_add_up(variant, class_count, controls, data, top, by):
    core = sample_model(variant, class_count, **controls)
    item = data.draw(st.sampled_from(ROWS) if variant in TABULAR else MESSAGES)
    breakdown = Breakdown(core, document_of(item, core))
    found = reasons_of(breakdown, top, by)
    values = [*found.baseline.values(), *found.rest.values(), *(r.value for r in found.reasons)]
    assert math.fsum(values) == pytest.approx(breakdown.explanation(1).log_odds, abs=1e-9)
    assert len(found.reasons) <= (top or math.inf)
    assert found.rest["against"] <= 0 <= found.rest["for"]
    for reason in found.reasons:
        if reason.place:
            number, start, end = reason.place
            there = on_one_line(breakdown.parts[number].text[start:end])
            # An invisible character or a stray accent beside a word may go with either side.
            assert re.sub(r"\W", "", reason.text) == re.sub(r"\W", "", there)
            assert by == "word" or reason.text == there


@each_model
@settings(max_examples=15)
@given(data=st.data())
def test_a_batch_names_the_words_that_explain_does(variant, class_count, controls, data):
    core = sample_model(variant, class_count, **controls)
    items = data.draw(
        st.lists(st.sampled_from(ROWS) if variant in TABULAR else MESSAGES, max_size=5)
    )
    documents, verdicts = core.judge([document_of(item, core) for item in items])
    named = strongest_words(core, documents, verdict_pairs(verdicts), 3)
    for item, own in zip(items, named, strict=True):
        reasons = [r for r in explained(item, core, "word").reasons if r.value > 0]
        assert [word.value for word in own] == pytest.approx([r.value for r in reasons[:3]])
        assert {word[:2] for word in own} <= {reason[:2] for reason in reasons}


@each_model
@settings(max_examples=15)
@given(data=st.data())
def test_a_word_has_one_value_in_every_view(variant, class_count, controls, data):
    core = sample_model(variant, class_count, **controls)
    item = data.draw(st.sampled_from(ROWS) if variant in TABULAR else MESSAGES)
    breakdown = Breakdown(core, document_of(item, core))
    by_word = reasons_of(breakdown, 0, "word").reasons
    terms = [step for step in breakdown.explanation(0).steps if step.kind == "term"]
    assert [step.value for step in terms] == [reason.value for reason in by_word]
    values = {(reason.field, normalise(reason.text)): reason.value for reason in by_word}
    for passage in reasons_of(breakdown, 0, "passage").reasons:
        for word in passage.words:
            assert values.get((passage.field, normalise(word.text)), word.value) == word.value


def test_a_repeated_word_shows_its_whole_value_under_each_passage():
    core = trained(*NOTES, variant="multinomial").model
    first, second = explained("Win now, win. Lunch and win.", core, "passage").reasons
    for passage in (first, second):
        (win,) = [word for word in passage.words if word.text.lower() == "win"]
        assert (win.value, win.times) == (pytest.approx(3 * math.log(2)), 3)
    assert first.value == pytest.approx(2 * math.log(2) + math.log(2 / 3))


def test_a_pair_of_words_is_shared_between_them_in_the_steps_too():
    core = trained(*NOTES, variant="multinomial", ngrams=2).model
    breakdown = Breakdown(core, document_of("win cash", core))
    steps = {step.name: step.value for step in breakdown.explanation(0).steps[1:]}
    assert steps == {reason.text: reason.value for reason in explained("win cash", core).reasons}
    assert set(steps) == {"win", "cash"}


def test_under_a_threshold_a_batch_gives_the_reasons_for_the_verdict():
    core = trained(*NOTES, variant="multinomial").model.with_policy(positive="spam", threshold=0.99)
    documents, verdicts = core.judge([document_of("win win lunch", core)])
    pairs = verdict_pairs(verdicts)
    assert [core.labels[side] for side in pairs[0]] == ["ham", "spam"]
    assert strongest_words(core, documents, pairs, 3) == [
        [("body", "lunch", pytest.approx(math.log(3)), "lunch")]
    ]


def test_a_word_keeps_its_ratio_and_its_spelling():
    found = explained("WIN now, win!", trained(*NOTES, variant="multinomial").model)
    assert [(reason.text, reason.value) for reason in found.reasons] == [
        ("WIN", pytest.approx(2 * math.log(2))),
        ("now", pytest.approx(math.log(2 / 3))),
    ]
    assert found.baseline == {"prior": pytest.approx(math.log(2))}
    assert found.reasons[0].words[0].seen == {"spam": 1, "ham": 0}


def test_the_prior_is_apart_from_the_fitted_offset():
    core = sample_model("auto")
    breakdown = Breakdown(core, document_of("free prize", core))
    why, baseline = breakdown.explanation(1), breakdown.baseline
    sizes = why.documents
    assert baseline["prior"] == pytest.approx(math.log(sizes[why.label] / sizes[why.against]))
    assert baseline["offset"] and sum(baseline.values()) == pytest.approx(why.steps[0].value)


@pytest.mark.parametrize(
    "text, words",
    [
        ("(pay £1,000.50 or 5%) -- now!", {"pay", "£1,000.50", "or", "5%", "now"}),
        (
            "e-mail a@b.org, see http://b.org/x?y=1.",
            {"e-mail", "a@b.org", "see", "http://b.org/x?y=1"},
        ),
        ("ok..then,bye.Go ok 😀", {"ok", "then", "bye", "Go", "😀"}),
        ("免費，發★票！ＦＲＥＥ", {"免費", "發★票", "ＦＲＥＥ"}),
        ("สวัสดี ครับ", {"สวัสดี", "ครับ"}),
        (":-)", {":-)"}),
    ],
)
def test_marks_are_folded_into_words_as_they_were_written(text, words):
    core = trained([text, "other " * 40], ["a", "b"], variant="multinomial").model
    assert texts_of(text, core) == words


def test_a_mark_that_tells_is_quoted_with_the_nearest_word():
    core = trained(["!", "x y"], ["spam", "ham"], variant="multinomial").model
    (reason,) = explained("one two! three", core).reasons
    assert (reason.text, reason.words[0].source) == ("two!", "the punctuation beside it")
    assert texts_of("one two\n! three", core) == {"! three"}


def test_a_word_that_counts_against_its_record_says_why():
    texts = ["so far", "so near", "so good", "far out", "so far"]
    core = trained(texts, ["a", "b", "b", "b", "a"], variant="multinomial", ngrams=2).model
    words = {r.text: r.words[0] for r in explained("so good", core).reasons}
    assert (words["so"].seen, words["so"].source) == ({"b": 2, "a": 2}, "the words beside it")
    assert words["good"].source is None


def test_a_negation_stays_with_its_word():
    texts = ["it is not good", "it is good", "a good one", "not bad"]
    core = trained(texts, ["neg", "pos", "pos", "pos"], variant="multinomial", ngrams=2).model
    assert texts_of("one Not good", core) == {"one", "Not good"}


@pytest.mark.parametrize(
    "word, source", [("prizewinner", "its letters"), ("09061709999", "its digits")]
)
def test_an_unseen_word_says_where_its_evidence_comes_from(word, source):
    (reason,) = explained(word, sample_model("auto")).reasons
    assert reason.words[0][2:5] == (None, source, True)


def test_a_mail_goes_by_passage_with_one_row_for_its_technical_headers():
    headers = "Message-ID: <1@example.org>\nContent-Type: text/plain\nX-Mailer: Quick Post 2.1\n"
    mails = [mail("Win cash now! Call us.", "Prize", headers), mail("See you at lunch " * 9, "Hi")]
    found = explained(mails[0], trained(mails, ["spam", "ham"], variant="multinomial").model)
    rows = {reason[:2]: reason for reason in found.reasons}
    assert set(rows) == {
        ("body", "Win cash now!"),
        ("body", "Call us."),
        ("subject", "Prize"),
        ("from", "a@example.org"),
        ("to", "b@example.org"),
        ("format", "how the mail was sent"),
    }
    assert {word.text for word in rows["body", "Call us."].words} == {"Call", "us"}
    technical = {word.text for word in rows["format", "how the mail was sent"].words}
    assert technical == {
        "plain text",
        "the pattern of its message ID",
        "message ID from example.org",
        "written in Quick Post",
    }


@pytest.mark.parametrize(
    ("mailer", "said"),
    [
        ("Quick Post for Unix", "written in Quick Post"),
        ("Quill Version 3", "written in Quill"),
        ("https://example.org/mailer", "its mail program"),
    ],
)
def test_a_mail_program_is_named_without_what_follows_its_name(mailer, said):
    assert describe_header(Document("m"), Part("x-mailer", mailer), np.zeros(0)) == said


def test_links_and_a_strange_reply_address_are_reasons():
    def notice(host):
        headers = f"Content-Type: text/html\nReply-To: help@{host}\n"
        return mail(f'<a href="https://{host}/">https://example.org/s</a>', "Notice", headers)

    core = trained([notice("example.net"), notice("example.org")], ["spam", "ham"]).model
    reasons = explained(notice("example.com"), core).reasons
    (link,), (reply,) = ([r for r in reasons if r.field == f] for f in ("link", "reply-to"))
    assert link.text == "https://example.org/s → example.com"
    assert link.words[0].source == "a link that shows another site"
    assert "not the sender's domain" in [word.text for word in reply.words]


def test_a_column_may_have_any_name():
    rows = [{"format": "a", "body": "win cash now"}, {"format": "b", "body": "lunch at noon"}]
    columns = {"format": "categorical", "body": "text"}
    core = trained(rows, ["spam", "ham"], variant="mixed", columns=columns).model
    found = explained({"format": "a", "body": "Win"}, core).reasons
    assert {reason[:2] for reason in found} == {("format", "a"), ("body", "Win")}


LONG_LINE = "This line is long enough to have been wrapped by a"


@pytest.mark.parametrize(
    "passages",
    [
        ["Ask Dr. Li, e.g. today.", " Is it 3.5?", " Yes!"],
        [f"{LONG_LINE}\nMail program\n", "\n", "Hello\n", "World"],
        [f"{LONG_LINE}\n", f"> {LONG_LINE}\n> Mail program\n", "> - an item"],
        ["It was sent.", "I think so"],
        ["1. First\n", "2. Second"],
        ["你好。", "免费领取！", "快来?", "再见"],
    ],
)
def test_passages_are_sentences_and_lines_that_stand_alone(passages):
    starts = [len("".join(passages[:number])) for number in range(len(passages))]
    assert passage_starts("".join(passages)) == starts


@given(st.lists(st.sampled_from(["word ", "x" * 90, "免费" * 30, ", ", "\n"])).map("".join))
def test_no_passage_is_too_long_to_quote(text):
    starts = passage_starts(text)
    assert starts[0] == 0 and starts == sorted(set(starts))
    assert all(b - a <= 400 for a, b in zip(starts, [*starts[1:], len(text)], strict=True))


def test_a_line_break_in_chinese_leaves_no_space():
    assert on_one_line("优惠\n  代开 now\nor\n\n不") == "优惠代开 now or 不"


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ("<12.blaster@home.example>", "message ID from bulk.example"),
        ("<12.quill@bulk.example>", "“blaster” in its message ID"),
        ("<34.blaster@bulk.example>", "the pattern of its message ID"),
    ],
)
def test_a_message_id_is_named_by_the_part_that_counted(other, said):
    ids = "<12.blaster@bulk.example>", other
    mails = [mail("Hello", "Hi", f"Message-ID: {each}\n") for each in ids]
    found = explained(mails[0], trained(mails, ["spam", "ham"], variant="multinomial").model)
    assert found.reasons[0].words[0].text == said
