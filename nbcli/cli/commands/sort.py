"""`nbcli sort` gives every row of a sheet a class, and asks for the answers that teach most."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs, warn_of_mistyped
from nbcli.cli.model_access import store_to_change
from nbcli.cli.output import check_output, complain, show_report
from nbcli.cli.parallel_setup import working
from nbcli.errors import InputError, NbcliError, SettingsError, some_of
from nbcli.evaluation.grouping import Grouping
from nbcli.files import LOCK_SECONDS
from nbcli.labelling.class_menu import check_class_name
from nbcli.labelling.pool import label_row
from nbcli.model.counting import check_labels
from nbcli.model.store import Store
from nbcli.render.plain_text import counted
from nbcli.render.sort_sheet import SortedSheet
from nbcli.render.sort_summary import draw_summary
from nbcli.sheets.returned import read_sheet
from nbcli.sheets.saving import SheetFile
from nbcli.sheets.waiting import LabelRow, WaitingAnswers
from nbcli.sorting.matching import LastSheet
from nbcli.sorting.rows import SortedRow, enter_waiting, rows_of, spell_alike
from nbcli.sorting.run import Job, SortRun
from nbcli.sorting.summary import SortSummary, summary_of
from nbcli.sources.class_list import read_classes
from nbcli.sources.document import Document, label_key
from nbcli.sources.labels import nearest_class
from nbcli.sources.read import documents_in
from nbcli.training.requested_settings import request_of

_USUAL_ROUND, _MOST_AT_ONCE = 20, 1_000  # rows to ask
_MOST_ROWS = 500_000  # all are held in memory


@click.command("sort", cls=Command)
@click.option(
    "-o",
    "--output",
    "path",
    type=shared.PATH,
    required=True,
    metavar="SHEET",
    help="The .xlsx or .csv sheet that holds the answers and the verdicts.",
)
@click.option(
    "--next",
    "wanted",
    type=click.IntRange(0, _MOST_AT_ONCE),
    metavar="N",
    help=f"Mark N rows to answer in a spreadsheet. [default: ask here, or else {_USUAL_ROUND}]",
)
@shared.classes
@click.option("--find", metavar="CLASS", help="Ask the likeliest rows of one rare class first.")
@click.option(
    "--per",
    metavar="COLUMN[:PERIOD]",
    help="Count by a column, or by a date's day, week, month, quarter or year.",
)
@click.option("--tags", is_flag=True, default=None, help="A row may have several labels, or none.")
@click.option(
    "--min-precision",
    type=float,
    metavar="P",
    help="Leave rows unsure, so that verdicts are right this often.",
)
@shared.meaning
@click.option("-m", "--model", "model_path", type=shared.PATH, help="Also save the model.")
@shared.sources
@shared.output_format
def command(
    path: str,
    wanted: int | None,
    classes_path: str | None,
    find: str | None,
    per: str | None,
    model_path: str | None,
    output_format: str | None,
    **options: Any,
) -> int:
    """Sort a sheet's rows into classes, from a few answers of yours.

    Answer some rows, on the terminal or in the sheet's label column. Run it again, and stop when
    it is good enough. Answers are carried over, also to a new export.

    \b
    Example:
      nbcli sort tickets.xlsx -o sorted.xlsx
      nbcli sort tickets.xlsx -o sorted.xlsx --next 30 --per created:month
      nbcli sort papers.csv -o screened.xlsx --find include
    """
    inputs, file = Inputs(options), SheetFile(path)
    check_output("--output", path, inputs.paths())
    store = _store(model_path, [path, *inputs.paths()]) if model_path else None
    named = read_classes(classes_path) if classes_path else {}
    job = Job(path, request_of(options), named, (find or "").strip(), label_row)
    for name in filter(None, (*named, job.find)):
        check_class_name(name, path)
    grouping = None if per is None else Grouping.parsed(per)
    with file.claimed():
        last = _last_sheet(file)
        documents = _read(inputs, job, last)
        if grouping:  # a wrong column is refused before anyone has answered
            grouping.members(
                [grouping.cell_of(d) for d in documents if not d.error], lambda _: None
            )
        layout = inputs.layout()
        text_columns = layout.text_columns if layout else ()
        job = job._replace(
            request=job.request.found_in(layout),
            row_of=partial(label_row, text_columns=text_columns),
        )
        waiting = WaitingAnswers(path)
        try:
            if wanted is None and not job.tags and _has_terminal(inputs):
                _ask(job, _rows(job, documents, last, waiting), waiting)
                last, wanted = _last_sheet(file), 0
            rows = _rows(job, documents, last, waiting)
            with working() as work:
                run = SortRun(job, rows, work)
                _check_classes(run)
                run.judge(work)
            rows = run.ask(_USUAL_ROUND if wanted is None else wanted)
            summary = summary_of(run, grouping, complain)
            with file.replacing(last.sheet.data if last else b"") as out:
                sheet = SortedSheet(rows, last, text_columns, file.is_workbook)
                sheet.write(out, run.classes or [c.label for c in summary.totals], summary)
            waiting.clear()
        finally:
            if waiting:
                complain(waiting.whereabouts("sort"))
    _warn(run, file)
    if store:
        _save_model(run, store)
    _report(summary, inputs, path, output_format)
    return inputs.exit_code


def _store(path: str, others: Sequence[str]) -> Store:
    check_output("--model", path, others)
    if os.path.realpath(path) == os.path.realpath(others[0]):
        raise SettingsError(f"--model {path}: is also the sheet; choose another name")
    store = store_to_change(path, LOCK_SECONDS)
    store.check_replaceable()
    return store


def _has_terminal(inputs: Inputs) -> bool:
    return sys.stdout.isatty() and (sys.stdin.isatty() or "-" in inputs.sources)


def _last_sheet(file: SheetFile) -> LastSheet | None:
    file.check_closed()
    if not (sheet := read_sheet(file.path)):
        return None
    if sheet.kind != "sorted":
        raise NbcliError(
            f"{file.path}: is not a sheet that sort wrote, or has lost its nbcli_ columns; choose "
            "another name, and give this one as a source if it has labels"
        )
    return LastSheet(file.path, sheet)


def _read(inputs: Inputs, job: Job, last: LastSheet | None) -> list[Document]:
    """Returns the source's rows but the blank ones, with the text of the same columns as before."""
    inputs.follow(job.request.draft(), trained=False, classes=job.named)
    known_columns = last.text_columns if last else ()
    found = inputs.batches(
        keep_rows=True, for_learning=True, own_labels=True, known_columns=known_columns
    )
    documents = []
    with working() as work:
        decoded = inputs.measured(work).map(documents_in, found, "Reading")
        for document in chain.from_iterable(decoded):
            if not document.row or any(map(str.strip, document.row.cells)):
                documents.append(document)
            if len(documents) > _MOST_ROWS:
                raise InputError(
                    f"sort takes up to {_MOST_ROWS:,} rows; sort a part of them with -m, and give "
                    "that model and all the rows to nbcli predict"
                )
    inputs.report(documents)
    if not any(each.text.strip() or each.is_mail for each in documents):
        raise InputError(f"{some_of(list(inputs.sources))}: holds no text; check the path")
    return documents


