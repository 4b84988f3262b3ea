"""Carries out the moves that a sweep has saved, and checks each against what the account shows."""

from collections import defaultdict

from nbcli.sources.imap.folders import Folder
from nbcli.sweep import moves
from nbcli.sweep.folder_roles import FolderRoles, place_of
from nbcli.sweep.followed_mail import FollowedMail
from nbcli.sweep.state import Move


class Mover:
    def __init__(self, followed: FollowedMail, layout: FolderRoles) -> None:
        self._followed, self._layout = followed, layout
        self._surveyor, self._state = followed.surveyor, followed.state
        self._moves = {f: mail.move for f, mail in self._state.mails.items() if mail.move}
        self._handled: set[tuple[str, str]] = set()  # fingerprints and keys of originals
        self._sent: set[str] = set()  # fingerprints

    def foretell(self) -> list[tuple[Move, int]]:
        """Returns each move with the number of copies that it would move."""
        return [(move, len(move.originals)) for move in self._moves.values()]

    def move(self) -> list[tuple[Move, int]]:
        """Returns each move with the number of copies that it has moved."""
        if not self._moves:
            return []
        self._save_and_look()  # learning takes time, in which the owner may have moved a mail
        # The second round removes the originals of what could only be copied.
        if self._round(may_send=True):
            self._round(may_send=False)
        return [(move, self._end(fingerprint, move)) for fingerprint, move in self._moves.items()]

    def _round(self, may_send: bool) -> bool:
        """Returns whether there was anything to do."""
        sends: dict[tuple[Folder, Folder], dict[str, str]] = defaultdict(dict)
        removals: dict[Folder, list[str]] = defaultdict(list)
        for fingerprint, move in self._moves.items():
            to_remove, to_send = moves.remainder(move, self._followed.survey.copies[fingerprint])
            for copy in to_remove:
                removals[copy.folder].append(copy.key)
            if may_send and (target := self._layout.targets.get(move.target)):
                for copy in to_send:
                    sends[copy.folder, target][copy.key] = fingerprint
            self._handled.update((fingerprint, copy.key) for copy in to_remove + to_send)
        if not (sends or removals):
            return False
        for folder, keys in removals.items():
            self._surveyor.account.remove(folder, keys)
        for (folder, target), fingerprints in sends.items():
            self._send(folder, fingerprints, target)
        self._save_and_look()
        return True

    def _send(self, folder: Folder, fingerprints: dict[str, str], target: Folder) -> None:
        """Sends mails, whose fingerprints are given by key."""
        account = self._surveyor.account
        failures = account.send(folder, [*fingerprints], target)
        for key, fingerprint in fingerprints.items():
            if key in failures:
                problem = f"cannot be moved to {target.name} ({failures[key]})"
                self._surveyor.failed(fingerprint, account.id_of(folder, key), problem)
            else:
                self._moves[fingerprint].is_sent = True
                self._sent.add(fingerprint)

    def _end(self, fingerprint: str, move: Move) -> int:
        """Ends a move if it can, and returns how many originals this sweep has taken away."""
        survey = self._followed.survey
        left = moves.originals(move, survey.shown(fingerprint))
        if left and fingerprint in self._sent:
            name, target = self._followed.id_of(left[0]), self._layout.targets[move.target]
            self._followed.files.warn(f"{name}: stays, as no copy of it was found in {target.name}")
        else:
            moves.end(self._state, fingerprint, survey.copies[fingerprint])
            if fingerprint in self._surveyor.given_up:
                moves.give_up(self._state.mails[fingerprint])
        gone = set(move.originals).difference(copy.key for copy in left)
        return sum((fingerprint, key) in self._handled for key in gone)

    def _save_and_look(self) -> None:
        self._followed.files.save()
        watched = set().union(*map(moves.places_to_watch, self._moves.values()))
        roles = {
            folder: role
            for folder, role in self._layout.roles.items()
            if place_of(folder.name, role) in watched
        }
        self._followed.survey = self._surveyor.survey(roles, self._followed.survey.folders)
