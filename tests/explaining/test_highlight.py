import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import MAILS, ROWS, TEXTS, document_of, sample_model
from nbcli.explaining import breakdown as breakdown_module
from nbcli.explaining.breakdown import Breakdown, highlights
from support import mail

AWKWARD = "aJİΣ' \r\n\u0301\u030c\u200bｶﾞ\u1100\u1161\u11a8\u0bc6\u0bbeﬁ½免费😀\ufe0f"


def breakdown_of(item, variant="auto"):
    core = sample_model(variant)
    return Breakdown(core, document_of(item, core))


def joined(fields):
    return [(name, "".join(text for text, _ in pieces)) for name, pieces in fields]


@settings(max_examples=300)
@given(st.text() | st.text(AWKWARD) | st.sampled_from(TEXTS))
def test_pieces_join_back_to_the_text(text):
    assert joined(highlights(breakdown_of(text, "multinomial"))) == [("", text)]


@pytest.mark.parametrize("variant", ["auto", "bernoulli"])
def test_a_mails_pieces_hold_its_fields_and_all_its_evidence(variant):
    for item in MAILS:
        breakdown = breakdown_of(item, variant)
        document, fields = breakdown.document, highlights(breakdown)
        expected = [*document.headers, ("subject", document.subject), ("", document.text)]
        assert joined(fields) == expected
        evidence = sum(value for _, pieces in fields for _, value in pieces)
        assert evidence == pytest.approx(breakdown.table.values.sum())


@pytest.mark.parametrize(
    "before", ["", "ﬃ½ ", "ｶﾞｲﾄﾞ ", unicodedata.normalize("NFD", "한글 é "), "━" * 10_001], ids=len
)
@pytest.mark.parametrize("word", ["FREE", "ＦＲＥＥ", "fr\u200bее"])
def test_evidence_lies_on_the_word_as_it_was_written(before, word):
    ((_, pieces),) = highlights(breakdown_of(f"{before} {word} qqq", "multinomial"))
    assert [text for text, value in pieces if value][-1] == word


def test_a_row_is_shown_by_column():
    fields = highlights(breakdown_of(ROWS[0], "mixed"))
    assert joined(fields) == [(name, cell) for name, cell in ROWS[0].items() if name != "id"]
    assert all(any(value for _, value in pieces) for _, pieces in fields)


def test_a_false_reply_keeps_its_subject_whole():
    model = sample_model("auto", 2)
    document = document_of(mail("Win cash", "Re: free prize"), model)._replace(false_reply="Re: ")
    spans = dict(highlights(Breakdown(model, document)))["subject"]
    assert "".join(text for text, _ in spans) == "Re: free prize"


def test_a_text_of_too_many_tokens_says_that_only_its_start_is_explained(monkeypatch):
    monkeypatch.setattr(breakdown_module, "_MOST_TOKENS", 2)
    model = sample_model("auto", 2)
    breakdown = Breakdown(model, document_of("win cash now", model))
    assert "".join(text for text, _ in highlights(breakdown)[0][1]) == "win cash "
    assert "only its first 9 characters" in breakdown.document.note
