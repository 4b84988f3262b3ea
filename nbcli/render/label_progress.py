"""Puts into words how far a person's answers have come: the accuracy, or the state of a search."""

from collections.abc import Sequence

from nbcli.labelling.finding import CONFIDENCE, RECALL, Search
from nbcli.labelling.guesses import LabellingProgress
from nbcli.training.picked_labels import FEWEST_RANDOM


def progress_sentences(progress: LabellingProgress | Search) -> list[str]:
    """Returns how good the model is and, once that can be told, whether more answers help."""
    if isinstance(progress, Search):
        return search_sentences(progress)
    accuracy = accuracy_sentence(progress.accuracy, progress.accuracy_interval, progress.random)
    if progress.changed is None:
        return [accuracy]
    verdict = "still help" if progress.more_help else "now add little"
    trend = (
        f"More answers {verdict}: the last {progress.recent:,} changed "
        f"{progress.changed:.1%} of the guesses."
    )
    return [accuracy, trend]


def accuracy_sentence(accuracy: float | None, interval: Sequence[float] | None, random: int) -> str:
    if accuracy is None or not interval:
        return (
            f"The accuracy shows after {FEWEST_RANDOM} answers on texts drawn at random "
            f"({random} so far)."
        )
    low, high = interval
    return f"Right on about {accuracy:.0%} of the rest (95% interval: {low:.0%} to {high:.0%})."


def search_sentences(search: Search) -> list[str]:
    estimate = "" if search.left is None else f"about {search.left:,}, and "
    found = (
        f"Found {search.found:,} of {search.find}. Left: {estimate}at most {search.most_left:,}."
    )
    if search.can_stop:
        return [found, f"You can stop: {RECALL:.0%} are found, with {CONFIDENCE:.0%} confidence."]
    return [found, f"It is not yet sure that {RECALL:.0%} are found."]
