"""How each kind of document (a text, a mail or a table row) is laid out in an explanation."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from nbcli.explaining.sentence_splitting import on_one_line
from nbcli.explaining.word_spans import WordSpans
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
_PROGRAM = r"(?i)(?!\w+://)[^\W\d][\w.-]*(?: (?!(?:for|to|version|build)\b)[^\W\d]{2,}\b){0,2}"
_PRIORITIES = {"1": "high", "2": "high", "4": "low", "5": "low"}
_ID_PATTERN = "the pattern of its message ID"
_OPENING = 300  # characters of a text that stand above its waterfall
_LONGEST_NAME = 30  # of a mail program or a host


class Part(NamedTuple):
    """One text of a document: its body, its subject, a header or a cell."""

    field: str  # body, subject, or the name of a header or a column
    text: str
    words: WordSpans | None = None  # of its whole field
    origin: int = 0  # which text of that field it is

    def with_blanks_restored(self, text: str) -> str:
        """Returns the text that was tokenized, with a false "Re:" that was blanked put back."""
        blanks = len(text) - len(text.lstrip(" ")) if self.field == "subject" else 0
        return self.text[:blanks] + text[blanks:]


class TextKind:
    """A plain text. The other kinds override what differs."""

    noun = "message"
    unit = "word"  # what a model knows of such a document
    body: str | None = "body"  # the field that needs no title
    has_headers = False
    prefers_passages = False  # even if it is short
    quotes_marks = True  # a field of punctuation alone can be a reason

    def parts(self, texts: Texts, words: Mapping[Tokens, WordSpans]) -> list[Part]:
        """Returns the texts of the one document in `texts`, in reading order."""
        return [Part("body", texts.documents[0].text, words.get(texts.body))]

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

    def describe_quote(self, field: str, text: str) -> tuple[str, str | None]:
        """Returns the name of evidence that lies on no word, and what sort of thing it is."""
        return text, None

    def warnings(self, texts: Texts, values: Mapping[Tokens, np.ndarray]) -> Iterator[str]:
        """Yields a sentence for each part of the document that the verdict could not use."""
        return iter(())

    def removable(self, part: Part) -> Iterator[tuple[str, str, float]]:
        """Yields the name, the spelling and the evidence of what a what-if may take out."""
        if words := part.words:
            lasts = {name: word for word, name in enumerate(words.names)}
            for first, total in zip(*words.distinct(words.origins), strict=True):
                name = words.names[first]
                yield name, words.quote(lasts[name]), float(total)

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

    def parts(self, texts: Texts, words: Mapping[Tokens, WordSpans]) -> list[Part]:
        document = texts.documents[0]
        headers, subject = (words[own] if own else None for own in (texts.headers, texts.subject))
        parts = [Part(*header, headers, origin) for origin, header in enumerate(document.headers)]
        if document.subject:
            parts.append(Part("subject", document.subject, subject))
        return parts + super().parts(texts, words)

    def heading(self, document: Document) -> list[tuple[str, str]]:
        return [("From", dict(document.headers).get("from", "")), ("Subject", document.subject)]

    def is_technical(self, field: str) -> bool:
        return field not in _READABLE and field not in MESSAGE_FIELDS

    def is_summary(self, field: str) -> bool:
        return field == TECHNICAL_FIELD

    def is_one_passage(self, field: str) -> bool:
        return field != self.body

    def describe_quote(self, field: str, text: str) -> tuple[str, str | None]:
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

    def removable(self, part: Part) -> Iterator[tuple[str, str, float]]:
        return super().removable(part) if part.field in MESSAGE_FIELDS else iter(())


class RowKind(TextKind):
    """A row of a table, for a model that reads its columns one by one."""

    noun = "row"
    unit = "column"
    body = None

    def parts(self, texts: Texts, words: Mapping[Tokens, WordSpans]) -> list[Part]:
        row = texts.documents[0].row
        return [
            Part(
                name,
                row.cell(name.lower()) if row else "",
                words.get(texts.column(name.lower())) if kind == "text" else None,
            )
            for name, kind in texts.settings.used_columns().items()
        ]

    def heading(self, document: Document) -> list[tuple[str, str]]:
        return []

    def title(self, field: str) -> str:
        return field

    def reason_noun(self, by: str) -> str:
        return "reason"

    def removable(self, part: Part) -> Iterator[tuple[str, str, float]]:
        yield part.field, part.field, float(part.words.values.sum()) if part.words else 0.0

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
    text, _, starts, ends = part.words.written(0)
    text = part.with_blanks_restored(text)
    gone = np.isin(part.words.keys, keys_of(list(names)))
    kept = zip([0, *ends[gone].tolist()], [*starts[gone].tolist(), len(text)], strict=True)
    return "".join(text[start:end] for start, end in kept)


def describe_header(document: Document, part: Part, token_values: np.ndarray) -> str:
    """Returns what a technical header tells of the mail. Several headers may tell one thing.

    `token_values` has the evidence on each token of all the mail's headers.
    """
    name, value = part.field, part.text
    if name in ("content-type", "mime-version", "part"):
        return _layout(document)
    if name in ("x-mailer", "user-agent"):
        if program := re.match(_PROGRAM, value):
            return f"written in {program[0].removeprefix('Microsoft ')[:_LONGEST_NAME]}"
        return "its mail program"
    if name == "x-priority":
        return f"{_PRIORITIES.get(value[:1], 'normal')} priority"
    if name == "content-transfer-encoding":
        return "its encoding"
    if name == "message-id" and part.words:
        return _describe_message_id(part.words.tokens, part.origin, token_values)
    return _ID_PATTERN if name == "message-id-shape" else name


def _describe_message_id(tokens: Tokens, origin: int, values: np.ndarray) -> str:
    """Names the part that counted most: its host, a word before the @, or its digits and marks."""
    own = np.flatnonzero(tokens.origins == origin)
    if not len(own):
        return _ID_PATTERN
    names = [tokens.text[tokens.starts[n] : tokens.ends[n]] for n in own]
    strengths = values[own] * np.sign(values[own].sum())
    at = names.index("@") if "@" in names else len(names)
    host = "".join(names[at + 1 :]).partition(">")[0]
    if host and strengths[at + 1 :].sum() > strengths[:at].sum():
        cut = "…" if len(host) > _LONGEST_NAME else ""
        return f"message ID from {cut}{host[-_LONGEST_NAME:]}"
    strongest = names[strengths.argmax()]
    is_word = strongest.isalpha() and 2 < len(strongest) <= _LONGEST_NAME
    return f"“{strongest}” in its message ID" if is_word else _ID_PATTERN


def _layout(document: Document) -> str:
    types = " ".join(v for name, v in document.headers if name in ("content-type", "part")).lower()
    if "multipart/signed" in types:
        return "signed"
    if "text/html" in types:
        return "text and HTML" if "text/plain" in types else "HTML only"
    return "in several parts" if "multipart/" in types else "plain text"
