"""Describes what is in a model, as plain data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nbcli.bayes.count_table import Cells
from nbcli.bayes.counts import Counts
from nbcli.bayes.densities import mean_and_variance
from nbcli.bayes.tag_counts import by_tag, tags_in
from nbcli.features import keys
from nbcli.features.normalise import normalise
from nbcli.features.tokenized_fields import Texts
from nbcli.model.file_format import FORMAT_VERSION
from nbcli.model.model import BayesModel
from nbcli.settings import Settings
from nbcli.sources.document import Document

_OUTGROWN = 2  # times the documents that the calibration saw
_WORTH_CALIBRATING = 50


def describe(model: BayesModel, version: int = FORMAT_VERSION) -> dict[str, Any]:
    """Returns the sizes, settings and fitted weights that `train` and `inspect` report."""
    settings, counts = model.settings, model.counts
    every = counts.for_scoring().plus(model.guesses) if model.guesses else counts
    feature_counts = {name: every.tables[name].feature_count() for name in sorted(every.tables)}
    features = sum(feature_counts.values())
    if not settings.features.bin_widths:  # a numeric column without bins has no table
        features += list(settings.features.columns.values()).count("numeric")
    ordinary = model.ordinary if model.ordinary_weight else None
    with_sums = {channel for channel, _ in (*every.arrays, *every.totals)}
    counted = feature_counts.keys() | with_sums
    return {
        "variant": settings.variant,
        "documents": dict(zip(model.labels, model.documents.tolist(), strict=True)),
        "labelled": int(counts.documents.sum()),
        "guesses": _about_guesses(model),
        "ordinary_mail": int(ordinary.documents.sum()) if ordinary else 0,
        "features": features,
        "families": feature_counts,
        "channels": {
            channel.name: {
                "description": channel.description,
                "few_features": channel.has_few_features,
            }
            for channel in model.channels
            if channel.name in counted
        },
        "format": version,
        "settings": settings.flat(),
        "calibration": model.head._asdict(),
    }


def _about_guesses(model: BayesModel) -> dict[str, Any] | None:
    """Returns how many unlabelled documents were guessed at, and what a guess counts for.

    The number is None where the guesses are only the classes' names, or were saved without it.
    """
    if not model.guesses:
        return None
    documents = len(model.guess_parts.texts) if model.guess_parts else None
    return {"documents": documents, "weight": model.settings.scoring.guess_weight}


def retraining_advice(model: BayesModel) -> str | None:
    """Returns advice for a model that has outgrown its calibration, or None."""
    settings, counts = model.settings, model.counts
    size = int(counts.documents.sum())
    fitted = model.is_fitted or settings.scoring.max_false_positive_rate
    if not model.head.documents:  # it was made by `learn --create`
        is_due = size >= _WORTH_CALIBRATING
        return "the model has never been calibrated; learn with --recalibrate" if is_due else None
    if not fitted or size < _OUTGROWN * model.head.documents:
        return None
    return (
        f"the model has grown to {size:,} documents from the {model.head.documents:,} that it "
        "was calibrated on; training again would help"
    )


def most_informative_words(
    counts: Counts, settings: Settings, top: int
) -> dict[str, list[dict[str, Any]]]:
    """Returns each class's `top` words that are both common in it and rare elsewhere."""
    fields = {"", "subject", *map(str.lower, settings.features.columns)}
    words = sorted(word for word in counts.vocabulary if _is_readable(word, fields))
    wanted, total = keys.keys_of(words), max(counts.documents.sum(), 1)
    everywhere = _cells(counts, wanted)
    counts = _by_label(counts, settings)
    cells = _cells(counts, wanted)  # one for each word and class that have met
    elsewhere = everywhere.sum(everywhere.documents)[cells.features] - cells.documents
    sizes = counts.documents[cells.classes]
    share_inside = cells.documents / sizes
    share_outside = elsewhere / np.maximum(total - sizes, 1)
    smoothing = 2 / total  # the same on both sides, so that the size of a class does not decide
    ratios = np.log((share_inside + smoothing) / (share_outside + smoothing))
    merits = ratios * np.log1p(cells.documents)
    found = {}
    for number, label in enumerate(counts.labels):
        own = np.flatnonzero((cells.classes == number) & (merits > 0))
        best = own[np.argsort(-merits[own], kind="stable")][: top or None]
        found[label] = [
            {
                "word": words[cells.features[cell]],
                "documents": int(cells.documents[cell]),
                "elsewhere": int(elsewhere[cell]),
                "log_ratio": float(ratios[cell]),
            }
            for cell in best
        ]
    return found


