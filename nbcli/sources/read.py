"""Reads sources into batches of documents. Each source is read once, so it may be a pipe."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from nbcli.errors import InputError, SettingsError, WrongTable
from nbcli.settings import TOKENIZERS
from nbcli.sources import limits, streams
from nbcli.sources.compression import compression_of, unpacked
from nbcli.sources.decoding import guess
from nbcli.sources.document import BATCH_CHARACTERS, Document, Piece, in_batches
from nbcli.sources.file_walk import File, file_of, files_of, not_found, split_label
from nbcli.sources.format_detection import refuse_unreadable
from nbcli.sources.formats import (
    FORMATS,
    RowStage,
    UrlReader,
    format_of,
    is_binary,
    plain_rows,
    url_reader,
)
from nbcli.sources.mail.maildir import present_path
from nbcli.sources.open_file import OpenFile, failure_text, ready
from nbcli.sources.read_options import ReadOptions

_HEAD_BYTES = 1 << 16
Batch = list[Piece]


def batches(
    sources: Sequence[str], reading: ReadOptions, rows: RowStage = plain_rows
) -> Iterator[Batch | None]:
    """Yields batches for `documents_in`, with None wherever a pipe paused.

    An unreadable input becomes a document with an error. Where labels are needed, a source that
    was named itself raises InputError instead, as a model without it would be the wrong model.
    So does a `WrongTable`.
    """
    batch: Batch = []
    size = 0
    for piece in _pieces(sources, reading, rows):
        if piece:
            batch.append(piece)
            size += piece.size
        if batch and (piece is None or size >= BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
        if piece is None:
            yield None
    if batch:
        yield batch


def documents_in(batch: Batch) -> list[Document]:
    return [document for piece in batch for document in piece.read()]


def one_message(
    data: bytes,
    name: str = "-",
    label: str | None = None,
    *,
    tokenizer: int = TOKENIZERS[-1],
    for_learning: bool = False,
    always_mail: bool = False,
) -> Document:
    """Reads one delivered message, never as a mailbox or a table. Without a header it is text."""
    reading, head = ReadOptions(for_learning=for_learning, tokenizer=tokenizer), data[:_HEAD_BYTES]
    kind = "mail" if always_mail else format_of(head, File("-", None), reading)
    kind = {"mail": "mail", "mbox": "mail", "html": "html"}.get(kind, "text")
    opened = OpenFile(name, label, head, iter([data]), None, reading)
    (piece,) = filter(None, FORMATS[kind].reader(opened))
    document = piece.read()[0]
    if document.error:
        raise InputError(document.error)
    return document


def stored_mail(path: str, most: int = limits.MESSAGE_BYTES + 1) -> bytes:
    """Returns about the first `most` bytes of a Maildir's file, unpacked if it is compressed."""
    with open(path, "rb") as file:
        blocks = iter(partial(file.read, min(most, streams.BLOCK_BYTES)), b"")
        head, blocks = _unpacked(blocks, min(most, _HEAD_BYTES))
        refuse_unreadable(head)
        return streams.take(blocks, most)


def _unpacked(blocks: Iterator[bytes], head_bytes: int) -> tuple[bytes, Iterator[bytes]]:
    """Returns the start of a stream and the whole of it, unpacked if it is compressed."""
    head, blocks = streams.peek(blocks, head_bytes)
    packing = compression_of(head)
    return streams.peek(unpacked(packing, head, blocks), head_bytes) if packing else (head, blocks)


def _pieces(
    sources: Sequence[str], reading: ReadOptions, rows: RowStage = plain_rows
) -> Iterator[Piece | None]:
    if reading.need_labels and (absent := next(filter(_is_absent, sources), None)) is not None:
        raise InputError(not_found(absent))
    for source in map(present_path, sources):
        label, path = split_label(source)
        if reader := url_reader(path):
            yield from _url_pieces(reader, path, label, reading)
            continue
        if _is_absent(source):
            yield ready([Document(path, error=not_found(source))])
            continue
        left_out: Counter[str] = Counter()
        counting = reading._replace(leave_out=partial(_count, left_out))
        yield from _path_pieces(path, label, counting, rows)
        if left_out:
            counts = (f"{n:,} {what}s" if n > 1 else f"1 {what}" for what, n in left_out.items())
            reading.warn(f"{path}: left out {', '.join(counts)}")


def _count(counter: Counter[str], what: str) -> None:
    counter[what] += 1


