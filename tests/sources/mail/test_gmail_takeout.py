import pytest

from nbcli.errors import InputError
from support import mail, record, run, write


def export(*labels):
    return b"".join(
        f"From {n}@xxx Tue Feb 06 09:15:00 +0000 2024\nX-GM-THRID: {n}\n".encode()
        + (f"X-Gmail-Labels: {names}\n".encode() if names else b"")
        + mail(f"text {n}\n")
        for n, names in enumerate(labels)
    ).replace(b"\n", b"\r\n")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("Spam,Category Promotions,Unread", "spam"),
        ("Sent,Spam", "spam"),
        ("Opened,Category\n Updates,\n Spam", "spam"),
        ("=?UTF-8?B?5Z6D5Zy+6YKu5Lu2LOacquivuw==?=", "spam"),
        ("Спам", "spam"),
        ('Archived,Work/Spam,"Eggs,Spam"', "ham"),
        ("", "ham"),
        ("Inbox,Sent", "sent mail"),
        ("=?UTF-8?Q?Messages_envoy=C3=A9s?=", "sent mail"),
        ("Drafts", "draft"),
        ("Chat", "chat"),
        ("Papierkorb,Geöffnet", "deleted mail"),
    ],
)
def test_labels_say_what_is_learned(store, labels, expected):
    found, said = store({"t": export("Inbox", labels)}, "t", need_labels=True)
    if expected in ("spam", "ham"):
        assert ([document.label for document in found], said) == (["ham", expected], [])
    else:
        assert (len(found), said) == (1, [f"t: left out 1 {expected}"])


def test_an_unknown_language_is_refused(store):
    with pytest.raises(InputError, match=r"not known \(postilaatikko, roskaposti\).*hl=en"):
        store({"t": export("Postilaatikko", "Roskaposti", "Spam")}, "t", need_labels=True)


def test_a_given_label_stands_with_a_warning(store):
    found, said = store({"t": export("Inbox", "Spam", "Sent")}, "ham=t", need_labels=True)
    assert [document.label for document in found] == ["ham"] * 3
    assert "filed 1 of 3 as spam" in said[0]
    assert store({"t": export("Spam", "Spam")}, "spam=t", need_labels=True)[1] == []


def test_scoring_reads_it_all_and_the_labels_are_no_evidence(store):
    (spam,), (sent,) = (store({"t": export(name)}, "t")[0] for name in ("Spam", "Sent"))
    assert spam == sent and spam.label is None


def test_another_mbox_still_needs_a_label(read):
    with pytest.raises(InputError, match="is mbox with no label"):
        read(b"From - \n" + mail("hi"), need_labels=True)


def test_training_takes_one_command(tmp_path):
    write(tmp_path / "t.mbox", export("Inbox", "Spam", "Archived", "Spam", "Sent", "Inbox"))
    run("train", "t.mbox", "-m", "m.npz", cwd=tmp_path)
    assert record("inspect", "-m", tmp_path / "m.npz")["documents"] == {"ham": 3, "spam": 2}
