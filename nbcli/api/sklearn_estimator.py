"""The model as a scikit-learn estimator."""

import warnings
from collections.abc import Collection, Mapping
from importlib.util import find_spec
from typing import Any, Self

import numpy as np

from nbcli.api.inputs import as_documents, as_labelled, is_missing, is_single
from nbcli.api.model import Model, train
from nbcli.bayes.counts import class_numbers
from nbcli.errors import InputError, NbcliError, needs_extra, some_of
from nbcli.model.counting import require_readable
from nbcli.settings import name_of
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import in_batches, label_key
from nbcli.sources.labels import Spellings
from nbcli.training.learning import empty_model, learn
from nbcli.training.requested_settings import request_of

_ROWS = list, tuple, np.ndarray

if find_spec("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_is_fitted

    class _Estimator(ClassifierMixin, BaseEstimator):
        pass

else:  # `from nbcli import *` must work without the extra

    class _Estimator:  # type: ignore[no-redef]
        def __new__(cls, *arguments: Any, **settings: Any) -> Self:
            raise NbcliError(f"nbcli.Classifier {needs_extra('sklearn')}")


class ColumnsError(InputError, ValueError):
    """A table lacks the columns of the one that was fitted. scikit-learn expects a ValueError."""


class Classifier(_Estimator):
    """A classifier of texts, mails or rows, with the settings of `nbcli.train`.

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
        unsure_below: float | None = None,
        cautious: bool | None = None,
        min_familiarity: float | None = None,
        min_precision: float | None = None,
        meaning: bool | None = None,
        encoder: Any = None,
        label_column: str | None = None,
        id_column: str | None = None,
        tags: bool | None = None,
        unlabelled: Any = None,
        classes: Any = None,
    ) -> None:
        # scikit-learn reads the settings from this signature, and wants each kept as it was given.
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: Any, y: Any) -> Self:
        """Trains afresh. With `tags`, `y` holds lists of tags, or is a matrix of 0s and 1s."""
        if not self.tags:
            self.classes_ = _distinct(y, None if self.classes is None else list(self.classes))
        self._remember_columns(X)
        settings = self.get_params()
        if self.unlabelled is not None:
            settings["unlabelled"] = self._items(self.unlabelled)
        labels, columns = _tag_lists(y) if self.tags else (_labels(y), None)
        self.model_ = train(self._items(X), labels, **settings)
        if self.tags:
            self.classes_ = np.array(self.model_.labels) if columns is None else columns
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learns as `nbcli learn --recalibrate` does: a known document is skipped or moved."""
        if self.tags:
            return self._partial_fit_tags(X, y)
        known = _distinct(y, getattr(self, "classes_", None), classes)
        if hasattr(self, "model_"):
            self._learn(X, _labels(y))
        elif len(_distinct(y)) > 1:
            self.fit(X, y)
        else:
            self._remember_columns(X)
            request = request_of(self.get_params() | {"unlabelled": None, "classes": None})
            corpus = Corpus(as_labelled(self._items(X), _labels(y), request.draft()))
            self.model_ = Model(empty_model(corpus, request))
            self._learn(X, _labels(y))
        self.classes_ = known
        return self

    def _partial_fit_tags(self, X: Any, y: Any) -> Self:
        if not hasattr(self, "model_"):
            return self.fit(X, y)
        labels, columns = _tag_lists(y)
        self._learn(X, labels)
        self.classes_ = np.array(self.model_.labels) if columns is None else columns
        return self

    def _learn(self, X: Any, labels: list[Any]) -> None:
        model = self.model_._core
        corpus = Corpus(as_labelled(self._items(X), labels, model.settings, model.labels))
        self.model_._adopt(learn(model, corpus, recalibrate=True))

    def predict(self, X: Any) -> np.ndarray:
        """Returns the most probable classes, or those that a threshold picks. Never "unsure".

        With `tags`, it returns 0s and 1s of shape (documents, tags), in the order of `classes_`.
        """
        chosen = self._judge(X)[0]
        return chosen if self.tags else self.classes_[chosen]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Returns probabilities of shape (documents, classes), in the order of `classes_`."""
        return self._judge(X)[1]

    def _judge(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        model, items = self.model_._core, self._items(X)
        names = map(Spellings(model.labels), map(name_of, self.classes_))
        columns = class_numbers(model.labels, list(names))
        probabilities = np.zeros((len(items), len(self.classes_)))
        chosen = np.zeros(probabilities.shape if self.tags else len(items), int)
        start = 0
        for batch in in_batches(as_documents(items, model.settings)):
            require_readable(model.channels, batch)
            _, verdicts = model.judge(batch)
            rows = slice(start, start + len(batch))
            start = rows.stop
            probabilities[rows, columns] = verdicts.probabilities
            if self.tags:
                chosen[rows, columns] = verdicts.given
            else:
                chosen[rows] = columns[verdicts.chosen]
        return chosen, probabilities

    def _remember_columns(self, X: Any) -> None:
        """Sets `n_features_in_` for a table, and `feature_names_in_` if its names are strings."""
        for name in ("model_", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        self._columns = _column_names(X)
        if self._columns:
            self.n_features_in_ = len(self._columns)
        if _has_names(X):
            self.feature_names_in_ = np.array(self._columns, object)

    def _items(self, X: Any) -> list[Any]:
        """Returns the texts, mails or rows in a list, a Series, an array or a data frame."""
        if is_single(X) or hasattr(X, "nnz"):
            raise InputError("give a list, array or Series of texts as they are, not vectorised")
        by_columns = request_of({"variant": self.variant}).variant.reads_columns
        items = list(np.asarray(X, object) if hasattr(X, "columns") else X)
        names = self._checked_names(X if hasattr(X, "columns") else items)
        for number, item in enumerate(items):
            if isinstance(item, _ROWS):
                is_text = len(item) == 1 and not (by_columns or self.text_columns)
                items[number] = item[0] if is_text else dict(zip(names, item, strict=False))
        nothing: Any = {} if by_columns else ""
        return [nothing if is_missing(item) else item for item in items]

    def _checked_names(self, X: Any) -> list[str]:
        """Matches a table's columns to the fitted ones: by name if both have names, or by place."""
        given, fitted = _column_names(X), getattr(self, "_columns", [])
        if not (given and fitted):
            return given
        was_named = hasattr(self, "feature_names_in_")
        if was_named and _has_names(X):
            self._require_used_columns(given)
            return given
        if len(given) != len(fitted):
            raise ColumnsError(
                f"X has {len(given)} features, but Classifier is expecting {len(fitted)} features "
                "as input; give the columns that it was fitted on"
            )
        if len(given) > 1 and was_named != _has_names(X):
            message = "only one of X and the fitted table has feature names, so columns go by place"
            warnings.warn(message, stacklevel=5)
        return list(fitted)

    def _require_used_columns(self, given: list[str]) -> None:
        if hasattr(self, "model_"):
            settings = self.model_._core.settings
            keys = {" ".join(name.split()).lower() for name in given}
            used = settings.features.used_columns() or settings.layout.text_columns
            if absent := [name for name in used if name.lower() not in keys]:
                raise ColumnsError(
                    f"X lacks the columns {some_of(absent)}, which were seen at fit time; add them"
                )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        return tags


def _column_names(X: Any) -> list[str]:
    """Returns a frame's names, or numbers from 1 for rows of cells, or [] for any other list."""
    if hasattr(X, "columns"):
        return list(map(str, X.columns))
    rows = X if isinstance(X, Collection) else ()
    width = max((len(row) for row in rows if isinstance(row, _ROWS)), default=0)
    return [str(place) for place in range(1, width + 1)]


def _has_names(X: Any) -> bool:
    return hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)


