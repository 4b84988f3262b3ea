"""The public `Model`, `Explanation`, `train` and `load`."""

import os
import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Self, overload

from nbcli.api.inputs import Item, as_documents, as_labelled, is_single, warn_of_misnamed
from nbcli.errors import SettingsError
from nbcli.explaining.breakdown import StepList, breakdowns
from nbcli.explaining.reasons import BY, Reason
from nbcli.files import LOCK_SECONDS
from nbcli.model import corrections
from nbcli.model.corrections import Correction, Forgotten, Learned, Result
from nbcli.model.counting import require_readable
from nbcli.model.model import BayesModel, require_one_label
from nbcli.model.store import Store
from nbcli.model.verdicts import Prediction
from nbcli.render.explanation import ExplanationReport, explanation_report
from nbcli.settings import name_of
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import in_batches
from nbcli.training import few_labels, fit, learning, relabelling
from nbcli.training.requested_settings import request_of


class Explanation(StepList):
    """Why an item got its verdict. In a notebook, it draws itself.

    `steps` add up to `log_odds`, and so do `baseline`, `reasons` and `rest`. Those three are
    attributes and no part of the tuple, so that it unpacks as it always has.
    """

    reasons: list[Reason]
    baseline: dict[str, float]
    rest: dict[str, float]
    _report: ExplanationReport | None = None

    @classmethod
    def _of(cls, report: ExplanationReport) -> Self:
        why = cls(*report.why)
        _, why.reasons, why.baseline, why.rest, _ = report.reasons
        why._report = report
        return why

    def _repr_html_(self) -> str | None:
        from nbcli.render.html_pages import explanation_fragment

        return explanation_fragment(self._report) if self._report else None


class LearnedItems(Learned):
    """What `Model.learn` did. It unpacks as `added`, `moved` and `skipped`."""

    recalibrated: bool
    why_not_recalibrated: str | None


