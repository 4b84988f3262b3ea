"""Puts into words what `train` and `inspect` say of a model, as named facts and table rows."""

import shlex
from collections.abc import Iterator

from nbcli.errors import some_of
from nbcli.render.plain_text import counted, listed, share_of
from nbcli.render.report_rows import MANY_CLASSES, Data, Fact

_FEW_SPAMS = 20
_WEIGHTINGS = {"binary": "present or absent", "count": "counted", "tfidf": "weighted by TF-IDF"}
_COLUMN_TITLES = {
    "numeric": "Numeric columns",
    "categorical": "Categorical columns",
    "text": "Text columns",
    "ignore": "Ignored columns",
}


def training_sentence(data: Data) -> str:
    labelled, unlabelled = data["labelled"], data["unlabelled"]
    if unlabelled:
        start = f"{labelled:,} labelled" if labelled else "the names of its classes"
        learned = f"{start} and {unlabelled:,} unlabelled documents"
    else:
        learned = counted(labelled, "document") if labelled else "the names of its classes"
    return f"Trained {data['model']} on {learned}."


def held_out_facts(data: Data) -> Iterator[Fact]:
    """Yields what the held-out documents of a training say of the model in use."""
    mail = data["outlook"].get("caution") if data["settings"]["positive"] else None
    if mail:
        yield from _spam_facts(mail, data["settings"]["cautious"])
    # Where spam is rare, a filter that catches none has a fine accuracy.
    is_spam_filter = mail and len(data["documents"]) == 2
    if data["accuracy"] is not None and not is_spam_filter:
        yield "Accuracy", _accuracy(data)
    if not data["labelled"]:
        yield "Accuracy", "not known, as that takes labelled documents"
    if tags := data["tags"]:
        yield "Micro F1", f"{tags['micro_f1']:.3f}, {_cross_validated(data)}"
    if review := data["outlook"].get("review"):
        right = review["precision"]
        rest = "" if right is None else f", and {right:.1%} of the rest is right"
        yield "Review", f"{review['unsure']:.1%} is left to a person{rest}"


def _accuracy(data: Data) -> str:
    if not data["accuracy_interval"]:
        return f"{data['accuracy']:.1%}, {_cross_validated(data)}"
    low, high = data["accuracy_interval"]
    return f"about {data['accuracy']:.0%} on the labels' source ({low:.0%} to {high:.0%})"


def _cross_validated(data: Data) -> str:
    return f"cross-validated on {data['held_out']:,} distinct documents"


def _spam_facts(mail: Data, is_cautious: bool) -> Iterator[Fact]:
    def caught(caution: str) -> str:
        return share_of(mail["spams"] - mail[f"spams_through_{caution}"], mail["spams"])

    def lost(caution: str) -> str:
        return share_of(mail[f"hams_lost_{caution}"], mail["hams"])

    own, other = ("with", "without") if is_cautious else ("without", "with")
    rough = "; so few give only a rough guide" if mail["spams"] < _FEW_SPAMS else ""
    yield "Real mail lost", f"{lost(own)}, cross-validated"
    yield "Spam caught", caught(own) + rough
    title = "Without caution" if is_cautious else "With caution"
    users = "" if is_cautious else ", as in sweep, filter and serve"
    yield title, f"{lost(other)} lost and {caught(other)} caught{users}"


def document_facts(data: Data, most: int) -> Iterator[Fact]:
    """Yields the sizes of the `most` largest classes, and what else the model has counted."""
    sizes = data["documents"]
    labels = list(sizes)
    if len(labels) > most:
        labels.sort(key=lambda label: -sizes[label])
    names = [f"{label} {sizes[label]:,}" for label in labels] if data["labelled"] else labels
    yield "Tags" if data["settings"]["tags"] else "Classes", some_of(names, most)
    if tags := data.get("tags"):
        yield "With no tag", counted(tags["untagged"], "document")
    if guesses := data["guesses"]:
        yield "Guesses", _guesses_in_words(guesses)
    if mails := data["ordinary_mail"]:
        yield "Ordinary mail", f"{mails:,} built-in examples also count as real mail"


def _guesses_in_words(guesses: Data) -> str:
    if not guesses["documents"]:
        return "from the classes' names or unlabelled documents, kept apart from the labels"
    documents = counted(guesses["documents"], "unlabelled document")
    return f"at {documents}, each worth {guesses['weight']:.2g} of a label"


def word_rows(data: Data, word: str) -> list[list[str]]:
    """Returns how many documents of each class had a word, or no rows if none had.

    The user's own documents come first, and then any guesses and ordinary mail that had it.
    """
    rows, is_known = [], False
    for source, counts in {"": data, **data["elsewhere"]}.items():
        seen, sizes = counts["words"][word], counts["documents"]
        shares = {label: count / max(sizes[label], 1) for label, count in seen.items()}
        shows_zeros = not source and len(seen) <= MANY_CLASSES
        is_known |= any(seen.values())
        for label in sorted(seen, key=shares.__getitem__, reverse=True):
            name = f"{label} ({source.replace('_', ' ')})" if source else label
            if seen[label] or shows_zeros:
                rows.append([name, f"{seen[label]:,}", f"{sizes[label]:,}", f"{shares[label]:.2%}"])
    return rows if is_known else []


def column_facts(settings: Data) -> Iterator[Fact]:
    for kind, title in _COLUMN_TITLES.items():
        if names := [name for name, own in settings["columns"].items() if own == kind]:
            yield title, ", ".join(names)