def _rows(
    job: Job, documents: Sequence[Document], last: LastSheet | None, waiting: WaitingAnswers
) -> list[SortedRow]:
    rows = rows_of(documents, last)
    enter_waiting(rows, waiting.answers())
    spell_alike(rows, job.named, job.tags)
    return rows


class _AnswersAside:
    """Keeps the screen's answers beside the sheet, which is written once the screen has closed."""

    def __init__(self, path: str, waiting: WaitingAnswers, rows: Sequence[LabelRow]) -> None:
        self.path, self._waiting = path, waiting
        self._labels = {row.key: row.label for row in rows}

    def record(self, row: LabelRow) -> None:
        self._waiting.record(row, replaces=self._labels.get(row.key, ""))

    def save(self, classes: Sequence[str]) -> list[LabelRow]:
        return []


def _ask(job: Job, rows: Sequence[SortedRow], waiting: WaitingAnswers) -> None:
    from nbcli.labelling.session import LabellingSession
    from nbcli.render.label_key_bindings import run_labelling

    with working() as work:
        run = SortRun(job, rows, work)
    _check_classes(run)
    aside = _AnswersAside(job.path, waiting, run.asked)
    run_labelling(LabellingSession(run.pool, aside, run.asked, job.find))


def _check_classes(run: SortRun) -> None:
    check_labels(run.classes, run.job.tags)
    parts = [part.strip() for name in run.classes for part in name.split(";")]
    if len(set(parts)) < len(parts):
        raise InputError(
            f"{run.job.path}: its labels are several tags each, parted by ;, so add --tags"
        )
    given = [*run.job.named, *run.class_sizes]
    is_new = run.job.find and label_key(run.job.find) not in map(label_key, given)
    if is_new and (meant := nearest_class(run.job.find, given)):
        raise SettingsError(f"--find {run.job.find}: no row has it; did you mean {meant}?")


def _warn(run: SortRun, file: SheetFile) -> None:
    if empty := sum(r.in_source and not (r.has_text or r.document.error) for r in run.rows):
        complain(f"left {counted(empty, 'row')} with no text without a verdict")
    named = run.job.named
    if named and (others := run.classes[len(named) :]):
        complain(f"the sheet has classes that --classes lacks: {some_of(others)}")
    warn_of_mistyped(run.class_sizes)
    if run.trained and "min_precision" in run.job.request.asked:
        for warning in run.trained.warnings:
            complain(warning)
    if file.kept:
        complain(f"{file.path}: the version that you saved is kept as {file.kept}")


def _save_model(run: SortRun, store: Store) -> None:
    if run.trained:
        store.save(run.trained.model)
    else:
        complain(f"{store.path}: was not written, as a model needs answers of two classes")


def _report(summary: SortSummary, inputs: Inputs, path: str, output_format: str | None) -> None:
    keys = "rows", "answered", "random", "asked", "departed", "unsure"
    data = {"sheet": path, **{key: getattr(summary, key) for key in keys}}
    data |= {"accuracy": summary.accuracy, "accuracy_interval": summary.accuracy_interval}
    data["counts"] = summary.records()
    if summary.search:
        data |= summary.search._asdict()
    data["tables"] = inputs.described()["tables"]
    show_report(data, output_format, lambda console, _: draw_summary(console, summary, path))
