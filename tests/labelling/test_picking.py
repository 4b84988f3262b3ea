import random

import numpy as np
import pytest

import tiny_encoder
from nbcli.features.encoder.encoder import Encoder
from nbcli.labelling import pool as pools
from nbcli.labelling.guesses import guess, progress_of
from nbcli.labelling.picking import pick
from nbcli.sheets.waiting import LabelRow


def picked(pool, rows, wanted):
    picks = pick(pool, guess(pool, rows), list(pool.numbered(rows)), wanted)
    return [pool.row_of(pool.documents[number], "", how) for number, how in picks]


def progress(pool, rows):
    return progress_of(pool, rows, guess(pool, rows))


def answered(pool, truth, rounds, wanted=10):
    rows = []
    for _ in range(rounds):
        rows += [row._replace(label=truth[row.text]) for row in picked(pool, rows, wanted)]
    return rows


def test_the_first_picks_are_one_typical_text_of_each_topic(pool_of):
    topics = {"late parcel": 30, "wrong bill": 8, "lost password": 5}
    texts = [f"{topic} case{topic[1]}{'x' * n}" for topic in topics for n in range(topics[topic])]
    rows = picked(pool_of([*texts, "zebra", "quartz"]), [], 3)
    assert [row.text.rpartition(" ")[0] for row in rows] == list(topics)


def test_picks_keep_away_from_the_topics_that_were_asked(pool_of):
    topics = {"late parcel": 30, "wrong bill": 8, "lost password": 5}
    texts = [f"{topic} {number}" for topic in topics for number in range(topics[topic])]
    waiting = [LabelRow(text="late parcel 0"), LabelRow(text="wrong bill 0")]
    (row,) = picked(pool_of(texts, waiting), waiting, 1)
    assert row.text.startswith("lost password")


def test_a_text_that_many_rows_have_is_drawn_as_often_as_those_rows(pool_of):
    places = []
    for draw in range(20):
        pool = pool_of([*(f"{draw} rare {n}" for n in range(50)), *[f"{draw} common"] * 50])
        places.append(pool.numbers[LabelRow(text=f"{draw} common").key])
    assert np.mean(places) < 3


def test_a_search_picks_the_likeliest_of_its_class(pool_of, tickets):
    rows = [LabelRow(label, text) for text, label in list(tickets.items())[:40]]
    pool = pool_of(tickets, rows)
    picks = pick(pool, guess(pool, rows), list(pool.numbered(rows)), 5, find="Billing")
    assert [tickets[pool.documents[number].text] for number, _ in picks] == ["billing"] * 5
    assert not {number for number, _ in picks} & pool.numbered(rows).keys()


def test_later_picks_are_doubtful_and_a_quarter_are_random(pool_of, tickets):
    pool = pool_of(tickets)
    rows = answered(pool, tickets, 3)
    assert {row.picked for row in rows[:10]} == {"typical"}
    new = picked(pool, rows, 8)
    assert [row.picked for row in new] == ["random", "doubtful", "doubtful", "doubtful"] * 2
    scores = np.sort(guess(pool, rows).scores)
    margins = scores[:, -1] - scores[:, -2]
    doubtful = [pool.numbers[row.key] for row in new if row.picked == "doubtful"]
    assert margins[doubtful].max() < np.quantile(margins, 0.3)


def test_every_text_is_asked_once(pool_of, tickets):
    rows = answered(pool_of([*tickets, "\x01", *tickets]), tickets, 4, wanted=40)
    assert sorted(row.text for row in rows) == sorted(tickets)


def test_a_reworded_row_is_known_but_another_text_in_its_place_is_new(pool_of):
    rows = [
        LabelRow("a", "my parcel is late", source="in.csv:2"),
        LabelRow("b", "wrong bill", source="in.csv:3"),
    ]
    pool = pool_of(["my parcle is late", "I cannot log in"], rows)
    assert [row.text for row in picked(pool, rows, 5)] == ["I cannot log in"]
    assert progress(pool, rows).labelled == 2


def test_a_large_source_is_sampled_until_the_sample_runs_low(pool_of, tickets, monkeypatch):
    monkeypatch.setattr(pools, "SAMPLE", 40)
    first = pool_of(tickets)
    rows = answered(first, tickets, 3)
    assert pool_of(reversed(tickets), rows[:20]).numbers == first.numbers
    assert (first.size, pool_of(tickets, rows).size) == (40, 60)


def test_named_classes_give_guesses_before_any_answer(pool_of):
    classes = {"late_parcel": "", "billing": "an invoice or a fee"}
    pool = pool_of(["Where is my parcel?", "This fee is wrong"], classes=classes)
    guesses = guess(pool, [])
    best = {pool.documents[number].text: guesses.best([number])[0] for number in range(2)}
    assert best == {"Where is my parcel?": "late_parcel", "This fee is wrong": "billing"}
    assert progress(pool, []).labelled == 0


def test_the_accuracy_is_held_out_and_rests_on_the_random_rows(pool_of, tickets):
    pool, coin = pool_of(tickets), random.Random(0)
    rows = answered(pool, tickets, 3, wanted=30)
    true = progress(pool, rows)
    tossed = progress(pool, [row._replace(label=coin.choice("abcd")) for row in rows])
    assert (true.labelled, true.random, true.recent) == (90, 20, 18)
    assert tossed.accuracy <= 0.45 and true.accuracy >= 0.6
    assert true.accuracy_interval[0] < true.accuracy < true.accuracy_interval[1]
    assert progress(pool, [row._replace(picked="") for row in rows]).accuracy is None


@pytest.mark.parametrize(("last", "changed"), [("parcel", 0), ("password", 1 / 3)])
def test_progress_has_the_share_of_guesses_that_the_last_answers_changed(pool_of, last, changed):
    topics = ["parcel", "bill"] * 10 + [last] * 5
    rows = [LabelRow(topic, f"{topic} {n}") for n, topic in enumerate(topics)]
    pool = pool_of(["parcel", "bill", "password bill password"], rows)
    found = progress(pool, rows)
    assert (found.changed, found.more_help) == (changed, changed > 0)


def test_a_text_is_embedded_once_unless_the_cache_is_damaged(pool_of, tmp_path, monkeypatch):
    encoder, shares, seen = str(tiny_encoder.save(tmp_path / "encoder")), Encoder.shares, []
    monkeypatch.setattr(Encoder, "shares", lambda *given: seen.extend(given[1]) or shares(*given))
    first = pool_of(["free prize", "lunch"], encoder=encoder)
    again = pool_of(["free prize", "lunch"], encoder=encoder)
    assert np.array_equal(*(pool.block.features["meaning"].vectors for pool in (first, again)))
    pool_of(["free prize", "lunch", "会议"], encoder=encoder)
    assert (tmp_path / ".labels.csv.embeddings.npz").stat().st_mode & 0o777 == 0o600
    assert seen == ["lunch", "free prize", "会议"]
    pool_of(["lunch"], encoder=str(tiny_encoder.save(tmp_path / "other", seed=1)))
    (tmp_path / ".labels.csv.embeddings.npz").write_bytes(b"PK\3\4")
    pool_of(["lunch"], encoder=encoder)
    assert seen[3:] == ["lunch", "lunch"]
