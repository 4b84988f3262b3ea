"""Renaming, merging and dropping a model's classes, without its documents."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.count_table import Table
from nbcli.bayes.counts import Counts, class_numbers, merged_labels
from nbcli.bayes.tag_counts import membership
from nbcli.errors import SettingsError
from nbcli.features.sparse_matrix import changes
from nbcli.model.channels import Channel
from nbcli.model.corrections import require_counts_only
from nbcli.model.counting import check_labels
from nbcli.model.head import Head, by_class, log_prior
from nbcli.model.held_out_evidence import Trials
from nbcli.model.model import BayesModel
from nbcli.model.ordinary_mail import with_ordinary_mail
from nbcli.model.tags import TagModel
from nbcli.model.verdict_policy import class_number, positive_class, spam_among
from nbcli.settings import Settings
from nbcli.sources.document import label_key
from nbcli.sources.labels import Spellings, tags_label
from nbcli.training import kept_trials
from nbcli.training.picked_labels import ALL_DOCUMENTS
from nbcli.training.recalibration import refitted

_MERGED_TAGS = (
    "a merged tag's probabilities are rough until you give learn --recalibrate some of the "
    "model's documents, old or new"
)
_CARRIED_OVER = (
    "the model keeps too few held-out scores to fit its probabilities and limits again, so "
    "those of the old classes are carried over; check them with `nbcli evaluate -m`"
)


class ClassMap(NamedTuple):
    """Says which new class each old one becomes."""

    old: tuple[str, ...]
    new: tuple[str, ...]  # sorted by their keys, as in `Counts`
    numbers: np.ndarray  # (old,): indices into `new`, or -1 for a class that is dropped

    @property
    def only_renames(self) -> bool:
        return len(self.old) == len(self.new)

    def members(self) -> list[np.ndarray]:
        """Returns, for each new class, the old ones that it is made of."""
        return [np.flatnonzero(self.numbers == number) for number in range(len(self.new))]

    def keys(self) -> dict[str, str]:
        """Returns the new label key for each old one that is not dropped."""
        pairs = zip(self.old, self.numbers, strict=True)
        return {label_key(old): label_key(self.new[n]) for old, n in pairs if n >= 0}


def class_map(
    labels: tuple[str, ...], renames: Iterable[tuple[str, str]], drop: Iterable[str] = ()
) -> ClassMap:
    """Checks the changes, which all apply at once, so that two classes can swap names."""
    targets: dict[int, str | None] = {}
    spelt = Spellings(labels).name
    for old, new in [*renames, *((label, None) for label in drop)]:
        number = class_number(spelt(old), labels, "--drop" if new is None else "relabel")
        if new is not None and not (new := spelt(new)):
            raise SettingsError(f"{old}= gives no new name; give one, or use --drop {old}")
        if targets.setdefault(number, new) != new:
            raise SettingsError(f"{old} is given two changes; keep one")
    unchanged = [label for number, label in enumerate(labels) if number not in targets]
    new_labels = merged_labels(unchanged, [label for label in targets.values() if label])
    if len(new_labels) < min(2, len(labels)):
        raise SettingsError("that would leave fewer than two classes; nothing was changed")
    numbers = class_numbers([targets.get(n, old) or "" for n, old in enumerate(labels)], new_labels)
    return ClassMap(labels, new_labels, numbers)


def relabel(model: BayesModel, classes: ClassMap) -> tuple[BayesModel, list[str]]:
    """Returns the model with new classes or tags, and any warnings. Renaming changes no score."""
    if not classes.only_renames:
        require_counts_only(model.settings)
    if isinstance(model, TagModel):
        new, warnings = _with_new_tags(model, classes), list[str]()
    else:
        new, warnings = _with_new_classes(model, classes)
    new = new.with_settings(renamed=_former_names(model, classes))
    new = new.replace(trials=_relabelled_trials(model, new, classes))
    if classes.only_renames:
        return new, warnings
    if new.trials and not (refit := refitted(new, [new.trials])).why_not:
        new, warnings = refit.model, [*warnings, *refit.warnings]
        is_merged = np.array([len(own) > 1 for own in classes.members()])
        if isinstance(new, TagModel) and is_merged.any():
            # Their trials are only their members', so the next fit must not keep these weights.
            sizes = np.where(is_merged, 0, new.tag_head.sizes)
            return new.with_tag_head(new.tag_head._replace(sizes=sizes)), [*warnings, _MERGED_TAGS]
        return new, warnings
    policy = new.settings.policy
    if model.is_fitted or policy.threshold or policy.unsure_below:
        warnings.append(_CARRIED_OVER)
    return new, warnings


def _with_new_classes(model: BayesModel, classes: ClassMap) -> tuple[BayesModel, list[str]]:
    check_labels(classes.new)
    counts = relabelled_counts(model.counts, classes, model.channels)
    settings, warnings = _with_positive(_with_prior(model, classes), model, classes, counts)
    new = _with_new_counts(model, classes, counts).replace(
        settings=settings.changed(
            fair_sample=_summed_by_key(settings.scoring.fair_sample, classes)
        ),
        head=_relabelled_head(model.head, classes, np.maximum(model.counts.documents, 1)),
        svm={name: _renumbered(table, classes) for name, table in model.svm.items()},
    )
    if new.ordinary:  # it stays ham, whichever class that is now
        new = with_ordinary_mail(new)
    if classes.numbers.min() < 0 and model.settings.features.meaning:
        warnings.append(
            "--meaning keeps one covariance for all classes, so a dropped class's part of it is "
            "only estimated; train again for an exact one"
        )
    return new, warnings


def _with_new_counts(model: BayesModel, classes: ClassMap, counts: Counts) -> BayesModel:
    """Returns the model with the new counts, and its guesses and ordinary mail relabelled too."""

    def relabelled(side: Counts) -> Counts:
        return relabelled_counts(side.with_labels(classes.old), classes, model.channels)

    # A model takes up the classes of its guesses, so the counts come after those.
    new = model.with_side_counts(relabelled).replace(counts=counts)
    ordinary = new.ordinary and new.ordinary.without_empty_classes()
    return new.replace(ordinary=ordinary if ordinary and ordinary.labels else None)


def _former_names(model: BayesModel, classes: ClassMap) -> dict[str, str]:
    """Returns the new name for the key of each name that the model has had, and has no more."""
    new_names = {
        label_key(old): classes.new[number]
        for old, number in zip(classes.old, classes.numbers, strict=True)
        if number >= 0
    }
    earlier = {
        key: new_names[label_key(name)]
        for key, name in model.settings.names.renamed.items()
        if label_key(name) in new_names
    }
    in_use = set(map(label_key, classes.new))
    return {key: name for key, name in sorted((earlier | new_names).items()) if key not in in_use}


def _with_new_tags(model: TagModel, tags: ClassMap) -> BayesModel:
    """Changes the tags in each set. A dropped tag's documents stay, with their other tags."""
    if several := [tag for tag in tags.new if ";" in tag]:
        raise SettingsError(f"{several[0]}: a semicolon parts tags, so give one tag without it")
    has = membership(model.counts.labels, tags.old)
    sets = [tags_label([tags.new[n] for n in tags.numbers[own] if n >= 0]) for own in has]
    new_sets = merged_labels((), sets)
    classes = ClassMap(model.counts.labels, new_sets, class_numbers(sets, new_sets))
    joins = tags.numbers == np.arange(len(tags.new))[:, None]
    head = model.tag_head.regrouped(joins.astype(float), model.documents)
    counts = relabelled_counts(model.counts, classes, model.channels)
    return model.replace(counts=counts).with_tag_head(head)


