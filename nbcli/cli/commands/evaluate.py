"""`nbcli evaluate` tests a model on labelled documents, or cross-validates."""

import os
from datetime import UTC, datetime
from typing import Any, NamedTuple

import click
import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.cli import options as shared
from nbcli.cli.baseline import check_labels, compared_with_baseline, rereadable, warn_if_learned
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.model_access import with_options
from nbcli.cli.output import check_output, complain, output_file, show_report, table_file
from nbcli.cli.parallel_setup import working
from nbcli.errors import InputError, SettingsError
from nbcli.evaluation import outcomes, variant_comparison
from nbcli.evaluation.cross_validation import Split, validation_of
from nbcli.evaluation.mistakes import FOR_REVIEW, mistakes_of, with_twins
from nbcli.evaluation.model_summary import most_informative_words
from nbcli.evaluation.report import report
from nbcli.model.model import BayesModel
from nbcli.model.store import Store
from nbcli.parallel.batches import Work
from nbcli.render.mistakes_sheet import mistake_rows
from nbcli.render.table_writers import write_sheet
from nbcli.render.terminal_reports import draw_evaluation
from nbcli.settings import Settings
from nbcli.sheets.returned import check_replaceable
from nbcli.sheets.rows import NO_IDS
from nbcli.sheets.saving import SheetFile
from nbcli.sources.corpus import Corpus
from nbcli.training.requested_settings import request_of

_WORDS_PER_CLASS = 12


class _Evaluated(NamedTuple):
    data: dict[str, Any]
    corpus: Corpus
    settings: Settings


