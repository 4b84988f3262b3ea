"""The readers of one mail and of an mbox."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from nbcli.sources import limits
from nbcli.sources.document import Piece
from nbcli.sources.mail.mbox import split_mbox
from nbcli.sources.mail.message import read_mail
from nbcli.sources.opened import Opened
from nbcli.sources.streams import take


def mail_pieces(opened: Opened) -> Iterator[Piece]:
    yield _piece(take(opened.blocks, limits.MESSAGE_BYTES + 1), opened.path, opened)


def mbox_pieces(opened: Opened) -> Iterator[Piece]:
    if not opened.reading.split_mailboxes:
        yield from mail_pieces(opened)
        return
    blocks = opened.blocks
    if b"\n" not in opened.head:
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    messages = split_mbox(blocks)
    leading = list(islice(messages, 2))
    for number, data in enumerate(chain(leading, messages), 1):
        yield _piece(data, f"{opened.path}:{number}" if len(leading) > 1 else opened.path, opened)


def _piece(data: bytes, name: str, opened: Opened) -> Piece:
    read = partial(read_mail, data, name, opened.label, opened.codec, opened.reading.for_learning)
    return Piece(len(data) // 2 + 100, read)
