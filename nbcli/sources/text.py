"""Plain text and HTML files, whole or a line at a time."""

import codecs
from collections.abc import Iterator
from functools import partial

from nbcli.sources import limits
from nbcli.sources.decoding import NOT_TEXT, decode
from nbcli.sources.document import Document, Piece, within_limit
from nbcli.sources.html import HtmlReader
from nbcli.sources.opened import Opened
from nbcli.sources.streams import take, whole_lines


def text_pieces(opened: Opened, is_html: bool = False) -> Iterator[Piece]:
    data = take(opened.blocks, limits.MESSAGE_BYTES + 1)
    identity = _identity_of(data) if opened.reading.for_learning else 0
    read = partial(_read_text, data, opened.path, opened.label, opened.codec, is_html, identity)
    yield Piece(len(data) + 100, read)


def html_pieces(opened: Opened) -> Iterator[Piece]:
    return text_pieces(opened, is_html=True)


def _read_text(
    data: bytes, name: str, label: str | None, codec: str | None, is_html: bool, identity: int
) -> list[Document]:
    text = decode(data[: limits.MESSAGE_BYTES], codec)
    if text is None:
        return [Document(name, error=f"{name}: {NOT_TEXT}")]
    note = None
    if len(data) > limits.MESSAGE_BYTES:
        note = limits.passed(limits.MESSAGE_BYTES, "bytes")
    if is_html:
        reader = HtmlReader()
        text = reader.read(text)
        note = note or reader.note
    return [within_limit(Document(name, text, label, note=note, identity=identity))]


def _identity_of(data: bytes) -> int:
    """64 bits, never 0. Saved models hold these numbers, so this may never change."""
    import hashlib

    lines = data[: limits.MESSAGE_BYTES].removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    digest = hashlib.sha256(lines.replace(b"\r", b"\n").rstrip(b"\n"))
    return int.from_bytes(digest.digest()[:8]) or 1


def line_pieces(opened: Opened) -> Iterator[Piece | None]:
    name, label, number = opened.path, opened.label, 1
    for block in whole_lines(opened.text(), "\n", limits.TEXT_CHARACTERS):
        lines = block.count("\n")
        # A short line costs more to score than its characters suggest.
        size = len(block) + 16 * lines
        yield Piece(size, partial(_read_lines, block, name, number, label)) if block else None
        number += lines


def _read_lines(block: str, name: str, first: int, label: str | None) -> list[Document]:
    documents = [
        Document(f"{name}:{number}", line.removesuffix("\r"), label)
        for number, line in enumerate(block.split("\n"), first)
        if line and not line.isspace()
    ]
    return documents if len(block) <= limits.TEXT_CHARACTERS else list(map(within_limit, documents))
