"""Opens a model for a command: under its verdict options, or locked for a change."""

import os
from collections.abc import Callable
from typing import Any

import click

from nbcli.cli.output import complain
from nbcli.model.corrections import Correction, Result, require_counts_only
from nbcli.model.model import BayesModel
from nbcli.model.store import Store
from nbcli.settings import Policy, Settings


def store_to_change(path: str, lock_timeout: float, to_share: bool = False) -> Store:
    """Returns a store whose writes go into the history under the running command's name.

    A service that runs a command for itself puts its own name in NBCLI_UNATTENDED.
    """
    service = os.environ.get("NBCLI_UNATTENDED")
    command = service or click.get_current_context().info_name or "nbcli"
    return Store(
        path,
        lock_timeout,
        command=command,
        unattended=bool(service),
        to_share=to_share,
        warn=complain,
    )


def with_options(model: BayesModel, options: dict[str, Any]) -> BayesModel:
    """Returns the model under a command's verdict options, and removes those from `options`."""
    return model.with_policy(**{name: options.pop(name) for name in Policy._fields})


def correctable_settings(store: Store) -> Settings:
    """Returns the model's settings, or refuses a model whose counts cannot be corrected."""
    settings = store.settings()
    with store.named():
        require_counts_only(settings)
    return settings


def correct(
    store: Store,
    change: Callable[[BayesModel], Correction[Result]],
    start: BayesModel | None = None,
) -> tuple[BayesModel, Correction[Result]]:
    """Reads, changes and writes under the lock, and returns the old model and the correction.

    `start` stands in for a file that is not there.
    """
    with store.locked():
        old = start if start and not os.path.exists(store.path) else store.model()
        with store.named():
            correction = change(old)
        if correction.model is not old:
            store.write(correction.model)
    if warning := correction.warning():
        complain(warning)
    return old, correction
