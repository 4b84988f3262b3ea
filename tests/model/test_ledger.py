"""A mended reader gives a known mail other features, and must not make it a new mail."""

import pytest

from examples import corpus_of, plain_counts, trained
from nbcli.model import corrections
from nbcli.sources.corpus import Corpus
from support import mail

MAILS, LABELS = [mail("lunch"), mail("notes"), mail("prize")], ["ham", "ham", "spam"]


@pytest.fixture
def model():
    return trained(MAILS, LABELS).model


def read_better(model, label):
    (document,) = corpus_of(MAILS[0], label, model.settings)
    return Corpus([document._replace(id="a.eml", text="lunch and a part that was unread")])


def test_it_is_not_counted_twice(model):
    done = corrections.learn(model, read_better(model, "ham"))
    assert (done.model, done.result, done.warning()) == (model, (0, 0, 1), None)


@pytest.mark.parametrize("correct", [corrections.learn, corrections.forget])
def test_it_cannot_be_taken_away_so_it_is_named_and_the_counts_stay_whole(model, correct):
    done = correct(model, read_better(model, "spam"))
    assert plain_counts(done.model.counts) == plain_counts(model.counts)
    assert done.warning().startswith("a.eml: ") and "train --like" in done.warning()


def test_forgetting_a_mail_forgets_its_identity(model):
    without = corrections.forget(model, corpus_of(MAILS[0], "ham", model.settings)).model
    assert len(without.counts.identities) == 2
    assert corrections.learn(without, read_better(model, "spam")).result == (1, 0, 0)
