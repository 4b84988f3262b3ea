"""Warnings about a training set: its labels, its settings, label leaks and correlated columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.errors import some_of
from nbcli.features.columns import category_names, numbers_of
from nbcli.features.tokens import is_han
from nbcli.model.model import BayesModel
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, label_key
from nbcli.training.held_out_scoring import Sample
from nbcli.training.tuning import Tuned

_ENOUGH_TO_DOUBT = 50
_FEW_PER_CLASS, _POOR_ACCURACY = 200, 0.85

# Label leaks
_SAMPLE = 1_000
_FEWEST = 20  # documents of the class, and of the others
_NEARLY_ALL, _NEARLY_NONE = 0.8, 0.03
_EDGE_LINES, _EDGE_CHARACTERS = 12, 2_000  # boilerplate stands at the top or the bottom
_TAG = re.compile(r"\s*([^\w\s][^\s]{1,30}|\w{1,20}[:：\]])(?=\s|[^\x00-\x7f])")
_SAME_NUMBER = str.maketrans("123456789", "000000000")
Trait = tuple[str, str]  # its kind in words, and its text
# Correlated columns
_STRONG = 0.9
_FEWEST_ROWS = 12
_MOST_ROWS = 5_000
_MOST_CATEGORICAL_COLUMNS = 60
_MOST_NAMED = 5


def about_training(tuned: Tuned, sample: Sample, corpus: Corpus) -> Iterator[str]:
    """Yields all warnings about a model that was just trained on the corpus."""
    settings = tuned.model.settings
    if not sample.is_picked.any():  # hard cases say little of the labels
        yield from _about_labels(tuned)
    yield from _about_leaks(corpus, tuned.model)
    yield from _about_correlation(corpus, settings)
    yield from about_settings(settings)


def _about_labels(tuned: Tuned) -> Iterator[str]:
    model = tuned.model
    labels, sizes = model.labels, model.counts.documents
    never = [labels[number] for number in np.flatnonzero(~tuned.given.any(axis=0))]
    if sizes.sum() >= _ENOUGH_TO_DOUBT and len(labels) > sizes.sum() / 2:
        yield "most documents have a label of their own; check --label-column and --text-column"
    elif never:
        fix = "a lower --threshold" if model.has_tags else "--prior uniform"
        yield (
            f"never predicted in cross-validation: {some_of(never, 10)}; "
            f"add more documents of each, or try {fix}"
        )
    elif not model.has_tags and _is_chance(tuned, sizes.max() / sizes.sum()):
        yield (
            f"no more accurate than always saying {labels[sizes.argmax()]}, or hardly; "
            "check the labels, and which columns were read"
        )


def _is_chance(tuned: Tuned, commonest: float) -> bool:
    """Whether the accuracy is within two standard errors of the commonest class's share."""
    if (size := len(tuned.truth)) < _ENOUGH_TO_DOUBT:
        return False
    noise = 2 * np.sqrt(commonest * (1 - commonest) / size)
    # Where one class is rare, finding half of it is no chance, though it moves the accuracy little.
    return bool(tuned.accuracy <= commonest + min(noise, (1 - commonest) / 4))


def about_meaning(model: BayesModel, accuracy: float | None) -> Iterator[str]:
    """Suggests --meaning to a model that has few labels and many errors."""
    could_help = "meaning" in model.variant.options and not model.settings.features.meaning
    is_poor = accuracy is not None and accuracy < _POOR_ACCURACY
    if could_help and is_poor and model.counts.documents.mean() < _FEW_PER_CLASS:
        yield "with so few labels, --meaning may cut the errors: it adds a pretrained encoder"


def about_settings(settings: Settings) -> Iterator[str]:
    """Yields warnings about settings that will not do what they seem to."""
    words = (line.split()[0] for line in settings.features.user_dict)
    if unused := [word for word in words if not is_han(word)]:
        yield (
            f"--user-dict keeps only all-Chinese words whole, so {len(unused):,} of its entries "
            f"have no effect, such as {unused[0]}"
        )
    if settings.scoring.alpha == 0:
        yield (
            "with --alpha 0, a feature with a zero count in a class all but rules that class out; "
            "--alpha auto finds a better value"
        )


def _about_leaks(corpus: Corpus, model: BayesModel) -> Iterator[str]:
    """Yields a warning for each class or tag that some boilerplate, such as a header, gives away.

    A model that learns it is right in every test, and wrong on documents that arrive without it.
    """
    documents, settings = corpus.sample(_SAMPLE), model.settings
    sizes: Counter[str] = Counter()
    holders: dict[str, Counter[Trait]] = defaultdict(Counter)
    everywhere: Counter[Trait] = Counter()
    written: dict[Trait, str] = {}
    for document in documents:
        traits = {
            (kind, text.translate(_SAME_NUMBER) if kind == "the line" else text): text
            for kind, text in _traits(document, settings)
        }
        everywhere.update(traits.keys())
        written.update(traits)
        for key in map(label_key, model.labels_in([document.label or ""])):
            sizes[key] += 1
            holders[key].update(traits.keys())
    for label in model.labels:
        size, own = sizes[label_key(label)], holders[label_key(label)]
        others = len(documents) - size
        found = [
            f"{trait[0]} “{written[trait][:60]}”" if trait[1] else trait[0]
            for trait, count in own.items()
            if count >= _NEARLY_ALL * size and everywhere[trait] - count <= _NEARLY_NONE * others
        ]
        if found and min(size, others) >= _FEWEST:
            fix = "--column NAME=ignore" if settings.features.columns else "take it out"
            yield (
                f"nearly all of {label}, and next to nothing else, has {some_of(found, 3)}; "
                f"unless new {label} will have that too, the model will miss it: "
                f"train on documents as they arrive, or {fix}"
            )


