from dataclasses import replace

import pytest

from examples import ROWS, TEXTS, document_of, sample_contents, trained
from nbcli import Model
from nbcli.features.normalise import normalise
from nbcli.model.explain import Breakdown
from nbcli.model.highlight import highlights
from nbcli.model.scorer import Scorer
from nbcli.model.turning import turning_words
from support import mail


def breakdown_of(item, contents):
    return Breakdown(Scorer(*contents), document_of(item, contents))


@pytest.mark.parametrize("threshold", [None, 0.9])
@pytest.mark.parametrize("variant", ["auto", "nbsvm", "multinomial", "bernoulli"])
def test_removing_the_words_from_the_original_turns_the_verdict(variant, threshold):
    contents = sample_contents(variant)
    contents = contents._replace(settings=replace(contents.settings, threshold=threshold))
    model, turned = Model(contents), 0
    for text in TEXTS[200:225]:
        breakdown = breakdown_of(text, contents)
        if turning := turning_words(breakdown):
            ((_, pieces),) = highlights(breakdown)
            rest = "".join(piece for piece, _ in pieces if normalise(piece) not in turning.words)
            after = model.predict(rest)
            assert model.predict(text).verdict != after.verdict == turning.verdict
            assert after.probabilities[after.verdict] == pytest.approx(turning.probability)
            turned += 1
    assert turned >= 3


def test_removing_the_columns_turns_a_rows_verdict():
    model = Model(contents := sample_contents("mixed"))
    found = [(row, turning_words(breakdown_of(row, contents))) for row in ROWS[:20]]
    assert sum(turning is not None for _, turning in found) >= 5
    for row, turning in found:
        if turning:
            rest = {name: cell for name, cell in row.items() if name not in turning.words}
            assert model.predict(row).verdict != model.predict(rest).verdict == turning.verdict


def test_a_word_leaves_the_subject_and_the_body():
    mails = [mail("win win win cash", "win win win"), mail("lunch at noon now", "let us eat")]
    contents = trained(mails, ["spam", "ham"], variant="multinomial").contents
    turning = turning_words(breakdown_of(mail("Win lunch", "WIN"), contents))
    assert (turning.words, turning.verdict) == (["win"], "ham")


def test_emptying_a_text_does_not_count_as_turning_it():
    contents = trained(["win", "hi", "hi"], ["spam", "ham", "ham"], variant="complement").contents
    assert turning_words(breakdown_of("win win", contents)) is None
