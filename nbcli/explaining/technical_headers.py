"""Puts what a mail's technical headers tell into plain words."""

import re

import numpy as np

from nbcli.explaining.document_kinds import Part
from nbcli.features.tokens import Tokens
from nbcli.sources.document import Document

# A name of up to three words, which ends before a version or a system.
_PROGRAM = r"(?i)(?!\w+://)[^\W\d][\w.-]*(?: (?!(?:for|to|version|build)\b)[^\W\d]{2,}\b){0,2}"
_PRIORITIES = {"1": "high", "2": "high", "4": "low", "5": "low"}
_ID_PATTERN = "the pattern of its message ID"
_LONGEST_NAME = 30  # of a mail program or a host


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
