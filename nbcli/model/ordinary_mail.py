"""Shows a model of spam and ham what ordinary mail from strangers looks like.

A mailbox may hold no login code, invoice or foreign letter but the forged ones in its Junk. Its
model would then learn "unlike the kept mail" in place of "spam". So a small, model-written
collection is counted as ham, apart from the owner's documents. It also sets a limit: a cautious
verdict of spam must score well above such mail.
"""

from functools import cache
from pathlib import Path

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers
from nbcli.features.tokenized_fields import Texts
from nbcli.model.channels import Assignment
from nbcli.model.counting import Block, count, features_of
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import log_odds_against_rest
from nbcli.model.verdict_policy import caution_limit, spam_among
from nbcli.sources.document import Document, label_key
from nbcli.sources.read import batches, documents_in
from nbcli.sources.read_options import ReadOptions

_COLLECTION = Path(__file__).parents[1] / "data" / "ordinary_mail.mbox"
_FOLDS = 5
_OUTLIERS = 2  # the most spam-like mails of the collection, which the limit passes over
# Real strangers differ from the collection more than its mails differ from each other.
_CAUTION_FACTOR = 19


def with_ordinary_mail(model: BayesModel) -> BayesModel:
    """Returns the model with the collection counted as ham.

    It is the same object if it has that already, or is no default model of spam and ham mail.
    """
    ham = _ham_class(model)
    if ham is None or (model.ordinary and class_numbers([ham], model.ordinary.labels)[0] == 0):
        return model
    model = model.replace(ordinary=_counted(model, _features(model), ham))
    return with_caution_for_strangers(model) if model.head.documents else model


def with_caution_for_strangers(model: BayesModel) -> BayesModel:
    """Returns the model with its limit of caution raised above held-out ordinary mail.

    The owner's held-out mail cannot show how a stranger's will score, as it is mostly from people
    and lists that the model knows.
    """
    spam = spam_among(model.labels)
    if not model.ordinary or spam is None:
        return model
    positive, (ham,) = model.labels.index(spam), model.ordinary.labels
    block = _features(model)
    folds = np.arange(block.height) % _FOLDS
    log_odds = []
    for fold in range(_FOLDS):
        others = block.take(np.flatnonzero(folds != fold))
        rest = model.replace(ordinary=_counted(model, others, ham))
        scores = rest.score_block(block.take(np.flatnonzero(folds == fold)))
        log_odds += log_odds_against_rest(scores.values)[:, positive].tolist()
    limit = sorted(log_odds)[-1 - _OUTLIERS] + float(np.log(_CAUTION_FACTOR))
    if limit <= caution_limit(model.counts, model.head, positive):
        return model
    caution = {**model.head.caution, label_key(spam): limit}
    return model.replace(head=model.head._replace(caution=caution))


def _counted(model: BayesModel, block: Block, ham: str) -> Counts:
    return count(model.channels, block, Assignment.once((ham,), np.zeros(block.height, np.intp)))


def _features(model: BayesModel) -> Block:
    settings = model.settings.features
    mails = _mails(settings.tokenizer)
    return Block(features_of(model.channels, Texts(mails, settings)), np.ones(len(mails), bool))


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