def relabelled_counts(
    counts: Counts, classes: ClassMap, channels: Iterable[Channel] = ()
) -> Counts:
    """Returns what the relabelled documents would give, from counts of `classes.old`."""
    keys = classes.keys()
    totals: dict[tuple[str, str], list[tuple[int, ...]]] = defaultdict(list)
    for (channel, label), sums in counts.totals.items():
        if label in keys:
            totals[channel, keys[label]].append(sums)
    arrays = {key: array for key, array in counts.arrays.items() if array.ndim > 1}
    for (name, label), array in counts.arrays.items():
        if label in keys and array.ndim == 1:
            arrays[name, keys[label]] = arrays.get((name, keys[label]), 0) + array
    tables = {name: _summed(table, classes) for name, table in counts.tables.items()}
    new = counts._replace(
        labels=classes.new,
        documents=np.array([counts.documents[own].sum() for own in classes.members()]),
        tables={name: table for name, table in tables.items() if len(table.keys)},
        totals={key: tuple(map(sum, zip(*parts, strict=True))) for key, parts in totals.items()},
        ledger=_summed(counts.ledger, classes),
        arrays=arrays,
    )
    if classes.numbers.min() >= 0:
        return new
    for each in channels:
        arrays |= each.common_sums_of(counts, keys)
    return new.tidied()


def _renumbered(table: Any, classes: ClassMap) -> Any:
    """Returns a table's kept cells under their new classes, sorted by key and then by class."""
    numbers = classes.numbers[table.classes]
    order = np.lexsort((numbers, table.keys))
    order = order[numbers[order] >= 0]
    return table._make(c[order] for c in table._replace(classes=numbers.astype(np.uint16)))


