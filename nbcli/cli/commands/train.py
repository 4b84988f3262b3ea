"""nbcli train"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.model_access import store_to_change, with_options
from nbcli.cli.output import check_folder, complain, show_report
from nbcli.cli.workers import working
from nbcli.errors import InputError, NbcliError, SettingsError, some_of
from nbcli.evaluation.model_summary import describe
from nbcli.model.counting import extract, with_faults
from nbcli.model.store import Store
from nbcli.model.variants import variant_named
from nbcli.parallel.batches import Work
from nbcli.render.terminal_reports import draw_training
from nbcli.settings import Settings, flag
from nbcli.sources.class_list import read_classes
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.training import fit
from nbcli.training.requested_settings import request_of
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
@click.option(
    "--classes",
    type=shared.PATH,
    metavar="FILE",
    help="Seed the classes from their names: NAME or NAME: DESCRIPTION on each line.",
)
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
    classes: str | None,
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
    descriptions = read_classes(classes) if classes else {}
    has_labels = not classes or bool(options["sources"] or options["texts"])
    others = Inputs({**options, "sources": unlabelled, "texts": ()}) if unlabelled else None
    inputs = Inputs(options, standard_input=has_labels)
    check_folder(model_path)
    store = store_to_change(model_path, lock_timeout)
    store.check_replaceable()
    old = with_options(Store(like).model(), options) if like else None
    if old:
        _refuse_settings(like, options | {"unlabelled": unlabelled or None, "classes": classes})
    request = request_of(options)
    if others or classes:
        request.require_guesses_possible()
    settings = old.settings if old else request.draft()
    inputs.follow(settings, bool(old), classes=old.labels if old else descriptions)
    with working(jobs, scheduler) as work:
        corpus = inputs.corpus(work, may_be_empty=bool(classes))
        if not classes:
            inputs.require_two_classes(corpus)
        more = _read_unlabelled(others, settings, work) if others else Corpus(())
        request = request.found_in(inputs.layout() or (others.layout() if others else None))

        def train(corpus: Corpus) -> fit.Trained:
            if old:
                return fit.train_like(corpus, old, work)
            if others or classes:
                return fit.train_with_unlabelled(corpus, more, descriptions, request, work)
            return fit.train(corpus, request, work)

        try:
            trained = train(corpus)
        except (NbcliError, MemoryError):
            raise
        except Exception:  # a bug of ours must cost only the document that brings it out
            trained = train(Corpus(_without_faults(corpus, settings, inputs)))
    replaced = store.documents()
    store.save(trained.model)
    for message in (*trained.warnings, *about_meaning(trained.model, trained.accuracy)):
        complain(message)
    if replaced >= _FAR_LARGER * max(len(corpus), _FEW_DOCUMENTS):
        complain(
            f"{model_path}: a model of {replaced:,} documents was replaced by one of "
            f"{len(corpus):,}; if you meant to add to it, run nbcli undo and then nbcli learn"
        )
    summary = {**trained._asdict(), **describe(trained.model), **inputs.described()}
    show_report(summary | {"model": model_path}, output_format, draw_training)
    return max(inputs.exit_code, others.exit_code) if others else inputs.exit_code


def _without_faults(corpus: Corpus, settings: Settings, inputs: Inputs) -> Iterator[Document]:
    """Yields the documents whose features can be made, and names the others."""
    settings = settings.changed(meaning=False)
    channels = variant_named(settings.variant).channels(settings)
    for document in with_faults(partial(extract, channels, settings.features), corpus):
        if document.error:
            inputs.report([document])
        else:
            yield document


def _refuse_settings(like: str | None, options: dict[str, Any]) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise SettingsError(f"--like takes its settings from {like}; leave out {flag(given[0])}")


def _read_unlabelled(others: Inputs, settings: Settings, work: Work) -> Corpus:
    """Reads the documents of --unlabelled, and drops any labels that they have."""
    others.follow(settings, trained=False)
    others.reading = others.reading._replace(label_column=None, id_column=None)
    corpus = others.corpus(work, need_labels=False, may_be_empty=True)
    if not corpus:
        raise InputError(
            f"{some_of(list(others.sources))}: holds no documents with text; check the path"
        )
    return Corpus(document._replace(label=None) for document in corpus)
