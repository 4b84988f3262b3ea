"""Finds in the journals what a sweep did with one mail, for `explain`."""

import os
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from nbcli.errors import NbcliError
from nbcli.model.corrections import held_classes
from nbcli.model.model import BayesModel
from nbcli.sources.document import Document
from nbcli.sweep.journal import COUNT_OF_MOVE, Action, journal_paths, read_journal


class MovedMail(NamedTuple):
    folder: str  # where the sweep moved it
    time: datetime
    why: str
    learned_as: str | None  # the class under which the model has learned it since
    filing_model: str | None  # the path of the model that chose the folder, if it was filed


def last_move_of(model: BayesModel, model_path: str, document: Document) -> MovedMail | None:
    """Finds a mail by its identity, if it was read with one, or else by its id."""
    found = [
        (action, path)
        for action, path in _moves(model_path)
        if action.id == document.id or (document.identity and action.identity == document.identity)
    ]
    if not found:
        return None
    action, path = max(found, key=lambda pair: pair[0].time)
    filing_model = path.removesuffix(".journal") + ".filing.npz"
    was_filed = action.action == "file" and os.path.exists(filing_model)
    (held,) = held_classes(model, [document])
    return MovedMail(
        action.target_name,
        action.time,
        action.why,
        learned_as=min(held, default=None),
        filing_model=filing_model if was_filed else None,
    )


@lru_cache(1)
def _moves(model_path: str) -> list[tuple[Action, str]]:
    """Returns every move in the model's journals, each with its journal's path."""
    found = []
    for path in journal_paths(model_path):
        with suppress(NbcliError, OSError):  # `status` says what is wrong with a journal
            if journal := read_journal(path):
                found += [(each, path) for each in journal.actions if each.action in COUNT_OF_MOVE]
    return found
