from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nbcli.bayes.count_table import table_of

KEYS = [0, 1, 2, 2**63, 2**64 - 1]
CELLS = st.dictionaries(st.tuples(st.sampled_from(KEYS), st.integers(0, 5)), st.integers(1, 300))


def table(cells):
    keys, classes = [key for key, _ in cells], [number for _, number in cells]
    return table_of(np.array(keys, np.uint64), np.array(classes), np.array([*cells.values()]))


def listed(found):
    assert found.amounts.tolist() == found.documents.tolist()
    cells = zip(found.keys.tolist(), found.classes.tolist(), strict=True)
    return list(zip(cells, found.documents.tolist(), strict=True))


@given(CELLS, CELLS)
def test_tables_add_and_subtract_like_counters(left, right):
    total = table(left).plus(table(right))
    assert listed(total) == sorted((Counter(left) + Counter(right)).items())
    assert listed(total.plus(table(right).negated())) == sorted(left.items())


def test_the_narrow_integers_of_a_saved_table_do_not_overflow():
    counts = np.array([200], np.uint8)
    saved = table({(1, 0): 200})._replace(amounts=counts, documents=counts)
    assert listed(saved.plus(saved)) == [((1, 0), 400)]
    assert listed(saved.plus(saved.negated())) == []


@given(CELLS, st.lists(st.sampled_from([*KEYS, 7])))
def test_lookup_finds_each_key_it_is_asked_for(cells, keys):
    found = table(cells).lookup(np.array(keys, np.uint64))
    expected = [[cells.get((key, number), 0) for number in range(6)] for key in keys]
    assert found.dense(found.documents, 6).tolist() == expected
