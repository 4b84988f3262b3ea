"""Turns the texts, mails and rows that a Python caller passes into documents."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from email.message import Message
from itertools import zip_longest
from typing import Any

from nbcli.errors import InputError
from nbcli.model.variants import variant_named
from nbcli.settings import Settings, name_of
from nbcli.sources.document import Document, Row, within_limit
from nbcli.sources.labels import Spellings, tags_label
from nbcli.sources.read import one_message
from nbcli.sources.tables.grid import cell_text

Item = str | bytes | Message | Mapping[str, Any]
_MISSING = object()


def as_document(
    item: Item, name: str, label: str | None, settings: Settings, for_learning: bool = False
) -> Document:
    """Returns a str as a text, bytes or a `Message` as a mail, and a mapping as a row."""
    if isinstance(item, str):
        return within_limit(Document(name, str(item), label))
    if isinstance(item, Message):
        item = _mail_bytes(item)
    if isinstance(item, bytes):
        return one_message(
            item,
            name,
            label,
            tokenizer=settings.features.tokenizer,
            for_learning=for_learning,
            always_mail=True,
        )
    if not isinstance(item, Mapping):
        raise InputError(f"item {name} is a {type(item).__name__}; give a str, bytes or a mapping")
    # Names are spelt as the table reader spells them, so that a model serves both.
    columns = tuple(" ".join(str(column).split()) for column in item)
    row = Row(
        columns, list(map(cell_text, item.values())), settings.layout.label_column, decimal="."
    )
    if not variant_named(settings.variant).reads_columns:
        return within_limit(Document(name, _text_of(row, name, settings), label))
    if settings.layout.id_column and (key := row.cell(settings.layout.id_column.lower()).strip()):
        name, row = key, row._replace(id_column=settings.layout.id_column)
    return Document(name, label=label, row=row)


def _mail_bytes(message: Message) -> bytes:
    unfolded = message.policy.clone(max_line_length=None)
    try:
        return message.as_bytes(policy=unfolded)
    except UnicodeError:  # it was parsed from a str that is not ASCII
        return message.as_string(policy=unfolded).encode(errors="replace")


def _text_of(row: Row, name: str, settings: Settings) -> str:
    wanted = [column.lower() for column in settings.layout.text_columns]
    if not wanted:
        raise InputError(
            f"item {name} is a row, but this model classifies text; train with text_columns, "
            "or with the variant gaussian, categorical or mixed"
        )
    if set(wanted).isdisjoint(map(str.lower, row.columns)):
        raise InputError(
            f"item {name} has none of the text columns {', '.join(settings.layout.text_columns)}; "
            f"it has {', '.join(row.columns)}"
        )
    return "\n".join(map(row.cell, wanted))


def warn_of_misnamed(document: Document, settings: Settings) -> None:
    """Warns of a row that lacks some of the model's columns and has unknown ones instead."""
    if not document.row:
        return
    known = {
        name.lower()
        for name in (
            *settings.features.columns,
            settings.layout.label_column,
            settings.layout.id_column,
        )
        if name
    }
    given = {name.lower() for name in document.row.columns}
    absent = [name for name in settings.features.used_columns() if name.lower() not in given]
    if absent and (unknown := sorted(given - known)):
        warnings.warn(
            f"item {document.id} lacks the model's columns {', '.join(absent)}, and has "
            f"{', '.join(unknown)}, which add nothing",
            stacklevel=3,
        )


def as_documents(
    items: Item | Iterable[Item], settings: Settings, for_learning: bool = False
) -> Iterator[Document]:
    """Yields a document for each item. A missing one is empty, so that the rest are scored."""
    nothing: Item = {} if variant_named(settings.variant).reads_columns else ""
    for number, item in enumerate(_many(items)):
        yield as_document(
            nothing if is_missing(item) else item, str(number), None, settings, for_learning
        )


def as_labelled(
    items: Item | Iterable[Item], labels: Any, settings: Settings, classes: Iterable[str] = ()
) -> Iterator[Document]:
    """Yields a document for each item and its label, spelt as the model's `classes` are."""
    tags, spell = settings.features.tags, Spellings(classes, settings.features.tags)
    if tags and is_single(items):
        labels = [labels]
    pairs: Iterable[tuple[Any, Any]] = zip_longest(_many(items), _many(labels), fillvalue=_MISSING)
    for number, (item, label) in enumerate(pairs):
        if item is _MISSING or label is _MISSING:
            raise InputError("the texts and the labels differ in number; give one label for each")
        if tags:
            label = tags_label("" if is_missing(label) else label, spell)
        elif isinstance(label, Iterable) and not isinstance(label, str):
            raise InputError(
                f"the label of item {number} is a {type(label).__name__}; give one str or number, "
                "or train with tags=True"
            )
        elif not cell_text(label).strip():
            raise InputError(f"item {number} has no label; give it one, or leave it out")
        else:
            label = spell(name_of(label))
        yield as_document(item, str(number), label, settings, for_learning=True)


def is_missing(item: object) -> bool:
    """Returns whether the item is None, NaN or pandas' NA."""
    return not isinstance(item, Iterable) and not cell_text(item)


def is_single(given: object) -> bool:
    return isinstance(given, str | bytes | Message | Mapping) or not isinstance(given, Iterable)


def _many(given: Any) -> Iterable[Any]:
    if hasattr(given, "columns"):  # iterating would give the names of the columns
        raise InputError('a data frame is no list; give one column, or frame.to_dict("records")')
    return [given] if is_single(given) else given
