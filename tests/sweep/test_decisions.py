"""What is done with one mail, for each judgement of the model and standing of its sender."""

import pytest

from nbcli.sweep import decisions
from nbcli.sweep.decisions import Judgement
from nbcli.sweep.people import Standing

CERTAIN = Judgement("spam", 0.99999, "words", True)
SPAM = Judgement("spam", 0.999, "words", True)
LIKELY = Judgement("unsure", 0.8, "words", False)
DOUBTFUL = Judgement("unsure", 0.3, "words", False)
HAM = Judgement("ham", 0.01, "words", False)
UNJUDGED = Judgement("unsure", None, "words", False, knows_spam=False)


def standing(*rules):
    """Each rule gives its own name for a reason."""
    return Standing(**{rule: rule for rule in rules})


@pytest.mark.parametrize(
    ("judged", "rules", "expected"),
    [
        (SPAM, "", ("junk", "spam", "words")),
        (LIKELY, "", ("unsure", "unsure", "words")),
        (LIKELY._replace(review_from=0.9), "", (None, "unsure", "words")),
        (DOUBTFUL, "", (None, "unsure", "words")),
        (UNJUDGED, "", (None, "unsure", "words")),
        (HAM._replace(probability=0.6), "", (None, "ham", "words")),
        (HAM, "blocked", ("junk", "spam", "blocked")),
        (SPAM, "blocked", ("junk", "spam", "blocked; words")),
        (HAM._replace(is_learned=True), "imitates", (None, "ham", "words")),
        (HAM, "imitates", ("unsure", "unsure", "imitates")),
        (SPAM, "imitates", ("junk", "spam", "imitates; words")),
        (SPAM, "imitates trusted", ("unsure", "unsure", "imitates; words")),
        (CERTAIN, "trusted", (None, "ham", "trusted")),
        (HAM, "trusted", (None, "ham", "words")),
        (HAM, "forged", (None, "ham", "words")),
        (SPAM, "forged", ("junk", "spam", "forged; words")),
        (CERTAIN, "verified", ("unsure", "unsure", "verified, so it is not junked; words")),
        (LIKELY, "verified", (None, "unsure", "words")),
        (SPAM, "familiar", ("unsure", "unsure", "familiar, so a move takes more certainty; words")),
        (CERTAIN, "familiar", ("junk", "spam", "words")),
    ],
)
def test_new_mail(judged, rules, expected):
    assert decisions.for_new_mail(judged, standing(*rules.split()), "spam", "ham") == expected


def test_without_caution_kept_mail_protects_nobody():
    assert decisions.for_new_mail(SPAM, standing("familiar"), "spam", "ham", False).target == "junk"


@pytest.mark.parametrize(
    ("judged", "rule", "is_learned"),
    [
        (LIKELY, "forged", True),
        (SPAM, "forged", False),
        (SPAM, "familiar", True),
        (CERTAIN, "familiar", False),
        (CERTAIN, "trusted", True),
        (CERTAIN, "verified", True),
        (HAM, "blocked", False),
    ],
)
def test_kept_mail(judged, rule, is_learned):
    assert (not decisions.why_not_ham(judged, standing(rule), valued=False)) == is_learned
    assert not decisions.why_not_ham(judged, standing(rule), valued=True)


@pytest.mark.parametrize(
    ("judged", "rule", "why_not_spam", "why_maybe_real"),
    [
        (LIKELY, "forged", "", ""),
        (DOUBTFUL, "forged", "words", ""),
        (HAM, "forged", "words", "words"),
        (HAM._replace(knows_spam=False), "forged", "", ""),
        (HAM, "blocked", "", ""),
        (HAM, "imitates", "", ""),
        *((CERTAIN, rule, rule, rule) for rule in ("trusted", "familiar", "verified")),
    ],
)
def test_mail_that_a_filter_junked(judged, rule, why_not_spam, why_maybe_real):
    assert decisions.why_not_spam(judged, standing(rule), valued=False) == why_not_spam
    assert decisions.why_maybe_real(judged, standing(rule), valued=False) == why_maybe_real
    assert "starred" in decisions.why_not_spam(judged, standing(rule), valued=True)
