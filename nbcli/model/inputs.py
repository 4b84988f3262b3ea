"""What a Python caller passes, as documents."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any

from nbcli.errors import InputError
from nbcli.settings import Settings
from nbcli.sources.document import Document, Row, within_limit
from nbcli.sources.grid import cell_text
from nbcli.sources.mail import read_mail

Item = str | bytes | Mapping[str, Any]
_MISSING = object()


def as_document(item: Item, name: str, label: str | None, settings: Settings) -> Document:
    """A str is text, bytes are a raw mail, and a mapping is a row."""
    if isinstance(item, str):
        return within_limit(Document(name, item, label))
    if isinstance(item, bytes):
        return read_mail(item, name, label, None)[0]
    if not isinstance(item, Mapping):
        raise InputError(f"item {name} is a {type(item).__name__}; give a str, bytes or a mapping")
    row = Row(tuple(map(str, item)), [cell_text(value) for value in item.values()], decimal=".")
    if settings.tabular:
        if settings.id_column and (key := row.cell(settings.id_column.lower()).strip()):
            name, row = key, row._replace(id_column=settings.id_column)
        return Document(name, label=label, row=row)
    if not settings.text_columns:
        raise InputError(
            f"item {name} is a row, but this model classifies text; train with text_columns, "
            "or with the variant gaussian, categorical or mixed"
        )
    text = "\n".join(row.cell(column.lower()) for column in settings.text_columns)
    return within_limit(Document(name, text, label))


def as_documents(items: Item | Iterable[Item], settings: Settings) -> Iterator[Document]:
    return (as_document(item, str(n), None, settings) for n, item in enumerate(_many(items)))


def as_labelled(
    items: Item | Iterable[Item], labels: Iterable[Any], settings: Settings
) -> Iterator[Document]:
    pairs: Iterable[tuple[Any, Any]] = zip_longest(_many(items), _many(labels), fillvalue=_MISSING)
    for number, (item, label) in enumerate(pairs):
        if item is _MISSING or label is _MISSING:
            raise InputError("the texts and the labels differ in number; give one label for each")
        if not (name := cell_text(label).strip()):
            raise InputError(f"item {number} has no label; give it one, or leave it out")
        yield as_document(item, str(number), name, settings)


def is_single(given: object) -> bool:
    return isinstance(given, str | bytes | Mapping)


def _many(given: Any) -> Iterable[Any]:
    return [given] if is_single(given) else given
