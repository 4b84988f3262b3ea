"""Puts users' text into cells that no spreadsheet runs, and takes it out again."""

import re
import unicodedata
from hashlib import blake2b

from nbcli.features.disguises import in_shown_order

CELL_CHARACTERS = 16_000  # Excel's cell holds 32,767, and counts an emoji as two
_JOINER = "\u2060"  # it does not show, and is no token

# A signed number, a lone sign, or the id of a line of standard input.
_NO_FORMULA = re.compile(r"[-+](?:[\d.,]+(?:[eE][-+]?\d+)?%?)?|-:\d+")
# The tokenizer takes these for spaces. U+0080 to U+009F stay: they are misread quotation marks
# and dashes, and a cell without them would not match its source.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")
_DROPPED = re.compile("[\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
# How a CSV file and a workbook spell the characters that are unsafe to show.
_SPELT = re.compile(r"\\(?:x(?:[0189][0-9a-f]|7f)|u202[89a-e]|u206[6-9])")
_SPELT_IN_WORKBOOK = re.compile("_x00[01][0-9A-F]_")


def _is_formula(cell: str) -> bool:
    cell = cell.lstrip("'").strip()
    return cell.startswith(("=", "+", "-", "@")) and not _NO_FORMULA.fullmatch(cell)


def escaped(cell: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would run as a formula."""
    return "'" + cell if _is_formula(cell) else cell


def unescaped(cell: str) -> str:
    """Returns a cell of a CSV file as it was before nbcli wrote it."""
    if cell.startswith(("'", _JOINER)) and _is_formula(cell[1:]):
        cell = cell[1:]
    if "\\" in cell:
        cell = _SPELT.sub(lambda found: found[0].encode().decode("unicode_escape"), cell)
    return cell


def harmless(text: str) -> str:
    """Returns the same words in the order in which they show, with no control characters."""
    text = in_shown_order(text).replace("\r\n", "\n")
    return _DROPPED.sub("", _CONTROLS.sub(" ", text))


def readable(text: str) -> str:
    """Returns a text for a person to judge. Its escape does not show, as an apostrophe would."""
    text = harmless(text)
    return _JOINER + text if _is_formula(text) else text


def words_key(text: str) -> bytes:
    """Returns a hash of a text, without the spacing and invisible marks that saving may change."""
    text = _SPELT_IN_WORKBOOK.sub(" ", text).replace(_JOINER, "")
    words = unicodedata.normalize("NFC", text).split()
    return blake2b(" ".join(words).encode(errors="replace"), digest_size=8).digest()


def text_mark(text: str) -> str:
    """Returns what a row keeps of its text, in letters that every encoding has."""
    return "text-" + words_key(harmless(text)).hex()


def key_in_mark(mark: str) -> bytes | None:
    return bytes.fromhex(mark[-16:]) if re.fullmatch("text-[0-9a-f]{16}", mark) else None


def is_garbled(cell: str) -> bool:
    """Returns whether a cell is mostly the question marks that stand for lost letters."""
    return cell.count("?") >= max(2, len("".join(cell.split())) / 2)


def is_garbled_copy(cell: str, text: str) -> bool:
    """Returns whether the cell is the text, saved in an encoding that lacks some of its letters."""

    def surviving(letters: str) -> str:
        return "".join(letters.encode("ascii", "ignore").decode().replace("?", "").split())

    return cell.count("?") > text.count("?") and surviving(cell) == surviving(text)
