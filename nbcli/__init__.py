"""A naive Bayes spam and text classifier with exact explanations and corrections."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nbcli.errors import InputError, ModelError, NbcliError, SettingsError
from nbcli.version import __version__ as __version__

if TYPE_CHECKING:
    from nbcli.api.model import Explanation, Model, load, train
    from nbcli.api.sklearn_estimator import Classifier
    from nbcli.explaining.breakdown import Step
    from nbcli.model.verdicts import Prediction

__all__ = [
    "Classifier",
    "Explanation",
    "InputError",
    "Model",
    "ModelError",
    "NbcliError",
    "Prediction",
    "SettingsError",
    "Step",
    "load",
    "train",
]
_HOMES = {
    "Classifier": "nbcli.api.sklearn_estimator",
    "Explanation": "nbcli.api.model",
    "Model": "nbcli.api.model",
    "Prediction": "nbcli.model.verdicts",
    "Step": "nbcli.explaining.breakdown",
    "load": "nbcli.api.model",
    "train": "nbcli.api.model",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that a command starts with only what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'nbcli' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