def _summed(table: Table, classes: ClassMap) -> Table:
    """Returns a table under the new classes, with the cells of merged classes added up."""
    cells: Table = _renumbered(table, classes)
    starts = np.flatnonzero(changes(cells.keys) | changes(cells.classes))
    amounts, documents = (np.add.reduceat(c.astype(np.int64), starts) for c in cells[2:])
    return Table(cells.keys[starts], cells.classes[starts], amounts, documents)


def _with_prior(model: BayesModel, classes: ClassMap) -> Settings:
    """Returns the model's settings, in which the shares of a --prior follow their classes."""
    prior = model.settings.scoring.prior
    if not isinstance(prior, Mapping):
        return model.settings
    shares = np.exp(log_prior(classes.old, model.scoring_counts.documents, prior, 0))
    shares /= shares[classes.numbers >= 0].sum()
    is_named = class_numbers(classes.old, list(prior)) >= 0
    members = zip(classes.new, classes.members(), strict=True)
    prior = {label: float(shares[own].sum()) for label, own in members if is_named[own].any()}
    return model.settings.changed(prior=prior or "empirical")


def _summed_by_key(values: Mapping[str, float], classes: ClassMap) -> dict[str, float]:
    """Returns values by the new classes' keys, in which those of merged classes are added up."""
    sums: dict[str, float] = defaultdict(float)
    for old, new in {ALL_DOCUMENTS: ALL_DOCUMENTS, **classes.keys()}.items():
        if old in values:
            sums[new] += values[old]
    return dict(sums)


def _with_positive(
    settings: Settings, old: BayesModel, classes: ClassMap, counts: Counts
) -> tuple[Settings, list[str]]:
    """Returns the settings with the new positive class, and any warnings.

    One that the user chose stays with its documents. Otherwise it is the class that is now named
    as spam, if there is one.
    """
    number = -1 if old.positive is None else classes.numbers[old.positive]
    heir = classes.new[number] if number >= 0 else None
    spam = spam_among(classes.new)
    if heir and (spam in (None, heir) or _has_chosen_positive(old)):
        return settings.changed(positive=heir), []
    warnings = []
    loses_caution = settings.policy.cautious and not spam
    if old.positive is not None and (settings.policy.threshold or loses_caution):
        warnings.append(
            f"{classes.old[old.positive]} was the positive class, so the "
            f"{'threshold or caution' if loses_caution else 'threshold'} that was set for it "
            "is dropped"
        )
    positive = positive_class(spam, counts)
    return settings.changed(
        positive=None if positive is None else classes.new[positive],
        positive_is_chosen=False,
        cautious=settings.policy.cautious and not loses_caution,
        threshold=None,
        max_false_positive_rate=None,
    ), warnings


def _has_chosen_positive(model: BayesModel) -> bool:
    """Whether the user chose it. An old model shows that only by passing over a class of spam."""
    by_name = spam_among(model.labels)
    passes_over_spam = by_name is not None and model.labels.index(by_name) != model.positive
    return model.settings.names.positive_is_chosen or passes_over_spam


def _relabelled_head(head: Head, classes: ClassMap, sizes: np.ndarray) -> Head:
    """Returns the head with its weights as they are. A merged class gets its members' mean."""

    def moved(values: Mapping[str, float]) -> dict[str, float]:
        old = by_class(values, classes.old)
        return {
            label_key(label): float(np.average(old[own], weights=sizes[own] / sizes[own].sum()))
            for label, own in zip(classes.new, classes.members(), strict=True)
            if any(label_key(classes.old[number]) in values for number in own)
        }

    def relabelled(head: Head) -> Head:
        leans = {channel: moved(own) for channel, own in head.leans.items()}
        return head._replace(leans=leans, offsets=moved(head.offsets))

    plain = relabelled(Head(**head.plain))
    return relabelled(head)._replace(
        plain={name: getattr(plain, name) for name in head.plain},
        caution=moved(head.caution) if classes.only_renames else {},
    )


def _relabelled_trials(old: BayesModel, new: BayesModel, classes: ClassMap) -> Trials | None:
    """Returns the trials, in which a merged label has the evidence of its best-scoring member.

    That comes closer to training again than the members' mean does.
    """
    if not old.trials:
        return None
    trials, truth = kept_trials.with_classes(new, kept_trials.up_to_date(old, old.trials))
    total = trials.total(old.head)
    best = np.column_stack([own[total[:, own].argmax(axis=1)] for own in classes.members()])
    return kept_trials.rearranged(new, trials, truth, best)
