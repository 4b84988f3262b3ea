from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nbcli.features.sparse_matrix import places_of, ranges, sort_keys, tally
from nbcli.model.counting import extract, gathered
from nbcli.model.variants import variant_named
from nbcli.sources.document import Document
from nbcli.training.requested_settings import request_of

# Keys that differ only in their low bits take the second pass.
KEYS = st.integers(0, 2**64 - 1) | st.integers(0, 9) | st.integers(2**63, 2**63 + 9)


@given(st.lists(KEYS))
def test_sorting_is_stable(values):
    order, ordered = sort_keys(np.array(values, np.uint64))
    assert order.tolist() == sorted(range(len(values)), key=values.__getitem__)
    assert ordered.tolist() == sorted(values)


@given(st.lists(st.lists(KEYS)), st.booleans())
def test_tally_counts_each_rows_keys(documents, binary):
    found = [key for document in documents for key in document]
    rows = [row for row, document in enumerate(documents) for _ in document]
    matrix, firsts = tally(
        np.array(found, np.uint64), np.array(rows, np.int32), len(documents), binary
    )
    distinct = sorted(set(found))
    assert matrix.keys.tolist() == distinct
    assert firsts.tolist() == [found.index(key) for key in distinct]
    counters = [Counter(set(document) if binary else document) for document in documents]
    assert matrix.to_scipy().toarray().tolist() == [[c[key] for key in distinct] for c in counters]


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 5))))
def test_ranges_are_joined(spans):
    starts, lengths = np.array(spans, int).reshape(-1, 2).T
    assert ranges(starts, lengths).tolist() == [a + n for a, size in spans for n in range(size)]


@given(st.lists(st.text("ab c", max_size=8), min_size=1, max_size=8), st.randoms())
def test_features_that_are_cut_up_and_gathered_are_those_of_the_documents(texts, random):
    settings = request_of({"char_ngrams": 2}).draft()
    channels = variant_named("auto").channels(settings)

    def block(some):
        return extract(channels, settings.features, [Document("", text) for text in some]).block

    def dense(found):
        return {
            n: (f.keys.tolist(), f.flat().toarray().tolist()) for n, f in found.features.items()
        }

    rows = np.array(random.sample(range(len(texts)), random.randint(1, len(texts))))
    cut = random.randint(0, len(texts))
    parts = zip(
        (texts[:cut], texts[cut:]), np.split(places_of(rows, len(texts)), [cut]), strict=True
    )
    found = gathered([(block(some), places) for some, places in parts if some], len(rows))
    assert dense(found) == dense(block(texts[row] for row in rows))
