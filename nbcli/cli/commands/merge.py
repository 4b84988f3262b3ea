"""`nbcli merge` adds up models that were trained apart."""

from functools import reduce

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.model_access import correctable_settings, store_to_change
from nbcli.cli.output import show_summary
from nbcli.evaluation.model_summary import describe
from nbcli.model.corrections import merge, require_same_features
from nbcli.model.store import Store


@click.command("merge", cls=Command)
@click.argument("parts", nargs=-1, required=True, type=shared.PATH, metavar="PART...")
@shared.model
@shared.lock_timeout
@shared.output_format
def command(
    parts: tuple[str, ...], model_path: str, lock_timeout: float, output_format: str | None
) -> None:
    """Add up models that were trained apart.

    The first part gives the scoring settings. `nbcli train --like` makes parts that fit.

    \b
    Example:
      nbcli merge january.npz february.npz -m both.npz
    """
    first, *others = stores = list(map(Store, parts))
    settings = list(map(correctable_settings, stores))
    for other, own in zip(others, settings[1:], strict=True):
        with other.named():
            require_same_features(settings[0], own)
    store = store_to_change(model_path, lock_timeout)
    store.check_replaceable()
    # The result may be one of the parts, so they are read under its lock.
    with store.locked():
        merged = reduce(merge, (other.model() for other in others), first.model())
        store.write(merged)
    size = merged.counts.documents.sum()
    line = f"{model_path}: merged {len(parts)} models, with {size:,} documents"
    show_summary({"model": model_path, **describe(merged)}, output_format, line)
