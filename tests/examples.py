"""Small corpora, and training on them in this process."""

import csv
from functools import cache

import numpy as np

from nbcli import Model
from nbcli.api.inputs import as_document, as_labelled
from nbcli.model.variants import VARIANTS, variant_named
from nbcli.sources.corpus import Corpus
from nbcli.training import fit
from nbcli.training.requested_settings import request_of
from support import SAMPLES


def _sample_table(name):
    with open(SAMPLES / name, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return rows, [row.pop("label") for row in rows]


TABULAR = [name for name in VARIANTS if variant_named(name).reads_columns]
ROWS, ROW_LABELS = _sample_table("deliveries.csv")
_messages, LABELS = _sample_table("messages.csv")
TEXTS = [message["text"] for message in _messages]
_mail_paths = sorted(SAMPLES.glob("mail/*/*.eml"))
MAILS = [path.read_bytes() for path in _mail_paths]
MAIL_LABELS = [path.parent.name for path in _mail_paths]


def topics(class_count, size, seed=0):
    """Texts of made-up words, with each class leaning toward some: (texts, labels)."""
    random = np.random.default_rng(seed)
    words = [first + second for first in "bdfgklmn" for second in ("a", "el", "ira", "oron", "u")]
    leanings = np.random.default_rng(class_count).dirichlet([0.6] * len(words), class_count)
    classes = random.permutation(np.arange(size) * class_count // size)
    texts = [" ".join(random.choice(words, random.integers(2, 12), p=leanings[c])) for c in classes]
    return texts, [f"class{c}" for c in classes]


def as_rows(table):
    return [{f"x{place}": cell for place, cell in enumerate(row)} for row in table]


def corpus_of(items, labels, settings):
    return Corpus(as_labelled(items, labels, settings))


def trained(items, labels, **given):
    request = request_of(given)
    return fit.train(corpus_of(items, labels, request.draft()), request)


def model_of(items, labels, **given):
    return Model(trained(items, labels, **given).model)


@cache
def sample_model(variant, class_count=2, **given):
    """A model of the sample table, or of some sample messages and the mails."""
    if variant in TABULAR:
        items, labels = ROWS, ROW_LABELS
        if variant == "gaussian":
            given["columns"] = {"country": "ignore", "subject": "ignore"}
    else:
        items, labels = TEXTS[:120] + MAILS, LABELS[:120] + MAIL_LABELS
    if class_count > 2:
        labels = [f"{label}{n % (class_count // 2)}" for n, label in enumerate(labels)]
    return trained(items, labels, variant=variant, **given).model


def document_of(item, core):
    return as_document(item, "0", None, core.settings)


def probabilities(model, items):
    return np.array([list(each.probabilities.values()) for each in model.predict(items)])


def plain_counts(counts):
    """Counts as values that `==` compares."""

    def cells(table):
        return [column.tolist() for column in table]

    return {
        "documents": dict(zip(counts.labels, counts.documents.tolist(), strict=True)),
        "tables": {name: cells(table) for name, table in counts.tables.items()},
        "totals": dict(counts.totals),
        "ledger": cells(counts.ledger),
        "vocabulary": counts.vocabulary,
        "identities": counts.identities,
    }