def _traits(document: Document, settings: Settings) -> Iterator[Trait]:
    """Yields what could give a document's label away: its cells, or its headers and edge lines."""
    if document.row and (columns := settings.features.used_columns()):
        for name in columns:
            cell = document.row.cell(name.lower()).strip()
            yield (f"the column {name} as", cell) if cell else (f"the column {name} empty", "")
        return
    for name, value in document.headers:
        if name in ("to", "cc"):
            for word in re.split(r"[\s<>,;\"']+", value[:_EDGE_CHARACTERS].lower()):
                if "@" in word:
                    yield from (("the recipient", word), ("a recipient at", word.split("@")[-1]))
        elif name == "part":
            yield "a wrapper with a part of type", value
        elif name != "message-id-shape":
            yield f"the header {name}", value.partition(";")[0]
            yield f"a header {name}", ""
    for kind, text in (("the subject tag", document.subject), ("the opening", document.text)):
        if tag := _TAG.match(text, 0, 100):
            yield kind, tag[1]
    top = document.text[:_EDGE_CHARACTERS].splitlines()[:_EDGE_LINES]
    bottom = document.text[-_EDGE_CHARACTERS:].splitlines()[-_EDGE_LINES:]
    yield from (("the line", line) for line in map(str.strip, top + bottom) if line)


def _about_correlation(corpus: Corpus, settings: Settings) -> list[str]:
    """Returns a warning that names the columns whose evidence is counted twice, if any is."""
    if not (kinds := settings.features.used_columns()):
        return []
    documents = corpus.sample(_MOST_ROWS)
    classes = class_numbers((document.label or "" for document in documents), corpus.labels)
    numeric = [name for name in kinds if kinds[name] == "numeric"]
    categorical = [name for name in kinds if kinds[name] == "categorical"]
    pairs = [
        *_numeric_pairs(documents, classes, numeric),
        *_categorical_pairs(documents, classes, categorical[:_MOST_CATEGORICAL_COLUMNS]),
    ]
    if not pairs:
        return []
    pairs.sort(key=lambda pair: -pair[0])
    named = ", ".join(f"{a} and {b} ({strength:.2f})" for strength, a, b in pairs[:_MOST_NAMED])
    more = f", and {len(pairs) - _MOST_NAMED} more pairs" if len(pairs) > _MOST_NAMED else ""
    return [
        f"these columns are so correlated within the classes that their evidence is counted twice: "
        f"{named}{more}; leave one of each out with --column NAME=ignore, or use --calibrate platt"
    ]


def _numeric_pairs(
    documents: Sequence[Document], classes: np.ndarray, names: list[str]
) -> Iterator[tuple[float, str, str]]:
    """Yields Pearson's r within the classes, and the names, of strongly correlated columns."""
    if len(names) < 2:
        return
    table = np.column_stack([numbers_of(documents, name.lower()) for name in names])
    products, squares, rows = np.zeros((3, len(names), len(names)))
    for number in np.unique(classes):
        own = table[classes == number]
        present = (~np.isnan(own)).astype(float)
        # Taking off one of its values rids a column of its offset, and leaves a constant one at 0.
        values = np.nan_to_num(own - np.fmax.reduce(own, axis=0))
        both, sums = present.T @ present, values.T @ present
        products += values.T @ values - sums * sums.T / np.maximum(both, 1)
        squares += (values**2).T @ present - sums**2 / np.maximum(both, 1)
        rows += np.maximum(both - 1, 0)  # each class's mean uses one up
    spreads = np.sqrt(np.maximum(squares, 0))
    scale = spreads * spreads.T
    strengths = np.abs(products) / np.where(scale > 0, scale, np.inf)
    enough = rows >= _FEWEST_ROWS
    for a, b in np.argwhere(np.triu((strengths >= _STRONG) & enough, 1)):
        yield float(strengths[a, b]), names[a], names[b]


def _categorical_pairs(
    documents: Sequence[Document], classes: np.ndarray, names: list[str]
) -> Iterator[tuple[float, str, str]]:
    """Yields the same for categories, on the rows that have both: a gap counts for nothing."""
    codes = {}  # 0 where the cell is missing
    for name in names:
        cells = np.array(["", *category_names(documents, name.lower())], object)
        codes[name] = np.unique(cells, return_inverse=True)[1][1:]
    for a, b in combinations(names, 2):
        both = (codes[a] > 0) & (codes[b] > 0)
        if both.sum() >= max(_FEWEST_ROWS, 5 * codes[a].max(), 5 * codes[b].max()):
            strength = _shared_information(codes[a][both], codes[b][both], classes[both])
            if strength >= _STRONG:
                yield strength, a, b


def _shared_information(first: np.ndarray, second: np.ndarray, classes: np.ndarray) -> float:
    """Returns the share of their information, given the class, that two columns have in common."""
    first, second = (codes * (classes.max() + 1) + classes for codes in (first, second))
    base = _entropy(classes)
    own = _entropy(first) - base, _entropy(second) - base
    together = _entropy(first * (second.max() + 1) + second) - base
    return (sum(own) - together) / max(own) if min(own) > 0.05 else 0.0


def _entropy(codes: np.ndarray) -> float:
    shares = np.unique(codes, return_counts=True)[1] / len(codes)
    return float(-(shares @ np.log(shares)))
