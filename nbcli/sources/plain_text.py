"""Reads plain text and HTML files, whole or a line at a time."""

import codecs
import hashlib
import io
from collections.abc import Iterator
from functools import partial

from nbcli.sources import limits
from nbcli.sources.decoding import NOT_TEXT, decode_file
from nbcli.sources.document import Document, Link, Original, Piece, within_limit
from nbcli.sources.html.reader import HtmlReader
from nbcli.sources.open_file import OpenFile
from nbcli.sources.streams import whole_lines


def text_pieces(opened: OpenFile, is_html: bool = False) -> Iterator[Piece]:
    data = opened.whole()
    identity = text_identity(data) if opened.reading.for_learning else 0
    read = partial(
        _read_text,
        data,
        opened.path,
        opened.label,
        opened.codec,
        is_html,
        identity,
        opened.reading.tokenizer,
    )
    yield opened.piece(len(data) + 100, read, data)


def html_pieces(opened: OpenFile) -> Iterator[Piece]:
    return text_pieces(opened, is_html=True)


def _read_text(
    data: bytes,
    name: str,
    label: str | None,
    codec: str | None,
    is_html: bool,
    identity: int,
    tokenizer: int,
) -> list[Document]:
    text, note = decode_file(data[: limits.MESSAGE_BYTES], codec, is_html)
    if text is None:
        return [Document(name, error=f"{name}: {NOT_TEXT}")]
    links: tuple[Link, ...] = ()
    if is_html:
        reader = HtmlReader(tokenizer)
        text = reader.read(text)
        note, links = reader.note or note, tuple(reader.links)
    if len(data) > limits.MESSAGE_BYTES:
        note = limits.passed(limits.MESSAGE_BYTES, "bytes")
    return [within_limit(Document(name, text, label, note=note, identity=identity, links=links))]


def text_identity(data: bytes) -> int:
    """Returns a 64-bit hash, never 0. Saved models hold these numbers, so it may never change."""
    lines = data[: limits.MESSAGE_BYTES].removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    digest = hashlib.sha256(lines.replace(b"\r", b"\n").rstrip(b"\n"))
    return int.from_bytes(digest.digest()[:8]) or 1


def line_pieces(opened: OpenFile) -> Iterator[Piece | None]:
    number = 1
    undecoded = bytearray()
    if opened.reading.keep_originals:
        opened = opened._replace(blocks=_copied(opened.blocks, undecoded))
    for block in whole_lines(opened.text(), "\n", limits.TEXT_CHARACTERS):
        if not block:
            yield None
            continue
        lines = block.count("\n")
        if number == 1 and not lines and "\r" in block.strip():
            opened.warn("is one line, as CR alone ends none; to split it, use: tr '\\r' '\\n'")
        read = partial(_read_lines, block, opened.path, number, opened.label)
        if opened.reading.keep_originals:
            length = len(undecoded) - (len(undecoded.split(b"\n", lines)[-1]) if lines else 0)
            read = partial(read, bytes(undecoded[:length]))
            del undecoded[:length]
        # A short line costs more to score than its characters suggest.
        yield Piece(len(block) + 16 * lines, read)
        number += lines


def _copied(blocks: Iterator[bytes], copy: bytearray) -> Iterator[bytes]:
    for block in blocks:
        copy += block
        yield block


def _read_lines(
    block: str, name: str, first: int, label: str | None, undecoded: bytes | None = None
) -> list[Document]:
    lines = block.split("\n")
    documents = [
        Document(f"{name}:{number}", line.removesuffix("\r"), label)
        for number, line in enumerate(lines, first)
        if line and not line.isspace()
    ]
    if undecoded is not None:
        written = zip(lines, io.BytesIO(undecoded), strict=False)
        originals = (Original("line", data) for line, data in written if line.strip())
        documents = [found._replace(original=next(originals, None)) for found in documents]
    return documents if len(block) <= limits.TEXT_CHARACTERS else list(map(within_limit, documents))