def _tag_lists(y: Any) -> tuple[list[Any], np.ndarray | None]:
    """Returns each document's tags and, if `y` is a matrix of 0s and 1s, the tags of its columns.

    Those are a frame's names, or else numbers from 0.
    """
    is_table = hasattr(y, "columns") or hasattr(y, "toarray")
    rows = list(np.asarray(y.toarray() if hasattr(y, "toarray") else y) if is_table else y)
    if not _is_indicator(rows):
        if is_table and np.shape(rows)[1:] != (1,):
            raise InputError("a table of tags must hold only 0s and 1s, with a column for each tag")
        return [row[0] for row in rows] if is_table else rows, None
    columns = np.array(list(y.columns)) if hasattr(y, "columns") else np.arange(len(rows[0]))
    return [columns[np.flatnonzero(row)].tolist() for row in rows], columns


def _is_indicator(rows: list[Any]) -> bool:
    """Whether the rows are equally long, and hold only 0s and 1s."""
    if not all(isinstance(row, _ROWS) for row in rows) or len(set(map(len, rows))) != 1:
        return False
    return len(rows[0]) > 0 and all(not is_missing(c) and c in (0, 1) for row in rows for c in row)


def _labels(y: Any) -> list[Any]:
    labels = np.asarray(y)
    return list(labels[:, 0] if labels.shape[1:] == (1,) else labels)


def _distinct(*groups: Any) -> np.ndarray:
    labels = [label for group in groups if group is not None for label in _labels(group)]
    if any(map(is_missing, labels)):
        raise InputError("an item has no label; give it one, or leave it out")
    classes = np.unique(labels)
    if len(set(map(label_key, map(Spellings(), map(name_of, classes))))) < len(classes):
        raise InputError(
            "some labels differ only in letter case, spaces or encoding; spell each one way"
        )
    return classes
