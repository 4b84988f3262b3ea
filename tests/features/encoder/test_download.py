import os
import socket

import pytest

import tiny_encoder
from nbcli.features.encoder.encoder import ENGLISH, MULTILINGUAL, Encoder, encoder_for
from support import ENVIRONMENT, SAMPLES, record, run, write

TRAIN = "train", SAMPLES / "messages.csv", "-m", "m.npz"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_hub(tmp_path):
    """An environment with an empty cache, and a hub at a port of ours that refuses all calls."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        own = {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "hub"), "NO_PROXY": "*"}
        yield ENVIRONMENT | own | {"HF_HUB_OFFLINE": "0"}


def test_an_unreachable_hub_is_one_line_with_the_fix(no_hub):
    (line,) = run(*TRAIN, "--meaning", env=no_hub, expect=1).stderr.decode().splitlines()
    assert "cannot be fetched" in line and "refused" in line and no_hub["HF_HUB_CACHE"] in line


def test_a_fetched_encoder_needs_no_hub_and_says_nothing(no_hub, tmp_path):
    folder = tmp_path / "hub" / "models--ours--tiny"
    tiny_encoder.save(folder / "snapshots" / ("a" * 40))
    write(folder / "refs" / "main", "a" * 40)
    write(folder / ".no_exist" / ("a" * 40) / "tokenizer_config.json", "")
    trained = record(*TRAIN, "--encoder", "ours/tiny", env=no_hub)
    assert trained["settings"]["encoder_revision"] == "a" * 40

    tiny_encoder.save(folder / "snapshots" / ("b" * 40), seed=1)  # its owner has published another
    write(folder / "refs" / "main", "b" * 40)
    assert run("predict", "-m", "m.npz", "--text", "free prize", env=no_hub).stderr == b""


def test_a_copy_that_lacks_the_file_with_its_length_is_not_trained_with(no_hub, tmp_path):
    folder = tmp_path / "hub" / "models--ours--tiny"
    copy = tiny_encoder.save(folder / "snapshots" / ("a" * 40))
    write(folder / "refs" / "main", "a" * 40)
    write(copy / "tokenizer_config.json", "{}")
    (copy / "sentence_bert_config.json").unlink()
    said = run(*TRAIN, "--encoder", "ours/tiny", env=no_hub, expect=1).stderr
    assert b"cannot be fetched" in said


@pytest.mark.parametrize("name", ["all-MiniLM-L6-v2", "./gone", "~/gone/encoder", ""])
def test_a_name_that_is_no_folder_and_has_no_owner_is_refused(name, no_hub):
    said = run(*TRAIN, "--encoder", name, env=no_hub, expect=1).stderr.decode()
    assert "neither a folder nor a name on the hub" in said


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([], ENGLISH),
        (["明天下午三点开会"] * 2, ENGLISH),
        (["明天下午三点开会"] * 20, MULTILINGUAL),
        (["wir treffen uns morgen in der Kantine"] * 1000, MULTILINGUAL),
    ],
)
def test_the_default_suits_the_text(messages, others, expected):
    assert encoder_for([*filter(str.isascii, messages[0]), *others]) == expected


@pytest.mark.skipif(not os.environ.get("NBCLI_TEST_HUB"), reason="needs a hub: NBCLI_TEST_HUB=1")
def test_a_real_encoder_is_fetched_once_and_knows_words_that_training_never_saw(tmp_path):
    rows = {
        "pets": ["my dog barks", "a cat sleeps", "the hamster eats", "our rabbit hops"],
        "money": ["my bank called", "a loan is due", "the invoice came", "our tax rose"],
    }
    lines = (f"{label},{text}\n" for label, texts in rows.items() for text in texts)
    table = write(tmp_path / "few.csv", "label,text\n" + "".join(lines))
    env = ENVIRONMENT | {"HF_HUB_CACHE": str(tmp_path / "hub")}
    said = run("train", table, "-m", "m.npz", "--meaning", env=env).stderr.decode()
    assert said.startswith(f"nbcli: fetching the encoder {ENGLISH} (91 MB), once")
    offline = env | {"HF_HUB_OFFLINE": "1"}
    for text, label in (("puppy", "pets"), ("mortgage", "money")):
        assert record("predict", "-m", "m.npz", "--text", text, env=offline)["verdict"] == label
    (folder,) = tmp_path.glob("hub/models--*/snapshots/*")
    (embedding,) = Encoder(folder).embed(["where is my card?"])
    # As sentence-transformers computes them.
    assert embedding[384:388] == pytest.approx([-0.00834, 0.0224, -0.03802, 0.02981], abs=1e-4)
