"""What the commands that use or change a model share."""

from collections.abc import Callable
from typing import Any, TypeVar

from nbcli.bayes.counts import Counts
from nbcli.errors import ModelError
from nbcli.model import file
from nbcli.model.file import Contents
from nbcli.model.scorer import Scorer
from nbcli.model.verdicts import with_verdict_settings
from nbcli.settings import VERDICT_SETTINGS, Settings

Result = TypeVar("Result")


def scorer_for(path: str, options: dict[str, Any]) -> Scorer:
    scorer = file.read_scorer(path)
    scorer.settings = _overridden(scorer.settings, scorer.labels, scorer.documents, options)
    return scorer


def contents_for(path: str, options: dict[str, Any]) -> Contents:
    contents = file.read(path)
    labels, documents = contents.counts.labels, contents.counts.documents
    return contents._replace(settings=_overridden(contents.settings, labels, documents, options))


def _overridden(
    settings: Settings, labels: tuple[str, ...], documents: Any, options: dict[str, Any]
) -> Settings:
    given = {name: options.pop(name) for name in VERDICT_SETTINGS}
    return with_verdict_settings(settings, labels, documents, **given)


def correctable_settings(path: str) -> Settings:
    from nbcli.model.corrections import require_counts_only

    settings = file.read_settings(path)
    try:
        require_counts_only(settings)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error
    return settings


def correct(
    path: str, lock_timeout: float, change: Callable[[Counts, Settings], tuple[Counts, Result]]
) -> tuple[Contents, Result]:
    """Reads, changes and writes under the lock. An unchanged model is not written."""
    from nbcli.model.lock import locked

    with locked(path, lock_timeout):
        old = file.read(path)
        try:
            counts, result = change(old.counts, old.settings)
        except ModelError as error:
            raise ModelError(f"{path}: {error}") from error
        new = old._replace(counts=counts)
        if counts is not old.counts:
            file.write(path, new)
    return new, result
