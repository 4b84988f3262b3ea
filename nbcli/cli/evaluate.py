"""nbcli evaluate"""

from typing import Any

import click

from nbcli.bayes.counts import Counts, class_numbers, merged_labels
from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.models import with_options
from nbcli.cli.output import complain, output_file, show_report
from nbcli.cli.working import working
from nbcli.errors import InputError, SettingsError
from nbcli.evaluation import comparison, outcomes
from nbcli.evaluation.summary import telling_words
from nbcli.evaluation.validation import validation_of
from nbcli.model.store import Store
from nbcli.settings import Settings, flag
from nbcli.training.request import request_of
from nbcli.workers import Work

_TELLING_WORDS = 12


@click.command("evaluate", cls=Command)
@click.option(
    "-m",
    "--model",
    "model_path",
    type=shared.PATH,
    help="Test this model. Without it, cross-validate.",
)
@click.option("--folds", type=click.IntRange(2), metavar="K", help="How many folds. [default: 5]")
@click.option(
    "--mistakes",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="List the N most confident errors.",
)
@click.option("--compare", is_flag=True, default=None, help="Run all variants on the same folds.")
@click.option(
    "--learning-curve", is_flag=True, default=None, help="Show the error as the training set grows."
)
@shared.html
@shared.sources
@shared.training
@shared.verdicts
@shared.workers
@shared.output_format
def command(
    model_path: str | None,
    mistakes: int,
    html_path: str | None,
    jobs: int | None,
    scheduler: str | None,
    output_format: str | None,
    **options: Any,
) -> int:
    """Measure a model on labelled documents, or cross-validate.

    \b
    Example:
      nbcli evaluate sample_data/messages.csv --mistakes 5 --html report.html
      nbcli evaluate -m spam.npz sample_data/mail
    """
    inputs = Inputs(options)
    with working(jobs, scheduler) as work:
        if model_path:
            data = _test(model_path, inputs, options, mistakes, work)
        else:
            data = _cross_validate(inputs, options, mistakes, work)
    data |= {"sources": inputs.sources, **inputs.described()}
    if html_path:  # first, as the reader of the report may close its pipe
        from nbcli.render.pages import evaluation_page

        with output_file(html_path) as file:
            file.write(evaluation_page(data).encode())
    show_report(data, output_format, "draw_evaluation")
    return inputs.exit_code


def _test(
    path: str, inputs: Inputs, options: dict[str, Any], mistakes: int, work: Work
) -> dict[str, Any]:
    model = with_options(Store(path).model(), options)
    if given := [name for name, value in options.items() if value is not None]:
        raise SettingsError(
            f"{flag(given[0])} is for cross-validation; leave it out, or leave out -m"
        )
    inputs.follow(model.settings)
    corpus, known = inputs.corpus(work), model.labels
    strange = [label for label in corpus.labels if class_numbers([label], known)[0] < 0]
    if len(strange) == len(corpus.labels):
        raise InputError(
            f"{path}: has none of the labels {', '.join(strange[:10])}; "
            f"it has {', '.join(known[:10])}"
        )
    if strange:
        complain(
            f"{path} lacks these classes, so their documents count as errors: {', '.join(strange)}"
        )
    labels = merged_labels(known, corpus.labels)
    outcome = outcomes.test_model(model, corpus, labels, work)
    data = outcomes.report([outcome], labels, model.settings.policy.positive)
    if mistakes:
        data["mistakes"] = outcomes.mistakes_of(model, corpus, outcome, labels, mistakes)
    return data | _about(model.settings, model.counts)


def _cross_validate(
    inputs: Inputs, options: dict[str, Any], mistakes: int, work: Work
) -> dict[str, Any]:
    count, compare, curve = (options.pop(name) for name in ("folds", "compare", "learning_curve"))
    request = request_of(options)
    inputs.follow(request.draft(), trained=False)
    corpus = inputs.corpus(work)
    inputs.require_two_classes(corpus)
    settings, notes = request.found_in(inputs.layout()).settle(corpus)
    for note in notes:
        complain(note)
    validation = validation_of(corpus, settings, work)
    folds = validation.folds(count or 5)
    splits = list(folds.splits())
    tested = validation.run(splits, work)
    data = outcomes.report([t.outcome for t in tested], corpus.labels, settings.policy.positive)
    if mistakes:
        data["mistakes"] = validation.mistakes(corpus, splits, tested, mistakes)
    data |= {"folds": len(splits), **_about(settings, validation.corpus.counts)}
    if compare and not comparison.has_scikit_learn():
        complain("with the extra nbcli[compare], this would add logistic regression")
    if compare or curve:
        data |= comparison.compared(corpus, settings, folds, work, compare, curve)
    return data


def _about(settings: Settings, counts: Counts) -> dict[str, Any]:
    return {"variant": settings.variant, "telling_words": telling_words(counts, _TELLING_WORDS)}
