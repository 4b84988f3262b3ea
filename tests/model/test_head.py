"""Each part of the head, set by hand, against arithmetic that is written out here."""

import math

import numpy as np
import pytest

from examples import trained
from nbcli import Model
from nbcli.model.head import Head

NOTES = ["win cash win", "cash now", "lunch now"], ["spam", "spam", "ham"]
PRIOR, WIN = math.log(2), math.log(2)  # of spam against ham, in the multinomial model of these


def with_head(variant, **parts):
    return Model(trained(*NOTES, variant=variant, ngrams=1).model.replace(head=Head(**parts)))


def spam_odds(model, text):
    shares = model.predict(text).probabilities
    return math.log(shares["spam"] / shares["ham"])


def test_platts_scale_multiplies_the_evidence_and_not_the_prior():
    model = with_head("multinomial", scale=0.25, offsets={"spam": 0.5, "ham": 0.2})
    assert spam_odds(model, "win win") == pytest.approx(PRIOR + 0.3 + 0.25 * 2 * WIN)
    assert [step.value for step in model.explain("win win").steps] == pytest.approx(
        [PRIOR + 0.3, 0.25 * 2 * WIN]
    )


def test_the_length_term_goes_with_the_root_of_the_known_features():
    model = with_head("auto", weights={"words": {"common": 0}}, leans={"words": {"spam": 0.5}})
    assert spam_odds(model, "win cash now unheard") == pytest.approx(PRIOR + 0.5 * math.sqrt(3))
    terms = [step.value for step in model.explain("win cash now unheard").steps[1:]]
    assert terms == pytest.approx([0.5 / math.sqrt(3)] * 3)


def test_isotonic_calibration_has_its_own_step_and_leaves_the_others_alone():
    model = with_head("multinomial", isotonic=[[-4, 0, 4], [0.1, 0.5, 0.7]])
    raw = PRIOR + 2 * WIN
    mapped = math.log((0.5 + 0.2 * raw / 4) / (0.5 - 0.4 * raw / 4))
    steps = {step.kind: step.value for step in model.explain("win win").steps}
    expected = {"prior": PRIOR, "term": 2 * WIN, "calibration": mapped - raw}
    assert steps == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("class_count", [2, 6])
def test_under_isotonic_calibration_the_other_steps_add_up_to_platts_log_odds(class_count):
    texts = [f"w{n % class_count} w{n % 7} w{n % 5}" for n in range(120)]
    core = trained(texts, np.arange(120) % class_count, calibrate="isotonic").model
    platt = Model(core.replace(head=core.head._replace(isotonic=())))
    for text in texts[:10]:
        *steps, last = Model(core).explain(text).steps
        assert last.kind == "calibration"
        assert sum(step.value for step in steps) == pytest.approx(platt.predict(text).log_odds)
