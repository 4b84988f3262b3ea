"""Makes a document's row for the sheet of labels, and checks the names of its classes."""

from collections.abc import Sequence

from nbcli.errors import InputError
from nbcli.model.counting import check_labels
from nbcli.sheets.cells import CELL_CHARACTERS, harmless
from nbcli.sheets.origins import is_stored, mark_of, origin_of, sheet_text
from nbcli.sheets.waiting import LabelRow
from nbcli.sources.document import Document
from nbcli.sources.read_options import joined_names


def label_row(
    document: Document, best_guess: str = "", picked: str = "", text_columns: Sequence[str] = ()
) -> LabelRow:
    """Returns a row with no label. A mail that cannot be read again gets no mark."""
    mark = "" if document.is_mail and not is_stored(document) else mark_of(document)
    origin = harmless(origin_of(document)), mark, joined_names(text_columns)
    return LabelRow("", sheet_text(document), best_guess, picked, *origin)


def check_class_name(name: str, path: str) -> None:
    """Refuses a name that training would not take, or that a sheet could not hold as it is."""
    check_labels([name])
    if harmless(name) != name or len(name) > CELL_CHARACTERS:
        raise InputError(f"{path}: a class cannot have that name; type it in plain letters")
