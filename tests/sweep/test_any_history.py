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
from nbcli.sweep.folder_roles import layout_of
from nbcli.sweep.journal import Journal
from nbcli.sweep.state import State
from sweeping import PrizeIsSpam, ham, run_sweep, spam

FOLDERS = ("INBOX", "Junk", "Trash", "Bills")


class Killed(BaseException):
    pass


class Memory:
    """It can be killed between any two changes, even within a command."""

    name, user, is_gmail = "memory", "", False

    def __init__(self, can_move):
        self.can_move, self.uids, self.fuse, self.state = can_move, count(), 0, State()
        self.held = {name: {} for name in FOLDERS}
        self.validity = dict.fromkeys(FOLDERS, 0)
        self.sent = []

    def folders(self):
        return [Folder(name, name) for name in FOLDERS]

    def listing(self, folder):
        keys = [*self.held[folder.name]]
        return Listing(self.validity[folder.name], keys, {*keys}, set())

    def metadata(self, folder, keys):
        return ((key, Metadata(0.0)) for key in keys)

    def mails(self, folder, keys):
        return ((key, self.held[folder.name][key]) for key in keys)

    def id_of(self, folder, key):
        return key

    def send(self, folder, keys, target):
        for key in keys:
            source = self.held[folder.name]
            self.sent.append(source[key])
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
        self.fuse, layout = fuse, layout_of(self.folders(), self.name, None, None)
        run = AccountFiles(copy.deepcopy(self.state), Journal(self.name), self.save, print, now=1)
        with suppress(Killed):
            run_sweep(self, layout, classifier, run)
            run.save()


EVENTS = st.one_of(
    st.tuples(st.just("deliver"), st.sampled_from([spam, spam, ham])),
    st.tuples(st.just("sweep"), st.integers(0, 6)),
    st.tuples(st.just("move"), st.integers(0, 9), st.sampled_from(FOLDERS)),
    st.tuples(st.just("renumber"), st.sampled_from(FOLDERS[:2])),
)


@settings(max_examples=300)
@given(st.booleans(), st.lists(EVENTS, min_size=5, max_size=20))
def test_no_history_loses_a_mail_or_overrules_its_owner(can_move, events):
    account, classifier = Memory(can_move), PrizeIsSpam()
    delivered, touched, rescued = [], set(), {}
    for kind, first, *rest in events:
        places = [(name, key) for name in FOLDERS for key in account.held[name]]
        if kind == "deliver":
            delivered.append(first(len(delivered)))
            account.put("INBOX", delivered[-1])
        elif kind == "sweep":
            account.sweep(classifier, fuse=first)
        elif kind == "renumber":
            account.renumber(first)
        elif places:
            name, key = places[first % len(places)]
            account.put(rest[0], data := account.held[name].pop(key))
            touched.add(data)
            if name == "Junk" and rest[0] in ("INBOX", "Bills") and data in account.sent:
                rescued.setdefault(data, account.sent.count(data))
            elif rest[0] == "Trash" and not can_move:  # a sweep may see only that it was binned
                rescued.pop(data, None)
    account.sweep(classifier)
    account.sweep(classifier)
    copies = Counter(data for held in account.held.values() for data in held.values())
    assert copies.keys() == {*delivered}
    # An owner who moves one of the two that a kill has left may keep both.
    assert all(copies[data] == 1 for data in delivered if can_move or data not in touched)
    assert all(any(f"\n{text}\n".encode() in data for data in touched) for text in classifier.known)
    assert all(account.sent.count(data) == times for data, times in rescued.items())
    assert all(b"prize" in data for data in account.sent)
