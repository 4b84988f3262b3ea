import shutil
from pathlib import Path

import pytest

from nbcli.errors import InputError
from nbcli.model.store import Store
from nbcli.settings import TOKENIZERS
from nbcli.sweep import stored_model
from nbcli.sweep.classifier import SpamClassifier
from nbcli.sweep.stored_model import RawMail
from support import mail, run, write


def test_a_model_that_is_replaced_meanwhile_gets_its_own_labels_and_tokenizer(
    tmp_path, monkeypatch
):
    write(tmp_path / "t.csv", "label,text\n" + "good,lunch at noon\njunk,free prize\n" * 9)
    run("train", tmp_path / "t.csv", "-m", path := tmp_path / "mail.npz")
    classifier = SpamClassifier(Store(path), {}, print, dry_run=False)
    classifier.model()
    raw = RawMail("id", mail("a free prize"))
    raw.document(classifier.tokenizer)
    assert (classifier.spam, classifier.tokenizer) == ("junk", TOKENIZERS[-1])
    shutil.copy(Path(__file__).with_name("saved") / "format1.npz", tmp_path / "other.npz")
    (tmp_path / "other.npz").rename(path)
    read, versions = stored_model.one_message, []
    monkeypatch.setattr(
        stored_model,
        "one_message",
        lambda *a, **k: versions.append(k["tokenizer"]) or read(*a, **k),
    )
    assert classifier.learn([(raw, True)], overrule=True) == [True]
    model = Store(path).model()
    assert (model.labels, model.counts.documents.tolist()) == (("ham", "spam"), [12, 13])
    assert versions == [model.settings.features.tokenizer] != [TOKENIZERS[-1]]


def test_a_model_of_few_spams_says_so_and_the_rescue_of_its_last_is_that_mail_s_trouble(tmp_path):
    run("learn", "-m", path := tmp_path / "mail.npz", "--create", "ham=-", stdin=mail("lunch"))
    classifier = SpamClassifier(Store(path), {}, print, dry_run=False)
    spams = [RawMail("id", mail(f"prize {'x' * number}")) for number in range(10)]
    classifier.learn([(spams[0], True)], overrule=True)
    with pytest.raises(InputError, match="cannot be learned"):
        classifier.learn([(spams[0], False)], overrule=True)
    assert not classifier.judge(spams)[0].knows_spam
    classifier.learn([(each, True) for each in spams], overrule=True)
    assert classifier.judge(spams)[0].knows_spam
