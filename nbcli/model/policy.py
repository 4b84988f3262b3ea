"""The classes that verdict settings name, and overriding those settings for a run."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.errors import SettingsError
from nbcli.settings import Policy, checked_values

_SPAM = frozenset(
    """spam junk junkmail junkemail bulk bulkmail phishing scam unwanted 垃圾 垃圾邮件 垃圾郵件
    垃圾短信 垃圾簡訊 垃圾信息 垃圾信 垃圾评论 诈骗 詐騙 迷惑メール スパム 스팸 спам
    pourriel indésirable courrierindésirable correonodeseado""".split()  # noqa: SIM905
)
_HAM = frozenset(
    """ham notspam nonspam nospam notjunk legit legitimate inbox 正常 正常邮件 正常郵件 正常短信
    非垃圾 非垃圾邮件 非垃圾短信""".split()  # noqa: SIM905
)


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


def spam_among(labels: Sequence[str]) -> str | None:
    """For a new model: the label that means spam, or the other of two if one means ham."""
    words = {"".join(filter(str.isalpha, label.casefold())): label for label in labels}
    found = [words[word] for word in sorted(words.keys() & _SPAM, key=lambda w: (w != "spam", w))]
    others = [label for word, label in words.items() if word not in _HAM]
    return found[0] if found else others[0] if (len(words), len(others)) == (2, 1) else None


def overwhelming(classes: Classes, positive: int) -> float:
    """The log odds of the positive class that a cautious verdict takes: see docs/caution.md."""
    own = classes.documents[positive]
    fewest = min(own, classes.documents.sum() - own)
    return float(max(60 / np.sqrt(fewest), np.log(99)))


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
    if values.get("cautious") and len(labels) > 1:
        required_positive(policy.positive, classes, "--cautious")
    return policy
