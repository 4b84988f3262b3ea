import pytest

from examples import document_of, trained
from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.training_counts import known_words
from nbcli.render.explanation import explanation_report
from nbcli.render.html_pages import explanation_fragment
from nbcli.render.waterfall import explanation_lines

TEXT = "win jackpot, cash"


@pytest.fixture(scope="module")
def model():
    def learned(*texts):
        return trained(texts, ["spam"] * (len(texts) - 1) + ["ham"], variant="multinomial").model

    guessed = learned("jackpot cash", "cash jackpot now", "soup and bread and tea and cake")
    model = learned("win cash", "lunch is at noon")
    scoring = model.settings.scoring._replace(guess_weight=1.0)
    return model.replace(settings=model.settings._replace(scoring=scoring), guesses=guessed.counts)


def test_a_word_says_when_its_evidence_is_guessed_and_counts_only_labels(model):
    record = explanation_report(Breakdown(model, document_of(TEXT, model)), 0).record()
    words = {r["text"]: r["words"][0] for r in record["reasons"]}
    assert {text: (word.get("seen"), word.get("source")) for text, word in words.items()} == {
        "win": ({"spam": 1, "ham": 0}, None),
        "jackpot": (None, "unlabelled texts"),
        "cash": ({"spam": 1, "ham": 0}, "unlabelled texts"),
    }
    assert record["documents"] == {"spam": 1, "ham": 1}


@pytest.mark.parametrize("by", ["word", "passage"])
def test_a_guessed_word_is_not_called_new(model, by):
    breakdown = Breakdown(model, document_of(TEXT, model))
    page = explanation_fragment(explanation_report(breakdown, 0, by))
    assert "from unlabelled texts" in page and "new;" not in page
    assert known_words(breakdown) == (3, 3)


def test_plain_text_gives_both_sources(model):
    text = "\n".join(explanation_lines(model, document_of(TEXT, model)))
    assert "jackpot (from unlabelled texts)" in text
    assert "cash (in 1 spam, 0 ham *)" in text and "win (in 1 spam, 0 ham)" in text
    assert text.endswith("\n* Most of this word's evidence is from unlabelled texts.")
    assert "Prior: 1 spam to 1 ham, and guesses at unlabelled texts" in text
