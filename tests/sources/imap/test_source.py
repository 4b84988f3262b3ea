import os
import pickle
import pty
import subprocess
import unicodedata
from urllib.parse import quote

import pytest
from imapclient import IMAPClient

from nbcli.sources import limits
from nbcli.sources.imap import client as imap
from nbcli.sources.read import batches, documents_in
from nbcli.sources.read_options import ReadOptions
from servers import JUNK, PASSWORD
from support import NBCLI, SAMPLES, mail, record, records, run

FILES = {label: sorted((SAMPLES / "mail" / label).iterdir()) for label in ("ham", "spam")}


@pytest.fixture
def read(owner, monkeypatch):
    for name in ("NBCLI_PASSWORD", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, owner.env[name])

    def read(source):
        return [
            document
            for batch in batches([source], ReadOptions())
            for document in documents_in(batch)
        ]

    return read


def test_a_folder_teaches_what_its_files_do_and_no_flag_changes(owner, tmp_path):
    owner.receive(*(file.read_bytes() for file in FILES["ham"]))
    owner.receive(*(file.read_bytes() for file in FILES["spam"]), folder=JUNK, flags=[r"\Flagged"])
    owner.receive(mail("thrown away"), flags=[r"\Deleted"])
    before = owner.listing("INBOX"), owner.listing(JUNK)
    assert rb"\Recent" in before[0][0][2]
    model, folders = tmp_path / "m.npz", (f"ham={owner.url}", f"spam={owner.url}/{JUNK}")
    trained = record("train", *folders, "-m", model, env=owner.env)
    assert trained["documents"] == {"ham": 3, "spam": 3}
    assert record("learn", "-m", model, SAMPLES / "mail")["skipped"] == 6
    assert record("evaluate", "-m", model, *folders, env=owner.env)["accuracy"] == 1
    assert (owner.listing("INBOX"), owner.listing(JUNK)) == before


def test_a_printed_id_names_one_mail_and_never_another(owner, model_path):
    owner.receive(mail("lunch at noon"), mail("claim your free prize"), folder="a b")
    scored = records("predict", "-m", model_path, f"{owner.url}/a b", "-j", 2, env=owner.env)
    explain = "explain", "-m", model_path, scored[1]["id"]
    assert record(*explain, env=owner.env)["log_odds"] == pytest.approx(scored[1]["log_odds"])
    owner.renumber("a b")
    uid = owner.listing("a b")[0][0]
    stale = f"{scored[1]['id'].rpartition('.')[0]}.{uid}"
    assert b"no mail has this id" in run(*explain[:3], stale, env=owner.env, expect=1).stderr


@pytest.mark.parametrize(
    "name",
    [
        "垃圾邮件",
        "Спам",
        "بريد",
        "📬 हिन्दी",
        'say "hi" \\',
        "R&D",
        "a*%b",
        "2024",
        "NIL",
        "x\r\nA1 LOGOUT",
    ],
)
def test_any_name_works_plain_or_percent_encoded(owner, read, name):
    if name.isprintable():
        owner.receive(mail("found"), folder=name)
    else:  # Dovecot lets no client make this one, but lists it
        owner.receive(mail("found"), folder="x")
        (owner.maildir / ".x").rename(owner.maildir / ".x&AA0ACg-A1 LOGOUT")
    (plain,), (encoded,) = read(f"{owner.url}/{name}"), read(f"{owner.url}/{quote(name)}")
    assert plain.text.strip() == "found" and plain == encoded == read(plain.id)[0]


def test_a_name_is_found_as_it_is_typed_or_the_folders_are_listed(owner, read):
    owner.receive(mail("found"), folder="Work.Café")
    for typed in ("Work/Café", "Work.Café", "work/café", unicodedata.normalize("NFD", "Work/Café")):
        assert read(f"{owner.url}/{typed}")[0].text.strip() == "found"
    error = read(f"{owner.url}/Wrok")[0].error
    assert "has no folder Wrok" in error and "Work/Café" in error
    assert read(f"{owner.url}/{JUNK}") == []


def test_junk_is_the_folder_with_that_use_unless_one_has_that_name(owner, read):
    for folder in (JUNK, "Junk"):
        owner.receive(mail(folder), folder=folder)
        assert read(f"{owner.url}/Junk")[0].text.strip() == folder


def test_mails_come_in_order_in_bounded_fetches(owner, read, monkeypatch):
    owner.receive(*(mail(f"{number} " + "x" * 300 * (number == 4) * 9) for number in range(9)))
    monkeypatch.setattr(imap, "_UIDS_PER_COMMAND", 4)
    monkeypatch.setattr(imap, "_BYTES_PER_FETCH", 200)
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1000)
    documents = read(owner.url)
    assert [document.text[0] for document in documents] == list("012345678")
    assert [number for number, document in enumerate(documents) if document.note] == [4]


def test_a_mail_that_the_server_cannot_give_costs_only_itself(owner, read, monkeypatch):
    def fetch(client, uids, items, fetch=IMAPClient.fetch):
        if 2 in uids and "BODY.PEEK[]" in items:
            raise IMAPClient.Error("fetch failed")
        return fetch(client, uids, items)

    owner.receive(mail("one"), mail("two"), mail("three"))
    monkeypatch.setattr(IMAPClient, "fetch", fetch)
    one, two, three = read(owner.url)
    assert (one.text, three.text) == ("one\n", "three\n") and "cannot give" in two.error


def test_what_goes_to_a_worker_holds_no_secret(owner, read):
    owner.receive(mail("lunch"))
    sent = pickle.dumps(
        list(batches([owner.url], ReadOptions(password_command=f"echo '{PASSWORD}'")))
    )
    assert b"lunch" in sent and PASSWORD.encode() not in sent


def test_printed_originals_make_an_mbox(owner, model_path):
    owner.receive(mail("one\nFrom here on"), mail("two"))
    mbox = run("predict", "-m", model_path, owner.url, "--print", env=owner.env)
    direct = records("predict", "-m", model_path, owner.url, env=owner.env)
    again = records("predict", "-m", model_path, stdin=mbox.stdout)
    assert [r["log_odds"] for r in again] == [r["log_odds"] for r in direct] and len(direct) == 2


def test_training_needs_a_label(owner, tmp_path):
    said = run("train", owner.url, "-m", tmp_path / "m.npz", env=owner.env, expect=1).stderr
    assert f"spam={owner.url}".encode() in said


def test_the_bar_shows_the_share_of_the_folder(owner, tmp_path, model_path):
    owner.receive(mail("one"), mail("two"))
    screen, terminal = pty.openpty()
    command = [NBCLI, "predict", "-m", model_path, owner.url, "-o", tmp_path / "out.csv"]
    subprocess.run(command, env=owner.env | {"TERM": "xterm"}, stderr=terminal, check=True)
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert b"100%" in shown
