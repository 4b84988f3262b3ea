import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nbcli.bayes.count_table import TableSum, table_of

CELLS = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 2), st.integers(1, 5)), min_size=1)


def table(cells):
    keys, classes, copies = np.array(cells).T
    return table_of(keys.astype(np.uint64), classes, copies)


@given(CELLS, CELLS, st.lists(st.integers(0, 11), unique=True))
def test_tables_side_by_side_are_looked_up_as_their_sum(first, second, keys):
    parts, keys = (table(first), table(second)), np.array(keys, np.uint64)
    total = parts[0].plus(parts[1])
    for ours, theirs in zip(TableSum(parts).lookup(keys), total.lookup(keys), strict=True):
        assert np.array_equal(ours, theirs)
    assert np.array_equal(TableSum(parts).distinct_keys(), total.distinct_keys())
