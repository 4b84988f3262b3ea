"""Measures a model of tags on labelled documents, or by cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.bayes.tag_counts import membership, tags_in
from nbcli.evaluation.outcomes import test_scores
from nbcli.model.tags import TagModel
from nbcli.parallel.batches import Work
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.training.extraction import extract_corpus
from nbcli.training.held_out_scoring import FOLDS
from nbcli.training.tag_fitting import fit_tags


def tested(model: TagModel, corpus: Corpus, work: Work) -> dict[str, Any]:
    """Returns the model's figures on the corpus. A tag that it lacks is never given."""
    scores, learned = test_scores(model, corpus, work)
    tags = tags_in([*corpus.labels, *model.labels])
    given = np.zeros((len(corpus), len(tags)), bool)
    given[:, class_numbers(model.labels, tags)] = model.decide(scores).given
    truth = membership(corpus.labels, tags)[corpus.classes]
    return tag_metrics(tags, truth, given) | {"already_learned": int(learned.sum())}


def cross_validated(corpus: Corpus, settings: Settings, work: Work) -> dict[str, Any]:
    """Returns the figures on documents that neither the counts nor the head had seen."""
    tuned = fit_tags(extract_corpus(corpus, settings, work), settings, work)
    return tag_metrics(tuned.model.labels, tuned.truth, tuned.given()) | {"folds": FOLDS}


def tag_metrics(tags: Sequence[str], truth: np.ndarray, given: np.ndarray) -> dict[str, Any]:
    """Returns all figures, with the tags worst first. Both arrays are (documents, tags)."""
    hits, support, claimed = ((truth & given).sum(axis=0), truth.sum(axis=0), given.sum(axis=0))
    f1, occurs = 2 * hits / np.maximum(support + claimed, 1), support + claimed > 0
    return {
        "documents": len(truth),
        "micro_f1": float(2 * hits.sum() / max(support.sum() + claimed.sum(), 1)),
        "macro_f1": float(f1[occurs].mean()) if occurs.any() else 0.0,
        "precision": float(hits.sum() / max(claimed.sum(), 1)),
        "recall": float(hits.sum() / max(support.sum(), 1)),
        "accuracy": float((truth == given).all(axis=1).mean()),
        "classes": {
            tags[tag]: {
                "precision": float(hits[tag] / max(claimed[tag], 1)),
                "recall": float(hits[tag] / max(support[tag], 1)),
                "f1": float(f1[tag]),
                "support": int(support[tag]),
            }
            for tag in np.lexsort((-support, f1, support == 0)).tolist()
        },
    }
