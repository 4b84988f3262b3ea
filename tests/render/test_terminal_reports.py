import csv

from examples import topics
from nbcli.render.model_facts import held_out_facts
from nbcli.render.report_rows import mistake_sentence
from support import SAMPLES, mail, run, write


def test_many_classes_go_worst_first_with_their_names_whole(tmp_path):
    texts, labels = topics(8, 160)
    labels = [f"balance_not_updated_after_cheque_or_cash_{label}" for label in labels]
    with open(tmp_path / "t.csv", "w", newline="") as file:
        csv.writer(file).writerows([("label", "text"), *zip(labels, texts, strict=True)])
    arguments = "evaluate", tmp_path / "t.csv", "--variant", "multinomial"
    lines = run(*arguments).stdout.decode().splitlines()
    rows = [line.split() for line in lines if line.startswith("balance")]
    assert {row[0] for row in rows} == set(labels)
    assert [row[3] for row in rows] == sorted(row[3] for row in rows)
    assert {line.split()[-1] for line in lines if "taken for" in line} <= set(labels)
    assert "taken for" in "".join(lines) and max(map(len, lines)) <= 80


def test_training_on_mail_leads_with_spam_caught_and_real_mail_lost(tmp_path):
    for number in range(44):
        label, text = ("spam", "win a prize") if number < 6 else ("ham", "see you at lunch")
        write(tmp_path / f"mail/{label}/{number}.eml", mail(f"{text} {number}"))
    said = run("train", "mail", "-m", "m.npz", cwd=tmp_path).stdout.decode()
    lost, caught = (" ".join(line.split()) for line in said.splitlines()[1:3])
    assert lost == "Real mail lost 0 of 38, cross-validated"
    assert caught == "Spam caught 6 of 6; so few give only a rough guide"
    assert "Accuracy" not in said and "nbcli sweep -m m.npz" in said
    shown = " ".join(run("inspect", "-m", "m.npz", cwd=tmp_path).stdout.decode().split())
    assert "mail subjects" in shown


def test_training_says_how_good_then_what_it_read_then_what_to_do(tmp_path):
    said = run(
        "train", SAMPLES / "messages.csv", "-m", "my model.npz", cwd=tmp_path
    ).stdout.decode()
    places = [said.index(part) for part in ("Accuracy", "Read", "nbcli predict -m 'my model.npz'")]
    assert places == sorted(places) and "Weights" not in said


def test_a_mistake_of_tags_names_what_was_wrongly_given_and_missed():
    mistake = {"truth": "a; b", "label": "b; c; d", "about": "c", "probability": 0.9}
    assert mistake_sentence({"micro_f1": 0}, mistake) == (
        "tagged a and b; wrongly given c (90.00%) and d; missed a"
    )


def test_a_cautious_model_leads_with_what_caution_gives():
    caution = {"spams": 40, "spams_through_with": 30, "spams_through_without": 4}
    caution |= {"hams": 4000, "hams_lost_with": 1, "hams_lost_without": 8}
    data = {"settings": {"positive": "spam", "cautious": True}, "outlook": {"caution": caution}}
    assert list(
        held_out_facts(
            data
            | {"accuracy": 0.99, "tags": None, "labelled": 2, "documents": {"ham": 1, "spam": 1}}
        )
    ) == [
        ("Real mail lost", "1 of 4,000, cross-validated"),
        ("Spam caught", "10 of 40 (25.0%)"),
        ("Without caution", "8 of 4,000 (0.2%) lost and 36 of 40 (90.0%) caught"),
    ]
