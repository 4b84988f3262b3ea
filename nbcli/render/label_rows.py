"""Makes a document's row for the sheet of labels, and puts the progress into words."""

from collections.abc import Sequence

from nbcli.errors import InputError
from nbcli.labelling.guesses import FEWEST_RANDOM, LabellingProgress
from nbcli.model.counting import check_labels
from nbcli.sheets.cells import CELL_CHARACTERS, harmless
from nbcli.sheets.origins import is_stored, mark_of, origin_of, sheet_text
from nbcli.sheets.waiting import LabelRow
from nbcli.sources.document import Document
from nbcli.sources.read_options import joined_names

_MANY_CLASSES = 5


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


def progress_sentences(progress: LabellingProgress) -> list[str]:
    """Returns how accurate the model is and, once that can be told, whether more answers help."""
    if progress.changed is None:
        return [_accuracy_sentence(progress)]
    verdict = "still help" if progress.more_help else "now add little"
    trend = (
        f"More answers {verdict}: the last {progress.recent:,} changed "
        f"{progress.changed:.1%} of the guesses."
    )
    return [_accuracy_sentence(progress), trend]


def _accuracy_sentence(progress: LabellingProgress) -> str:
    if progress.accuracy is None or not progress.accuracy_interval:
        return (
            f"The accuracy shows after {FEWEST_RANDOM} answers on random texts "
            f"({progress.random} so far)."
        )
    low, high = progress.accuracy_interval
    # The other picks keep away from the random texts, so one that is held out has few neighbours.
    caveat = " With many classes this runs low." if progress.classes >= _MANY_CLASSES else ""
    return (
        f"Right on {progress.accuracy:.0%} of {progress.random:,} random texts "
        f"(95% interval: {low:.0%} to {high:.0%}).{caveat}"
    )
