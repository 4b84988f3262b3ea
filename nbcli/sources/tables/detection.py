"""Tells whether text is a table, where the file's name does not say."""

import csv
import io
import re
from itertools import islice

from nbcli.sources.format_detection import Clues
from nbcli.sources.tables.column_names import TEXT_NAMES, name_key

_JSON_ARRAY = re.compile(rb'\s*\[\s*(?:\{\s*"|(?:\[\s*)?"(?:[^"\\\n]|\\.)*"\s*[,\]])')
_JSON_OBJECT = re.compile(rb'\s*\{\s*"(?:[^"\\\n]|\\.)*"\s*:')
# To the end of the head, which may cut the last one short.
_ONLY_STRINGS = re.compile(
    rb'\s*\[(?>\s*"(?>[^"\\\n]|\\.)*+"\s*,)++\s*(?:"(?>[^"\\\n]|\\.)*+(?:\\|"\s*\]?\s*)?)?'
)


def like_json(clues: Clues) -> bool:
    if not _starts_like_json(clues.head):
        # Its reader says what is wrong with a comment or a Markdown fence.
        is_annotated = clues.head.lstrip().startswith((b"```", b"//", b"/*", b"#"))
        return is_annotated and clues.must_be_table and clues.extension == ".json"
    if clues.head.lstrip().startswith(b"[") and (
        clues.extension == ".json" or _ONLY_STRINGS.fullmatch(clues.head)
    ):
        return True
    known = [name for name in clues.reading.columns.known_columns if not name.isdigit()]
    names = {*TEXT_NAMES, *map(name_key, known + [name.rpartition(".")[2] for name in known])}
    keys = re.findall(r'"([^"]*)"\s*:', clues.head[:20_000].decode(errors="replace"))
    return _is_table_by_options(clues) or not names.isdisjoint(map(name_key, keys))


def like_csv(clues: Clues) -> bool:
    """Returns whether a header names a text column. Without one, a table may well be prose."""
    if _starts_like_json(clues.head):
        return False
    known = [name for name in clues.reading.columns.known_columns if not name.isdigit()]
    names = {*TEXT_NAMES, *map(name_key, known)}
    # Column names are short, so trying the likely encodings is enough to spot one.
    codecs = ("utf-8",) if clues.head[:2000].isascii() else ("utf-8", "gb18030", "big5hkscs")
    texts = (clues.head[:20_000].decode(codec, "replace") for codec in codecs)
    return _is_table_by_options(clues) or any(
        _is_table(text, separator, names) for text in texts for separator in ",\t;|"
    )


def _starts_like_json(head: bytes) -> bool:
    return bool(_JSON_OBJECT.match(head) or _JSON_ARRAY.match(head))


def _is_table_by_options(clues: Clues) -> bool:
    options = clues.reading.columns
    return clues.must_be_table or bool(options.text_columns or options.id_column)


def _is_table(text: str, separator: str, names: set[str]) -> bool:
    """Returns whether an early line names a text column, and the rows below are as wide."""
    for line in islice(re.finditer(r"[^\n]*\n\s*", text[:2000]), 5):
        cells = line[0].split(separator)
        if (
            len(cells) > 1
            and any(name_key(cell.strip().strip('"')) in names for cell in cells)
            and all(len(cell.split()) <= 3 for cell in cells)
        ):
            below = io.StringIO(text[line.end() :], newline="")
            rows = csv.reader(below, delimiter=separator, skipinitialspace=True)
            widths = [len(row) for row in islice(filter(None, rows), 20)]
            width = sum(bool(cell.strip()) for cell in cells)
            return sum(found >= max(width, 2) for found in widths) > len(widths) / 2
    return False
