from pathlib import Path

from support import SAMPLES, run

MAIL = SAMPLES / "mail"


def test_merging_into_a_part_equals_training_on_everything(model):
    run("train", MAIL, "-m", "part.npz", "--like", model)
    run("train", SAMPLES / "messages.csv", MAIL, "-m", "whole.npz", "--like", model)
    assert run("merge", model, "part.npz", "-m", model).stdout.endswith(b"366 documents\n")
    assert model.read_bytes() == Path("whole.npz").read_bytes()


def test_the_setting_that_differs_is_named(model):
    run("train", MAIL, "-m", "part.npz", "--ngrams", 1)
    said = run("merge", model, "part.npz", "-m", "both.npz", expect=1).stderr
    assert said.startswith(b"nbcli: part.npz: ") and b"--ngrams" in said and b"--like" in said
    assert not Path("both.npz").exists()
