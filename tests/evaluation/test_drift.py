import pytest

from examples import LABELS, TEXTS, document_of, topics, trained
from nbcli.evaluation.drift import drift_warning, sampled_familiarity

STRANGE = topics(2, 300)[0]


@pytest.mark.parametrize(
    ("texts", "policy", "warns"),
    [
        (STRANGE, {}, True),
        (STRANGE, {"min_familiarity": 0}, False),
        (STRANGE[:100], {}, False),
        (TEXTS[1::2] * 2, {}, False),
    ],
    ids=["strange", "switched off", "too few", "familiar"],
)
def test_a_large_batch_of_strange_texts_gets_a_warning(texts, policy, warns):
    model = trained(TEXTS[::2], LABELS[::2]).model.with_policy(**policy)
    sample = sampled_familiarity(model, [document_of(text, model) for text in texts], 1)
    assert bool(drift_warning(sample, len(texts))) == warns
