import math
import random

import pytest

from nbcli.labelling.finding import likeliest_for, most_left, search_of
from nbcli.sheets.waiting import LabelRow


def test_the_bound_is_the_most_that_a_run_of_misses_leaves_likely():
    def chance_of_no_hit(left):
        return math.comb(300 - left, 100) / math.comb(300, 100)

    most = most_left([True] * 5 + [False] * 100, unread=200)
    assert chance_of_no_hit(most) >= 0.05 > chance_of_no_hit(most + 1)
    assert (most_left([], 7), most_left([True] * 30, 7), most_left([False], 0)) == (7, 7, 0)


def test_the_bound_holds_even_if_the_order_is_no_better_than_chance():
    chance, held = random.Random(0), 0
    for _ in range(60):
        hits = chance.sample([True, False], 400, counts=[40, 360])
        held += sum(hits[300:]) <= most_left(hits[:300], 100)
    assert held >= 52


@pytest.mark.parametrize(
    ("picked", "skipped", "can_stop"),
    [
        (likeliest_for("Yes"), 0, True),
        (likeliest_for("yes"), 3, False),
        (likeliest_for("no"), 0, False),
        ("doubtful", 0, False),
    ],
)
def test_only_the_answers_of_this_search_let_it_stop(pool_of, picked, skipped, can_stop):
    pool = pool_of([f"text {number}" for number in range(200)])
    rows = {n: LabelRow("yes" if n < 40 else "no", picked=picked) for n in range(160)}
    rows |= {n: LabelRow(picked="skipped") for n in range(160, 160 + skipped)}
    search = search_of("yes", pool, rows)
    assert (search.found, search.can_stop) == (40, can_stop)


def test_the_estimate_follows_the_latest_rate_of_hits(pool_of):
    pool = pool_of([f"text {number}" for number in range(1000)])

    def left(every):
        labels = ["no" if number % every else "yes" for number in range(100)]
        rows = {n: LabelRow(label, picked=likeliest_for("yes")) for n, label in enumerate(labels)}
        return search_of("yes", pool, rows).left

    assert left(100) <= 1 < 5 < left(10) < 20 < left(2) < 100
