"""`nbcli prune` writes a copy of a model without its rare words, to share."""

import os

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.model_access import store_to_change
from nbcli.cli.output import check_output, show_summary
from nbcli.model.corrections import prune
from nbcli.model.model import BayesModel
from nbcli.model.store import Store


@click.command("prune", cls=Command)
@shared.model
@click.option(
    "--min-df",
    type=click.IntRange(min=1),
    required=True,
    metavar="N",
    help="Keep only the words and features that at least N documents had.",
)
@click.option(
    "-o", "--output", type=shared.PATH, required=True, metavar="OUT", help="The file to write."
)
@shared.lock_timeout
@shared.output_format
def command(
    model_path: str, min_df: int, output: str, lock_timeout: float, output_format: str | None
) -> None:
    """Write a smaller copy of a model to share, without its rare words.

    The copy does not say which documents it has learned. It scores, explains and learns, but it
    cannot forget those documents, or skip them if they are learned again.

    \b
    Example:
      nbcli prune -m tickets.npz --min-df 5 -o shared.npz
    """
    check_output("-o", output, [model_path])
    source, target = Store(model_path), store_to_change(output, lock_timeout, to_share=True)
    full = source.model()
    with source.named():
        pruned = prune(full, min_df)
    target.save(pruned)
    before, after = _sizes(full, model_path), _sizes(pruned, output)
    data = {"model": output, "min_df": min_df, **after, "before": before}
    kept = [f"{after[name]:,} of {before[name]:,} {name}" for name in ("words", "features")]
    line = (
        f"{output}: kept {' and '.join(kept)}, in {after['bytes'] / before['bytes']:.0%} of the "
        f"space. It cannot forget, so keep {model_path} too"
    )
    show_summary(data, output_format, line)


def _sizes(model: BayesModel, path: str) -> dict[str, int]:
    return {
        "words": len(model.counts.vocabulary),
        "features": sum(table.feature_count() for table in model.counts.tables.values()),
        "bytes": os.path.getsize(path),
    }
