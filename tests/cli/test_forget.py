from pathlib import Path

from support import SAMPLES, record, run

MAIL = SAMPLES / "mail"


def test_forgetting_restores_the_model_byte_for_byte(model, model_path):
    run("learn", "-m", model, MAIL)
    done = run("forget", "-m", model, MAIL, "--text", "never seen")
    assert b"forgot 6, unknown 1. Earlier versions" in done.stdout
    assert done.stderr.startswith(b"nbcli: text: is not in the model")
    assert model.read_bytes() == model_path.read_bytes()


def test_an_unknown_document_writes_nothing(model):
    before = model.stat()
    found = record("forget", "-m", model, "--text", "never seen")
    assert (found["forgotten"], found["unknown_ids"]) == (0, ["text"])
    assert (model.stat().st_ino, model.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_two_classes_must_remain(model):
    before = model.read_bytes()
    said = run("forget", "-m", "m.npz", SAMPLES / "messages.csv", expect=1).stderr
    assert said.startswith(b"nbcli: m.npz: ") and b"two classes" in said
    assert Path("m.npz").read_bytes() == before