def verdict_facts(settings: Data) -> Iterator[Fact]:
    """Yields the rules by which a probability becomes a verdict."""
    precision, rate = settings["min_precision"], settings["max_false_positive_rate"]
    for_precision = "" if precision is None else f", for a precision of {100 * precision:g}%"
    for_rate = "" if rate is None else f", for a false-positive rate of {rate:g}"
    if (threshold := settings["threshold"]) is not None:
        subject = "a tag" if settings["tags"] else settings["positive"]
        why = for_precision if settings["tags"] else for_rate
        yield "Threshold", f"{subject} needs a probability of {threshold:.6g}{why}"
    if settings["unsure_below"]:
        yield "Unsure", f"below a probability of {settings['unsure_below']:.6g}{for_precision}"
    if settings["min_familiarity"]:
        yield "Unfamiliar", f"unsure below a familiarity of {settings['min_familiarity']:g}"
    if settings["cautious"]:
        yield "Cautious", f"{settings['positive'] or 'spam'} is unsure unless it is overwhelming"


def next_steps(data: Data) -> Iterator[Fact]:
    """Yields what to do with a model that was just trained, each with its command."""
    model = shlex.quote(data["model"])
    if data["outlook"].get("caution") and data["settings"]["positive"]:
        yield "Try it on a mailbox", f"nbcli sweep -m {model} ACCOUNT --dry-run"
    else:
        yield "Use it", f"nbcli predict -m {model} FILE"
    yield "Ask it why", f"nbcli explain -m {model} FILE"
    yield "See what it learned", f"nbcli inspect -m {model}"


def scoring_facts(data: Data) -> Iterator[Fact]:
    """Yields a model's features, and how it weighs them."""
    settings = data["settings"]
    yield "Variant", data["variant"]
    yield "Features", f"{data['features']:,}" + _features_in_words(data)
    if settings["stopwords"]:
        yield "Stop words", f"{len(settings['stopwords']):,}"
    if settings["user_dict"]:
        yield "User dictionary", counted(len(settings["user_dict"]), "word")
    if settings["bin_widths"]:
        yield "Density", "kde"
    if settings["tags"]:  # each tag has weights and a prior of its own
        return
    if data["calibration"]["weights"]:
        yield "Weights", _weights_in_words(data)
    elif set(settings["columns"].values()) - {"ignore"} != {"numeric"}:
        alpha = 1 if settings["alpha"] is None else settings["alpha"]
        yield "Smoothing", f"alpha {alpha:g}"
    yield "Prior", _prior_in_words(settings)
    if settings["calibrate"] != "none":
        yield "Calibration", settings["calibrate"]


def _prior_in_words(settings: Data) -> str:
    prior, alpha = settings["prior"], settings["prior_alpha"]
    if not isinstance(prior, str):
        prior = ", ".join(f"{label} {share:g}" for label, share in prior.items())
    return f"{prior}, smoothed by {alpha:g}" if alpha else prior


def _features_in_words(data: Data) -> str:
    settings = data["settings"]
    if settings["columns"]:
        return ""
    kinds = ["words"]
    if (longest := settings["ngrams"]) > 1:
        kinds.append("word pairs" if longest == 2 else f"phrases of up to {longest} words")
    if settings["char_ngrams"]:
        kinds.append("character {}- to {}-grams".format(*settings["char_ngrams"]))
    kinds += [each["description"] for each in data["channels"].values() if each["description"]]
    limits = [f"in at least {settings['min_df']} documents"] if settings["min_df"] > 1 else []
    limits += [f"the {settings['select']:,} most informative"] if settings["select"] else []
    using = f"; using those {listed(limits)}" if limits else ""
    meaning = f"; and meaning, by {settings['encoder']}" if settings["meaning"] else ""
    return f": {listed(kinds)}, {_WEIGHTINGS[settings['weighting']]}{using}{meaning}"


def _weights_in_words(data: Data) -> str:
    weights = data["calibration"]["weights"]
    compared = sorted(name for name, each in data["channels"].items() if not each["few_features"])
    totals = {name: sum(weights[name].values()) for name in compared if name in weights}
    whole = sum(totals.values()) or 1
    ranked = sorted(totals, key=lambda name: -totals[name])
    shares = ", ".join(f"{name} {totals[name] / whole:.0%}" for name in ranked)
    if data["calibration"]["offsets"]:
        return f"{shares}; fitted on held-out scores"
    if not data["labelled"]:
        return f"{shares}; fixed, as fitting them takes labelled documents"
    return f"{shares}; fixed, as there are too few documents to fit them"


def alpha_rows(data: Data) -> Iterator[list[str]]:
    """Yields the held-out figures of each smoothing that was tried."""
    for row in data["alphas"]:
        mark = " (chosen)" if row["alpha"] == data["settings"]["alpha"] else ""
        yield [f"{row['alpha']:g}{mark}", f"{row['accuracy']:.2%}", f"{row['log_loss']:.4f}"]


def column_rows(name: str, column: Data, most: int = 8) -> list[list[str]]:
    """Returns a column's mean ± deviation by class, or the shares of its commonest values."""
    if "classes" in column:
        cells = (
            f"{each['mean']:.6g} ± {each['variance'] ** 0.5:.3g}" if each["rows"] else "never seen"
            for each in column["classes"].values()
        )
        return [[name, *cells]]
    counts = {value: list(seen.values()) for value, seen in column.get("values", {}).items()}
    class_sizes = [max(sum(own), 1) for own in zip(*counts.values(), strict=True)]
    rows = []
    for value in sorted(counts, key=lambda value: -sum(counts[value]))[:most]:
        shares = (count / size for count, size in zip(counts[value], class_sizes, strict=True))
        rows.append([f"{name} = {value}", *(f"{share:.1%}" for share in shares)])
    if len(counts) > most:
        rows.append([f"{name}: {len(counts) - most:,} more values"])
    return rows
