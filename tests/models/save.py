"""Saves a small model of every kind, and the scores that later releases must give with it.

Before a release, run it with a new suffix: PYTHONPATH=tests python tests/models/save.py SUFFIX
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import nbcli
import tiny_encoder
from nbcli.features.encoder import encoder

FOLDER = Path(__file__).parent
MAIL = (
    "From: offers@example.com\nSubject: Re: free prize\n"
    "Content-Type: multipart/alternative; boundary=b\n\n"
    "--b\nContent-Type: text/plain\n\nlunch notes\n"
    '--b\nContent-Type: text/html\n\n<p>win cash<img alt="免费"><i hidden>soon</i>\n--b--\n'
)
SPAM = ["win cash now", "free prize", "恭喜中奖", "frее cash", "win a prize", MAIL]
HAM = ["lunch now", "notes soon", "明天开会", "lunch notes", "a meeting", "see you"]
TEXTS, LABELS = SPAM + HAM, ["spam"] * 6 + ["ham"] * 6
QUERIES = ["win a free lunch", "明天免费开会", "ｐｒｉｚｅ notes", MAIL]
ROWS = [{"km": str(n * 1.5), "hour": str(n % 3)} for n in range(12)]
KINDS = {
    **{name: {"variant": name} for name in ("multinomial", "bernoulli", "complement")},
    **{name: {"variant": name} for name in ("gaussian", "categorical", "mixed")},
    "auto": {"char_ngrams": 2},
    "nbsvm": {"variant": "nbsvm", "char_ngrams": 0},
    "auto-meaning": {"encoder": "ours/tiny", "char_ngrams": 0},
    "auto-unlabelled": {"unlabelled": ["win big", "big prize", "lunch here"], "char_ngrams": 0},
    "auto-tags": {"tags": True, "char_ngrams": 0},
    "auto-mailbox": {"char_ngrams": 0, "ngrams": 1, "cautious": True},
}


def item(stored):
    return stored.encode() if str(stored).startswith("From: ") else stored


def save(name, settings):
    by_columns = settings.get("variant") in ("gaussian", "categorical", "mixed")
    known, queries = (ROWS, ROWS[::5]) if by_columns else (TEXTS, QUERIES)
    labels = LABELS
    if settings.get("tags"):
        labels = [f"{x}; short" if len(t) < 10 else x for t, x in zip(TEXTS, LABELS, strict=True)]
    if "unlabelled" in name:  # with too few labels to show that guesses do not help
        known, labels, queries = known[2:9], labels[2:9], [*queries, "big prize"]
    if "mailbox" in name:  # with hams enough for the ordinary mail to count
        texts, labels = SPAM[:5] * 2 + HAM * 20, ["spam"] * 10 + ["ham"] * 120
        known = [f"From: a{n}@example.org\nSubject: hi\n\n{t}\n" for n, t in enumerate(texts)]
    model = nbcli.train(list(map(item, known)), labels, **settings)
    model.save(FOLDER / f"{name}.npz")
    (FOLDER / f"{name}.npz.lock").unlink(missing_ok=True)
    found = zip(queries, model.predict(list(map(item, queries))), strict=True)
    scores = [
        [q, p.verdict, p.probabilities if "tags" in settings else p.log_odds] for q, p in found
    ]
    return {"scores": scores, "known": [known[0], known[5]]}


def main(suffix, kinds):
    warnings.simplefilter("ignore")
    cases = json.loads((FOLDER / "expected.json").read_text("utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        encoder._loaded["ours/tiny"] = encoder.Encoder(tiny_encoder.save(Path(folder, "a" * 40)))
        for kind in kinds or KINDS:
            name = f"format2-{kind}-{suffix}"
            assert name not in cases, "a released model is never saved again"
            cases[name] = save(name, KINDS[kind])
    lines = (f"{json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in cases.items())
    (FOLDER / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
