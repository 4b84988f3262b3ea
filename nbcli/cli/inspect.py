"""nbcli inspect"""

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.output import complain, show_report
from nbcli.evaluation import summary
from nbcli.model.store import Store


@click.command("inspect", cls=Command)
@shared.model
@click.option(
    "--top",
    type=click.IntRange(0),
    default=10,
    metavar="N",
    help="Telling words per class; 0 for all. [default: 10]",
)
@click.option("--word", "words", multiple=True, metavar="WORD", help="Look a word up. Repeatable.")
@shared.output_format
def command(model_path: str, top: int, words: tuple[str, ...], output_format: str | None) -> None:
    """Show a model's settings, counts and most telling words.

    \b
    Example:
      nbcli inspect -m spam.npz --word prize
    """
    with Store(model_path).opened() as opened:
        model = opened.model()
    data = {"model": model_path, **summary.describe(model, opened.version)}
    if advice := summary.retraining_advice(model):
        data["advice"] = advice
        complain(f"{model_path}: {advice}")
    if words:
        data["words"] = {
            word: seen for asked in words for word, seen in summary.look_up(model, asked).items()
        }
        show_report(data, output_format, "draw_words")
        return
    if model.variant.reads_columns:
        data["columns"] = summary.column_parameters(model)
    data["telling_words"] = summary.telling_words(model.counts, top, model.variant.reads_columns)
    show_report(data, output_format, "draw_model")
