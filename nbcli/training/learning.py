"""Learning as documents come. The command, the API, the estimator and the sweep all call this."""

from nbcli.bayes.counts import NO_COUNTS
from nbcli.model import corrections
from nbcli.model.corrections import Correction, Learned
from nbcli.model.head import Head
from nbcli.model.model import BayesModel
from nbcli.model.ordinary_mail import with_ordinary_mail
from nbcli.parallel.batches import LOCAL, Work
from nbcli.sources.corpus import Corpus
from nbcli.training import recalibration
from nbcli.training.requested_settings import Request


def learn(
    model: BayesModel, corpus: Corpus, work: Work = LOCAL, *, recalibrate: bool = False
) -> Correction[Learned]:
    """Adds new documents, moves those that are held under another label, and skips the rest.

    With `recalibrate` it then fits the head and the limits again, on held-out scores of all these
    documents and on those that the model keeps. The result says whether it did, or why not.
    """
    done = corrections.learn(model, corpus, work)
    if len(model.labels) < 2:  # it started from nothing, and may only now have spam and ham
        done = done._replace(model=with_ordinary_mail(done.model))
    if not recalibrate:
        return done
    refit = recalibration.recalibrate(done.model, corpus, work, before=model)
    return done._replace(
        model=refit.model,
        notes=[*done.notes, *refit.warnings],
        recalibrated=refit.why_not is None,
        why_not=refit.why_not,
    )


def empty_model(corpus: Corpus, request: Request) -> BayesModel:
    """Returns a model that has learned nothing, with features that suit its first documents."""
    chosen, _ = request.variant.choices(request.asked, request.draft(), corpus)
    if any(document.is_mail for document in corpus):  # one short mail says little of the next
        chosen = {**chosen, "char_ngrams": request.asked.get("char_ngrams", ())}
    return BayesModel(request.draft(**chosen), NO_COUNTS, Head()).with_starting_head()
