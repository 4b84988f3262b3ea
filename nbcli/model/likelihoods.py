"""Which arithmetic weighs each family of a variant."""

from collections.abc import Mapping

from nbcli.bayes.bernoulli import Bernoulli
from nbcli.bayes.complement import Complement
from nbcli.bayes.counts import Counts
from nbcli.bayes.gaussian import Gaussian, mean_and_variance
from nbcli.bayes.kde import Kde
from nbcli.bayes.multinomial import Multinomial
from nbcli.bayes.selection import selected
from nbcli.bayes.svm import SVM_VIEW, SvmTable, WeightedWithSvm
from nbcli.bayes.weighted import VIEWS, Weighted
from nbcli.bayes.weights import Likelihood
from nbcli.features.families import POOLED
from nbcli.model.calibration import Calibration
from nbcli.settings import Settings


def likelihoods_of(
    counts: Counts, settings: Settings, calibration: Calibration, svm: Mapping[str, SvmTable]
) -> dict[str, Likelihood]:
    """By family. One that the model gives no weight is left out, so it is never extracted."""
    counts = selected(counts, settings.min_df, settings.select)
    if settings.tabular:
        return _columns(counts, settings)
    if settings.weighted:
        return _blended(counts, settings, calibration, svm)
    table, documents = counts.table(POOLED), counts.documents
    if settings.variant == "bernoulli":
        return {POOLED: Bernoulli(table, documents, settings.smoothing)}
    kind = Complement if settings.variant == "complement" else Multinomial
    return {POOLED: kind(table, documents, settings.smoothing, settings.weighting == "tfidf")}


def weighted_families(calibration: Calibration) -> list[str]:
    """Words always count, as they say whether a document has any known feature."""
    return [
        name
        for name, views in calibration.weights.items()
        if name == "words" or any(views.values()) or calibration.leans.get(name)
    ]


def _blended(
    counts: Counts, settings: Settings, calibration: Calibration, svm: Mapping[str, SvmTable]
) -> dict[str, Likelihood]:
    alpha = None if settings.alpha is None else settings.smoothing
    found: dict[str, Likelihood] = {}
    for name in weighted_families(calibration):
        weights = calibration.weights[name]
        views = [view for view in VIEWS if weights.get(view)]
        found[name] = weighted = Weighted(counts, name, views, alpha, settings.weighting == "tfidf")
        if name in svm and weights.get(SVM_VIEW):
            found[name] = WeightedWithSvm(weighted, svm[name])
    return found


def _columns(counts: Counts, settings: Settings) -> dict[str, Likelihood]:
    kinds = {name.lower(): kind for name, kind in settings.used_columns().items()}
    moments = {name: counts.class_totals(name, 3) for name in kinds if kinds[name] == "numeric"}
    # As in scikit-learn, the floor is a share of the largest variance of any column.
    largest = max((mean_and_variance(*each)[1] for each in moments.values()), default=0.0)
    floor = max(settings.var_smoothing, 1e-30) * (largest or 1.0) or 1e-300
    widths = {name.lower(): width for name, width in settings.bin_widths.items()}
    found: dict[str, Likelihood] = {}
    for name in kinds:
        if name in moments:
            gaussian = Gaussian(moments[name], floor, settings.shrinkage)
            found[name] = (
                Kde(counts.table(name), widths[name], gaussian) if name in widths else gaussian
            )
        else:
            found[name] = Multinomial(
                counts.table(name), counts.documents, settings.smoothing, False
            )
    return found
