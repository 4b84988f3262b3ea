"""A small encoder with seeded weights, in the files that sentence-transformers saves."""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WIDTH, HEADS, LAYERS, MOST_TOKENS = 16, 2, 3, 48
# Any other word is spelt letter by letter.
PIECES = ["[UNK]", "[CLS]", "[SEP]", "free", "prize", "lunch", "##ing", *"免费中奖会议.,!?[]"]
PIECES += [
    mark + letter for letter in string.ascii_lowercase + string.digits for mark in ("", "##")
]
CONFIG = {
    "model_type": "bert",
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "layer_norm_eps": 1e-12,
}


def tensors(seed=0):
    pick = np.random.default_rng(seed)
    found = {
        f"embeddings.{name}_embeddings.weight": pick.normal(0, spread, (rows, WIDTH))
        for name, rows, spread in (
            ("word", len(PIECES), 1),
            ("position", 64, 0.2),
            ("token_type", 2, 0.2),
        )
    }
    norms, linears = ["embeddings"], {}
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            linears[f"{layer}.attention.{part}"] = WIDTH, WIDTH
        linears[f"{layer}.intermediate.dense"] = 2 * WIDTH, WIDTH
        linears[f"{layer}.output.dense"] = WIDTH, 2 * WIDTH
    for name in norms:
        found[f"{name}.LayerNorm.weight"] = pick.normal(1, 0.1, WIDTH)
        found[f"{name}.LayerNorm.bias"] = pick.normal(0, 0.1, WIDTH)
    for name, shape in linears.items():
        found[f"{name}.weight"] = pick.normal(0, 0.2, shape)
        found[f"{name}.bias"] = pick.normal(0, 0.1, shape[0])
    return {name: tensor.astype(np.float32) for name, tensor in found.items()}


def save(folder, seed=0):
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    save_file(tensors(seed), folder / "model.safetensors")
    tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(PIECES)}))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.add_special_tokens(PIECES[:3])
    tokenizer.enable_padding(length=MOST_TOKENS)  # as published ones have it
    tokenizer.save(str(folder / "tokenizer.json"))
    for name, content in {
        "config.json": CONFIG,
        "modules.json": [{"type": f"models.{step}"} for step in ("Transformer", "Pooling")],
        "sentence_bert_config.json": {"max_seq_length": MOST_TOKENS},
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
    }.items():
        (folder / name).write_text(json.dumps(content))
    return folder
