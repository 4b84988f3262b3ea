"""`nbcli label` asks for the labels that teach most, and keeps them in a sheet."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.output import check_output, complain, show_summary
from nbcli.cli.parallel_setup import working
from nbcli.errors import SettingsError, some_of
from nbcli.labelling.class_menu import check_class_name
from nbcli.labelling.groups import Groups
from nbcli.labelling.guesses import classes_of, guess, progress_of
from nbcli.labelling.picking import pick
from nbcli.labelling.pool import DocumentPool, label_row
from nbcli.model.counting import check_labels
from nbcli.render.label_progress import progress_sentences
from nbcli.render.plain_text import counted
from nbcli.sheets.cells import CELL_CHARACTERS
from nbcli.sheets.columns import SKIPPED
from nbcli.sheets.label_sheet import LabelSheet
from nbcli.sheets.waiting import LabelRow
from nbcli.sources.class_list import read_classes
from nbcli.training.requested_settings import request_of

_MOST_AT_ONCE = 1_000


class _RefusesTags(Command):
    """A command that answers --tags with a reason, though it has no such option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if error.option_name != "--tags":
                raise
            raise SettingsError(
                "labelling with --tags is not built, as label gives each text one class; "
                "write the tags in a sheet, and give that to nbcli train --tags"
            ) from error


@click.command("label", cls=_RefusesTags)
@click.option(
    "-o",
    "--output",
    "path",
    type=shared.PATH,
    required=True,
    metavar="LABELS",
    help="The .csv or .xlsx sheet that holds the answers.",
)
@click.option(
    "--next",
    "wanted",
    type=click.IntRange(1, _MOST_AT_ONCE),
    metavar="N",
    help="Append N rows to fill in with a spreadsheet, and end.",
)
@shared.classes
@shared.meaning
@shared.sources
@shared.output_format
def command(
    path: str,
    wanted: int | None,
    classes_path: str | None,
    output_format: str | None,
    **options: Any,
) -> int:
    """Ask for the labels that teach most, and keep them in a sheet.

    It shows one document at a time, or with --next appends rows for a spreadsheet. A later run goes
    on from the same sheet, which train and learn take as it is.

    \b
    Example:
      nbcli label tickets.csv -o labels.csv
      nbcli train labels.csv --unlabelled tickets.csv -m tickets.npz
    """
    inputs, sheet = Inputs(options), LabelSheet(path)
    check_output("--output", path, inputs.paths())
    if not wanted and not (sys.stdout.isatty() and (sys.stdin.isatty() or "-" in inputs.sources)):
        raise SettingsError("there is no terminal to ask in; add --next N for rows to fill in")
    classes = read_classes(classes_path) if classes_path else {}
    for name in classes:
        check_class_name(name, path)
    request = request_of(options)
    inputs.follow(request.draft(), trained=False)
    with sheet.claimed():
        if wanted:
            sheet.file.check_closed()
        rows = sheet.rows()
        check_labels(classes_of((row.label for row in rows), classes))
        with working() as work:
            corpus, layout = inputs.corpus(work, need_labels=False), inputs.layout()
            row_of = partial(label_row, text_columns=layout.text_columns if layout else ())
            pool = DocumentPool(corpus, row_of, rows, classes)
            pool.settle(request, path, work)
        if pool.text_count > pool.size:
            complain(f"chooses from a sample of {pool.size:,} of the {pool.text_count:,} texts")
        if wanted:
            added = _append(pool, sheet, wanted)
        else:
            added = 0
            _ask(pool, sheet, rows)
        rows = sheet.rows()
    _warn(pool, rows)
    if overruled := [f"{row.label} for {row.source}" for row in sheet.overruled]:
        complain(f"{path}: has later answers than these, which were dropped: {some_of(overruled)}")
    if sheet.file.kept:
        complain(f"{path}: the version that you saved is kept as {sheet.file.kept}")
    progress = progress_of(pool, rows, guess(pool, rows))
    waiting = sum(not row.label and row.picked != SKIPPED for row in rows)
    summary = {"sheet": path, "added": added, "waiting": waiting, **progress._asdict()}
    line = f"Added {counted(added, 'row')} to {path}, which" if wanted else path
    line += f" has {counted(progress.labelled, 'label')}"
    line += f" and {waiting:,} to fill in." if waiting else "."
    show_summary(summary, output_format, line)
    if progress.labelled and output_format in (None, "table"):
        print(*progress_sentences(progress), sep="\n")
    return inputs.exit_code


def _append(pool: DocumentPool, sheet: LabelSheet, wanted: int) -> int:
    rows = sheet.rows()  # again, as reading and embedding may have taken minutes
    guesses = guess(pool, rows)
    typical = () if guesses else Groups(pool).typical
    picks = pick(pool, guesses, list(pool.numbered(rows)), wanted, typical)
    questions = [
        pool.row_of(pool.documents[number], guesses.best([number])[0] if guesses else "", how)
        for number, how in picks
    ]
    sheet.save(classes_of((row.label for row in rows), pool.classes), questions)
    if len(picks) < wanted:
        complain(f"every text of the source is now in {sheet.path}")
    return len(picks)


def _ask(pool: DocumentPool, sheet: LabelSheet, rows: Sequence[LabelRow]) -> None:
    from nbcli.labelling.session import LabellingSession
    from nbcli.render.label_key_bindings import run_labelling

    session = LabellingSession(pool, sheet, rows)
    try:
        run_labelling(session)
    finally:
        session.save()
        if sheet.unsaved_count:
            complain(f"{session.problem}; {sheet.waiting.whereabouts('label')}")


def _warn(pool: DocumentPool, rows: Sequence[LabelRow]) -> None:
    """Says what training would take otherwise than the person expects."""
    classes = classes_of((row.label for row in rows), pool.classes)
    if pool.classes and (others := classes[len(pool.classes) :]):
        complain(f"the sheet has classes that --classes lacks: {some_of(others)}")
    found = [(pool.documents[n], row) for n, row in pool.numbered(rows).items()]
    if excerpts := sum(document.is_mail and not row.mark for document, row in found):
        complain(
            f"the sheet has only the opening of {counted(excerpts, 'mail')} from a pipe or a "
            "server; to train on whole mails, label them from an mbox or a folder"
        )
    if cut := sum(not each.is_mail and len(each.text) > CELL_CHARACTERS for each, _ in found):
        complain(
            f"the sheet has only the first {CELL_CHARACTERS:,} characters of "
            f"{counted(cut, 'text')}; keep the source, where training finds the rest"
        )
