"""The positive class, the limit of caution, and overriding verdict settings for a run."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.errors import SettingsError
from nbcli.model.head import Head
from nbcli.settings import Policy, checked_values
from nbcli.sources.document import label_key

_SPAM = frozenset(
    """spam junk junkmail junkemail bulk bulkmail phishing scam unwanted 垃圾 垃圾邮件 垃圾郵件
    垃圾短信 垃圾簡訊 垃圾信息 垃圾信 垃圾评论 诈骗 詐騙 迷惑メール スパム 스팸 спам
    pourriel indésirable courrierindésirable correonodeseado""".split()  # noqa: SIM905
)
_HAM = frozenset(
    """ham notspam nonspam nospam notjunk legit legitimate inbox 正常 正常邮件 正常郵件 正常短信
    非垃圾 非垃圾邮件 非垃圾短信""".split()  # noqa: SIM905
)
_FEW_DOCUMENTS_LOG_ODDS = 60  # divided by the root of their number
_STALE_AFTER = 0.25  # the share by which a model may grow or shrink without being recalibrated


class Classes(Protocol):
    """Labels and their sizes, as `Counts` has them."""

    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def documents(self) -> np.ndarray:
        """The size of each class, of shape (classes,)."""


def positive_class(named: str | None, classes: Classes) -> int | None:
    """Returns the class that was named; else spam, or the rarer of two, or on a tie the later."""
    (number,) = class_numbers([named or "spam"], classes.labels)
    if number >= 0:
        return int(number)
    if named or len(classes.labels) != 2:
        return None
    return int(classes.documents[1] <= classes.documents[0])


def spam_among(labels: Sequence[str]) -> str | None:
    """Returns the label that means spam, or the other of two if one means ham."""
    words = {"".join(filter(str.isalpha, label.casefold())): label for label in labels}
    found = [words[word] for word in sorted(words.keys() & _SPAM, key=lambda w: (w != "spam", w))]
    others = [label for word, label in words.items() if word not in _HAM]
    return found[0] if found else others[0] if (len(words), len(others)) == (2, 1) else None


def caution_limit(classes: Classes, head: Head, positive: int) -> float:
    """Returns the log odds that a cautious verdict of the positive class takes."""
    size = classes.documents.sum()
    spams, hams = np.maximum([classes.documents[positive], size - classes.documents[positive]], 1)
    measured = head.caution.get(label_key(classes.labels[positive]))
    if measured is None:  # the rule of models that were saved without a measured limit
        return float(max(_FEW_DOCUMENTS_LOG_ODDS / np.sqrt(min(spams, hams)), np.log(99)))
    if abs(size - head.documents) > _STALE_AFTER * head.documents:
        measured = max(measured, np.log(99))
    # New kinds of ham score higher than any held-out one. As spams come, their scores rise, and
    # the model can afford odds of 99 to 1 against that.
    affordable = np.log(min(spams / 2, 99))
    # A few hams say little of the next one, however low they score.
    return float(max(measured, affordable, _FEW_DOCUMENTS_LOG_ODDS / np.sqrt(hams)))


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
    """Returns the policy with the given values, once they are checked against the classes."""
    values, labels = checked_values(given), classes.labels
    if "positive" in values:
        values["positive"] = labels[class_number(values["positive"], labels, "--positive")]
        # A stored threshold was meant for the stored class.
        if values["positive"] != policy.positive:
            values.setdefault("threshold", None)
    policy = policy._replace(**values)
    if values.get("threshold") is not None:
        required_positive(policy.positive, classes, "--threshold")
    if values.get("cautious") and len(labels) > 1:
        required_positive(policy.positive, classes, "--cautious")
    return policy