@click.command("evaluate", cls=Command)
@click.option(
    "-m",
    "--model",
    "model_path",
    type=shared.PATH,
    help="Test this model. Without it, cross-validate.",
)
@click.option(
    "--baseline", type=shared.PATH, metavar="OLD", help="Compare -m with this model, row by row."
)
@click.option("--folds", type=click.IntRange(2), metavar="K", help="How many folds. [default: 5]")
@click.option(
    "--by-date",
    is_flag=True,
    default=None,
    help="Train on the earlier mail, and test on the later.",
)
@click.option(
    "--mistakes",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="List the N most confident errors.",
)
@click.option(
    "-o",
    "--output",
    type=shared.PATH,
    metavar="FILE",
    help="Write the mistakes to a .csv or .xlsx file, to correct and learn.",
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
    baseline: str | None,
    mistakes: int,
    output: str | None,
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
      nbcli evaluate -m new.npz --baseline old.npz labelled.csv
    """
    inputs = Inputs(options)
    inputs.report_columns_later()
    if baseline and not model_path:
        raise SettingsError("--baseline compares two models; give the new one with -m")
    read = [model_path or "", baseline or "", *inputs.paths()]
    if output:
        _check_review(output, mistakes, read)
    if html_path:
        check_output("--html", html_path, read)
    with working(jobs, scheduler) as work:
        if model_path:
            done = _test(model_path, baseline, inputs, options, mistakes, work)
        else:
            done = _cross_validate(inputs, options, mistakes, work)
    data = done.data | {"sources": inputs.sources, **inputs.described()}
    if output:
        _write_review(output, done)
        data["output"] = output
    for mistake in done.data.get("mistakes", ()):
        for key in FOR_REVIEW:
            del mistake[key]
    if html_path:  # first, as the reader of the report may close its pipe
        from nbcli.render.html_pages import evaluation_page

        with output_file(html_path) as file:
            file.write(evaluation_page(data).encode())
    show_report(data, output_format, draw_evaluation)
    return inputs.exit_code


def _check_review(path: str, mistakes: int, inputs: list[str]) -> None:
    if not mistakes:
        raise SettingsError("--output takes the mistakes; say how many, as in --mistakes 50")
    if os.path.splitext(path)[1].lower() not in (".csv", ".xlsx"):
        raise SettingsError(f"--output {path}: end it in .csv or .xlsx")
    check_output("--output", path, inputs)
    check_replaceable(SheetFile(path))


def _write_review(path: str, done: _Evaluated) -> None:
    mistakes = with_twins(done.data["mistakes"], done.corpus, done.settings)
    is_workbook = path.lower().endswith(".xlsx")
    header, rows = mistake_rows(mistakes, done.settings, is_workbook)
    with table_file(path, comes_back=True) as file:
        write_sheet(file, is_workbook, header, rows)
    if done.settings.features.columns and not done.settings.layout.id_column:
        complain(f"{path}: {NO_IDS}")


def _tested_model(path: str, options: dict[str, Any]) -> BayesModel:
    """Returns the model under the verdict options, and refuses the options of training."""
    model, asks_tags = with_options(Store(path).model(), options), options.pop("tags")
    if flag := shared.first_given(options):
        raise SettingsError(f"{flag} is for cross-validation; leave it out, or leave out -m")
    if asks_tags and not model.has_tags:
        raise SettingsError(f"{path}: was trained without --tags; leave that out, or leave out -m")
    if len(model.labels) < 2 and not model.has_tags:
        raise InputError(
            f"{path}: has only learned {model.labels[0]}, so every verdict is unsure; "
            "teach it a second class with learn"
        )
    return model


def _test(
    path: str,
    baseline: str | None,
    inputs: Inputs,
    options: dict[str, Any],
    mistakes: int,
    work: Work,
) -> _Evaluated:
    old = with_options(Store(baseline).model(), dict(options)) if baseline else None
    model = _tested_model(path, options)
    if old and old.has_tags != model.has_tags:
        raise SettingsError(f"only one of {path} and {baseline} gives tags; compare two of a kind")
    inputs.follow(model.settings, classes=model.labels)
    with rereadable(inputs.paths() if baseline else ()) as rewind:
        corpus = inputs.corpus(work)
        truth = outcomes.truth_of(corpus, model)
        check_labels(path, model, truth)
        outcome, learned = outcomes.tested(model, corpus, truth, work)
        data = report(outcome, model.settings)
        data["already_learned"] = int(learned.sum())
        is_right = outcome.is_right()[~learned & truth.measured()]
        data["accuracy_on_new"] = float(is_right.mean()) if len(is_right) else None
        warn_if_learned(path, data["already_learned"], len(corpus))
        if baseline and old:
            rewind()
            data["baseline"] = compared_with_baseline(baseline, old, inputs, corpus, outcome, work)
    if mistakes:
        data["mistakes"] = mistakes_of(model, corpus, outcome, mistakes)
    return _Evaluated(data | _about(model.settings, model.counts), corpus, model.settings)


def _cross_validate(
    inputs: Inputs, options: dict[str, Any], mistakes: int, work: Work
) -> _Evaluated:
    others = {name: options.pop(name) for name in ("folds", "compare", "learning_curve")}
    count, compare, curve = others.values()
    if (by_date := options.pop("by_date")) and (flag := shared.first_set(**others)):
        raise SettingsError(f"{flag} needs folds, and --by-date makes none; choose one")
    if compare and options["tags"]:
        raise SettingsError("--compare runs the variants, and tags have only one; leave it out")
    request = request_of(options)
    inputs.follow(request.draft(), trained=False)
    corpus = inputs.training_corpus(work)
    settings, notes = request.found_in(inputs.layout()).settle(corpus)
    for note in notes:
        complain(note)
    validation = validation_of(corpus, settings, work)
    folds = validation.folds(count or 5)
    splits = validation.by_date() if by_date else list(folds.splits())
    tested = validation.run(splits, work)
    data = report(outcomes.joined([each.outcome for each in tested]), settings)
    if mistakes:
        data["mistakes"] = validation.mistakes(corpus, splits, tested, mistakes)
    if by_date:
        data["by_date"] = _dates(validation.times, splits[0])
    else:
        data |= {"folds": len(splits), "folds_are_periods": validation.is_dated}
    data |= _about(settings, validation.corpus.counts)
    if compare and not variant_comparison.has_scikit_learn():
        complain("with the extra nbcli[compare], this would add logistic regression")
    if compare or curve:
        data |= variant_comparison.compared(corpus, validation, folds, work, compare, curve)
    return _Evaluated(data, corpus, settings)


def _dates(times: np.ndarray, split: Split) -> dict[str, Any]:
    day = datetime.fromtimestamp(times[split.test].min(), UTC).date().isoformat()
    return {"training": int(split.training.sum()), "test": int(split.test.sum()), "from": day}


def _about(settings: Settings, counts: Counts) -> dict[str, Any]:
    words = most_informative_words(counts, settings, _WORDS_PER_CLASS)
    return {"variant": settings.variant, "telling_words": words}
