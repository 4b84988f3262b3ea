"""The state file and the journal, as they are saved and read back."""

import json
import os
import shutil
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.errors import NbcliError
from nbcli.sweep import journal as journals
from nbcli.sweep.journal import Action, Journal, read_journal, write_journal
from nbcli.sweep.sender_list import SenderList
from nbcli.sweep.state import read_state, state_path, write_state
from support import mail, record, write

# From the Maildirs that are made below: state 1 by release 1.1.0, state 2 and journal 1 by 1.2.0,
# and state 3 and journal 2, of the same Maildir as those, by 1.3.0.
SAVED = Path(__file__).with_name("saved")
STATE = json.loads((SAVED / "format1-state.json").read_text())


def spam(number):
    return mail(f"claim your free cash prize winner {'x' * number}q", "You have won")


def ham(number):
    return mail(f"shall we meet for lunch at noon {'x' * number}q", "Lunch")


def test_a_format_1_state_opens_whole_and_survives_saving(tmp_path):
    state = read_state(str(SAVED / "format1-state.json"))
    assert (state.swept, state.account) == (STATE["swept"], STATE["account"])
    for name, saved in STATE["folders"].items():
        assert asdict(state.folders[name]) | {"next_uid": None} == saved
    for fingerprint, saved in STATE["mails"].items():
        mail = state.mails[fingerprint]
        read = asdict(mail) | {"junked": mail.place == "junk", "originals": []}
        assert {name: read[name] for name in saved} == saved
    write_state(path := str(tmp_path / "state.json"), state, path)
    assert read_state(path) == state


def test_a_sweep_goes_on_from_a_format_1_state(tmp_path):
    """That sweep moved spams 1 and 2, left ham 1, and found spam 3 in Junk and ham 2 read."""
    model, box = shutil.copy(SAVED / "format1.npz", tmp_path / "mail.npz"), tmp_path / "Maildir"
    now = {"new/a": spam(1), ".Junk/new/b": spam(2), ".Junk/new/5.host": spam(3)}
    now |= {".Junk/new/c": ham(1), "cur/4.host:2,S": ham(2), ".Trash/cur/.keep": b""}
    for name, data in now.items():
        write(box / name, data)
    state = json.loads(json.dumps(STATE))
    for name, folder in state["folders"].items():
        folder["validity"] = os.stat(box if name == "INBOX" else box / f".{name}").st_ino
    for each in state["mails"].values():  # as if that sweep had just run
        each["noted"] = each["arrived"] = os.stat(box).st_mtime
    write(Path(state_path(model, str(box.resolve()))), json.dumps(state))
    done = record("sweep", "-m", model, box, "--no-cautious")
    assert (done["scored"], done["moved"], done["learned"]) == (0, 0, {"ham": 1, "spam": 1})
    assert record("inspect", "-m", model)["documents"] == {"ham": 13, "spam": 13}


def by(sender, data):
    return data.replace(b"a@example.org", f"{sender}@example.org".encode())


@pytest.fixture
def swept_by_1_2(tmp_path):
    """It moved spams 1 and 2. Then the owner rescued the first, and junked hams 3 and 4."""
    model, box = shutil.copy(SAVED / "format2.npz", tmp_path / "mail.npz"), tmp_path / "Maildir"
    state = json.loads((SAVED / "format2-state.json").read_text())
    moved, *_ = state["folders"]["Junk"]["fingerprints"]
    files = {"new/1": by("rescued", spam(1)), f".Junk/new/{moved}": by("moved", spam(2))}
    files |= {f".Junk/new/{n}": by("junked", ham(n)) for n in (3, 4)}
    files |= {"new/5": by("waiting", ham(5))}
    for name, data in files.items():
        write(box / name, data)
    for name, folder in state["folders"].items():
        path = box if name == "INBOX" else box / f".{name}"
        for part in ("cur", "new", "tmp"):
            (path / part).mkdir(parents=True, exist_ok=True)
        folder["validity"] = os.stat(path).st_ino
    for each in state["mails"].values():  # as if that sweep had just run
        each["noted"] = each["arrived"] = os.stat(box).st_mtime
    state["account"] = name = str(box.resolve())
    write(path := Path(state_path(model, name)), json.dumps(state))
    journal = json.loads((SAVED / "format1-journal.json").read_text()) | {"account": name}
    write(path.with_suffix(".journal"), json.dumps(journal))
    return model, box


