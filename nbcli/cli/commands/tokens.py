"""`nbcli tokens` shows the words that a model sees in each document."""

import sys
from typing import Any

import click

from nbcli.cli import options as shared
from nbcli.cli.help import Command
from nbcli.cli.inputs import Inputs
from nbcli.cli.output import complain
from nbcli.errors import SettingsError, some_of
from nbcli.features.tokenized_fields import Texts
from nbcli.model.store import Store
from nbcli.render.plain_text import json_line
from nbcli.render.table_writers import Style, delimited
from nbcli.render.verdict_records import error_record
from nbcli.sources.read import documents_in
from nbcli.training.requested_settings import request_of


@click.command("tokens", cls=Command)
@click.option(
    "-m",
    "--model",
    "model_path",
    type=shared.PATH,
    envvar="NBCLI_MODEL",
    show_envvar=True,
    help="Use this model's word lists.",
)
@shared.sources
@shared.word_lists
@shared.output_format
def command(model_path: str | None, output_format: str | None, **options: Any) -> int:
    """Show the words that the classifier sees in each document.

    \b
    Example:
      nbcli tokens --text "免费领取 ＦＲＥＥ prizes"
    """
    inputs = Inputs(options)
    lists = any(value is not None for value in options.values())
    named = (
        click.get_current_context().get_parameter_source("model_path")
        == click.core.ParameterSource.COMMANDLINE
    )
    if lists and named:
        raise SettingsError(
            "a model has its own word lists; leave out -m, or --stopwords and --user-dict"
        )
    settings = (
        Store(model_path).settings() if model_path and not lists else request_of(options).draft()
    )
    inputs.follow(settings)
    style = Style("csv" if output_format == "csv" else "tsv")
    sys.stdout.write("id,tokens\n" if output_format == "csv" else "")
    for batch in filter(None, inputs.batches()):
        documents = documents_in(batch)
        inputs.report(documents)
        found = Texts(documents, settings.features).words()
        for document, words in zip(documents, found, strict=True):
            if output_format == "json":
                note = {"note": document.note} if document.note else {}
                unread = {"unread": document.unread} if document.unread else {}
                record = (
                    error_record(document)
                    if document.error
                    else {"id": document.id, "tokens": words}
                )
                sys.stdout.write(json_line(record | unread | note))
            elif not document.error:
                sys.stdout.write(delimited([(document.id, " ".join(words))], style))
                if document.unread:
                    complain(f"{document.id}: not read: {some_of(list(document.unread), 5)}")
        sys.stdout.flush()
    return inputs.exit_code
