from examples import trained
from nbcli.evaluation import model_summary
from support import mail

MAILS = [
    mail("prize cash , the", "Prize"),
    mail("prize 免费领取 , the"),
    mail("lunch the"),
    mail("lunch notes the"),
]
LABELS = ["spam", "spam", "ham", "ham"]


def test_telling_words_are_lopsided_common_and_readable():
    model = trained(MAILS, LABELS).model
    telling = model_summary.most_informative_words(model.counts, model.settings, 0)
    assert [words[0]["word"] for words in telling.values()] == ["lunch", "prize"]
    assert {",", "the"}.isdisjoint(each["word"] for words in telling.values() for each in words)


def test_scraps_of_headers_are_not_telling_words():
    mails = [mail("hi", label, f"Message-ID: <{label}@example.org>\n") for label in LABELS]
    model = trained(mails, LABELS).model
    telling = model_summary.most_informative_words(model.counts, model.settings, 0)
    assert [each["word"] for each in telling["spam"]] == ["subject:spam"]


def test_a_word_is_looked_up_in_every_field_and_cut_if_need_be():
    core = trained(MAILS, LABELS).model
    assert model_summary.look_up(core, "PRIZE") == {
        "prize": {"ham": 0, "spam": 2},
        "subject:prize": {"ham": 0, "spam": 1},
    }
    assert list(model_summary.look_up(core, "免费领取")) == ["免费", "领取"]
    assert model_summary.look_up(core, "zebra") == {"zebra": {"ham": 0, "spam": 0}}


def test_only_a_fitted_model_outgrows_its_training():
    def advice(variant, growth):
        core = trained(MAILS, LABELS, variant=variant).model
        counts = core.counts._replace(documents=core.counts.documents * growth)
        return model_summary.retraining_advice(core.replace(counts=counts))

    assert "grown to 12 documents from the 4" in advice("auto", 3)
    assert advice("auto", 1) is advice("multinomial", 3) is None


def test_categories_are_counted_by_class():
    rows = [{"Colour": colour} for colour in ("Red", "red", "", "a=b")]
    columns = model_summary.column_parameters(trained(rows, LABELS, variant="categorical").model)
    values = {"a=b": {"ham": 1, "spam": 0}, "red": {"ham": 0, "spam": 2}}
    assert columns == {"Colour": {"kind": "categorical", "values": values}}
