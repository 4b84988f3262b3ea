import csv

from examples import topics
from nbcli.render.report_rows import held_out_facts
from support import mail, run, write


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
    caught, lost, cautious = (" ".join(line.split()) for line in said.splitlines()[1:4])
    assert caught == "Spam caught 6 of 6, cross-validated; so few give only a rough guide"
    assert lost == "Real mail lost 0 of 38" and cautious.startswith("With --cautious")
    assert "Accuracy" not in said and "mail subjects" in said and "senders" not in said


def test_a_cautious_model_leads_with_what_caution_gives():
    caution = {"spams": 40, "spams_through_with": 30, "spams_through_without": 4}
    caution |= {"hams": 4000, "hams_lost_with": 1, "hams_lost_without": 8}
    data = {"settings": {"positive": "spam", "cautious": True}, "outlook": {"caution": caution}}
    assert list(
        held_out_facts(data | {"accuracy": 0.99, "tags": None, "documents": {"ham": 1, "spam": 1}})
    ) == [
        ("Spam caught", "10 of 40 (25.0%), cross-validated"),
        ("Real mail lost", "1 of 4,000"),
        ("Without caution", "36 of 40 (90.0%) caught, 8 of 4,000 (0.2%) lost"),
    ]
