from collections import Counter
from pathlib import Path

from examples import trained
from nbcli.model.store import Store
from support import SAMPLES, mail, record, run, write


def test_it_counts_the_documents(model, messages):
    found = record("inspect", "-m", model, "--top", 2)
    assert (found["variant"], found["documents"]) == ("auto", Counter(messages[1]))
    assert found["features"] == sum(found["families"].values())
    assert [len(words) for words in found["telling_words"].values()] == [2, 2]


def test_a_word_is_looked_up_as_it_is_tokenized(model):
    assert list(record("inspect", "-m", model, "--word", "ＰＲＩＺＥ")["words"]) == ["prize"]


def test_csv_has_dotted_keys(model, messages):
    header, *rows = run("inspect", "-m", model, "--format", "csv").stdout.decode().splitlines()
    assert header == "key,value" and f"documents.spam,{messages[1].count('spam')}" in rows


def said(*arguments):
    return " ".join(run(*arguments).stdout.decode().split())


def test_ordinary_mail_is_named_apart_from_the_users_documents():
    labels = ["ham"] * 150 + ["spam"] * 20  # it has no weight beside fewer hams
    mails = [mail(f"{label} number {'x' * n}") for n, label in enumerate(labels)]
    Store("m.npz").save(trained(mails, labels).model)
    found = record("inspect", "-m", "m.npz")
    assert found["documents"] == Counter(labels) and found["ordinary_mail"] > 50
    assert f"Ordinary mail {found['ordinary_mail']} built-in" in said("inspect", "-m", "m.npz")
    assert "ham (ordinary mail)" in said("inspect", "-m", "m.npz", "--word", "und")
    assert "not in the model" in said("inspect", "-m", "m.npz", "--word", "quillfeather")


def test_guesses_are_named_apart_from_the_users_documents():
    classes = write(Path("classes.txt"), "billing: invoice\ndelivery: parcel\n")
    sources = "--classes", classes, "--unlabelled", SAMPLES / "tickets.csv"
    trained_on = said("train", *sources, "-m", "m.npz")
    found = record("inspect", "-m", "m.npz")
    assert found["labelled"] == 0 and found["ordinary_mail"] == 0
    assert f"Guesses at {found['guesses']['documents']} unlabelled documents" in trained_on
    assert "delivery (guesses)" in said("inspect", "-m", "m.npz", "--word", "parcel")
