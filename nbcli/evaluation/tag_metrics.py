"""Measures a model of tags on labelled documents, or by cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.bayes.tag_counts import membership, tags_in
from nbcli.evaluation.metrics import per_class, precision_recall_f1
from nbcli.evaluation.outcomes import test_scores
from nbcli.model.tags import TagModel
from nbcli.parallel.batches import Work
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.training.extraction import extract_corpus
from nbcli.training.held_out_scoring import FOLDS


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
    from nbcli.training.tag_fitting import fit_tags  # it imports scipy

    tuned = fit_tags(extract_corpus(corpus, settings, work), settings, work)
    return tag_metrics(tuned.model.labels, tuned.truth, tuned.given()) | {"folds": FOLDS}


def tag_metrics(tags: Sequence[str], truth: np.ndarray, given: np.ndarray) -> dict[str, Any]:
    """Returns all figures, with the tags worst first. Both arrays are (documents, tags)."""
    hits, support, claimed = (truth & given).sum(axis=0), truth.sum(axis=0), given.sum(axis=0)
    classes, macro_f1 = per_class(tags, hits, support, claimed)
    micro = precision_recall_f1(int(hits.sum()), int(support.sum()), int(claimed.sum()))
    order = np.lexsort((-support, [classes[tag]["f1"] for tag in tags], support == 0))
    return {
        "documents": len(truth),
        "micro_f1": micro["f1"],
        "macro_f1": macro_f1,
        "precision": micro["precision"],
        "recall": micro["recall"],
        "accuracy": float((truth == given).all(axis=1).mean()),
        "classes": {tags[number]: classes[tags[number]] for number in order},
    }
