"""What tells the classes apart without being their content, such as an earlier filter's wrapper.

A model that learns it is right in every test, and wrong on documents that arrive without it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from nbcli.errors import some_of
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, label_key

_SAMPLE = 1_000
_FEWEST = 20  # documents of the class, and of the others
_NEARLY_ALL, _NEARLY_NONE = 0.8, 0.03
_EDGE_LINES, _EDGE_CHARACTERS = 12, 2_000  # boilerplate stands at the top or the bottom
_TAG = re.compile(r"\s*([^\w\s][^\s]{1,30}|\w{1,20}[:：\]])(?=\s|[^\x00-\x7f])")
_SAME_NUMBER = str.maketrans("123456789", "000000000")
Mark = tuple[str, str]  # its kind in words, and its text


def giveaway_warnings(corpus: Corpus, settings: Settings) -> Iterator[str]:
    documents = corpus.sample(_SAMPLE)
    sizes = Counter(label_key(document.label or "") for document in documents)
    holders: dict[str, Counter[Mark]] = defaultdict(Counter)
    written: dict[Mark, str] = {}
    for document in documents:
        marks = {
            (kind, text.translate(_SAME_NUMBER) if kind == "the line" else text): text
            for kind, text in _marks(document, settings)
        }
        holders[label_key(document.label or "")].update(marks.keys())
        written.update(marks)
    everywhere: Counter[Mark] = Counter()
    for own in holders.values():
        everywhere.update(own)
    for label in corpus.labels:
        size, own = sizes[label_key(label)], holders[label_key(label)]
        others = len(documents) - size
        found = [
            f"{mark[0]} “{written[mark][:60]}”" if mark[1] else mark[0]
            for mark, count in own.items()
            if count >= _NEARLY_ALL * size and everywhere[mark] - count <= _NEARLY_NONE * others
        ]
        if found and min(size, others) >= _FEWEST:
            fix = "--column NAME=ignore" if settings.features.columns else "take it out"
            yield (
                f"nearly all of {label}, and next to nothing else, has {some_of(found, 3)}; "
                f"unless new {label} will have that too, the model will miss it: "
                f"train on documents as they arrive, or {fix}"
            )


def _marks(document: Document, settings: Settings) -> Iterator[Mark]:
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
