import numpy as np

from nbcli.sources.corpus import Corpus
from nbcli.sources.document import BATCH_CHARACTERS, Document


def corpus(labels, length=1):
    return Corpus(Document(str(n), "x" * length, label) for n, label in enumerate(labels))


def test_a_class_goes_by_its_commonest_spelling():
    found = corpus(["SPAM ", "Spam", "ham", "Spam"])
    assert found.labels == ("ham", "Spam") and found.classes.tolist() == [1, 1, 0, 1]


def test_subsets_span_batches_and_drop_empty_classes():
    whole = corpus("abcabc", BATCH_CHARACTERS // 2)
    part = whole.subset(whole.classes > 0).subset(np.array([True, False, True, True]))
    assert [document.id for document in part] == ["1", "4", "5"]
    assert part.labels == ("b", "c") and part.classes.tolist() == [0, 0, 1]
    assert len(list(whole)) == 6
