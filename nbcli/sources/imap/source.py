"""An IMAP folder, or one mail in it, as a source."""

import re
from collections.abc import Iterator

from nbcli.errors import InputError
from nbcli.sources.document import Document, Piece
from nbcli.sources.imap.client import connected
from nbcli.sources.imap.folders import find_folder
from nbcli.sources.imap.url import parse_url
from nbcli.sources.mail.readers import mail_piece
from nbcli.sources.open_file import OpenFile, ready
from nbcli.sources.read_options import ReadOptions


def url_pieces(source: str, label: str | None, reading: ReadOptions) -> Iterator[Piece]:
    """Yields a piece for each mail, which holds nothing of the connection or the secret."""
    url = parse_url(source)
    if reading.by_columns:
        raise InputError(f"{source}: is mail, but this variant classifies rows; give it a table")
    if reading.need_labels and label is None:
        raise InputError(f"{source}: is mail with no label; give it one, as in: spam={source}")
    with connected(url.login, reading.password_command) as server:
        folder = find_folder(server.folders(), url.folder, url.login)
        opened_folder = server.open(folder)
        if url.uid is None:
            uids = server.search("UNDELETED")
            if deleted := len(server.search("DELETED")):
                mails = "mail" if deleted == 1 else "mails"
                reading.warn(f"{source}: left out {deleted:,} deleted {mails}")
            if warning := server.why_partial(folder, opened_folder.size, len(uids) + deleted):
                reading.warn(warning)
        elif url.validity != opened_folder.validity or not (
            uids := server.search(f"UID {url.uid}")
        ):
            raise InputError(
                f"{source}: no mail has this id now; it was moved, deleted or renumbered, "
                "so look it up in its folder again"
            )
        for done, (uid, data) in enumerate(server.mails(uids), 1):
            reading.reached(done, len(uids))
            name = server.id_of(folder, uid)
            if isinstance(data, InputError):
                yield ready([Document(name, error=f"{name}: {data}")])
            else:
                opened = OpenFile(name, label, data, iter(()), reading.encoding, reading)
                original = _in_mbox(data) if reading.keep_originals else b""
                yield mail_piece(opened, data, original, "mbox")


def _in_mbox(data: bytes) -> bytes:
    quoted = re.sub(rb"(?m)^(?=>*From )", b">", data.replace(b"\r\n", b"\n"))
    return b"From MAILER-DAEMON Thu Jan  1 00:00:00 1970\n" + quoted.removesuffix(b"\n") + b"\n\n"
