"""Turns a report's data into named facts and table rows, for the terminal and the page alike."""

from collections.abc import Iterator, Mapping
from typing import Any

from nbcli.render.plain_text import counted, listed, percent

MANY_CLASSES = 5
_FEW_SPAMS = 20
_SIGNIFICANT = 0.05
Data = Mapping[str, Any]
Rows = tuple[list[str], list[list[str]]]  # a header, and the rows under it


def model_facts(data: Data) -> Iterator[tuple[str, str]]:
    """Yields a model's features, its scoring and its rules for verdicts."""
    settings = data["settings"]
    wanted = settings["min_precision"]
    for_precision = "" if wanted is None else f", for a precision of {100 * wanted:g}%"
    yield "Variant", data["variant"]
    yield "Features", f"{data['features']:,}" + _features_in_words(data)
    if settings["tags"]:
        yield (
            "Threshold",
            f"a tag needs a probability of {settings['threshold']:.3g}{for_precision}",
        )
        return
    if data["calibration"]["weights"]:
        yield "Weights", _weights_in_words(data)
    elif set(settings["columns"].values()) - {"ignore"} != {"numeric"}:
        alpha = 1 if settings["alpha"] is None else settings["alpha"]
        yield "Smoothing", f"alpha {alpha:g}"
    prior = settings["prior"]
    shares = prior if isinstance(prior, str) else ", ".join(f"{k} {v:g}" for k, v in prior.items())
    yield (
        "Prior",
        shares + (f", smoothed by {settings['prior_alpha']:g}" if settings["prior_alpha"] else ""),
    )
    if settings["calibrate"] != "none":
        yield "Calibration", settings["calibrate"]
    if settings["threshold"] is not None:
        rate = settings["max_false_positive_rate"]
        why = "" if rate is None else f", for a false-positive rate of {rate:g}"
        yield (
            "Threshold",
            f"{settings['positive']} needs a probability of {settings['threshold']:.6g}{why}",
        )
    if settings["unsure_below"]:
        yield "Unsure", f"below a probability of {settings['unsure_below']:.6g}{for_precision}"
    if settings["min_familiarity"]:
        yield "Unfamiliar", f"unsure below a familiarity of {settings['min_familiarity']:g}"
    if settings["cautious"]:
        yield "Cautious", f"{settings['positive'] or 'spam'} is unsure unless it is overwhelming"
    if settings["stopwords"]:
        yield "Stop words", f"{len(settings['stopwords']):,}"
    if settings["user_dict"]:
        yield "User dictionary", counted(len(settings["user_dict"]), "word")
    for kind in ("numeric", "categorical", "text", "ignore"):
        if names := [name for name, own in settings["columns"].items() if own == kind]:
            yield (
                "Ignored columns" if kind == "ignore" else f"{kind.title()} columns",
                ", ".join(names),
            )
    if settings["bin_widths"]:
        yield "Density", "kde"


def held_out_facts(data: Data) -> Iterator[tuple[str, str]]:
    """Yields what the held-out documents of a training say of the model in use."""
    mail = data["outlook"].get("caution") if data["settings"]["positive"] else None
    if mail:
        yield from _spam_facts(mail, data["settings"]["cautious"])
    # Where spam is rare, a filter that catches none has a fine accuracy.
    if data["accuracy"] is not None and not (mail and len(data["documents"]) == 2):
        yield "Accuracy", f"{data['accuracy']:.2%}, {_cross_validated(data)}"
    if tags := data["tags"]:
        yield "Micro F1", f"{tags['micro_f1']:.3f}, {_cross_validated(data)}"
        yield "With no tag", counted(tags["untagged"], "document")
    if review := data["outlook"].get("review"):
        right = review["precision"]
        rest = "" if right is None else f", and {right:.1%} of the rest is right"
        yield "Review", f"{review['unsure']:.1%} is left to a person{rest}"


def _cross_validated(data: Data) -> str:
    return f"cross-validated on {data['held_out']:,} distinct documents"


def _spam_facts(mail: Data, is_cautious: bool) -> Iterator[tuple[str, str]]:
    spams, hams = mail["spams"], mail["hams"]
    own, other = ("with", "without") if is_cautious else ("without", "with")
    caught, lost = spams - mail[f"spams_through_{own}"], mail[f"hams_lost_{own}"]
    rough = "; so few give only a rough guide" if spams < _FEW_SPAMS else ""
    yield "Spam caught", f"{_share_of(caught, spams)}, cross-validated{rough}"
    yield "Real mail lost", _share_of(lost, hams)
    yield (
        "Without caution" if is_cautious else "With --cautious",
        f"{_share_of(spams - mail[f'spams_through_{other}'], spams)} caught, "
        f"{_share_of(mail[f'hams_lost_{other}'], hams)} lost",
    )


def _share_of(part: int, whole: int) -> str:
    """Returns "3 of 40 (7.5%)", and leaves out a share that would round to none or to all."""
    share = part / max(whole, 1)
    return f"{part:,} of {whole:,}" + (f" ({share:.1%})" if 0.0005 < share < 0.9995 else "")


