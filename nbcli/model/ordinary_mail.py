"""Shows a model of spam and ham what ordinary mail from strangers looks like.

A mailbox may hold no login code, invoice or foreign letter but the forged ones in its Junk. Its
model would then learn "unlike the kept mail" in place of "spam". So a small, model-written
collection is counted as ham, apart from the owner's documents.
"""

from functools import cache
from pathlib import Path

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.features.tokenized_fields import Texts
from nbcli.model.channels import Assignment
from nbcli.model.counting import Block, count, features_of
from nbcli.model.model import BayesModel
from nbcli.model.verdict_policy import spam_among
from nbcli.sources.document import Document, label_key
from nbcli.sources.read import batches, documents_in
from nbcli.sources.read_options import ReadOptions

_COLLECTION = Path(__file__).parents[1] / "data" / "ordinary_mail.mbox"


def with_ordinary_mail(model: BayesModel) -> BayesModel:
    """Returns the model with the collection counted as ham.

    It is the same object if it has that already, or is no default model of spam and ham mail.
    """
    ham = _ham_class(model)
    if ham is None or (model.ordinary and class_numbers([ham], model.ordinary.labels)[0] == 0):
        return model
    features = model.settings.features
    mails = _mails(features.tokenizer)
    block = Block(features_of(model.channels, Texts(mails, features)), np.ones(len(mails), bool))
    as_ham = Assignment.once((ham,), np.zeros(len(mails), np.intp))
    return model.replace(ordinary=count(model.channels, block, as_ham))


def _ham_class(model: BayesModel) -> str | None:
    """Returns the class of real mail, if this is a default model of spam and ham mail."""
    if model.settings.variant != "auto" or model.settings.features.tags:
        return None
    mails = sum(holders for holders, _ in model.counts.class_totals("headers", 2))
    spam = spam_among(model.labels)
    if spam is None or mails <= model.documents.sum() / 2:
        return None
    others = [label for label in model.labels if label != spam]
    if len(others) == 1:
        return others[0]
    return next((label for label in others if label_key(label) == "ham"), None)


@cache
def _mails(tokenizer: int) -> list[Document]:
    found = batches([str(_COLLECTION)], ReadOptions(tokenizer=tokenizer))
    return [mail for batch in found if batch for mail in documents_in(batch)]
