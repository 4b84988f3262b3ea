"""Puts an evaluation into named facts and table rows, for the terminal and the page alike."""

from collections.abc import Iterator, Mapping
from typing import Any

from nbcli.errors import some_of
from nbcli.render.plain_text import counted, listed, percent, share_of
from nbcli.sources.labels import tags_of

MANY_CLASSES = 5
_SIGNIFICANT = 0.05
Data = Mapping[str, Any]  # a report, as in the JSON
Fact = tuple[str, str]  # a name, and its value in words
Rows = tuple[list[str], list[list[str]]]  # a header, and the rows under it


def has_tags(data: Data) -> bool:
    return "micro_f1" in data


def reading_facts(data: Data) -> Iterator[Fact]:
    """Yields how each table was read, and what was left out."""
    for layout in data["tables"]:
        yield "Read", _table_in_words(layout)
    for why, count in data["left_out"].items():
        yield "Left out", f"{count:,} with {why}"


def _table_in_words(layout: Data) -> str:
    parts = []
    if layout["text_columns"]:
        parts.append(f"text from column {', '.join(layout['text_columns'])}")
    if layout["label_column"]:
        parts.append(f"labels from column {layout['label_column']}")
    if (layout["header_line"] or 1) > 1:
        parts.append(f"header on line {layout['header_line']}")
    if layout["encoding"] and not layout["encoding"].lower().startswith("utf-8"):
        parts.append(f"encoded as {layout['encoding']}")
    return f"{layout['path']}: {'; '.join(parts) or 'all columns'}"


def headline(data: Data) -> str:
    documents = counted(data["documents"], "document")
    if has_tags(data):
        return (
            f"On {documents}, {data['precision']:.1%} of the tags given were right, "
            f"and {data['recall']:.1%} of the right tags were given."
        )
    return f"{data['accuracy']:.2%} of {documents} were classified correctly."


def evaluation_facts(data: Data) -> Iterator[Fact]:
    """Yields what was tested, then how it went, and last the figures for specialists."""
    yield "Documents", f"{data['documents']:,}, {_method_in_words(data)}"
    if has_tags(data):
        yield "Precision", f"{data['precision']:.1%} of the tags given are right"
        yield "Recall", f"{data['recall']:.1%} of the right tags are given"
        yield "Micro F1", f"{data['micro_f1']:.4f}, of all tags together"
    if spam := data.get("spam"):
        yield "Real mail lost", share_of(spam["lost"], spam["hams"])
        yield "Spam caught", share_of(spam["caught"], spam["spams"])
    yield "Accuracy", _accuracy_in_words(data)
    if picked := data.get("picked"):
        yield "Picked", _picked_in_words(picked)
    if learned := data.get("already_learned"):
        yield "Already learned", _learned_in_words(learned, data["accuracy_on_new"])
    if baseline := data.get("baseline"):
        f1 = f" and a micro F1 of {baseline['micro_f1']:.4f}" if has_tags(data) else ""
        yield "Baseline", f"{baseline['model']} has an accuracy of {baseline['accuracy']:.2%}{f1}"
        yield "Compared", _comparison_in_words(baseline)
    yield from _tag_details(data) if has_tags(data) else _class_details(data)


def _method_in_words(data: Data) -> str:
    if dates := data.get("by_date"):
        return f"from {dates['from']} on, after training on the {dates['training']:,} before"
    if "folds" in data:
        periods = ", each fold a period of time" if data["folds_are_periods"] else ""
        return f"by {data['folds']}-fold cross-validation of {data['variant']}{periods}"
    return "tested with the model"


def _accuracy_in_words(data: Data) -> str:
    low, high = data["accuracy_interval"]
    errors = counted(round((1 - data["accuracy"]) * data["documents"]), "error")
    meaning = " get exactly their tags" if has_tags(data) else ""
    return f"{data['accuracy']:.2%}{meaning} ({errors}; 95% interval {low:.1%} to {high:.1%})"


def _picked_in_words(picked: Data) -> str:
    size = f"{picked['documents']:,}"
    if picked["included"]:
        return (
            f"{size} of these were picked for labelling, and too few were drawn at random to tell "
            "how other documents will fare; label some more"
        )
    return (
        f"{size} more were picked for labelling. They are no fair sample, so the figures leave "
        f"them out; {picked['accuracy']:.1%} of them were right"
    )


def _tag_details(data: Data) -> Iterator[Fact]:
    yield "Macro F1", f"{data['macro_f1']:.4f}, the mean of the tags"
    threshold = data["threshold"]
    yield (
        "Threshold",
        "chosen without the tested documents" if threshold is None else f"{threshold:g}",
    )


def _class_details(data: Data) -> Iterator[Fact]:
    error = data["error_when_sure"]
    rest = f", with {error:.2%} errors in the rest" if data["unsure"] and error is not None else ""
    yield "Unsure", f"{data['unsure']:.2%}{rest}"
    yield "Macro F1", f"{data['macro_f1']:.4f}"
    yield "Log loss", f"{data['log_loss']:.4f}"
    yield "Brier score", f"{data['brier']:.4f}"
    yield "Calibration error", f"{data['calibration_error']:.4f}"
    if data.get("roc_auc") is not None:
        yield "ROC AUC", f"{data['roc_auc']:.4f}"
        caught = data["recall_at_false_positive_rate"].items()
        rates = [f"{recall:.1%} at {float(rate):.1%} false positives" for rate, recall in caught]
        yield f"Recall of {data['positive']}", listed(rates)
    if "micro_roc_auc" in data:
        yield "ROC AUC", f"{data['micro_roc_auc']:.4f}, all classes pooled"


