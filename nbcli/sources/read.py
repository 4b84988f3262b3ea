"""Sources to batches of documents. Each source is read once, so it may be a pipe."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from nbcli.errors import InputError
from nbcli.sources import limits, streams
from nbcli.sources.decoding import TextStream, detect
from nbcli.sources.document import BATCH_CHARACTERS, Document, Piece, size_of
from nbcli.sources.mail.mbox import split_mbox
from nbcli.sources.mail.message import read_mail
from nbcli.sources.reading import TABLE_FORMATS, Reading
from nbcli.sources.recognise import format_of
from nbcli.sources.text import line_pieces, read_text
from nbcli.sources.walk import File, file_of, files_of, not_found, split_label

_HEAD_BYTES = 1 << 16
_ROWS_PER_PIECE = 100
Batch = list[Piece]


def batches(sources: Sequence[str], reading: Reading) -> Iterator[Batch | None]:
    """Batches for `documents_in`, with None wherever a pipe paused.

    An unreadable input becomes a document with an error. Where labels are needed, a source that
    was named itself raises InputError instead, as a model without it would be the wrong model.
    """
    batch: Batch = []
    size = 0
    for piece in _pieces(sources, reading):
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


def one_message(data: bytes) -> Document:
    """A delivered message: never a mailbox, and never a table."""
    kind = format_of(data[:_HEAD_BYTES], File("-", None), Reading())
    if kind in ("mail", "mbox"):
        return read_mail(data, "-", None, None)[0]
    return read_text(data, "-", None, None, kind == "html")[0]


def ready(documents: list[Document]) -> Piece:
    return Piece(sum(map(size_of, documents)), partial(list, documents))


def _pieces(sources: Sequence[str], reading: Reading) -> Iterator[Piece | None]:
    if reading.need_labels and (absent := next(filter(_is_absent, sources), None)) is not None:
        raise InputError(not_found(absent))
    for source in sources:
        label, path = split_label(source)
        if _is_absent(source):
            yield ready([Document(path, error=not_found(source))])
            continue
        pieces_of = _file_pieces if file_of(path) == path else _identified_piece
        for file in files_of(path, label, reading):
            error = file.error
            try:
                yield from () if error else pieces_of(file, reading)
            except InputError as problem:
                error = f"{file.path}: {problem}"
            except UnicodeError as problem:
                error = f"{file.path}: does not fit its encoding ({problem}); check --encoding"
            except OSError as problem:
                error = f"{file.path}: {problem.strerror}; check the path and its permissions"
            if error and reading.need_labels and file.path == path:
                raise InputError(error)
            if error:
                yield ready([Document(file.path, error=error)])


def _is_absent(source: str) -> bool:
    path = split_label(source)[1]
    try:
        os.stat(file_of(path))
    except OSError as error:  # any other failure is named when the file is opened
        return path != "-" and isinstance(error, FileNotFoundError)
    return False


def _identified_piece(file: File, reading: Reading) -> Iterator[Piece | None]:
    """The one message, row or line that has the id `file.path`."""
    for piece in filter(None, _file_pieces(file._replace(path=file_of(file.path)), reading)):
        if found := [document for document in piece.read() if document.id == file.path]:
            yield ready(found)
            return
    raise InputError("no document has this id; check the number, and add --lines for a line")


def _file_pieces(file: File, reading: Reading) -> Iterator[Piece | None]:
    if reading.input_format == "lines":
        reading = reading._replace(lines=True)
    descriptor = os.dup(0) if file.path == "-" else os.open(file.path, os.O_RDONLY)
    try:
        if streams.is_pipe(descriptor):
            yield None  # earlier sources' results do not wait for this one to speak
            if reading.lines and not reading.encoding:
                reading = reading._replace(encoding="utf-8")
        yield from stream_pieces(streams.read_blocks(descriptor), file, reading)
    finally:
        os.close(descriptor)


def stream_pieces(blocks: Iterator[bytes], file: File, reading: Reading) -> Iterator[Piece | None]:
    def warn(message: str) -> None:
        reading.warn(f"{file.path}: {message}")

    # Lines are scored as they come, so they cannot wait for a full head.
    head_bytes = (
        2 if reading.lines and not (reading.need_labels or reading.by_columns) else _HEAD_BYTES
    )
    head, blocks = streams.peek(blocks, head_bytes)
    if head.startswith(b"\x1f\x8b"):
        head, blocks = streams.peek(streams.gunzip(blocks), head_bytes)
    codec = reading.encoding
    if b"\0" in head[:1000] and reading.input_format != "xlsx":
        wide = (codec or detect(head) or "").lower()
        if wide.startswith(("utf-16", "utf-32")):
            recoded = (text.encode() for text in TextStream(blocks, wide, warn))
            head, blocks = streams.peek(recoded, head_bytes)
            codec = "utf-8"
    if head.startswith(b"PK") and b"nbcli_format.npy" in head[:100]:
        raise InputError("is a model, not a source; give it with -m")
    kind = format_of(head, file, reading)
    if kind == "text" and reading.keep_rows and not reading.input_format:
        warn("was read as one document; for rows, add --input-format csv, or --lines")
    if kind in TABLE_FORMATS:
        yield from _table_pieces(kind, blocks, codec, file, reading, warn)
    elif reading.by_columns:
        raise InputError(f"is {kind}, but this variant classifies rows; give it a table")
    elif reading.need_labels and file.label is None:
        raise InputError(f"is {kind} with no label; give it one, as in: spam={file.path}")
    elif kind == "lines":
        yield from line_pieces(TextStream(blocks, codec, warn), file.path, file.label)
    elif kind in ("mail", "mbox"):
        yield from _mail_pieces(
            kind == "mbox" and reading.split_mailboxes, head, blocks, codec, file
        )
    else:
        data = streams.take(blocks, limits.MESSAGE_BYTES + 1)
        read = partial(read_text, data, file.path, file.label, codec, kind == "html")
        yield Piece(len(data) + 100, read)


def _mail_pieces(
    split: bool, head: bytes, blocks: Iterator[bytes], codec: str | None, file: File
) -> Iterator[Piece]:
    if b"\n" not in head:
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    messages = (
        split_mbox(blocks) if split else iter([streams.take(blocks, limits.MESSAGE_BYTES + 1)])
    )
    leading = list(islice(messages, 2))
    for number, data in enumerate(chain(leading, messages), 1):
        name = f"{file.path}:{number}" if len(leading) > 1 else file.path
        yield Piece(len(data) // 2 + 100, partial(read_mail, data, name, file.label, codec))


def _table_pieces(
    kind: str,
    blocks: Iterator[bytes],
    codec: str | None,
    file: File,
    reading: Reading,
    warn: Callable[[str], None],
) -> Iterator[Piece]:
    from nbcli.sources.tables.delimited import delimited_grid
    from nbcli.sources.tables.records import fasttext_grid, json_grid
    from nbcli.sources.tables.table import Table
    from nbcli.sources.tables.xlsx import sheet_grid

    text = TextStream(blocks, codec, warn)
    if kind == "xlsx":
        grid = sheet_grid(streams.take(blocks, limits.SHEET_BYTES), reading.sheet, warn)
    elif kind == "jsonl":
        grid = json_grid(text, warn)
    elif kind == "fasttext":
        grid = fasttext_grid(text)
    else:
        grid = delimited_grid(text, tabs=kind == "tsv")
    table = Table(grid, file.path, file.label, reading)
    documents = table.documents()
    while some := list(islice(documents, _ROWS_PER_PIECE)):
        yield ready(some)
    reading.found_table(table.layout(text.codec))
