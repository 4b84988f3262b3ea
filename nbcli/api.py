"""Training and loading from Python."""

import os
import warnings
from collections.abc import Iterable
from typing import Any

from nbcli.model import file
from nbcli.model.inputs import Item, as_labelled
from nbcli.model.model import Model
from nbcli.sources.corpus import Corpus
from nbcli.training import training
from nbcli.workers import LOCAL


def train(texts: Iterable[Item], labels: Iterable[Any], **settings: Any) -> Model:
    """A new model from texts, raw mails (bytes) or table rows (mappings), and their labels.

    The settings are the flags of `nbcli train`, with underscores: `variant="bernoulli"`.
    """
    checked = training.settings_from(settings)
    trained = training.train(Corpus(as_labelled(texts, labels, checked)), checked, LOCAL)
    for message in (*trained.notes, *trained.warnings):
        warnings.warn(message, stacklevel=2)
    return Model(trained.contents)


def load(path: str | os.PathLike[str]) -> Model:
    """The model that `nbcli train` or `Model.save` wrote."""
    return Model(file.read(os.fspath(path)))
