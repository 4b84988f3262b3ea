import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nbcli.features import keys


@given(st.lists(st.text()))
def test_a_key_depends_on_its_word_alone(words):
    expected = [
        sum(ord(c) * 0x9E3779B97F4A7C15**n for n, c in enumerate(word, 1)) % 2**64 for word in words
    ]
    assert keys.keys_of(words).tolist() == expected


@given(st.text(), st.text())
def test_a_prefixed_key_is_the_key_of_the_joined_text(prefix, word):
    assert keys.prefixed([prefix], np.array([0]), keys.keys_of([word])) == keys.keys_of(
        [prefix + word]
    )