def _learned_in_words(learned: int, accuracy_on_new: float | None) -> str:
    if accuracy_on_new is None:
        return "every document, so this says little of new ones"
    return f"{counted(learned, 'document')}; on the others, the accuracy is {accuracy_on_new:.2%}"


def _comparison_in_words(baseline: Data) -> str:
    fixed, broken, p_value = baseline["fixed"], baseline["broken"], baseline["p_value"]
    if not fixed + broken:
        return "both are right on the same documents"
    winner = "this model is better" if fixed > broken else "the baseline is better"
    chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    return (
        f"{winner if p_value < _SIGNIFICANT else 'no clear difference'}: "
        f"{fixed:,} fixed and {broken:,} broken ({chance})"
    )


def class_title(data: Data) -> str:
    title = "Tags" if has_tags(data) else "Classes"
    return f"{title}, worst first" if _is_ranked(data) else title


def _is_ranked(data: Data) -> bool:
    return has_tags(data) or len(data["classes"]) > MANY_CLASSES


def class_rows(data: Data) -> Rows:
    """Returns the figures of each class or tag that some document has."""
    present = [(label, row) for label, row in data["classes"].items() if row["support"]]
    if _is_ranked(data):
        present.sort(key=lambda item: item[1]["f1"])
    rows = []
    for label, row in present:
        figures = (f"{row[key]:.3f}" for key in ("precision", "recall", "f1"))
        rows.append([label, *figures, f"{row['support']:,}"])
    return ["tag" if has_tags(data) else "class", "precision", "recall", "F1", "documents"], rows


def absent_sentence(data: Data) -> str:
    """Names the labels that have no figures, or returns "" if all have."""
    absent = [label for label, row in data["classes"].items() if not row["support"]]
    return f"No document here has {some_of(absent, 10)}." if absent else ""


def threshold_rows(data: Data) -> Rows:
    rows = [
        [
            f"{step['threshold']:g}",
            f"{step['precision']:.1%}",
            f"{step['recall']:.1%}",
            f"{step['micro_f1']:.3f}",
        ]
        for step in data["thresholds"]
    ]
    return ["--threshold", "precision", "recall", "micro F1"], rows


def coverage_rows(data: Data) -> Rows:
    return ["--unsure-below", "decided", "wrong"], [
        [f"{step['unsure_below']:g}", f"{step['decided']:.1%}", f"{step['error']:.2%}"]
        for step in data["coverage"]
    ]


def word_with_field(word: str) -> str:
    """Returns "free (subject)" for "subject:free", and any other word as it is."""
    field, _, text = word.partition(":")
    return f"{text} ({field})" if text and "=" not in field else word


def confused_rows(data: Data, most: int = 15) -> Rows:
    pairs = [
        (count, truth, predicted)
        for truth, row in data["confusion"].items()
        for predicted, count in row.items()
        if count and truth != predicted
    ]
    pairs.sort(key=lambda pair: -pair[0])
    return ["truth", "taken for", "documents"], [
        [a, b, f"{count:,}"] for count, a, b in pairs[:most]
    ]


def comparison_rows(data: Data) -> Rows:
    return ["variant", "accuracy", "spread", "macro F1", "log loss", "seconds"], [
        [
            row["name"],
            f"{row['accuracy']:.2%}",
            f"±{row['spread']:.2%}",
            f"{row['macro_f1']:.4f}",
            f"{row['log_loss']:.4f}",
            f"{row['seconds']:.1f}",
        ]
        for row in data["comparison"]
    ]


def learning_rows(data: Data) -> Rows:
    curves = data["learning_curve"]
    sizes = [f"{point['documents']:,}" for point in next(iter(curves.values()))]
    rows = [
        [name, *(f"{point['error']:.2%}" for point in points)] for name, points in curves.items()
    ]
    return ["error with documents:", *sizes], rows


def learning_sentence(data: Data) -> str:
    name, points = next(iter(data["learning_curve"].items()))
    if len(points) < 2:
        return "There are too few documents to tell whether more labels would help."
    before, after = points[-2:]
    errors = f"from {before['error']:.2%} to {after['error']:.2%}"
    change = f"The last doubling took the error of {name} {errors}"
    if before["error"] - after["error"] > after["spread"] / data["folds"] ** 0.5:
        return f"{change}, so more labels should help."
    return f"{change}, within the noise over folds, so more labels may not help."


def mistake_sentence(data: Data, mistake: Data) -> str:
    truth, verdict = mistake["truth"], mistake["label"]
    probability = percent(mistake["probability"])
    if not has_tags(data):
        return f"labelled {truth}, taken for {verdict} ({probability})"

    def those_beyond(cell: str, other: str) -> str:
        tags = (tag for tag in tags_of(cell) if tag not in tags_of(other))
        return listed([f"{t} ({probability})" if t == mistake["about"] else t for t in tags])

    errors = {"wrongly given": those_beyond(verdict, truth), "missed": those_beyond(truth, verdict)}
    said = (f"{error} {tags}" for error, tags in errors.items() if tags)
    return "; ".join([f"tagged {listed(list(tags_of(truth))) or 'nothing'}", *said])
