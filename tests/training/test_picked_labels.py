"""Estimates from answers of which most were picked as hard cases."""

import numpy as np
import pytest

from nbcli.evaluation.class_counts import counts_by_group, counts_from_answers
from nbcli.model.probabilities import softmax
from nbcli.training.picked_labels import Answers


def sheet(seed, boast=1.0, tilt=0.0):
    """Returns 30 random and 90 hard answers, and 1,000 other rows' probabilities and truth."""
    chance = np.random.default_rng(seed)
    scores = chance.normal([0.8, 0, -0.8], 2, (1420, 3))
    classes = (softmax(scores).cumsum(axis=1) < chance.random((1420, 1))).sum(axis=1)
    truth, claimed = np.eye(3, dtype=bool)[classes], softmax(scores * boast + [0, 0, tilt])
    rows = np.r_[:30, 30 + np.argsort(claimed[30:420].max(axis=1))[:90]]
    return Answers(claimed[rows], truth[rows], rows >= 30), claimed[420:], truth[420:]


def test_the_accuracy_is_that_of_the_other_rows_and_not_of_the_hard_ones():
    held, errors = [], []
    for seed in range(100):
        answers, others, truth = sheet(seed)
        actual = (others.argmax(axis=1) == truth.argmax(axis=1)).mean()
        accuracy, (low, high) = answers.accuracy(others)
        assert answers.is_right.mean() < actual
        held.append(low <= actual <= high and high - low < 0.25)
        errors.append(accuracy - actual)
    assert np.mean(held) >= 0.92 and abs(np.mean(errors)) < 0.01


def test_random_answers_pull_a_boast_and_a_wrong_share_back():
    boasts, surpluses = [], []
    for seed in range(50):
        answers, others, _ = sheet(seed, boast=3)
        boasts.append(others.max(axis=1).mean() - answers.accuracy(others)[0])
        answers, others, _ = sheet(seed, tilt=2)
        surpluses.append(others[:, 2].mean() - answers.shares(others).share[2])
    assert np.mean(boasts) > 0.05 and np.mean(surpluses) > 0.05


def test_counts_add_up_and_their_intervals_hold():
    held = []
    for seed in range(60):
        answers, others, truth = sheet(seed)
        estimate, low, high = counts_from_answers(answers, others)
        assert estimate.sum() == 1000 and (low < high).all()
        held += ((low <= truth.sum(axis=0)) & (truth.sum(axis=0) <= high)).tolist()
    assert np.mean(held) >= 0.92


def test_groups_add_up_to_the_totals_and_show_a_surge():
    answers, others, truth = sheet(0)
    is_surge = truth[:, 2] | (np.arange(1000) < 100)
    groups = [np.flatnonzero(is_surge), np.arange(0), np.flatnonzero(~is_surge)]
    surge, empty, rest = counts_by_group(answers, others, groups)
    assert [each.estimate.sum() for each in (surge, empty, rest)] == [*map(len, groups)]
    totals = counts_from_answers(answers, others).estimate
    assert surge.estimate + rest.estimate == pytest.approx(totals, abs=2)
    assert rest.estimate[2] < others[~is_surge, 2].sum() / 2


def test_groups_that_differ_by_chance_show_no_trend():
    errors = []
    for seed in range(10):
        answers, others, truth = sheet(seed, boast=0.4)
        groups = np.split(np.arange(1000), 10)
        found = np.array([each.estimate for each in counts_by_group(answers, others, groups)])
        actual = np.array([truth[rows].sum(axis=0) for rows in groups])
        errors.append(found.std(axis=0).mean() / actual.std(axis=0).mean())
    assert np.mean(errors) < 0.9


def test_tags_are_counted_each_by_itself():
    classes, others, _ = sheet(0)
    answers = classes._replace(tag_threshold=0.5)
    others = np.minimum(others + 0.2, 1)  # so a row has more than one on average
    totals = counts_from_answers(answers, others).estimate
    assert totals == pytest.approx(others.sum(axis=0), abs=60) and totals.sum() > 1400
    halves = counts_by_group(answers, others, np.split(np.arange(1000), 2))
    assert halves[0].estimate + halves[1].estimate == pytest.approx(totals, abs=2)


def test_a_verdict_of_tags_is_right_only_if_every_tag_is():
    probabilities = np.array([[0.9, 0.2], [0.9, 0.6]])
    answers = Answers(probabilities, np.array([[1, 0], [1, 0]], bool), np.zeros(2, bool), 0.5)
    assert answers.is_right.tolist() == [True, False]
    assert answers.sureness(probabilities) == pytest.approx([0.72, 0.54])
