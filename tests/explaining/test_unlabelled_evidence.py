import pytest

import nbcli
from examples import LABELS, TEXTS, corpus_of, document_of, trained
from nbcli.explaining.attribution import verdict_pairs
from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.short_reasons import strongest_words
from nbcli.parallel.batches import LOCAL
from nbcli.render.explanation import explanation_report
from nbcli.render.html_pages import explanation_fragment
from nbcli.render.waterfall import explanation_lines
from nbcli.training.extraction import extract_corpus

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
    assert breakdown.training.known_words() == (3, 3)


def test_plain_text_gives_both_sources(model):
    text = "\n".join(explanation_lines(model, document_of(TEXT, model)))
    assert "jackpot (from unlabelled texts)" in text
    assert "cash (in 1 spam, 0 ham *)" in text and "win (in 1 spam, 0 ham)" in text
    assert text.endswith("\n* Most of this word's evidence is from unlabelled texts.")
    assert "training had 1 spam, 1 ham and unlabelled texts" in " ".join(text.split())


def test_built_in_mail_is_not_passed_off_as_the_users_own(monkeypatch):
    monkeypatch.setattr("nbcli.model.model._ORDINARY_WEIGHTS", {0: 1.0})
    own = trained(["win cash", "lunch is at noon"], ["spam", "ham"], variant="multinomial").model
    texts = ["parcel noon", "parcel noon", "noon parcel due"]
    more = extract_corpus(corpus_of(texts, ["ham"] * 3, own.settings), own.settings, LOCAL).counts
    model = own.replace(ordinary=more)
    document = document_of("parcel noon lunch", model)
    record = explanation_report(Breakdown(model, document), 0).record()
    words = {r["text"]: r["words"][0] for r in record["reasons"]}
    assert {text: (word.get("seen"), word.get("source")) for text, word in words.items()} == {
        "parcel": (None, "built-in ordinary mail"),
        "noon": ({"ham": 1, "spam": 0}, "built-in ordinary mail"),
        "lunch": ({"ham": 1, "spam": 0}, None),
    }
    assert record["documents"] == {"spam": 1, "ham": 1}
    text = "\n".join(explanation_lines(model, document))
    assert "noon (in 1 ham, 0 spam †)" in text and text.endswith("from built-in ordinary mail.")


def test_a_guessed_document_is_explained_without_its_own_guess():
    core = nbcli.train(TEXTS[::12], LABELS[::12], unlabelled=TEXTS[1::2])._core
    documents, verdicts = core.judge([document_of(text, core) for text in TEXTS[1:40:2]])
    assert any(core.scorer_of(document) is not core for document in documents)
    batch = strongest_words(core, documents, verdict_pairs(verdicts), 1)
    for document, scores, words in zip(documents, verdicts.scores, batch, strict=True):
        steps = Breakdown(core, document).explanation(0).steps
        assert sum(step.value for step in steps) == pytest.approx(abs(scores[0] - scores[1]))
        strongest = [step.value for step in steps[1:] if step.value > 0][:1]
        assert [word.value for word in words] == pytest.approx(strongest)
