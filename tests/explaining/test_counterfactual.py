import pytest

from examples import ROWS, TEXTS, document_of, sample_model, trained
from nbcli import Model
from nbcli.explaining.breakdown import Breakdown, highlights
from nbcli.explaining.counterfactual import find_counterfactual
from nbcli.features.normalise import normalise
from support import mail


def breakdown_of(item, core):
    return Breakdown(core, document_of(item, core))


@pytest.mark.parametrize("threshold", [None, 0.9])
@pytest.mark.parametrize("variant", ["auto", "nbsvm", "multinomial", "bernoulli"])
def test_removing_the_words_from_the_original_turns_the_verdict(variant, threshold):
    core = sample_model(variant)
    core = core.replace(settings=core.settings.changed(threshold=threshold))
    model, turned = Model(core), 0
    for text in TEXTS[200:225]:
        breakdown = breakdown_of(text, core)
        if turning := find_counterfactual(breakdown):
            ((_, pieces),) = highlights(breakdown)
            rest = "".join(piece for piece, _ in pieces if normalise(piece) not in turning.words)
            after = model.predict(rest)
            assert model.predict(text).verdict != after.verdict == turning.verdict
            assert after.probabilities[after.verdict] == pytest.approx(turning.probability)
            turned += 1
    assert turned >= 3


def test_removing_the_columns_turns_a_rows_verdict():
    model = Model(core := sample_model("mixed"))
    found = [(row, find_counterfactual(breakdown_of(row, core))) for row in ROWS[:20]]
    assert sum(turning is not None for _, turning in found) >= 5
    for row, turning in found:
        if turning:
            rest = {name: cell for name, cell in row.items() if name not in turning.words}
            assert model.predict(row).verdict != model.predict(rest).verdict == turning.verdict


def test_a_word_leaves_the_subject_and_the_body():
    mails = [mail("win win win cash", "win win win"), mail("lunch at noon now", "let us eat")]
    core = trained(mails, ["spam", "ham"], variant="multinomial").model
    turning = find_counterfactual(breakdown_of(mail("Win lunch", "WIN"), core))
    assert (turning.words, turning.verdict) == (["win"], "ham")


def test_emptying_a_text_does_not_count_as_turning_it():
    core = trained(["win", "hi", "hi"], ["spam", "ham", "ham"], variant="complement").model
    assert find_counterfactual(breakdown_of("win win", core)) is None
