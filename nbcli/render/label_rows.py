"""Makes a document's row for the sheet of labels, and puts the progress into words."""

import os

from nbcli.labelling.guesses import FEWEST_RANDOM, LabellingProgress
from nbcli.labelling.sheet import LabelRow
from nbcli.model.counting import check_labels
from nbcli.render.mistakes_sheet import Exact, inert, origin_of, sheet_text
from nbcli.sources.document import Document
from nbcli.sources.file_walk import file_of
from nbcli.sources.mistakes_sheet import mark_of

CELL_CHARACTERS = 16_000  # Excel's cell holds 32,767, and counts an emoji as two
_MANY_CLASSES = 5


def label_row(document: Document, best_guess: str = "", picked: str = "") -> LabelRow:
    """Returns a row with no label. A mail in a file is marked, so that training reads it whole."""
    text = sheet_text(document)[:CELL_CHARACTERS].replace("\uffff", "").replace("\ufffe", "")
    is_stored = document.is_mail and os.path.isfile(file_of(document.id))
    cells = text, best_guess, picked, origin_of(document), mark_of(document) if is_stored else ""
    return LabelRow("", *map(inert, cells))


def check_class_name(name: str, path: str) -> None:
    """Refuses a name that training would not take, or that a CSV file would make a formula."""
    check_labels([name])
    if path.lower().endswith(".csv"):
        inert(Exact(name))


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
