"""Apple Mail's .emlx: a line with the mail's length, the mail, and a list of its properties."""

import re
from collections.abc import Iterator

from nbcli.errors import InputError
from nbcli.sources.document import Piece
from nbcli.sources.mail.pieces import mail_reader, size_of_mail
from nbcli.sources.opened import Opened

_LENGTH = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,12})[ \t]*(?:\r\n?|\n)")
_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_DELETED = 0x2


def emlx_pieces(opened: Opened) -> Iterator[Piece]:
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
    mail = data[length.end() : end]
    yield opened.piece(
        size_of_mail(mail), mail_reader(mail, opened.path, opened.label, opened), data
    )
