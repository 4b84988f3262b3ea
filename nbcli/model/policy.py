"""The classes that verdict settings name, and overriding those settings for a run."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.errors import SettingsError
from nbcli.settings import Policy
from nbcli.settings.values import checked_values


class Classes(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def documents(self) -> np.ndarray:
        """(classes,)"""


def positive_class(named: str | None, classes: Classes) -> int | None:
    """The one that was named; else spam, or the rarer of two, or on a tie the later."""
    (number,) = class_numbers([named or "spam"], classes.labels)
    if number >= 0:
        return int(number)
    if named or len(classes.labels) != 2:
        return None
    return int(classes.documents[1] <= classes.documents[0])


def required_positive(named: str | None, classes: Classes, flag: str) -> int:
    positive = positive_class(named, classes)
    if positive is None:
        raise SettingsError(f"{flag} needs a positive class; name one with --positive")
    return positive


def class_number(label: str, labels: Sequence[str], flag: str) -> int:
    (number,) = class_numbers([label], labels)
    if number < 0:
        raise SettingsError(
            f"{flag} {label}: there is no such class; choose from {', '.join(labels)}"
        )
    return int(number)


def overridden(policy: Policy, classes: Classes, given: Mapping[str, Any]) -> Policy:
    values, labels = checked_values(given), classes.labels
    if "positive" in values:
        values["positive"] = labels[class_number(values["positive"], labels, "--positive")]
        # A stored threshold was meant for the stored class.
        if values["positive"] != policy.positive:
            values.setdefault("threshold", None)
    policy = policy._replace(**values)
    if values.get("threshold") is not None:
        required_positive(policy.positive, classes, "--threshold")
    return policy
