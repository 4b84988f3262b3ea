"""`nbcli inspect` shows a model's settings, counts and most informative words."""

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.output import complain, show_report
from nbcli.evaluation import model_summary
from nbcli.model.store import Store
from nbcli.render.terminal_reports import draw_model, draw_words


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
    data = {"model": model_path, **model_summary.describe(model, opened.version)}
    if advice := model_summary.retraining_advice(model):
        data["advice"] = advice
        complain(f"{model_path}: {advice}")
    if words:
        found: dict[str, dict[str, int]] = {}
        for asked in words:
            found |= model_summary.look_up(model, asked)
        data |= {"words": found, "elsewhere": model_summary.look_up_elsewhere(model, list(found))}
        show_report(data, output_format, draw_words)
        return
    if columns := model_summary.column_parameters(model):
        data["columns"] = columns
    data["telling_words"] = model_summary.most_informative_words(model.counts, model.settings, top)
    show_report(data, output_format, draw_model)
