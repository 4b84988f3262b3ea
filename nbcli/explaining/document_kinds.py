"""How each kind of document (a text, a mail or a table row) is laid out in an explanation."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from nbcli.explaining.sentence_splitting import on_one_line
from nbcli.explaining.word_spans import WordSpans, Written
from nbcli.features.keys import keys_of
from nbcli.features.sites import host_named_in, is_same_site
from nbcli.features.tokenized_fields import Texts
from nbcli.features.tokens import Tokens
from nbcli.model.model import BayesModel
from nbcli.sources.document import Document

# The field and the text of the one reason that a mail's technical headers make together.
TECHNICAL_FIELD, TECHNICAL_TEXT = "format", "how the mail was sent"

MESSAGE_FIELDS = ("subject", "body")  # what its author wrote for the reader
_READABLE = {"from", "to", "cc", "reply-to", "organization", "keywords", "summary", "attachment"}
_TITLES = {
    "link": "Link",
    "thread": "Not a reply",
    "authentication": "Sender check",
    "attachment": "Attached",
}
_OPENING = 300  # characters of a text that stand above its waterfall


class Part(NamedTuple):
    """One text of a document: its body, its subject, a header or a cell."""

    field: str  # body, subject, or the name of a header or a column
    text: str
    words: WordSpans | None = None  # of its whole field
    origin: int = 0  # which text of that field it is

    def written(self) -> Written:
        """Returns its text, and where its words are in that."""
        if self.words is None:
            none = np.zeros(0, int)
            return Written(self.text, none, none, none)
        written = self.words.written(self.origin)
        if self.field != "subject":
            return written
        # A false "Re:" was blanked out before the subject was cut into tokens.
        blanks = len(written.text) - len(written.text.lstrip(" "))
        return written._replace(text=self.text[:blanks] + written.text[blanks:])


Words = Mapping[Tokens, WordSpans]  # of each field that has any


class TextKind:
    """A plain text. The other kinds override what differs."""

    noun = "message"
    unit = "word"  # what a model knows of such a document
    body: str | None = "body"  # the field that needs no title
    has_headers = False
    prefers_passages = False  # even if it is short
    quotes_marks = True  # a field of punctuation alone can be a reason

    def parts(self, texts: Texts, words: Words, row: int, headers_before: int) -> list[Part]:
        """Returns the texts of one document of a batch, in reading order.

        `headers_before` is how many headers the documents before it have.
        """
        return [Part("body", texts.documents[row].text, words.get(texts.body), row)]

    def heading(self, document: Document) -> list[tuple[str, str]]:
        """Returns the titled lines by which a reader recognises the document."""
        cut = "…" if len(document.text) > _OPENING else ""
        return [("Text", on_one_line(document.text[:_OPENING]) + cut)]

    def title(self, field: str) -> str:
        """Returns a field's name as it is shown, which is empty for the body."""
        return "" if field == self.body else _TITLES.get(field, field.title())

    def reason_name(self, field: str, text: str) -> str:
        """Returns a reason's text, with its field if the text alone would not be understood."""
        return text if field == self.body or self.is_summary(field) else f"{field}: {text}"

    def reason_noun(self, by: str) -> str:
        """Returns what one of the reasons is called, when they are `by` word or by passage."""
        return by

    def is_technical(self, field: str) -> bool:
        """Returns whether only software reads this field."""
        return False

    def is_summary(self, field: str) -> bool:
        """Returns whether a reason in this field stands for all the technical ones."""
        return False

    def is_one_passage(self, field: str) -> bool:
        return False

    def describe_finding(self, field: str, text: str) -> tuple[str, str | None]:
        """Returns the name of evidence that lies on no word, and what sort of thing it is."""
        return text, None

    def warnings(self, texts: Texts, values: Mapping[Tokens, np.ndarray]) -> Iterator[str]:
        """Yields a sentence for each part of the document that the verdict could not use."""
        return iter(())

    def removable(self, field: str, name: str, text: str) -> tuple[str, str] | None:
        """Returns what a what-if takes out to be rid of a reason: its name and its spelling."""
        return (name, text) if field in MESSAGE_FIELDS else None

    def without(self, document: Document, parts: list[Part], names: Collection[str]) -> Document:
        """Returns the document with those of its `removable` things taken out."""
        left = {p.field: _without_words(p, names) for p in parts if p.field in MESSAGE_FIELDS}
        return document._replace(text=left["body"], subject=left.get("subject", ""))

    def describe_removal(self, names: list[str]) -> tuple[str, list[str]]:
        """Returns a phrase with {} for the list of what was taken out, and that list."""
        return "Without {}", [f"“{name}”" for name in names]


