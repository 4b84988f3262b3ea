import numpy as np
import pytest

import nbcli
from nbcli.model import ordinary_mail
from nbcli.model.ordinary_mail import with_ordinary_mail
from nbcli.model.verdict_policy import caution_limit

TALK = "kernel patch driver build commit branch merge review buffer thread mutex compiler"
BAIT = "bitcoin wallet winner jackpot suspended forfeited unclaimed inheritance"
STRANGERS = [
    "Your sign in code is 771204. Please do not share this code. Thank you, the security team",
    "Thank you for your order. Your invoice is here, and your payment has been received",
    "Your parcel is out for delivery. You can track it here, or call us if you will not be in",
]


def mail(text, sender):
    return f"From: {sender}\nSubject: {' '.join(text.split()[:4])}\n\n{text}\n".encode()


def mailbox(names=("ham", "spam")):
    """Kept mail that is all shop talk, and a Junk that alone has the words of notices."""
    chance = np.random.default_rng(0)
    notices = " ".join(each.text for each in ordinary_mail._mails(3) if each.text.isascii()).split()
    texts = [chance.choice(TALK.split(), 25) for _ in range(200)]
    texts += [[*chance.choice(notices, 40), *chance.choice(BAIT.split(), 4)] for _ in range(200)]
    mails = [mail(" ".join(words), f"a{n}@example.org") for n, words in enumerate(texts)]
    return mails, [names[0]] * 200 + [names[1]] * 200


@pytest.fixture(scope="module")
def model():
    return nbcli.train(*mailbox(), cautious=True)._core


def verdicts(model, texts):
    found = nbcli.Model(model).predict([mail(text, "shop@example.net") for text in texts])
    return [each.verdict for each in found]


def without_the_collection(model):
    head = model.head._replace(caution={"spam": float(np.log(9))})
    return model.replace(ordinary=None, head=head)


def test_a_strangers_notice_is_not_spam_for_being_unlike_the_kept_mail(model):
    assert verdicts(without_the_collection(model), STRANGERS) == ["spam"] * 3
    assert "spam" not in verdicts(model, STRANGERS)
    assert verdicts(model, [BAIT]) == ["spam"]


def test_the_collection_is_apart_from_the_owners_documents(model):
    assert model.counts.documents.tolist() == [200, 200]
    assert model.counts.ledger.documents.sum() == 400
    assert model.ordinary.labels == ("ham",) and model.ordinary.documents[0] > 100
    assert np.exp(model.log_prior()).tolist() == [0.5, 0.5]


def test_a_model_in_use_gets_it_once_with_its_limit(model):
    old = without_the_collection(model)
    new = with_ordinary_mail(old)
    assert with_ordinary_mail(new) is new and new.counts is old.counts
    limits = [caution_limit(each.counts, each.head, 1) for each in (old, new, model)]
    assert limits[0] < limits[1] == limits[2]


def test_the_limit_is_not_raised_past_most_of_the_spam():
    """Its Junk is nothing but the collection's own words, so no limit could part the two."""
    mails, labels = mailbox()
    mails[200:] = [each.rsplit(b" ", 4)[0] for each in mails[200:]]
    model = nbcli.train(mails[:350], labels[:350], cautious=True)
    assert np.mean([each.verdict == "spam" for each in model.predict(mails[350:])]) > 0.6


def test_it_does_not_drown_out_a_few_hams():
    mails, labels = mailbox()
    model = nbcli.train(mails[140:260], labels[140:260])._core
    assert model.ordinary and model.scoring_counts.documents.tolist() == [60, 60]


def test_it_is_saved_with_the_model(model, tmp_path):
    nbcli.Model(model).save(tmp_path / "m.npz")
    mails = [mail(text, "shop@example.net") for text in STRANGERS]
    assert nbcli.load(tmp_path / "m.npz").predict(mails) == nbcli.Model(model).predict(mails)


def test_other_models_do_without_it():
    mails, labels = mailbox()
    others = [
        nbcli.train(mails, labels, variant="multinomial"),
        nbcli.train(*mailbox(("work", "private"))),
        nbcli.train(*mailbox(("INBOX", "Receipts"))),
        nbcli.train([each.decode().split("\n\n")[1] for each in mails], labels),
    ]
    assert [each._core.ordinary for each in others] == [None] * 4
    assert nbcli.train(*mailbox(("INBOX", "Junk")))._core.ordinary
