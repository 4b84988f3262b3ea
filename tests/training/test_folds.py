import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nbcli.features.keys import keys_of
from nbcli.training.folds import deal, ranks_in_class

DIGESTS = keys_of([f"document {n}" for n in range(100)])


def folds_of(documents, classes, count=5, seed=0):
    return deal(*ranks_in_class(DIGESTS[documents], np.array(classes), seed), count)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=100), st.integers(2, 10))
def test_folds_are_stratified_and_even(classes, count):
    folds = folds_of(range(len(classes)), classes, count)
    for own in [folds, *(folds[np.equal(classes, number)] for number in set(classes))]:
        assert np.ptp(np.bincount(own, minlength=count)) <= 1


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 2)), min_size=1), st.randoms())
def test_copies_stay_together_in_any_order(pairs, random):
    def placed():
        documents, classes = map(list, zip(*pairs, strict=True))
        return set(zip(documents, folds_of(documents, classes).tolist(), strict=True))

    first = placed()
    random.shuffle(pairs)
    assert placed() == first
    assert len(first) == len(dict(pairs))


def test_each_seed_gives_its_own_folds():
    dealt = [folds_of(range(100), [0, 1] * 50, seed=seed) for seed in (0, 0, 1, 2)]
    assert (dealt[0] == dealt[1]).all()
    assert (dealt[0] == dealt[2]).mean() < 0.4
    assert (dealt[2] == dealt[3]).mean() < 0.4
