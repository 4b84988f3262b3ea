"""`nbcli train` fits a new model and writes it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.model_access import store_to_change, with_options
from nbcli.cli.output import check_folder, complain, show_report
from nbcli.cli.parallel_setup import working
from nbcli.errors import InputError, NbcliError, SettingsError, some_of
from nbcli.evaluation.model_summary import describe
from nbcli.model.counting import extract, with_faults
from nbcli.model.store import Store
from nbcli.model.variants import variant_named
from nbcli.parallel.batches import Work
from nbcli.render.terminal_reports import draw_training
from nbcli.settings import Settings
from nbcli.sheets.columns import TEXT
from nbcli.sources.class_list import read_classes
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.training import few_labels, fit
from nbcli.training.requested_settings import Request, request_of
from nbcli.training.warnings import about_meaning

_FAR_LARGER, _FEW_DOCUMENTS = 3, 10


@click.command("train", cls=Command)
@shared.model
@click.option(
    "--like", type=shared.PATH, metavar="OLD", help="Reuse this model's settings and calibration."
)
@click.option(
    "--unlabelled",
    multiple=True,
    type=shared.PATH,
    metavar="SOURCE",
    help="Also learn from these documents, which have no labels. Repeatable.",
)
@shared.classes
@shared.sources
@shared.training
@shared.verdicts
@shared.workers
@shared.lock_timeout
@shared.output_format
def command(
    model_path: str,
    like: str | None,
    unlabelled: tuple[str, ...],
    classes_path: str | None,
    jobs: int | None,
    scheduler: str | None,
    lock_timeout: float,
    output_format: str | None,
    **options: Any,
) -> int:
    """Fit a new model on labelled documents.

    A SOURCE is a labelled table, a folder with one subfolder per class, or LABEL=PATH.

    \b
    Example:
      nbcli train sample_data/messages.csv -m spam.npz
      nbcli train spam=Maildir/.Junk ham=Maildir -m mail.npz
      nbcli train labels.csv --unlabelled tickets.csv -m tickets.npz
    """
    classes = read_classes(classes_path) if classes_path else {}
    others = Inputs({**options, "sources": unlabelled, "texts": ()}) if unlabelled else None
    inputs = Inputs(options, standard_input=not classes_path)
    inputs.report_columns_later()
    check_folder(model_path)
    store = store_to_change(model_path, lock_timeout)
    store.check_replaceable()
    old = with_options(Store(like).model(), options) if like else None
    guessing = {"unlabelled": unlabelled or None, "classes": classes_path}
    if old and (flag := shared.first_given(options | guessing)):
        raise SettingsError(f"--like takes its settings from {like}; leave out {flag}")
    with working(jobs, scheduler) as work:
        if old:
            inputs.follow(old.settings, classes=old.labels)
            corpus = inputs.training_corpus(work)
            trained = _surviving_faults(
                lambda own: fit.train_like(own, old, work), corpus, old.settings, inputs
            )
        else:
            trained = _train(request_of(options), inputs, others, classes, work)
    _save(trained, store)
    summary = {**trained._asdict(), **describe(trained.model), **inputs.described()}
    del summary["answers"]
    show_report(summary | {"model": model_path}, output_format, draw_training)
    return max(inputs.exit_code, others.exit_code) if others else inputs.exit_code


def _train(
    request: Request, inputs: Inputs, others: Inputs | None, classes: dict[str, str], work: Work
) -> fit.Trained:
    """Trains on the labelled `inputs`, and on any unlabelled `others` and described `classes`."""
    if others or classes:
        request.require_guesses_possible()
    settings = request.draft()
    inputs.follow(settings, trained=False, classes=classes)
    corpus = inputs.corpus(work, may_be_empty=True) if classes else inputs.training_corpus(work)
    layout = inputs.layout()
    # A sheet of labels from release 1.2 does not say which of the source's columns it shows.
    is_renamed = bool(layout and layout.text_columns == (TEXT,) and corpus.is_picked.any())
    known = layout.text_columns if layout and not is_renamed else ()
    unlabelled = _read_unlabelled(others, settings, known, work) if others else Corpus(())
    source = others.layout() if others else None
    if layout and source and is_renamed:
        layout = layout._replace(text_columns=source.text_columns)
    request = request.found_in(layout or source)

    def train(labelled: Corpus) -> fit.Trained:
        if others or classes:
            return few_labels.train(labelled, unlabelled, classes, request, work)
        return fit.train(labelled, request, work)

    return _surviving_faults(train, corpus, settings, inputs)


def _surviving_faults(
    train: Callable[[Corpus], fit.Trained], corpus: Corpus, settings: Settings, inputs: Inputs
) -> fit.Trained:
    """Trains. After a bug of ours, it names the documents that bring it out and does without."""
    try:
        return train(corpus)
    except (NbcliError, MemoryError):
        raise
    except Exception:
        settings = settings.changed(meaning=False)
        channels = variant_named(settings.variant).channels(settings)
        tried = with_faults(partial(extract, channels, settings.features), corpus)
        return train(Corpus(_without_errors(tried, inputs)))


def _without_errors(documents: Iterable[Document], inputs: Inputs) -> Iterator[Document]:
    for document in documents:
        if document.error:
            inputs.report([document])
        else:
            yield document


def _save(trained: fit.Trained, store: Store) -> None:
    """Writes the model, and gives the warnings about it and about the one that it replaced."""
    replaced, learned = store.documents(), int(trained.model.counts.documents.sum())
    store.save(trained.model)
    for message in (*trained.warnings, *about_meaning(trained.model, trained.accuracy)):
        complain(message)
    if replaced >= _FAR_LARGER * max(learned, _FEW_DOCUMENTS):
        complain(
            f"{store.path}: a model of {replaced:,} documents was replaced by one of "
            f"{learned:,}; if you meant to add to it, run nbcli undo and then nbcli learn"
        )


def _read_unlabelled(
    others: Inputs, settings: Settings, text_columns: tuple[str, ...], work: Work
) -> Corpus:
    """Reads --unlabelled in the columns that were labelled, and drops any labels that it has."""
    others.follow(settings, trained=False)
    others.reading = others.reading.changed(
        label_columns=(), id_column=None, known_columns=text_columns
    )
    corpus = others.corpus(work, need_labels=False, may_be_empty=True)
    if not corpus:
        raise InputError(
            f"{some_of(list(others.sources))}: holds no documents with text; check the path"
        )
    return Corpus(document._replace(label=None) for document in corpus)
