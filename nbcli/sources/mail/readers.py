"""The readers of a mail file, an mbox and Apple Mail's .emlx."""

import os
import re
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Literal

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.document import Piece
from nbcli.sources.format_detection import extension_of
from nbcli.sources.mail.gmail_takeout import SAMPLE_MAILS, Takeout, is_takeout
from nbcli.sources.mail.hidden_mail import why_unseen
from nbcli.sources.mail.mbox import Stored, only_message, split_mbox
from nbcli.sources.mail.message import read_mail
from nbcli.sources.open_file import OpenFile

_EARLIER_ENVELOPES = re.compile(rb"(From [^\n]*\n)(?:>+From [^\n]*\n)+")


def mail_pieces(opened: OpenFile) -> Iterator[Piece]:
    data = opened.whole()
    yield mail_piece(opened, data, data)


def mbox_pieces(opened: OpenFile) -> Iterator[Piece]:
    reading = opened.reading
    if not reading.split_mailboxes:
        yield from mail_pieces(opened)
        return
    old_mac = b"\n" not in opened.head
    messages: Iterator[Stored] = iter(())
    if opened.is_short and not old_mac and (only := only_message(opened.head)):
        leading = [only]
    else:
        messages = _messages(opened, old_mac)
        leading = list(islice(messages, 2))
    alone = len(leading) == 1
    is_file = alone and reading.keep_originals and not _is_named_as_mbox(opened)
    messages = chain(leading, messages)
    gmail = None
    if reading.need_labels and leading and is_takeout(leading[0].fields):
        leading = list(islice(messages, SAMPLE_MAILS))
        gmail, messages = Takeout(leading, opened), chain(leading, messages)
    elif reading.need_labels and opened.label is None:
        raise opened.no_label("mbox")
    for number, (data, fields) in enumerate(messages, 1):
        why = why_unseen(fields) if fields and not reading.keep_unseen else None
        if why and alone and (opened.piped or extension_of(opened.path) == ".eml"):
            why = None  # whoever saves or pipes one mail means that mail, whatever its flags say
        label = opened.label
        if gmail and not why:
            label, why = gmail.sort(fields)
        if why:
            reading.leave_out(why)
            continue
        one = opened._replace(path=opened.path if alone else f"{opened.path}:{number}", label=label)
        written = data.replace(b"\n", b"\r") if old_mac else data
        yield mail_piece(one, data, written, "whole" if is_file else "mbox")
    if gmail:
        gmail.report()


def _messages(opened: OpenFile, old_mac: bool) -> Iterator[Stored]:
    blocks = (block.replace(b"\r", b"\n") for block in opened.blocks) if old_mac else opened.blocks
    return split_mbox(
        blocks, sys.maxsize if opened.reading.keep_originals else limits.MESSAGE_BYTES
    )


def mail_piece(
    opened: OpenFile,
    mail: bytes,
    written: bytes,
    kind: Literal["mbox", "whole"] = "whole",
    identity: int = 0,
) -> Piece:
    """Returns the piece for one mail, which its source had as `written`."""
    size = len(mail) // 2 + 100  # about its characters of text
    if envelopes := _EARLIER_ENVELOPES.match(mail):
        mail = envelopes[1] + mail[envelopes.end() :]
    how = opened.codec, opened.reading.for_learning, opened.reading.tokenizer, identity
    read = partial(read_mail, mail, opened.path, opened.label, *how)
    return opened.piece(size, read, written, kind)


def _is_named_as_mbox(opened: OpenFile) -> bool:
    """Returns whether the name says mbox. A file of one mail often has an envelope too."""
    return (
        opened.piped
        or extension_of(opened.path) in (".mbox", ".mbx")
        or os.path.basename(opened.path).lower() in ("mbox", "inbox")
        or os.path.exists(opened.path + ".msf")
    )


_LENGTH = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,12})[ \t]*(?:\r\n?|\n)")
_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_DELETED = 0x2


def emlx_pieces(opened: OpenFile) -> Iterator[Piece]:
    data = opened.whole()
    if not (length := _LENGTH.match(data)):
        raise InputError("does not start with its length, as .emlx does; try --input-format mail")
    end = length.end() + int(length[1])
    if data[-20:].rstrip().endswith(b"</plist>") and end != len(data):
        # Copying as text changes the line ends, and with them the length.
        end = max(data.rfind(b"<?xml"), 0) or end
    flags = _FLAGS.search(data, end)
    if flags and int(flags[1]) & _DELETED and not opened.piped:
        opened.reading.leave_out("deleted mail")
        return
    yield mail_piece(opened, data[length.end() : end], data)