def _path_pieces(
    path: str, label: str | None, reading: ReadOptions, rows: RowStage
) -> Iterator[Piece | None]:
    pieces_of = _file_pieces if file_of(path) == path else _identified_piece
    if reading.input_format == "lines":
        reading = reading._replace(lines=True)
    for file in files_of(path, label, reading):
        error, is_fatal = file.error, reading.need_labels
        try:
            yield from () if error else pieces_of(file, reading, rows)
        except (SettingsError, MemoryError):
            raise
        except Exception as problem:  # even a bug must cost only this file
            if file.scan and isinstance(problem, FileNotFoundError):
                file.scan.missed()
            else:
                error = f"{file.path}: {failure_text(problem)}"
                is_fatal |= isinstance(problem, WrongTable)
        if error and is_fatal and file.path == path:
            raise InputError(error)
        if error:
            yield ready([Document(file.path, error=error)])


def _url_pieces(
    reader: UrlReader, url: str, label: str | None, reading: ReadOptions
) -> Iterator[Piece | None]:
    """Yields a URL's pieces. Its reader words the errors, as only it knows what is secret."""
    try:
        yield from reader(url, label, reading)
    except InputError as problem:
        if reading.need_labels:
            raise
        yield ready([Document(re.sub(r"(://[^/:]*):.*@", r"\1@", url), error=str(problem))])


def _is_absent(source: str) -> bool:
    path = split_label(source)[1]
    if url_reader(path):
        return False
    try:
        os.stat(file_of(path))
    except OSError as error:  # any other failure is named when the file is opened
        return path != "-" and isinstance(error, FileNotFoundError)
    return False


def _identified_piece(file: File, reading: ReadOptions, rows: RowStage) -> Iterator[Piece | None]:
    """Yields the one message, row or line that has the id `file.path`."""
    reading = reading._replace(keep_unseen=True, leave_out=lambda what: None)
    for piece in filter(None, _file_pieces(file._replace(path=file_of(file.path)), reading, rows)):
        if found := [document for document in piece.read() if document.id == file.path]:
            yield ready(found)
            return
    raise InputError("no document has this id; check the number, and add --lines for a line")


def _file_pieces(file: File, reading: ReadOptions, rows: RowStage) -> Iterator[Piece | None]:
    descriptor = os.dup(0) if file.path == "-" else os.open(file.path, os.O_RDONLY)
    try:
        is_pipe = not file.regular and streams.is_pipe(descriptor)
        if is_pipe:
            yield None  # earlier sources' results do not wait for this one to speak
            if reading.lines and not reading.encoding:
                reading = reading._replace(encoding="utf-8")
        blocks = streams.read_blocks(descriptor, is_pipe)
        yield from stream_pieces(blocks, file, reading, is_pipe or file.path == "-", rows)
    finally:
        os.close(descriptor)


def stream_pieces(
    blocks: Iterator[bytes],
    file: File,
    reading: ReadOptions,
    piped: bool = False,
    rows: RowStage = plain_rows,
) -> Iterator[Piece | None]:
    # Lines are scored as they come, so they cannot wait for a full head.
    head_bytes = (
        2 if reading.lines and not (reading.need_labels or reading.by_columns) else _HEAD_BYTES
    )
    head, blocks = _unpacked(blocks, head_bytes)
    if reading.input_format != "text":
        refuse_unreadable(head)
    is_short = len(head) < head_bytes
    opened = OpenFile(
        file.path, file.label, head, blocks, reading.encoding, reading, piped, is_short
    )
    if (opened.codec or b"\0" in head[:1000]) and not is_binary(head, reading):
        opened = _in_narrow_encoding(opened, head_bytes)
    kind = format_of(opened.head, file, reading)
    if kind == "text" and reading.keep_rows and not reading.input_format:
        opened.warn("was read as one document; for rows, add --input-format csv, or --lines")
    if FORMATS[kind].rows:
        return rows(FORMATS[kind].reader(opened), opened)
    if reading.by_columns:
        raise InputError(f"is {kind}, but this variant classifies rows; give it a table")
    if reading.need_labels and file.label is None and not FORMATS[kind].labels:
        raise opened.no_label(kind)
    return iter(FORMATS[kind].reader(opened))


def _in_narrow_encoding(opened: OpenFile, head_bytes: int) -> OpenFile:
    """Recodes UTF-16 and UTF-32 as UTF-8, so that readers can look for ASCII in the bytes."""
    codec = (opened.codec or guess(opened.head).codec or "").lower()
    if not codec.startswith(("utf-16", "utf-32")):
        return opened
    recoded = (text.encode() for text in opened._replace(codec=codec).text())
    head, blocks = streams.peek(recoded, head_bytes)
    return opened._replace(head=head, blocks=blocks, codec="utf-8", is_short=False)


def no_larger_than(characters: int, batches: Iterator[Batch | None]) -> Iterator[Batch | None]:
    """Cuts batches down to a size. One that has to be cut is read here, and not by a worker."""
    for batch in batches:
        if batch is None or characters >= BATCH_CHARACTERS:
            yield batch
        else:
            yield from ([ready(some)] for some in in_batches(documents_in(batch), characters))
