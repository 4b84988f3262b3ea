"""nbcli merge"""

import click

from nbcli.cli import options as shared
from nbcli.cli.models import correctable_settings
from nbcli.cli.output import show_summary
from nbcli.errors import ModelError
from nbcli.evaluation.summary import describe
from nbcli.model import file
from nbcli.model.corrections import require_same_features
from nbcli.model.counting import check_labels
from nbcli.model.lock import locked


@click.command("merge")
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
    first, *others = map(correctable_settings, parts)
    for path, settings in zip(parts[1:], others, strict=True):
        try:
            require_same_features(first, settings)
        except ModelError as error:
            raise ModelError(f"{path}: {error}") from error
    file.check_replaceable(model_path)
    # The result may be one of the parts, so they are read under its lock.
    with locked(model_path, lock_timeout):
        merged = file.read(parts[0])
        for path in parts[1:]:
            merged = merged._replace(counts=merged.counts.plus(file.read(path).counts))
        check_labels(merged.counts.labels)
        file.write(model_path, merged)
    size = merged.counts.documents.sum()
    line = f"{model_path}: merged {len(parts)} models, with {size:,} documents"
    show_summary({"model": model_path, **describe(merged)}, output_format, line)
