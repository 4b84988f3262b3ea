"""The arithmetic of a model of tags, on heads that are set by hand."""

import numpy as np
import pytest

from examples import document_of, trained
from nbcli import Model, SettingsError
from nbcli.model.channels import Evidence
from nbcli.model.tag_head import TagHead, head_inputs
from nbcli.model.tags import TagVerdicts
from nbcli.model.verdicts import Scores

HEAD = TagHead(
    inputs=[("words", "view"), ("pairs", "view")],
    shared=np.array([2.0, 7.0]),
    baseline=np.array([-1.0, 0.5]),
    own=np.array([[1.0, 0.0], [-1.0, 0.0], [3.0, 0.0]]),
    offsets=np.array([1.0, 2.0, 4.0]),
    others=np.array([[0.0, 0.5, 0.25], [1.0, 0.0, 0.0], [0.0, 0.0, 0.0]]),
    sizes=np.array([1, 3, 5]),
    threshold=0.3,
)


@pytest.fixture(scope="module")
def model():
    texts = ["red apple", "red car", "green apple", "green car", "plain thing"]
    tags = ["red; fruit", "red", "green; fruit", "green", ""]
    return trained(texts, tags, tags=True, char_ngrams=0).model


def test_a_tag_starts_from_its_share_and_its_offset():
    assert HEAD.start(np.exp([-2.0, -4.0, 0.0])) == pytest.approx([-1, -1, 3])


def test_a_score_has_shared_weights_its_own_and_the_other_tags_scores():
    inputs = {"view": np.array([[1.0, 2.0, 4.0]])}
    assert HEAD.weighted_sum("words", inputs).tolist() == [[3 + 2 + 2, 2 + 2, 20]]
    assert HEAD.weighted_sum("words", inputs, [1]).tolist() == [[4]]


def test_a_view_is_also_given_relative_to_the_strongest_tag():
    inputs = head_inputs(Evidence({"view": np.array([[1.0, -4.0]])}, np.array([3.0])))
    assert inputs["view, relative"] == pytest.approx(np.array([[0.25, -1]]))
    assert inputs["length"].tolist() == [[3, 3]]


def test_a_head_is_stored_by_name_and_a_new_tag_has_only_the_shared_weights():
    head = TagHead.of(HEAD.stored("abc"), ["A", "c", "new"])
    assert (head.own[:, 0].tolist(), head.offsets.tolist()) == ([1, 3, 0], [1, 4, 0])
    assert head.others.tolist() == [[0, 0.25, 0], [0, 0, 0], [0, 0, 0]]
    assert (head.sizes.tolist(), head.threshold) == ([1, 5, 0], 0.3)


def test_a_merged_tag_has_its_members_mean_weights_and_counts_for_others_as_all_did():
    head = HEAD.regrouped(np.array([[1.0, 0, 0], [0, 1, 1]]), np.array([2, 1, 3]))
    assert (head.own[:, 0].tolist(), head.offsets.tolist()) == ([1, 2], [1, 3.5])
    assert head.others.tolist() == [[0, 0.75], [0.25, 0]]
    assert head.sizes.tolist() == [1, 0]


def test_each_tag_takes_its_own_share_of_another_head():
    other = HEAD._replace(own=HEAD.own + 4, offsets=HEAD.offsets + 4, others=HEAD.others + 4)
    head = HEAD.mixed(other, np.array([0, 0.25, 1]))
    for name in "own", "offsets", "others":
        gains = (getattr(head, name) - getattr(HEAD, name)).T
        assert (gains == [0, 1, 4]).all()


def test_a_tag_is_given_from_the_threshold_but_never_with_no_known_feature(model):
    log_odds = np.array([[0.0, -0.01, 9.0]] * 2)
    scores = Scores(log_odds, np.array([True, False]), np.ones(2))
    verdicts = model.with_policy(threshold=0.5).decide(scores)
    assert verdicts.given.tolist() == [[True, False, True], [False] * 3]
    assert verdicts.log_odds is log_odds and not verdicts.unsure.any()
    eager = Model(model.with_policy(threshold=0))
    assert eager.predict("zzz").tags == [] and len(eager.predict("red").tags) == 3


def test_what_a_table_shows_of_the_tags():
    chances = np.array([[0.6, 0.9, 0.3], [0.1, 0.2, 0.3], [0.7, 0.8, 0.9]])
    verdicts = TagVerdicts(tuple("abc"), np.log(chances / (1 - chances)), chances, chances > 0.5)
    assert verdicts.names() == ["b; a", "", "c; b; a"]
    assert verdicts.own_probabilities() == pytest.approx([0.6, 0.7, 0.7])
    assert verdicts.runners_up() == ["c", "c", None]
    assert verdicts.has_any({"c", "x"}) == [False, False, True]


def test_a_tag_s_share_is_smoothed(model):
    assert model.documents.tolist() == [2, 2, 2]
    assert model.shares_of_tags() == pytest.approx([2.5 / 6] * 3)


def test_a_tag_s_reasons_add_up_to_its_odds_whether_it_is_given_or_not(model):
    found = Model(model)
    for tag, probability in found.predict("red apple").probabilities.items():
        (why,) = found.explain("red apple", top=0, against=tag)
        total = sum(step.value for step in why.steps)
        assert abs(total) == pytest.approx(abs(np.log(probability / (1 - probability))))


def test_one_tag_against_its_absence_has_the_same_odds(model):
    documents = [document_of(text, model) for text in ("red thing", "green apple")]
    whole = model.decide(model.score(documents))
    for tag, name in enumerate(model.labels):
        one = model.for_tag(tag)
        verdicts = one.decide(one.score(documents))
        assert (one.labels, one.documents.tolist()) == ((name, f"not {name}"), [2, 3])
        assert verdicts.probabilities[:, 0] == pytest.approx(whole.probabilities[:, tag])
        assert verdicts.given[:, 0].tolist() == whole.given[:, tag].tolist()


def test_of_the_limits_only_the_threshold_applies(model):
    assert model.with_policy(threshold=None, cautious=False).threshold == model.threshold
    assert model.with_policy(min_familiarity=0).settings.policy.min_familiarity == 0
    with pytest.raises(SettingsError, match="--min-familiarity does not apply"):
        model.with_policy(min_familiarity=0.1)
