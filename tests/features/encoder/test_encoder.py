import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

import tiny_encoder
from nbcli.errors import ModelError
from nbcli.features.encoder.encoder import Encoder, _by_length, load

TEXTS = st.text(
    st.sampled_from("free prize 免费é!\n\0\u200b\ud800😀") | st.characters(), max_size=80
)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return Encoder(tiny_encoder.save(tmp_path_factory.mktemp("encoder")))


def alone(encoder, text):
    return dict(encoder.shares([text])).get(0)


@given(st.lists(TEXTS, max_size=6))
def test_the_shares_of_a_text_add_up_to_its_embedding_in_any_batch(encoder, texts):
    for text, embedding in zip(texts, encoder.embed(texts), strict=True):
        if shares := alone(encoder, text):
            assert shares.vectors.sum(axis=0) == pytest.approx(embedding, abs=1e-5)
            assert np.linalg.norm(embedding.reshape(2, -1), axis=1) == pytest.approx(1, abs=1e-5)
            assert all(0 <= start <= end <= len(text) for start, end in shares.spans)
        else:
            assert not embedding.any()


def test_a_share_knows_its_characters(encoder):
    text = "😀 FREE Lunching, 免费"
    pieces = [text[start:end] for start, end in alone(encoder, text).spans]
    assert pieces == ["", "😀", "FREE", "Lunch", "ing", ",", "免", "费", ""]


def test_the_encoders_own_marks_are_text(encoder):
    assert len(alone(encoder, "[SEP]").spans) == len("[sep]") + 2


def test_a_text_with_no_known_piece_has_no_embedding(encoder):
    assert encoder.embed(["", "привет", "привет free"]).any(axis=1).tolist() == [False, False, True]


def test_only_the_opening_of_a_long_text_is_read(encoder):
    opening = "free " * (tiny_encoder.MOST_TOKENS - 3)
    first, longer, other = encoder.embed([opening + end for end in ("prize", "prize a", "lunch")])
    assert longer == pytest.approx(first, abs=1e-6) and other != pytest.approx(first, abs=1e-3)


@given(st.lists(st.integers(0, 256)))
def test_batches_are_sorted_and_bounded(lengths):
    batches = [[lengths[row] for row in rows] for rows in _by_length(lengths)]
    assert [length for batch in batches for length in batch] == sorted(filter(None, lengths))
    assert all(0 < sum(batch) <= 1024 for batch in batches)


def test_the_fingerprint_is_of_the_weights_and_not_of_their_file(encoder, tmp_path):
    folder, tensors = tiny_encoder.save(tmp_path), tiny_encoder.tensors()
    tensors["embeddings.position_ids"] = np.arange(64)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    assert load(str(folder), encoder.fingerprint).width == 2 * tiny_encoder.WIDTH
    other = tiny_encoder.save(tmp_path / "other")
    tensors["encoder.layer.1.output.dense.bias"][3] += 0.01
    save_file(tensors, other / "model.safetensors")
    with pytest.raises(ModelError, match=r"not the encoder that the model was trained with.*again"):
        load(str(other), encoder.fingerprint)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.safetensors", None, "no model.safetensors"),
        ("model.safetensors", "cut short", "header"),
        ("tokenizer.json", {}, "Model missing"),
        ("config.json", {"model_type": "t5"}, "of the kind t5"),
        ("config.json", tiny_encoder.CONFIG | {"hidden_act": "relu"}, "hidden_act is relu"),
        ("config.json", tiny_encoder.CONFIG | {"num_hidden_layers": 4}, "no encoder.layer.3"),
        ("modules.json", [{"type": "models.Dense"}], "a Dense step"),
        ("1_Pooling/config.json", {"pooling_mode_cls_token": True}, "mean of its tokens"),
        ("1_Pooling/config.json", {"pooling_mode": "cls"}, "mean of its tokens"),
    ],
)
def test_an_encoder_that_cannot_be_run_rightly_is_refused(tmp_path, name, content, cause):
    (tiny_encoder.save(tmp_path) / name).unlink()
    if content is not None:
        (tmp_path / name).write_text(json.dumps(content))
    with pytest.raises(ModelError, match=f"cannot serve as an encoder .*{cause}"):
        load(str(tmp_path))


def test_a_missing_extra_gives_the_install_line(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(ModelError, match=r"pip install '\.\[meaning\]'"):
        load(str(tmp_path))