def test_a_sweep_goes_on_from_a_format_2_state_and_knows_its_people(swept_by_1_2):
    model, box = swept_by_1_2
    for sender, data in ("rescued", spam(6)), ("friend", spam(7)), ("junked", ham(8)):
        write(box / "new" / sender, by(sender, data))
    done = record("sweep", "-m", model, "--no-cautious")
    assert {each["why"].partition(";")[0] for each in done["actions"]} == {
        "you have rescued mail from rescued@example.org",
        "you have written to friend@example.org",
        "you have junked mail from junked@example.org twice",
    }
    assert Path(f"{model}.accounts").read_text().endswith("Maildir --unsure Review\n")


def test_the_last_move_of_1_2_can_be_undone_and_its_journal_is_whole(swept_by_1_2):
    model, box = swept_by_1_2
    (account,) = record("status", "-m", model)["accounts"]
    assert [account[key] for key in ("scored", "moved", "rescued", "missed")] == [5, 2, 1, 2]
    (action,) = record("status", "-m", model, "--find", "moved@")["actions"]
    assert (action["action"], action["target"]) == ("move", "Junk")
    assert record("sweep", "-m", model, "--undo")["undone"] == 1
    assert by("moved", spam(2)) in [path.read_bytes() for path in box.glob("new/*")]


def test_the_files_of_1_3_open_whole():
    state = read_state(str(SAVED / "format3-state.json"))
    places_now = sorted(each.place for each in state.mails.values())
    assert places_now == ["inbox"] * 2 + ["junk"] * 3
    assert state.people.facts_about("junked@example.org", SenderList())[0].endswith("goes to Junk")
    journal = read_journal(str(SAVED / "format2-journal.json"))
    assert [action.target for action in journal.actions if action.is_move] == ["Junk"] * 2


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield (key,)
        yield from ((key, *rest) for rest in places(inner))


WRONG = st.sampled_from(["yesterday", [[]], {"x": []}, float("nan"), 10**400])


@given(st.sampled_from([*places(STATE)]), WRONG)
def test_any_wrong_value_is_called_damage(tmp_path_factory, place, value):
    state = holder = json.loads(json.dumps(STATE))
    for key in place[:-1]:
        holder = holder[key]
    is_harmless = type(holder[place[-1]]) is type(value) is not float or place[-1] == "next_uid"
    if not is_harmless and place != ("format",):
        holder[place[-1]] = value
        path = write(tmp_path_factory.getbasetemp() / "state.json", json.dumps(state))
        with pytest.raises(NbcliError, match="is damaged; delete it"):
            read_state(str(path))


def test_a_later_format_is_not_called_damage(tmp_path):
    with pytest.raises(NbcliError, match="newer nbcli"):
        read_state(str(write(tmp_path / "state.json", '{"format": 99}')))


def test_the_journal_is_private_and_bounded_and_keeps_its_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(journals, "_MOST_ACTIONS", 3)
    journal, monday = Journal("account"), datetime(2026, 1, 5, 12).astimezone()
    for day in range(10):
        verb, counts = ("move", ["scored", "moved"]) if day < 2 else ("leave", ["scored"])
        about = "why", "id", "sender", "x" * 9_999, "INBOX"
        journal.add(Action(verb, "", None, *about, monday + timedelta(day), str(day), counts))
    model, path = write(tmp_path / "mail.npz", ""), tmp_path / "journal"
    model.chmod(0o664)
    write_journal(str(path), journal, str(model))
    saved = read_journal(str(path))
    assert [action.fingerprint for action in saved.actions] == [*"01789"]
    assert saved.weeks == {"2026-01-05": {"scored": 7, "moved": 2}, "2026-01-12": {"scored": 3}}
    assert path.stat().st_mode & 0o777 == 0o600 and path.stat().st_size < 4_000
