"""Finds which of a model's classes a mail system takes for spam, and which for ham."""

from collections.abc import Mapping
from typing import Any

from nbcli.errors import ModelError, some_of
from nbcli.model.model import BayesModel
from nbcli.model.verdict_policy import spam_among
from nbcli.sources.document import label_key


def for_mail(model: BayesModel, policy: Mapping[str, Any]) -> tuple[BayesModel, str, str]:
    """Returns the model under these verdict options, and the labels of spam and ham. One of them
    is still to come if the model has one class.

    A stored positive class may only be the rarer one, which is no reason to go to Junk.
    """
    if model.variant.reads_columns:
        raise ModelError("classifies the rows of a table, not mail; train a model on mail")
    if model.has_tags:
        raise ModelError(
            "is a model of tags, which sweep and serve cannot use; train one on spam and ham "
            "without --tags"
        )
    labels = {label_key(label): label for label in model.labels}
    spam = policy.get("positive") or spam_among(model.labels)
    if spam or len(model.labels) == 1:
        model = model.with_policy(**{**policy, "positive": spam})
    spam = spam and labels.pop(label_key(spam))
    ham = labels.get("ham") or (next(iter(labels.values())) if len(labels) == 1 else None)
    if (spam and ham) or len(model.labels) == 1:
        return model, spam or "spam", ham or "ham"
    raise ModelError(
        f"has the classes {some_of([*model.labels])}, but mail needs spam and ham; "
        "train it on those or, if it has two, name the one for Junk with --positive"
    )


def cautious_about_spam(model: BayesModel, policy: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the verdict options, with caution for a class of spam unless they say otherwise."""
    spam = spam_among(model.labels)
    is_about_spam = spam and label_key(policy["positive"] or spam) == label_key(spam)
    if policy["cautious"] is None and is_about_spam:
        return {**policy, "positive": spam, "cautious": True}
    return dict(policy)