def _features_in_words(data: Data) -> str:
    settings = data["settings"]
    if settings["columns"]:
        return ""
    kinds = ["words"]
    if settings["ngrams"] > 1:
        kinds.append(
            "word pairs"
            if settings["ngrams"] == 2
            else f"phrases of up to {settings['ngrams']} words"
        )
    if settings["char_ngrams"]:
        kinds.append("character {}- to {}-grams".format(*settings["char_ngrams"]))
    kinds += [each["description"] for each in data["channels"].values() if each["description"]]
    how = {"binary": "present or absent", "count": "counted", "tfidf": "weighted by TF-IDF"}
    limits = [f"in at least {settings['min_df']} documents"] if settings["min_df"] > 1 else []
    limits += [f"the {settings['select']:,} most informative"] if settings["select"] else []
    using = f"; using those {listed(limits)}" if limits else ""
    meaning = f"; and meaning, by {settings['encoder']}" if settings["meaning"] else ""
    return f": {listed(kinds)}, {how[settings['weighting']]}{using}{meaning}"


def _weights_in_words(data: Data) -> str:
    weights = data["calibration"]["weights"]
    compared = sorted(name for name, each in data["channels"].items() if not each["few_features"])
    totals = {name: sum(weights[name].values()) for name in compared if name in weights}
    ranked = sorted(totals, key=lambda name: -totals[name])
    shares = ", ".join(
        f"{name} {totals[name] / (sum(totals.values()) or 1):.0%}" for name in ranked
    )
    if data["calibration"]["offsets"]:
        return f"{shares}; fitted on held-out scores"
    if not data["labelled"]:
        return f"{shares}; fixed, as fitting them takes labelled documents"
    return f"{shares}; fixed, as there are too few documents to fit it"


def evaluation_facts(data: Data) -> Iterator[tuple[str, str]]:
    how = (
        f"by {data['folds']}-fold cross-validation of {data['variant']}"
        if "folds" in data
        else "tested with the model"
    )
    if dates := data.get("by_date"):
        how = f"from {dates['from']} on, after training on the {dates['training']:,} before"
    low, high = data["accuracy_interval"]
    interval = f"95% interval {low:.1%} to {high:.1%}"
    errors = round((1 - data["accuracy"]) * data["documents"])
    yield "Documents", f"{data['documents']:,}, {how}"
    yield (
        "Accuracy",
        f"{data['accuracy']:.2%} ({counted(errors, 'error')}; {interval})",
    )
    if learned := data.get("already_learned"):
        yield "Already learned", _learned_in_words(learned, data["accuracy_on_new"])
    if baseline := data.get("baseline"):
        yield "Baseline", f"{baseline['accuracy']:.2%}, by {baseline['model']}"
        yield "Compared", _comparison_in_words(baseline)
    yield "Macro F1", f"{data['macro_f1']:.4f}"
    yield "Log loss", f"{data['log_loss']:.4f}"
    yield "Brier score", f"{data['brier']:.4f}"
    yield "Calibration error", f"{data['calibration_error']:.4f}"
    if data.get("roc_auc") is not None:
        yield "ROC AUC", f"{data['roc_auc']:.4f}"
        caught = data["recall_at_false_positive_rate"].items()
        rates = [f"{recall:.1%} at {float(rate):.1%}" for rate, recall in caught]
        yield "Caught", f"{listed(rates)} false positives, for {data['positive']}"
    if "micro_roc_auc" in data:
        yield "ROC AUC", f"{data['micro_roc_auc']:.4f}, all classes pooled"
    rest = (
        ""
        if data["error_when_sure"] is None
        else f", with {data['error_when_sure']:.2%} errors in the rest"
    )
    yield "Unsure", f"{data['unsure']:.2%}{rest}"


def tag_facts(data: Data) -> Iterator[tuple[str, str]]:
    how = "by cross-validation" if "folds" in data else "tested with the model"
    yield "Documents", f"{data['documents']:,}, {how}"
    yield "Micro F1", f"{data['micro_f1']:.4f}, over all tags together"
    yield "Macro F1", f"{data['macro_f1']:.4f}, the mean of the tags"
    yield "Precision", f"{data['precision']:.1%} of the tags given are right"
    yield "Recall", f"{data['recall']:.1%} of the right tags are given"
    yield "Accuracy", f"{data['accuracy']:.1%} of the documents get exactly their tags"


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


def class_rows(data: Data) -> Rows:
    """Returns each class's figures. Many go worst first, and those with no documents last."""
    classes = list(data["classes"].items())
    if len(classes) > MANY_CLASSES:
        classes.sort(key=lambda item: (not item[1]["support"], item[1]["f1"]))
    return ["class", "precision", "recall", "F1", "documents"], [
        [
            label,
            *(f"{row[key]:.3f}" for key in ("precision", "recall", "f1")),
            f"{row['support']:,}",
        ]
        for label, row in classes
    ]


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


def mistake_sentence(mistake: Data) -> str:
    probability = percent(mistake["probability"])
    return f"labelled {mistake['truth']}, taken for {mistake['label']} ({probability})"


def column_rows(name: str, column: Data, most: int = 8) -> list[list[str]]:
    """Returns a column's mean ± deviation by class, or the shares of its commonest values."""
    if "classes" in column:
        cells = (
            f"{each['mean']:.6g} ± {each['variance'] ** 0.5:.3g}" if each["rows"] else "never seen"
            for each in column["classes"].values()
        )
        return [[name, *cells]]
    values = sorted(column.get("values", {}).items(), key=lambda item: -sum(item[1].values()))
    totals = [max(sum(own), 1) for own in zip(*(seen.values() for _, seen in values), strict=True)]
    rows = [
        [
            f"{name} = {value}",
            *(f"{n / total:.1%}" for n, total in zip(seen.values(), totals, strict=True)),
        ]
        for value, seen in values[:most]
    ]
    return rows + ([[f"{name}: {len(values) - most:,} more values"]] if len(values) > most else [])