class Model:
    """A trained classifier, from `nbcli.train` or `nbcli.load`.

    An item is a text (str), a raw mail (bytes) or a table row (a mapping).
    """

    def __init__(self, core: BayesModel) -> None:
        self._core = core

    def __repr__(self) -> str:
        return f"<nbcli.Model {self._core.settings.variant} {self.documents}>"

    @property
    def labels(self) -> tuple[str, ...]:
        return self._core.labels

    @property
    def documents(self) -> dict[str, int]:
        """How many documents each class or tag has."""
        return dict(zip(self.labels, self._core.documents.tolist(), strict=True))

    @overload
    def predict(self, items: Item) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, items: Iterable[Item]) -> list[Prediction]: ...
    def predict(self, items: Any) -> Prediction | list[Prediction]:
        """Returns a prediction for one item, or a list of them for many.

        That of a model of tags has `id`, `tags`, `probabilities` and `verdict`.
        """
        found = []
        for batch in in_batches(as_documents(items, self._core.settings)):
            warn_of_misnamed(batch[0], self._core.settings)
            require_readable(self._core.channels, batch)
            found += self._core.decide(self._core.score(batch)).predictions(batch)
        return found[0] if is_single(items) else found

    def familiarity(self, items: Iterable[Item]) -> list[float]:
        """Returns, for each item, the share of held-out documents that were less familiar."""
        require_one_label(self._core, "familiarity")
        measuring = self._core.with_policy(min_familiarity=0)
        batches = in_batches(as_documents(items, measuring.settings))
        return [share for batch in batches for share in measuring.score(batch).familiarity.tolist()]

    def explain(self, item: Item, top: int = 12, against: Any = None, by: str | None = None) -> Any:
        """Returns an `Explanation` with the `top` strongest steps and reasons (0 for all), `by`
        word or passage. A model of tags returns a list, with one for each tag."""
        if by not in (None, *BY):
            raise SettingsError(f"by takes {' or '.join(BY)}, not {by}")
        if not isinstance(top, Integral) or top < 0:
            raise SettingsError(f"top takes a whole number, or 0 for all terms, not {top}")
        (document,) = as_documents([item], self._core.settings)
        require_readable(self._core.channels, [document])
        warn_of_misnamed(document, self._core.settings)
        against = None if against is None else name_of(against)
        found = [
            Explanation._of(explanation_report(breakdown, top, by))
            for breakdown in breakdowns(self._core, document, against)
        ]
        return found if self._core.has_tags else found[0]

    def learn(
        self, items: Item | Iterable[Item], labels: Any, recalibrate: bool = False
    ) -> LearnedItems:
        """Adds new items, and moves those that are known under another label."""
        corpus = Corpus(as_labelled(items, labels, self._core.settings, self.labels))
        done = learning.learn(self._core, corpus, recalibrate=recalibrate)
        learned = LearnedItems(*self._adopt(done))
        learned.recalibrated, learned.why_not_recalibrated = done.recalibrated, done.why_not
        if done.why_not:
            warnings.warn(f"learned, but not recalibrated: {done.why_not}", stacklevel=2)
        return learned

    def forget(self, items: Item | Iterable[Item], labels: Any = None) -> Forgotten:
        """Takes away exactly what the items added. Labels only tell equal rows apart."""
        settings = self._core.settings
        documents = (
            as_documents(items, settings, for_learning=True)
            if labels is None
            else as_labelled(items, labels, settings, self.labels)
        )
        return self._adopt(corrections.forget(self._core, Corpus(documents)))

    def relabel(self, renames: Mapping[Any, Any] | None = None, drop: Any = ()) -> None:
        """Renames classes, merges those that get the same name, and drops those in `drop`."""
        pairs = [(name_of(old), name_of(new)) for old, new in (renames or {}).items()]
        if renames and None in renames.values():
            raise SettingsError("relabel takes a new name for each class; to drop one, use drop=")
        dropped = [drop] if isinstance(drop, str) or not isinstance(drop, Iterable) else drop
        classes = relabelling.class_map(self.labels, pairs, map(name_of, dropped))
        self._core, notes = relabelling.relabel(self._core, classes)
        for note in notes:
            warnings.warn(note, stacklevel=2)

    def save(self, path: str | os.PathLike[str], lock_timeout: float = LOCK_SECONDS) -> None:
        """Replaces the file whole, or leaves it as it was. `nbcli undo` brings back the old one."""
        Store(path, lock_timeout, command="Model.save").save(self._core)

    def _adopt(self, correction: Correction[Result]) -> Result:
        if warning := correction.warning():
            warnings.warn(warning, stacklevel=3)
        self._core = correction.model
        return correction.result


def train(
    texts: Iterable[Item],
    labels: Iterable[Any],
    *,
    unlabelled: Iterable[Item] | None = None,
    classes: Mapping[Any, str] | Iterable[Any] | None = None,
    **settings: Any,
) -> Model:
    """Returns a new model from texts, raw mails (bytes) or table rows (mappings), and their labels.

    The settings are the flags of `nbcli train`, with underscores: `variant="bernoulli"`. It learns
    from `unlabelled` items too, and from the names of `classes`, which may map to descriptions.
    """
    request = request_of(settings)
    draft = request.draft()
    corpus = Corpus(as_labelled(texts, labels, draft))
    if unlabelled is None and classes is None:
        trained = fit.train(corpus, request)
    else:
        more = Corpus(as_documents(() if unlabelled is None else unlabelled, draft))
        descriptions = {
            name_of(name): classes[name] if isinstance(classes, Mapping) else ""
            for name in (() if classes is None else classes)
        }
        trained = few_labels.train(corpus, more, descriptions, request)
    for message in trained.warnings:
        warnings.warn(message, stacklevel=2)
    return Model(trained.model)


def load(path: str | os.PathLike[str]) -> Model:
    """Reads the model that `nbcli train` or `Model.save` wrote."""
    return Model(Store(path).model())
