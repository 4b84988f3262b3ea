import os

import pytest

from nbcli.errors import InputError, SettingsError
from nbcli.sources.imap.folders import Folder
from nbcli.sweep.folder_roles import FolderChoices, layout_of
from nbcli.sweep.maildir_account import Maildir
from support import write


def layout(*names, junk=None, trash=None, **uses):
    folders = [Folder(name, name, frozenset(uses.get(name, ()))) for name in ("INBOX", *names)]
    found = layout_of(folders, "account", FolderChoices(junk, trash))
    return found.targets["junk"].name, {folder.name: role for folder, role in found.roles.items()}


def test_a_name_outranks_a_special_use_and_that_a_usual_name():
    assert layout("Spam", "Odd", "Mine", junk="mine", Odd=["junk"])[0] == "Mine"
    assert layout("Junk", "Odd", Odd=["junk"])[0] == "Odd"
    assert layout("Junk Drawer", "Junk Email")[0] == "Junk Email"
    assert layout("Quarantine", "Spam")[0] == "Spam"


def test_each_folder_has_a_role():
    expected = {
        "[Gmail]/Spam": "junk",
        "INBOX/Papierkorb": "trash",
        "INBOX/Papierkorb/Bills": "trash",
        "Archives": "archive",
        "Archives/2024": "archive",
        "[Gmail]/All Mail": "view",
        "Research/Spam": "other",
        "[Gmail].Trash": "trash",
        "INBOX.Junk": "junk",
        "Spamverdacht": "junk",
        "Gelo\u0308schte Objekte": "trash",
        ".EXPUNGED/Junk": "trash",
        "已删除": "trash",
        "Sent Items": "sent",
        "Rubbish": "trash",
        "Binoculars": "other",
        "INBOX": "inbox",
    }
    assert layout(*expected.keys() - {"INBOX"}, "Drafts")[1] == expected


def test_exchange_s_calendar_and_notes_hold_no_mail():
    assert [*layout("Junk", "Calendar", "Calendar/Holidays", "Contacts", "Notes")[1]] == [
        "Junk",
        "INBOX",
    ]
    assert "Notes" in layout("Junk", "Notes")[1]


def test_a_folder_is_found_behind_cyrus_s_prefix():
    assert layout("INBOX.Spam", "INBOX.Rejects", junk="Rejects")[0] == "INBOX.Rejects"


def test_junk_must_exist_and_be_a_folder_of_its_own():
    with pytest.raises(InputError, match="--junk: Bills, INBOX"):
        layout("Bills")
    for named in ({"junk": "inbox"}, {"junk": "Junk", "trash": "Junk"}, {"trash": "INBOX"}):
        with pytest.raises(SettingsError, match="different folders"):
            layout("Junk", **named)


@pytest.mark.parametrize(
    "paths",
    [("", ".Junk", ".A.&BCEEPwQwBDw-"), ("", "Junk", "A/Спам"), ("INBOX", "Junk", "A/Спам")],
    ids=["Maildir++", "nested", "mbsync"],
)
def test_the_layouts_of_a_maildir(paths, tmp_path):
    for path in paths:
        (tmp_path / path / "cur").mkdir(parents=True)
    (tmp_path / ".Alias").symlink_to(".Junk" if ".Junk" in paths else "Junk")
    (tmp_path / "loop").symlink_to(".")
    assert {folder.name for folder in Maildir(str(tmp_path)).folders()} == {
        "INBOX",
        "Junk",
        "A/Спам",
    }


def test_a_moved_file_keeps_its_time_and_flags_and_sheds_what_belongs_to_its_folder(tmp_path):
    os.utime(write(tmp_path / "cur/1.host,S=4,U=17:2,FRab", "mail"), (1000, 1000))
    (tmp_path / ".Junk/new").mkdir(parents=True)
    account = Maildir(str(tmp_path))
    inbox, junk = account.folders()
    account.send(inbox, account.listing(inbox).keys, junk)
    (moved,) = (tmp_path / ".Junk/cur").iterdir()
    assert moved.name.endswith(".nbcli,S=4:2,FR") and moved.stat().st_mtime == 1000
    assert account.listing(inbox).keys == []


def test_any_other_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="is no Maildir"):
        Maildir(str(tmp_path))
