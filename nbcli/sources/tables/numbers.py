"""Reads numbers as people type them, and recognises dates and missing values."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

SHEET_ERRORS = frozenset(
    ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!")
)
# What surveys and databases export where a question got no text.
NO_ANSWER = SHEET_ERRORS.union(
    ("N/A", "n/a", "N/a", "NA", "NaN", "nan", "NULL", "null", "-", "--", "—", "."),
    ("-9", "-66", "-77", "-88", "-97", "-98", "-99", "-999"),
    ("(blank)", "(no answer)", "(No answer)", "(skipped)", "(空)", "(跳过)", "（空）", "（跳过）"),
)
_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "—", "."}
_MISSING.update(map(str.lower, SHEET_ERRORS))
_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:r?uary|ch|il|e|y|ust|t|(?:t?em|o)ber)?\.?"
)
_DATE = (
    r"(?i)(?:[a-z]{3,9}, )?(?:(?:19|20)\d\d[-/年][01]?\d(?!\d)|\d\d?/\d\d?/\d\d|\d\d?:\d\d"
    r"|\d\d?[-.]\d\d?[-.](?:19|20)\d\d|(?:19|20)\d\d(?:\.\d\d?\.\d|[01]\d[0-3]\d$)|\d\d?月\d"
    rf"|\d\d?[-/ ]{_MONTH}(?![a-z])|{_MONTH}[- ]\d)"
)
_UNITS = " \t$€£¥%"
_LARGEST = 1e100  # squares of these still fit a float


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{group} '’][0-9]{{2}})*[{group} '’][0-9]{{3}})+"
    return re.compile(
        rf"[-+]?(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[-+]?[0-9]+)?"
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_ACCOUNTING_MINUS = re.compile(r"\((.+)\)|(.+)-")
_NOT_DIGITS = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def is_date(cell: str) -> bool:
    """Returns whether the cell is a date or a time of day, in one of the usual spellings."""
    return len(cell) <= 40 and bool(re.match(_DATE, cell))


def readings(cell: str, marks: str = ".,") -> dict[str, float]:
    """Returns the cell's value under each of the decimal marks that it fits."""
    if len(cell) > 60:
        return {}
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    cell = cell.lower().strip(_UNITS)
    if negative := _ACCOUNTING_MINUS.fullmatch(cell):
        cell = "-" + (negative[1] or negative[2])
    if cell.startswith("-"):
        cell = "-" + cell[1:].strip(_UNITS)
    found = {}
    for mark in marks:
        if _PATTERNS[mark].fullmatch(cell):
            value = float(cell.translate(_NOT_DIGITS[mark]))
            if abs(value) <= _LARGEST:
                found[mark] = value + 0.0  # -0.0 is 0.0
    return found


def is_numeric(values: Sequence[str]) -> bool:
    """Returns whether nearly all are numbers. A few words are mistakes, to be pointed out."""
    present = [value for value in values if not is_missing(value)]
    words = sum(not readings(value) for value in present)
    return words <= max(1, len(present) // 10) and 2 * words < len(present)


def decimal_mark(cells: Iterable[str], separator: str | None) -> str:
    """Returns the decimal mark that a table's cells use, or "" if they leave it open."""
    votes = {".": 0, ",": 0}
    open_commas = False
    for cell in cells:
        found = readings(cell) if "." in cell or "," in cell else {}
        if len(found) == 1:
            votes[next(iter(found))] += 1
        open_commas |= len(found) == 2 and "," in cell
    if votes["."] != votes[","]:
        return max(votes, key=votes.__getitem__)
    # Semicolons are the separator where the comma is the decimal mark.
    return "" if open_commas or separator == ";" else "."


def number_in(cell: str, decimal: str) -> float:
    """Returns the number, or NaN if it is missing. A ValueError ends a sentence about the cell."""
    values = set(readings(cell, decimal or ".,").values())
    if len(values) == 1:
        return values.pop()
    if is_missing(cell):
        return math.nan
    if values:
        raise ValueError("can be read in two ways; name the decimal mark with --decimal")
    if readings(cell):
        raise ValueError(f"does not fit the decimal mark '{decimal}'; mend it, or use --decimal")
    raise ValueError("is not a number; mend or empty the cell")
