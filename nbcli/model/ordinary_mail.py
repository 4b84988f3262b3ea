"""Shows a model of spam and ham what ordinary mail from strangers looks like.

A mailbox may hold no login code, invoice or foreign letter but the forged ones in its Junk. Its
model would then learn "unlike the kept mail" in place of "spam". So a small, model-written
collection is counted as ham, apart from the owner's documents. It also sets a limit: a cautious
verdict of spam must score well above such mail, as far as most spam still does.
"""

from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers
from nbcli.features.tokenized_fields import Texts
from nbcli.model.channels import Assignment
from nbcli.model.counting import Block, count, features_of
from nbcli.model.ledger import held_under_one_class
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
_MOST_SPAM_SPARED = 1 / 8  # of the held-out spams; a higher limit would stop the filter working
# The collection's sites end in .example, by which a model would know them from all real mail.
_ENDINGS = ("com",) * 5 + ("net", "org", "io", "de", "co.uk")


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
    positive = model.labels.index(spam)
    present = caution_limit(model.counts, model.head, positive)
    affordable = passed_by_most_spam(model, positive)
    if affordable <= present:
        return model
    highest = np.sort(_held_out_log_odds(model, model.ordinary.labels[0])[:, positive])
    limit = min(float(highest[-1 - _OUTLIERS] + np.log(_CAUTION_FACTOR)), affordable)
    if limit <= present:
        return model
    caution = {**model.head.caution, label_key(spam): limit}
    return model.replace(head=model.head._replace(caution=caution))


def passed_by_most_spam(model: BayesModel, positive: int) -> float:
    """Returns the log odds that most held-out spams pass, or infinity if none is kept."""
    trials = model.trials
    if not trials or trials.labels != model.labels:
        return np.inf
    rows, classes, _ = held_under_one_class(model.counts, trials.digests)
    spams = trials.take(rows[classes == positive])
    if not len(spams.digests):
        return np.inf
    log_odds = log_odds_against_rest(model.finish(spams.total(model.head)))[:, positive]
    return float(np.quantile(log_odds, _MOST_SPAM_SPARED))


def _held_out_log_odds(model: BayesModel, ham: str) -> np.ndarray:
    """Returns (mails, classes): the collection's log odds, each by a model without its fold."""
    block, found = _features(model), []
    folds = np.arange(block.height) % _FOLDS
    for fold in range(_FOLDS):
        others = block.take(np.flatnonzero(folds != fold))
        rest = model.replace(ordinary=_counted(model, others, ham))
        scores = rest.score_block(block.take(np.flatnonzero(folds == fold)))
        found.append(log_odds_against_rest(scores.values))
    return np.concatenate(found)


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
    # Beside the inbox, any other class may be a folder of receipts, as in a model that files.
    if len(others) == 1 and (label_key(others[0]) != "inbox" or spam_among([spam])):
        return others[0]
    return next((label for label in others if label_key(label) == "ham"), None)


@cache
def _mails(tokenizer: int) -> list[Document]:
    found = batches([str(_COLLECTION)], ReadOptions(tokenizer=tokenizer))
    mails = [mail for batch in found if batch for mail in documents_in(batch)]
    return [_lifelike(mail, ending) for mail, ending in zip(mails, cycle(_ENDINGS))]


def _lifelike(mail: Document, ending: str) -> Document:
    """Gives a mail's sites a usual ending, and takes off its recipient, who is not the owner."""
    headers = tuple(
        (name, value.replace(".example", f".{ending}"))
        for name, value in mail.headers
        if name != "to"
    )
    return mail._replace(headers=headers, text=mail.text.replace(".example", f".{ending}"))
