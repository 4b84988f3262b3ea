"""Recognises the index files and deleted messages that mail programs keep but never show."""

import os
import re
from contextlib import suppress

_INDEX = re.compile(
    r".+\.(?:msf|mozmsgs|emlxpart|cmeta|ev-summary(?:-meta)?|ibex\.index(?:\.data)?)"
    r"|msgFilterRules\.dat|popstate\.dat|(?:filter|junk)log\.html|nstmp(?:-\d+)?"
    r"|dovecot(?:\.(?:list\.)?index|\.mailbox\.log|-uid|-keywords|-acl).*"
    r"|cyrus\.(?:header|index|cache|squat|annotations)"
)
_PARTIAL = ".partial.emlx"
# The field that holds a program's flags, in hexadecimal, and the flag that means deleted.
_DELETED_BITS = {b"x-mozilla-status": 0x8, b"x-mozilla-status2": 0x200000, b"x-evolution": 0x2}
_FLAGS = re.compile(rb"(?:[0-9a-fA-F]+-)?([0-9a-fA-F]{1,8})\b")


def is_index(path: str) -> bool:
    """Returns whether a file is a mail program's own. A common name counts only in its place."""
    folder, _, name = path.rpartition("/")
    if name in ("table_of_contents", "Info.plist"):
        return os.path.abspath(folder).endswith(".mbox")
    if name == "Attachments":
        with suppress(OSError):
            beside = os.listdir(os.path.join(folder, "Messages"))
            return any(file.endswith(".emlx") for file in beside)
    if name.endswith(_PARTIAL):
        return os.path.exists(path.removesuffix(_PARTIAL) + ".emlx")
    return bool(_INDEX.fullmatch(name))


def why_unseen(fields: dict[bytes, bytes]) -> str | None:
    """Returns why the owner of an mbox does not see the message with these fields, or None."""
    if re.match(rb"\d+ +\d+", fields.get(b"x-imap", b"")):
        return "internal message"
    for name, bit in _DELETED_BITS.items():
        if (flags := _FLAGS.match(fields.get(name, b""))) and int(flags[1], 16) & bit:
            return "deleted mail"
    return "deleted mail" if re.fullmatch(rb"[AFT]*D[AFT]*", fields.get(b"x-status", b"")) else None