class MailKind(TextKind):
    """A mail, with headers, a subject and a body."""

    has_headers = True
    prefers_passages = True
    quotes_marks = False

    def parts(self, texts: Texts, words: Words, row: int, headers_before: int) -> list[Part]:
        document = texts.documents[row]
        header_words = words[texts.headers] if texts.headers else None
        parts = [
            Part(name, value, header_words, origin)
            for origin, (name, value) in enumerate(document.headers, headers_before)
        ]
        if document.subject:
            subject_words = words[texts.subject] if texts.subject else None
            parts.append(Part("subject", document.subject, subject_words, row))
        return parts + super().parts(texts, words, row, headers_before)

    def heading(self, document: Document) -> list[tuple[str, str]]:
        return [("From", dict(document.headers).get("from", "")), ("Subject", document.subject)]

    def is_technical(self, field: str) -> bool:
        return field not in _READABLE and field not in MESSAGE_FIELDS

    def is_summary(self, field: str) -> bool:
        return field == TECHNICAL_FIELD

    def is_one_passage(self, field: str) -> bool:
        return field != self.body

    def describe_finding(self, field: str, text: str) -> tuple[str, str | None]:
        if field == "reply-to":
            return "not the sender's domain", None
        if field != "link":
            return text, None
        shown, _, host = text.rpartition(" → ")
        if is_same_site(host_named_in(shown) or "", host):
            return text, "a link that leads where it says"
        return text, "a link that shows another site"

    def warnings(self, texts: Texts, values: Mapping[Tokens, np.ndarray]) -> Iterator[str]:
        if not texts.documents[0].text.strip():
            yield "It has no text, so the verdict rests on its subject and headers."
        if not any(values[tokens].any() for tokens in (texts.subject, texts.headers) if tokens):
            yield "Only its body counts: the model knows nothing of its subject or headers."


class RowKind(TextKind):
    """A row of a table, for a model that reads its columns one by one."""

    noun = "row"
    unit = "column"
    body = None

    def parts(self, texts: Texts, words: Words, row: int, headers_before: int) -> list[Part]:
        cells, parts = texts.documents[row].row, []
        for name, kind in texts.settings.used_columns().items():
            own = words.get(texts.column(name.lower())) if kind == "text" else None
            parts.append(Part(name, cells.cell(name.lower()) if cells else "", own, row))
        return parts

    def heading(self, document: Document) -> list[tuple[str, str]]:
        return []

    def title(self, field: str) -> str:
        return field

    def reason_noun(self, by: str) -> str:
        return "reason"

    def removable(self, field: str, name: str, text: str) -> tuple[str, str] | None:
        return field, field

    def without(self, document: Document, parts: list[Part], names: Collection[str]) -> Document:
        if not (row := document.row):
            return document
        gone = set(map(str.lower, names))
        cells = [
            "" if name.lower() in gone else cell
            for name, cell in zip(row.columns, row.cells, strict=True)
        ]
        return document._replace(row=row._replace(cells=cells))

    def describe_removal(self, names: list[str]) -> tuple[str, list[str]]:
        return "With {} left empty", names


TEXT, MAIL, ROW = TextKind(), MailKind(), RowKind()


def kind_of(model: BayesModel, document: Document) -> TextKind:
    """Returns the kind of document that the model reads this one as."""
    if model.variant.reads_columns:
        return ROW
    return MAIL if document.is_mail else TEXT


def _without_words(part: Part, names: Collection[str]) -> str:
    if not part.words:
        return part.text
    text, own, starts, ends = part.written()
    gone = np.isin(part.words.keys[own], keys_of(list(names)))
    kept_starts, kept_ends = [0, *ends[gone].tolist()], [*starts[gone].tolist(), len(text)]
    return "".join(text[start:end] for start, end in zip(kept_starts, kept_ends, strict=True))
