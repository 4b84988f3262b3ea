"""Deliveries, an owner's moves, kills and renumbering in any order, on an account in memory."""

import copy
from collections import Counter
from contextlib import suppress
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from nbcli.sources.imap.folders import Folder
from nbcli.sweep.account import Listing, Metadata
from nbcli.sweep.account_files import AccountFiles
from nbcli.sweep.folder_roles import FolderChoices, layout_of
from nbcli.sweep.followed_mail import FollowedMail
from nbcli.sweep.journal import Journal
from nbcli.sweep.sender_list import Entry, SenderList
from nbcli.sweep.stages import Sweep
from nbcli.sweep.state import State
from nbcli.sweep.survey import Surveyor
from sweeping import FilesByName, PrizeIsSpam, checked, ham, spam

FOLDERS = ("INBOX", "Junk", "Trash", "Bills")
FRIEND = "eve@friends.test"


class Killed(BaseException):
    pass


class Memory:
    """It can be killed between any two changes, even within a command."""

    name, user, is_gmail = "memory", "", False

    def __init__(self, can_move):
        self.can_move, self.uids, self.fuse, self.state = can_move, count(), 0, State()
        self.held = {name: {} for name in FOLDERS}
        self.validity = dict.fromkeys(FOLDERS, 0)
        self.sent, self.filer = [], FilesByName()

    def folders(self):
        return [Folder(name, name) for name in FOLDERS]

    def listing(self, folder):
        keys = [*self.held[folder.name]]
        return Listing(self.validity[folder.name], keys, {*keys}, set())

    def metadata(self, folder, keys):
        return ((key, Metadata(0.0)) for key in keys)

    def mails(self, folder, keys):
        return ((key, self.held[folder.name][key]) for key in keys)

    def headers(self, folder, keys):
        return self.mails(folder, keys)

    def id_of(self, folder, key):
        return key

    def send(self, folder, keys, target):
        for key in keys:
            source = self.held[folder.name]
            self.sent.append((source[key], target.name))
            self.put(target.name, source.pop(key) if self.can_move else source[key])
            self.burn()
        return {}

    def remove(self, folder, keys):
        for key in keys:
            del self.held[folder.name][key]
            self.burn()

    def save(self, run):
        self.state = copy.deepcopy(run.state)
        self.burn()

    def burn(self):
        self.fuse -= 1
        if self.fuse == 0:
            raise Killed

    def put(self, name, data):
        self.held[name][str(next(self.uids))] = data

    def renumber(self, name):
        self.validity[name] += 1
        self.held[name] = dict(
            zip(reversed(self.held[name]), self.held[name].values(), strict=True)
        )

    def sweep(self, classifier, fuse=0):
        self.fuse = fuse
        layout = layout_of(self.folders(), self.name, FolderChoices(file_into=("Bills",)))
        files = AccountFiles(copy.deepcopy(self.state), Journal(self.name), self.save, print, now=1)
        listed = SenderList([Entry(True, FRIEND)])
        followed = FollowedMail(Surveyor(self, files, lambda *_: None), classifier, listed)
        with suppress(Killed):
            Sweep(followed, layout, self.filer).run(undo=False, dry_run=False)
            files.save()

    def times_sent(self, data):
        return sum(sent == data for sent, _ in self.sent)


def bill(number):
    return ham(f"Bills {number}")


def stray(number):
    return ham(f"stray {number}", FRIEND, checked(FRIEND))


EVENTS = st.one_of(
    st.tuples(st.just("deliver"), st.sampled_from([spam, spam, ham, bill, stray])),
    st.tuples(st.just("sweep"), st.integers(0, 6)),
    st.tuples(st.just("move"), st.integers(0, 9), st.sampled_from(FOLDERS)),
    st.tuples(st.just("renumber"), st.sampled_from(["INBOX", "Junk", "Bills"])),
)


@settings(max_examples=400)
@given(st.booleans(), st.lists(EVENTS, min_size=5, max_size=20))
def test_no_history_loses_a_mail_or_overrules_its_owner(can_move, events):
    account, classifier = Memory(can_move), PrizeIsSpam()
    delivered, touched, taken_back = [], set(), {}
    for kind, first, *rest in events:
        places = [(name, key) for name in FOLDERS for key in account.held[name]]
        if kind == "deliver":
            delivered.append(first(len(delivered)))
            account.put("Junk" if first is stray else "INBOX", delivered[-1])
        elif kind == "sweep":
            account.sweep(classifier, fuse=first)
        elif kind == "renumber":
            account.renumber(first)
        elif places:
            name, key = places[first % len(places)]
            account.put(rest[0], data := account.held[name].pop(key))
            touched.add(data)
            if rest[0] == "Trash" and not can_move:  # a sweep may see only that it was binned
                taken_back.pop(data, None)
            elif (data, name) in account.sent and rest[0] not in (name, "Trash"):
                taken_back.setdefault(data, account.times_sent(data))
    account.sweep(classifier)
    account.sweep(classifier)
    copies = Counter(data for held in account.held.values() for data in held.values())
    assert copies.keys() == {*delivered}
    # An owner who moves one of the two that a kill has left may keep both.
    assert all(copies[data] == 1 for data in delivered if can_move or data not in touched)
    for text in [*classifier.known, *account.filer.known]:
        assert any(f"\n{text}\n".encode() in data for data in touched)
    assert all(account.times_sent(data) == times for data, times in taken_back.items())
    signs = {"Junk": b"prize", "Bills": b"Bills", "INBOX": b"stray"}
    assert all(signs[target] in data for data, target in account.sent)