def _by_label(counts: Counts, settings: Settings) -> Counts:
    """Returns counts whose classes are the model's labels, which for tags they are not."""
    if not settings.features.tags:
        return counts
    tags = tags_in(counts.labels)
    counts = by_tag(counts, tags)  # whose last class holds all documents
    tables = {name: table.where(table.classes < len(tags)) for name, table in counts.tables.items()}
    return counts._replace(labels=tags, documents=counts.documents[:-1], tables=tables)


def _is_readable(word: str, fields: set[str]) -> bool:
    """Whether it has a letter or a digit, and is of one of the `fields` or a category's value."""
    field, _, text = word.rpartition(":")
    is_value = "=" in field and field.partition("=")[0] in fields
    return any(map(str.isalnum, text)) and (field in fields or is_value)


def look_up(model: BayesModel, asked: str) -> dict[str, dict[str, int]]:
    """Returns how many documents of each class had a word, or each word that it is cut into."""
    settings, counts = model.settings.features, _by_label(model.counts, model.settings)
    whole = " ".join(normalise(asked, settings.tokenizer).split())
    words = [whole]
    if whole not in counts.vocabulary:
        words = Texts([Document("", asked)], settings).body.names() or words
    words += sorted(word for word in counts.vocabulary if word.partition(":")[2] == whole)
    return _documents_with(counts, words)


def look_up_elsewhere(model: BayesModel, words: list[str]) -> dict[str, dict[str, Any]]:
    """Returns the same of the guesses and of the ordinary mail, with their sizes by class."""
    sides = {"guesses": model.guesses, "ordinary_mail": model.ordinary}
    return {
        name: {
            "documents": dict(zip(counts.labels, counts.documents.tolist(), strict=True)),
            "words": _documents_with(counts, words),
        }
        for name, counts in sides.items()
        if counts
    }


def column_parameters(model: BayesModel) -> dict[str, dict[str, Any]]:
    """Returns each column's kind and, by class, its mean and variance or its values' counts."""
    counts = model.counts
    columns: dict[str, dict[str, Any]] = {}
    for name, kind in model.settings.features.columns.items():
        channel = name.lower()
        columns[name] = {"kind": kind}
        if kind == "numeric":
            moments = zip(counts.labels, counts.class_totals(channel, 3), strict=True)
            columns[name]["classes"] = {label: _normal(each) for label, each in moments}
        elif kind == "categorical":
            values = sorted(word for word in counts.vocabulary if word.startswith(channel + "="))
            found = _documents_with(counts, values).items()
            columns[name]["values"] = {word[len(channel) + 1 :]: seen for word, seen in found}
        elif kind == "text":
            columns[name]["features"] = counts.table(channel).feature_count()
    return columns


def _normal(moments: tuple[int, ...]) -> Mapping[str, float | None]:
    mean, variance = mean_and_variance(moments) if moments[0] else (None, None)
    return {"rows": moments[0], "mean": mean, "variance": variance}


def _documents_with(counts: Counts, words: list[str]) -> dict[str, dict[str, int]]:
    cells = _cells(counts, keys.keys_of(words))
    table = cells.dense(cells.documents.astype(int), len(counts.labels)).tolist()
    return {
        word: dict(zip(counts.labels, row, strict=True))
        for word, row in zip(words, table, strict=True)
    }


def _cells(counts: Counts, wanted: np.ndarray) -> Cells:
    """Returns the counts of some words from all tables. A word is in one of them at most."""
    found = [table.lookup(wanted)[:4] for table in (counts.table(""), *counts.tables.values())]
    features, classes, amounts, documents = map(np.concatenate, zip(*found, strict=True))
    return Cells(features, classes, amounts, documents, len(wanted))
