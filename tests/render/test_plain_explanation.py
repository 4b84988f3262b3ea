import pytest

from examples import LABELS, MAILS, TEXTS, document_of, sample_model, trained
from nbcli.render.excerpts import cell_width
from nbcli.render.waterfall import explanation_lines
from support import mail

NOTES = ["win cash win", "cash now", "lunch now"], ["spam", "spam", "ham"]


def told(item, core):
    return " ".join(explanation_lines(core, document_of(item, core)))


def test_plain_lines_fit_and_add_up():
    core = sample_model("auto")
    for item in [*MAILS, mail("free \x1b[2J prize " * 40)]:
        lines = explanation_lines(core, document_of(item, core), width=60)
        assert all(cell_width(line) <= 60 and "\x1b" not in line for line in lines)
        *values, total = (
            float(line[:8]) for line in lines[lines.index("") + 1 :] if line[7] != " "
        )
        assert len(values) > 3 and sum(values) == pytest.approx(total, abs=0.07)


@pytest.mark.parametrize(
    "text, policy, said",
    [
        ("win", {}, "This is spam, with a probability of 80.00%."),
        ("zzz", {}, "Unsure: the model knows no word of it."),
        ("win", {"unsure_below": 0.9}, "it leans to spam (80.00%), but a verdict takes 90.00%"),
        ("win", {"unsure_below": 0.80001}, "(80.00%), but a verdict takes a little more"),
        ("win", {"threshold": 0.9}, "ham by the threshold: spam is the most probable, at 80.00%"),
        (
            "win",
            {"cautious": True},
            "it may be spam (80.00%), but a cautious verdict of spam takes",
        ),
        ("win a b", {}, "training saw only 1 of its 3 words"),
        ("win", {}, "only 2 examples of spam and 1 example of ham."),
    ],
)
def test_the_opening_gives_the_verdict_and_its_doubts(text, policy, said):
    assert said in told(text, trained(*NOTES, variant="multinomial").model.with_policy(**policy))


def test_a_well_founded_verdict_has_no_warning():
    assert "Take care" not in told(TEXTS[0], sample_model("auto"))


def test_an_unfamiliar_text_is_said_to_be_so():
    core = trained(TEXTS, LABELS).model.with_policy(min_familiarity=0.2)
    assert "unlike what the model was trained on" in told("the quark gluon plasma", core)


def test_a_model_of_plain_text_says_that_it_weighs_only_the_body():
    assert "Only its body counts" in told(MAILS[0], trained(*NOTES).model)
    assert "Only its body counts" not in told(MAILS[0], sample_model("auto"))


def test_classes_that_are_numbers_stand_apart_from_counts():
    core = trained(NOTES[0], [1, 1, 0], variant="multinomial").model
    assert "cash (in 2 “1”, 0 “0”)" in told("cash", core)


def test_what_was_not_read_is_named():
    core = sample_model("auto")
    document = document_of(mail(""), core)._replace(unread=("a.jpg (image/jpeg)",))
    said = " ".join(explanation_lines(core, document))
    assert "Not read: a.jpg (image/jpeg)." in said and "It has no text" in said
