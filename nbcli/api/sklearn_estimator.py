"""The model as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import Any, Self

import numpy as np

from nbcli.api.inputs import as_documents, as_labelled, is_missing
from nbcli.api.model import Model, train
from nbcli.bayes.counts import class_numbers
from nbcli.errors import InputError, NbcliError, needs_extra
from nbcli.model.counting import require_readable
from nbcli.settings import name_of
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import in_batches, label_key
from nbcli.training.recalibration import empty_model
from nbcli.training.requested_settings import request_of

if find_spec("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_is_fitted

    class _Estimator(ClassifierMixin, BaseEstimator):
        pass

else:  # `from nbcli import *` must work without the extra

    class _Estimator:  # type: ignore[no-redef]
        def __new__(cls, *arguments: Any, **settings: Any) -> Self:
            raise NbcliError(f"nbcli.Classifier {needs_extra('sklearn')}")


class Classifier(_Estimator):
    """Takes texts, raw mails or rows, and the settings of `nbcli.train`.

    Once fitted, `model_` is its `nbcli.Model`, which explains, saves, and can say "unsure".
    """

    def __init__(
        self,
        variant: str = "auto",
        *,
        alpha: Any = None,
        prior: Any = None,
        prior_alpha: float | None = None,
        stopwords: Any = None,
        user_dict: Any = None,
        ngrams: int | None = None,
        char_ngrams: Any = None,
        weighting: str | None = None,
        min_df: int | None = None,
        select: int | None = None,
        calibrate: str | None = None,
        positive: Any = None,
        threshold: float | None = None,
        max_false_positive_rate: float | None = None,
        text_columns: Any = None,
        columns: Mapping[str, str] | None = None,
        density: str | None = None,
        var_smoothing: float | None = None,
        shrinkage: float | None = None,
        seed: int | None = None,
    ) -> None:
        # scikit-learn reads the settings from this signature, and wants each kept as it was given.
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_ = _distinct(y)
        self.model_ = train(self._items(X), _labels(y), **self.get_params())
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """As `nbcli learn --recalibrate`: a known document is skipped, or moved to its label."""
        known = _distinct(y, getattr(self, "classes_", None), classes)
        items, labels = self._items(X), _labels(y)
        if not hasattr(self, "model_") and len(_distinct(y)) > 1:
            self.fit(X, y)
        else:
            if not hasattr(self, "model_"):
                request = request_of(self.get_params())
                corpus = Corpus(as_labelled(items, labels, request.draft()))
                self.model_ = Model(empty_model(corpus, request))
            self.model_.learn(items, labels, recalibrate=True)
        self.classes_ = known
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class, or the one that a threshold picks. Never "unsure"."""
        chosen = self._judge(X)[0]
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(documents, classes), in the order of `classes_`."""
        return self._judge(X)[1]

    def _judge(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        model, items = self.model_._core, self._items(X)
        columns = class_numbers(model.labels, [name_of(label) for label in self.classes_])
        chosen, probabilities = (
            np.zeros(len(items), int),
            np.zeros((len(items), len(self.classes_))),
        )
        start = 0
        for batch in in_batches(as_documents(items, model.settings)):
            require_readable(model.channels, batch)
            verdicts, rows = model.judge(batch)[1], slice(start, start := start + len(batch))
            chosen[rows], probabilities[rows, columns] = (
                columns[verdicts.chosen],
                verdicts.probabilities,
            )
        return chosen, probabilities

    def _items(self, X: Any) -> list[Any]:
        """From a list, a Series, an array or a data frame."""
        if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable) or hasattr(X, "nnz"):
            raise InputError("give a list, array or Series of texts as they are, not vectorised")
        by_columns = request_of({"variant": self.variant}).variant.reads_columns
        if hasattr(X, "columns") and (by_columns or self.text_columns or len(X.columns) > 1):
            return list(X.to_dict("records"))  # type: ignore[attr-defined]
        items = list(np.asarray(X, object) if hasattr(X, "columns") else X)
        for number, item in enumerate(items):
            if isinstance(item, list | tuple | np.ndarray):
                cells = {str(place): cell for place, cell in enumerate(item, 1)}
                items[number] = item[0] if len(item) == 1 and not by_columns else cells
        nothing: Any = {} if by_columns else ""
        return [nothing if is_missing(item) else item for item in items]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        return tags


def _labels(y: Any) -> list[Any]:
    labels = np.asarray(y)
    return list(labels[:, 0] if labels.shape[1:] == (1,) else labels)


def _distinct(*groups: Any) -> np.ndarray:
    labels = [label for group in groups if group is not None for label in _labels(group)]
    if any(map(is_missing, labels)):
        raise InputError("an item has no label; give it one, or leave it out")
    classes = np.unique(labels)
    if len({label_key(name_of(label)) for label in classes}) < len(classes):
        raise InputError("some labels differ only in letter case or spaces; spell each one way")
    return classes
