import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import MAILS, TEXTS, document_of, sample_model, trained
from nbcli.explaining.short_reasons import reason_cells, reason_records
from nbcli.explaining.showable import is_showable
from support import mail

OTHER = "lunch at noon with soup and bread " * 5


def textbook(items, labels):
    return trained(items, labels, variant="multinomial").model


def cell_for(text, model, most=3):
    (cell,) = reason_cells(model, *model.judge([document_of(text, model)]), most)
    return cell


def words_for(text, model):
    (found,) = reason_records(model, *model.judge([document_of(text, model)]), 3)
    return [reason["text"] for reason in found]


@pytest.mark.parametrize("word", ["refund", "PIN", "CD", "退款", "e-mail", "150p", "87121", "😀"])
def test_a_word_that_says_something_is_showable(word):
    assert is_showable(word)


@pytest.mark.parametrize(
    "word", ["The", "ve", "XXXX", "xx/xx/2019", "n't", "k", "12", "$12500.00", "的", "股", "!", ""]
)
def test_filler_and_scraps_are_not(word):
    assert not is_showable(word)


@pytest.mark.parametrize(
    ("learned", "text", "cell"),
    [
        ("identity theft victim", "I am a Victim of identity theft.", "Victim of identity theft"),
        ("refund refund late", "Refund, late", "Refund, late"),
        ("refund refund late", "refund\nlate", "refund, late"),
        ("refund refund late", "refund lunch soup late", "refund, late"),
        ("xxxx xxxx ve ve debt debt due", "I 've a debt XXXX due", "debt, due"),
        ("report report reporting", "report, reporting", "report"),
        ("arrived", "It hasn't been arrived", "hasn't been arrived"),
        ("up up", "please top up", "top up"),
        ("parcel parcel too", "parcel too big", "parcel too big"),
        ("差，差，餐，", "餐也没收到！真心差", "真心差, 餐也没收到"),
        ("the the the why why refund", "why, the refund", "refund"),
    ],
)
def test_a_cell_quotes_whole_phrases_as_written(learned, text, cell):
    model = textbook([f"{learned} " * 9, OTHER * 2], ["wanted", "other"])
    assert cell_for(text, model) == cell


def test_json_keeps_the_strongest_words_whatever_they_are():
    model = textbook(["the the the why why refund", OTHER], ["asks", "chats"])
    assert words_for("why, the refund", model) == ["the", "why", "refund"]


def test_a_feeble_word_is_not_passed_off_as_the_reason():
    model = textbook(["why " * 50 + "card " * 11, "lunch " * 51 + "card " * 10], ["asks", "chats"])
    assert cell_for("why, card", model) == "why"


def test_of_the_words_that_beat_the_runner_up_the_most_telling_comes_first():
    verdict, runner_up = "escrow " * 4 + "money " * 8, "escrow " * 2 + "loan " * 10
    model = textbook([verdict, runner_up, *["money " * 12] * 3], ["home", "loan", "a", "b", "c"])
    model = model.with_settings(prior={"home": 0.5, "loan": 0.47})
    assert words_for("money, escrow", model) == ["money", "escrow"]
    assert cell_for("money, escrow", model, most=1) == "escrow"


def test_a_word_that_speaks_more_for_the_runner_up_is_left_out():
    verdict, runner_up = "credit " * 5 + "debt " * 5, "credit " * 10
    model = textbook([verdict, runner_up, *["lunch " * 10] * 3], ["debt", "credit", "a", "b", "c"])
    assert cell_for("credit, debt", model) == "debt"


def test_a_long_link_keeps_the_site_that_it_leads_to():
    def notice(host):
        link = f'<a href="https://{host}/">https://example.org/{"long/" * 20}</a>'
        return mail(link, "Notice", "Content-Type: text/html\n")

    model = trained([notice("example.net"), notice("example.org")], ["spam", "ham"]).model
    cells = cell_for(notice("example.com"), model, most=9).split(", ")
    (cell,) = [cell for cell in cells if "→" in cell]
    assert cell.startswith("link: https://") and cell.endswith("→ example.com") and len(cell) <= 60


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*TEXTS, *MAILS]) | st.text("ab免费不 \n,x1½\u200b"), max_size=5))
def test_a_cell_does_not_depend_on_its_batch(items):
    model = sample_model("auto", 6)
    cells = reason_cells(model, *model.judge([document_of(item, model) for item in items]))
    assert cells == [cell_for(item, model) for item in items]


def test_a_phrase_that_grows_from_a_filler_stays_in_its_own_text():
    chance = np.random.default_rng(0)
    texts = ["".join(chance.choice(list("的了是在我也铁橘鸦钟蟹墙"), 20)) for _ in range(600)]
    labels = ["a" if text.count("也") > 1 else "b" for text in texts]
    model = trained(texts[:300], labels[:300], char_ngrams=0, ngrams=1).model
    documents, verdicts = model.judge([document_of(text, model) for text in texts])
    for text, cell in zip(texts, reason_cells(model, documents, verdicts), strict=True):
        assert all(phrase in text for phrase in cell.split(", "))
