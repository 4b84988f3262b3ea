import numpy as np
import pytest
from scipy.special import ndtr, softmax

from nbcli.features.encoder.bert import Network, _distance_bias, gelu
from tiny_encoder import CONFIG, HEADS, LAYERS, WIDTH, tensors

TEXTS = [[1, 5, 2], [1, 9, 2], [1, 30, 4, 4, 17, 2], [1, 3, 2]]


def by_the_paper(weights, numbers, first=0, bias=None):
    """One text and one head at a time, in float64."""

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    x = weights["embeddings.word_embeddings.weight"][numbers].astype(float)
    x += weights["embeddings.position_embeddings.weight"][first : first + len(numbers)]
    x = norm(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    depths = []
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        q, k, v = (
            np.hsplit(linear(x, f"{layer}.attention.self.{part}"), HEADS)
            for part in ("query", "key", "value")
        )
        logits = np.array([q[h] @ k[h].T for h in range(HEADS)]) / np.sqrt(WIDTH / HEADS)
        logits += 0 if bias is None else _distance_bias(bias, len(numbers))
        heard = np.hstack([softmax(logits[h], axis=1) @ v[h] for h in range(HEADS)])
        x = norm(x + linear(heard, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = linear(x, f"{layer}.intermediate.dense")
        x = norm(x + linear(inner * ndtr(inner), f"{layer}.output.dense"), f"{layer}.output")
        depths.append(x)
    return np.stack(depths[1:], axis=1)  # after two layers, and after all three


def test_a_batch_equals_the_formulas_text_by_text():
    expected = np.vstack([by_the_paper(tensors(), text) for text in TEXTS])
    assert Network(CONFIG, tensors()).run(TEXTS) == pytest.approx(expected, abs=2e-4)


def test_mpnet_has_its_own_names_positions_and_distances():
    bias = np.random.default_rng(0).normal(size=(32, HEADS))
    saved = {"encoder.relative_attention_bias.weight": bias}
    for name, tensor in tensors().items():
        for part in ("query", "key", "value"):
            name = name.replace(f"self.{part}", f"attn.{part[0]}")
        name = name.replace("attention.output.dense", "attention.attn.o")
        saved["mpnet." + name.replace("attention.output", "attention")] = tensor
    network = Network(CONFIG | {"model_type": "mpnet", "pad_token_id": 1}, saved)
    expected = np.vstack([by_the_paper(tensors(), text, 2, bias) for text in TEXTS])
    assert network.run(TEXTS) == pytest.approx(expected, abs=2e-4)


def test_far_distances_share_a_row():
    (rows,) = _distance_bias(np.arange(32)[:, None], 200)
    distances = [1, 7, 8, 11, 12, 16, 32, 64, 90, 91, 199]
    assert rows[distances, 0].tolist() == [1, 7, 8, 8, 9, 10, 12, 14, 14, 15, 15]
    assert rows[0, [0, *distances]].tolist() == [0, *(rows[distances, 0] + 16)]


@pytest.mark.filterwarnings("error")
def test_gelu_is_within_its_stated_error():
    x = np.linspace(-200, 200, 400_000, dtype=np.float32).reshape(100, -1)
    assert np.abs(gelu(x.copy()) - x * ndtr(x.astype(float))).max() < 3e-5
