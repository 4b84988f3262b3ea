"""A naive Bayes spam and text classifier with exact explanations and corrections."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nbcli.errors import InputError, ModelError, NbcliError, SettingsError

if TYPE_CHECKING:
    from nbcli.api import load, train
    from nbcli.model.explain import Explanation, Step
    from nbcli.model.model import Model
    from nbcli.model.verdicts import Prediction

__version__ = "1.0.0"
__all__ = [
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
    "Explanation": "nbcli.model.explain",
    "Model": "nbcli.model.model",
    "Prediction": "nbcli.model.verdicts",
    "Step": "nbcli.model.explain",
    "load": "nbcli.api",
    "train": "nbcli.api",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that a command starts with only what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'nbcli' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
